#include "multiblock/loose_parts.hpp"

#include <algorithm>

namespace millwright {
namespace {

/// Groups are measured this far beyond the box, so that the corner of a large one is not taken for a part.
constexpr int32_t loose_group_margin = 4;

/// Returns an upper bound on the number of blocks `id` in one instance, or 0 if no definition requires it.
size_t compute_max_part_count(const MultiblockCatalog& catalog, const Id& id) {
  size_t max_count = 0;
  for (const MultiblockDefinition* definition : catalog.find_definitions_using(id)) {
    const auto side = static_cast<size_t>(definition->max_side_length);
    const bool is_required = std::ranges::any_of(definition->keys, [&](const Key& key) {
      return key.requires_block() && contains(key.ingredient.get_block_ids(), id);
    });
    if (is_required) max_count = std::max(max_count, side * side * side);
  }
  return max_count;
}

/// Clears the entries of `cells` that have the value at `start` and are connected to it by faces. `cells` is
/// indexed by `region`. Returns how many it cleared.
size_t clear_loose_group(std::vector<uint32_t>& cells, const Box& region, Pos start) {
  const uint32_t part = std::exchange(cells[region.get_index(start)], 0);
  std::vector<Pos> group{start};
  for (size_t index = 0; index < group.size(); ++index) {
    for (const Direction direction : all_directions) {
      const Pos neighbor = group[index] + to_offset(direction);
      if (!region.contains(neighbor) || cells[region.get_index(neighbor)] != part) continue;
      cells[region.get_index(neighbor)] = 0;
      group.push_back(neighbor);
    }
  }
  return group.size();
}

}  // namespace

std::vector<Pos> find_loose_parts(const World& world, const Multiblocks& multiblocks, const Box& box) {
  // Each block id that is a part has a number from 1, which indexes `max_counts`.
  HashMap<Id, uint32_t> parts;
  std::vector<size_t> max_counts{0};
  const auto get_part = [&](StateId state) {
    const auto [entry, inserted] = parts.try_emplace(world.get_states()[state].block.id, 0);
    const size_t max_count = inserted ? compute_max_part_count(multiblocks.get_catalog(), entry->first) : 0;
    if (max_count == 0) return entry->second;
    max_counts.push_back(max_count);
    entry->second = static_cast<uint32_t>(max_counts.size() - 1);
    return entry->second;
  };
  const Box region = box.expand(loose_group_margin).intersect(world_bounds);
  std::vector<uint32_t> cells(region.get_volume());
  world.for_each_matching_block(
      region, [&](StateId state) { return get_part(state) != 0; },
      [&](Pos pos, StateId state) {
        if (multiblocks.find_instances_at(pos).empty()) cells[region.get_index(pos)] = get_part(state);
      });
  std::vector<std::pair<size_t, Pos>> groups;
  box.for_each([&](Pos pos) {
    const uint32_t part = cells[region.get_index(pos)];
    if (part == 0) return;
    const size_t block_count = clear_loose_group(cells, region, pos);
    if (block_count <= max_counts[part]) groups.emplace_back(block_count, pos);
  });
  std::ranges::sort(groups);
  std::vector<Pos> positions;
  positions.reserve(groups.size());
  for (const auto& [block_count, pos] : groups) positions.push_back(pos);
  return positions;
}

}  // namespace millwright
