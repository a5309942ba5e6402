#pragma once

#include "multiblock/definition.hpp"

namespace millwright {

/// The repeat count of each slab of a pattern.
using RepeatCounts = SmallVector<uint8_t, 8>;

/// Returns the size of a box of `size` after rotation by `orientation`.
inline Pos rotate_size(Pos size, const Orientation& orientation) {
  return orientation.apply(Box{{1, 1, 1}, size}).size();
}

/// One shape of a definition at a world position. It describes the expected blocks, not the actual ones.
struct Placement {
  /// Places a pattern with its anchor at `anchor`. If `repeat_counts` is empty, each slab has its minimum
  /// count.
  static Placement from_pattern(const MultiblockDefinition& definition, uint32_t pattern_index, Pos anchor,
                                const Orientation& orientation, RepeatCounts repeat_counts = {});
  static Placement from_box(const MultiblockDefinition& definition, const Box& box,
                            const Orientation& orientation);

  /// Null for a dormant instance, in which case only get_frame is valid.
  const MultiblockDefinition* definition = nullptr;
  /// Index into `definition->patterns`.
  uint32_t pattern_index = 0;
  /// The world position of cell (0, 0, 0).
  Pos origin;
  /// The size before rotation.
  Pos size;
  Orientation orientation;
  RepeatCounts repeat_counts;

  std::shared_ptr<const Placement> copy_with_definition(const MultiblockDefinition* new_definition) const {
    auto copy = std::make_shared<Placement>(*this);
    copy->definition = new_definition;
    return copy;
  }
  /// Returns the covered box, including spaces.
  Box get_frame() const { return orientation.apply(Box{{}, size - Pos{1, 1, 1}}).translate(origin); }
  const Pattern& get_pattern() const { return definition->patterns[pattern_index]; }
  /// Returns the world position of the pattern's anchor.
  Pos get_anchor() const;
  KeyIndex get_key_index(Pos pos) const;
  /// Returns the index of the layer of `pos`, from 0 at the top of the unrotated shape.
  int get_layer(Pos pos) const { return size.y - 1 - orientation.apply_inverse(pos - origin).y; }
  /// Whether `pos` has a non-optional key.
  bool requires_cell(Pos pos) const {
    return get_key_index(pos) != 0 && !definition->keys[get_key_index(pos)].is_optional;
  }
  /// Returns the key that determines sharing and activation for `block` at `pos`. A shapeless box has no
  /// per-cell symbols, so it uses the first key that accepts `block`.
  const Key& get_block_key(Pos pos, const BlockState& block) const;
  /// Whether `definition` allows this pattern index, orientation, size and repeat counts.
  bool is_valid() const;

  /// Returns whether `predicate(pos, key)` is true for any cell that has a key. Stops at the first.
  template <class Predicate>
  bool any_cell_satisfies(Predicate&& predicate) const {
    if (definition->shapeless) {
      const Box box = get_frame();
      return definition->shapeless->any_cell_satisfies(box, box, predicate);
    }
    const Orientation::Axes axes = orientation.get_axes();
    const Pos step = axes.apply(get_pattern().get_offset(1));
    Pos base = origin;
    for (size_t index = 0; index < repeat_counts.size(); ++index) {
      const Slab& slab = get_pattern().slabs[index];
      for (int copy = 0; copy < repeat_counts[index]; ++copy, base = base + step * slab.length) {
        for (const Slab::Cell& cell : slab.cells) {
          if (predicate(base + axes.apply(cell.get_pos()), cell.key)) return true;
        }
      }
    }
    return false;
  }
  template <class Visit>
  void for_each_cell(Visit&& visit) const {
    any_cell_satisfies([&](Pos pos, KeyIndex key) {
      visit(pos, key);
      return false;
    });
  }
};

}  // namespace millwright
