#pragma once

#include "assembly/definition.hpp"
#include "machine/catalog.hpp"

namespace millwright {

class MultiblockCatalog;

/// Upper bounds on the blocks of any valid arrangement of a machine, for checking recipes.
class MachineLimits {
public:
  /// Exceeds every total that a recipe can name.
  static constexpr Int128 unbounded = Int128{max_amount} * 2 + 1;

  /// Whether the blocks of the assemblies that could contain the machine count.
  enum class Extent : uint8_t { own_blocks, with_assemblies };
  /// Returns a value that is not negative for a block id.
  using BlockMeasure = std::function<Int128(const Id& block)>;

  /// Definitions that had errors are absent and are assumed to have every block. `all_assemblies_valid` is
  /// true if no assembly definition had errors.
  MachineLimits(const MultiblockCatalog& multiblocks, const AssemblyDefinitions& assemblies,
                bool all_assemblies_valid);

  /// Returns the largest sum of `measure` over the blocks of `machine`, at most `unbounded`.
  Int128 get_largest_sum(const Id& machine, MachineScope scope, Extent extent,
                         const BlockMeasure& measure) const;

private:
  using Definition = std::pair<MachineScope, Id>;
  using SumCache = std::map<Definition, Int128>;

  static Definition get_role_definition(const Role& role) {
    return {role.is_assembly ? MachineScope::assembly : MachineScope::multiblock, role.definition};
  }
  Int128 get_multiblock_sum(const Id& id, const BlockMeasure& measure) const;
  Int128 get_sum(const Definition& definition, const BlockMeasure& measure, SumCache& sums) const;

  const MultiblockCatalog& multiblocks_;
  const AssemblyDefinitions& assemblies_;
  bool all_assemblies_valid_;
  /// The assemblies that have a role for each definition.
  std::map<Definition, std::vector<Id>> parents_;
};

}  // namespace millwright
