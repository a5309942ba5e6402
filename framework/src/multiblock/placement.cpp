#include "multiblock/placement.hpp"

namespace millwright {
namespace {

int compute_stack_length(const Pattern& pattern, const RepeatCounts& repeat_counts, size_t slab_count) {
  int length = 0;
  for (size_t index = 0; index < slab_count; ++index)
    length += repeat_counts[index] * pattern.slabs[index].length;
  return length;
}

Pos compute_pattern_size(const Pattern& pattern, const RepeatCounts& repeat_counts) {
  return replace_coordinate(pattern.slabs[0].grid.box.size(), pattern.axis,
                            compute_stack_length(pattern, repeat_counts, repeat_counts.size()));
}

}  // namespace

Placement Placement::from_pattern(const MultiblockDefinition& definition, uint32_t pattern_index, Pos anchor,
                                  const Orientation& orientation, RepeatCounts repeat_counts) {
  const Pattern& pattern = definition.patterns[pattern_index];
  for (size_t index = repeat_counts.size(); index < pattern.slabs.size(); ++index)
    repeat_counts.push_back(pattern.slabs[index].min);
  Placement placement{&definition, pattern_index,           {}, compute_pattern_size(pattern, repeat_counts),
                      orientation, std::move(repeat_counts)};
  placement.origin = anchor - placement.get_anchor();
  return placement;
}

Placement Placement::from_box(const MultiblockDefinition& definition, const Box& box,
                              const Orientation& orientation) {
  const Box local = Box::from_corners(orientation.apply_inverse(box.min), orientation.apply_inverse(box.max));
  return {&definition, 0, orientation.apply(local.min), local.size(), orientation};
}

Pos Placement::get_anchor() const {
  const size_t slab = get_pattern().anchor_slab;
  const int distance =
      compute_stack_length(get_pattern(), repeat_counts, slab + 1) - get_pattern().slabs[slab].length;
  return origin + orientation.apply(get_pattern().anchor + get_pattern().get_offset(distance));
}

KeyIndex Placement::get_key_index(Pos pos) const {
  const Box box{{}, size - Pos{1, 1, 1}};
  Pos local = orientation.apply_inverse(pos - origin);
  if (!box.contains(local)) return 0;
  if (const auto& shapeless = definition->shapeless) return shapeless->get_key_index(box, local);
  const Coordinate axis = get_pattern().axis;
  for (size_t index = 0;; ++index) {
    const Slab& slab = get_pattern().slabs[index];
    if (local.*axis < repeat_counts[index] * slab.length)
      return slab.grid[replace_coordinate(local, axis, local.*axis % slab.length)];
    local.*axis -= repeat_counts[index] * slab.length;
  }
}

const Key& Placement::get_block_key(Pos pos, const BlockState& block) const {
  if (!definition->shapeless) return definition->keys[get_key_index(pos)];
  const auto matching_key = std::ranges::find_if(definition->keys, [&](const Key& key) {
    return !key.symbol.empty() && key.ingredient.accepts(block, orientation);
  });
  return matching_key != definition->keys.end() ? *matching_key : definition->keys[get_key_index(pos)];
}

bool Placement::is_valid() const {
  if (!definition->allows_orientation(orientation)) return false;
  if (const auto& shapeless = definition->shapeless) {
    return repeat_counts.empty() && get_componentwise_min(size, shapeless->max_size) == size &&
           get_componentwise_max(size, shapeless->min_size) == size;
  }
  if (pattern_index >= definition->patterns.size() || repeat_counts.size() != get_pattern().slabs.size())
    return false;
  const auto is_allowed_count = [](const Slab& slab, int count) {
    return count >= slab.min && count <= slab.max;
  };
  return std::ranges::equal(get_pattern().slabs, repeat_counts, is_allowed_count) &&
         size == compute_pattern_size(get_pattern(), repeat_counts);
}

}  // namespace millwright
