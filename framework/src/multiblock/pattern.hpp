#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "multiblock/grid.hpp"
#include "multiblock/key.hpp"

namespace millwright {

/// Consecutive slices of a pattern that repeat `min` to `max` times.
struct Slab {
  struct Cell {
    uint8_t x;
    uint8_t y;
    uint8_t z;
    KeyIndex key;

    Pos get_pos() const { return {x, y, z}; }
  };

  Grid grid;
  /// The size of `grid` along the axis of the pattern.
  int length = 0;
  int min = 1;
  int max = 1;
  /// Every cell that has a key, shuffled so that for any build order the first few probably include a missing
  /// block.
  std::vector<Cell> cells;
};

/// The slices of a grid, one block thick and perpendicular to `axis`, that may repeat.
struct Repeats {
  struct Slice {
    /// The coordinate along `axis`.
    int offset;
    int min;
    int max;
  };

  Coordinate axis = &Pos::y;
  std::vector<Slice> slices;

  /// Returns the size of a grid of `size` with every slice at its maximum count.
  Pos compute_max_size(Pos size) const {
    for (const Slice& slice : slices) size.*axis += slice.max - 1;
    return size;
  }
};

/// One shape of a definition, prepared for matching.
struct Pattern {
  /// One distinct orientation of the pattern.
  struct Pose {
    Orientation orientation;
    /// Offset from the anchor to the position by which matches are sorted: the core, else the first block.
    Pos sort_offset;
  };

  /// `core` is 0 if there is none. Returns nullopt if no cell requires a non-air block that could be the
  /// anchor.
  static std::optional<Pattern> create(const Grid& grid, const Repeats& repeats, std::span<const Key> keys,
                                       KeyIndex core, std::span<const Orientation> orientations);

  bool has_repeats() const { return slabs.size() > 1 || slabs[0].min != slabs[0].max; }
  /// Returns the offset of `distance` blocks along `axis`.
  Pos get_offset(int distance) const { return replace_coordinate({}, axis, distance); }
  KeyIndex get_anchor_key() const { return slabs[anchor_slab].grid[anchor]; }

  /// The variant name, or empty.
  std::string name;
  /// The axis along which the slabs follow each other.
  Coordinate axis = &Pos::y;
  /// In ascending order along `axis`. Without `repeat` there is exactly one.
  std::vector<Slab> slabs;
  /// The cell from which matching starts: the core, else a block of the least frequent key. If its slab
  /// repeats, it is in the last copy.
  size_t anchor_slab = 0;
  Pos anchor;
  std::vector<Pose> poses;
};

}  // namespace millwright
