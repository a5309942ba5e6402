#include "machine/machine_limits.hpp"

#include "multiblock/catalog.hpp"

namespace millwright {
namespace {

/// The largest sum over the cells of `definition`, given the value of one cell of each key.
Int128 sum_cell_values(const MultiblockDefinition& definition, std::span<const Int128> key_values) {
  if (definition.shapeless) {
    const Pos size = definition.shapeless->max_size;
    return std::ranges::max(key_values) * size.x * size.y * size.z;
  }
  Int128 largest = 0;
  for (const Pattern& pattern : definition.patterns) {
    Int128 sum = 0;
    for (const Slab& slab : pattern.slabs) {
      for (const Slab::Cell& cell : slab.cells) sum += key_values[cell.key] * slab.max;
    }
    largest = std::max(largest, sum);
  }
  return largest;
}

}  // namespace

MachineLimits::MachineLimits(const MultiblockCatalog& multiblocks, const AssemblyDefinitions& assemblies,
                             bool all_assemblies_valid)
    : multiblocks_(multiblocks), assemblies_(assemblies), all_assemblies_valid_(all_assemblies_valid) {
  for (const auto& [id, assembly] : assemblies.by_id) {
    for (const Role& role : assembly->roles) parents_[get_role_definition(role)].push_back(id);
  }
}

Int128 MachineLimits::get_multiblock_sum(const Id& id, const BlockMeasure& measure) const {
  const MultiblockDefinition* definition = multiblocks_.find(id);
  if (definition == nullptr) return unbounded;
  SmallVector<Int128, 16> key_values;
  SmallVector<Id, 8> measured_blocks;
  for (const Key& key : definition->keys) {
    if (key.ingredient.accepts_any_block()) return unbounded;
    Int128& key_value = key_values.emplace_back();
    for (const Id& block : key.ingredient.get_block_ids()) {
      const Int128 value = std::min(measure(block), unbounded);
      key_value = std::max(key_value, value);
      if (value > 0) measured_blocks.push_back(block);
    }
  }
  // A key that has no cell of its own, such as one of a shapeless box, may still be used.
  Int128 sum = std::max(sum_cell_values(*definition, {key_values.data(), key_values.size()}),
                        std::ranges::max(key_values));
  for (const CountConstraint& count : definition->counts) {
    const auto is_counted = [&](const Id& block) {
      return contains(count.ingredient.get_block_ids(), block);
    };
    if (count.applies_to_whole_structure() && std::ranges::all_of(measured_blocks, is_counted))
      sum = std::min(sum, std::ranges::max(key_values) * count.max);
  }
  return std::min(sum, unbounded);
}

Int128 MachineLimits::get_sum(const Definition& definition, const BlockMeasure& measure,
                              SumCache& sums) const {
  if (const Int128* cached = find_or_null(sums, definition)) return *cached;
  const auto& [scope, id] = definition;
  if (scope == MachineScope::multiblock) return sums[definition] = get_multiblock_sum(id, measure);
  const auto* assembly = find_or_null(assemblies_.by_id, id);
  if (assembly == nullptr) return unbounded;
  Int128 sum = 0;
  for (const Role& role : (*assembly)->roles)
    sum += get_sum(get_role_definition(role), measure, sums) * role.max;
  return sums[definition] = std::min(sum, unbounded);
}

Int128 MachineLimits::get_largest_sum(const Id& machine, MachineScope scope, Extent extent,
                                      const BlockMeasure& measure) const {
  SumCache sums;
  std::vector<Definition> pending{{scope, machine}};
  if (extent == Extent::own_blocks) return get_sum(pending.front(), measure, sums);
  if (!all_assemblies_valid_) return unbounded;
  Int128 largest = 0;
  for (std::set<Id> visited; !pending.empty();) {
    const Definition definition = std::move(pending.back());
    pending.pop_back();
    largest = std::max(largest, get_sum(definition, measure, sums));
    const auto* parents = find_or_null(parents_, definition);
    if (parents == nullptr) continue;
    for (const Id& parent : *parents) {
      if (visited.insert(parent).second) pending.emplace_back(MachineScope::assembly, parent);
    }
  }
  return largest;
}

}  // namespace millwright
