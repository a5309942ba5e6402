#pragma once

#include "machine/machine_limits.hpp"
#include "machine/recipe_reader.hpp"

// Recipe checks that depend on other definitions.

namespace millwright {

/// Reports recipes that no valid arrangement of their machine could run.
class RecipeRequirementCheck {
public:
  /// `catalog` must have `stores` and `power_nodes` filled in. Both arguments must outlive this object.
  RecipeRequirementCheck(const MachineCatalog& catalog, const MachineLimits& limits)
      : catalog_(catalog), limits_(limits) {}

  /// `recipe` is the result of `file` for one machine.
  void check_recipe(const RecipeFile& file, const Recipe& recipe, MachineScope scope);

private:
  /// Sorted.
  using TypeSet = std::vector<const StoreType*>;
  /// The inputs and catalysts of a recipe, or its outputs.
  struct Side {
    const Recipe& recipe;
    MachineScope scope;
    bool is_input;
    std::span<const RecipeEntry> entries;
    std::span<const Field> fields;
    /// The field that lists them.
    Field list;

    std::string_view get_role_name() const { return is_input ? "input" : "output"; }
  };
  /// A property of stores that is summed over a machine.
  struct Measure {
    enum class Kind : uint8_t { capacity, slots };

    Kind kind;
    TypeSet types;
    /// For `capacity`: the most distinct resources that may share it.
    int64_t resource_count = max_amount;

    friend auto operator<=>(const Measure&, const Measure&) = default;
  };
  struct MachineProfile {
    /// The stores that it may have. Unset if it may have any block.
    std::optional<TypeSet> store_types;
    PerPowerUse<bool> has_node{};
    /// Of its own blocks: those with an input store, and those with an output store. Each is unset until it
    /// is needed.
    std::optional<Int128> input_block_count;
    std::optional<Int128> output_block_count;
    std::map<Measure, Int128> sums;
  };

  MachineProfile& get_profile(const Id& machine, MachineScope scope);
  Int128 get_store_block_count(const Side& side);
  Int128 get_sum(const Side& side, const Measure& measure);
  void check_side(const Side& side);
  TypeSet check_entry(const Side& side, size_t index, const TypeSet& role_types);
  bool check_group(const Side& side, std::span<const TypeSet> entry_types, const TypeSet& group);

  const MachineCatalog& catalog_;
  const MachineLimits& limits_;
  std::map<Id, MachineProfile> profiles_;
};

/// Returns a recipe that is always selected in place of the one at `number` in `index`, or null.
const Recipe* find_shadowing_recipe(const RecipeIndex& index, size_t number);

}  // namespace millwright
