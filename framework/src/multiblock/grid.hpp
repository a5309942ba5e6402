#pragma once

#include <cstdint>
#include <vector>

#include "millwright/geometry.hpp"

namespace millwright {

/// The maximum side length of a structure, in blocks.
inline constexpr int max_side = 128;

/// Index into the keys of a definition. 0 means no key: the cell may contain any block.
using KeyIndex = uint16_t;

/// Selects one coordinate of a position.
using Coordinate = int32_t Pos::*;
inline constexpr std::array<Coordinate, 3> all_coordinates{&Pos::x, &Pos::y, &Pos::z};

/// Returns `pos` with `coordinate` set to `value`.
constexpr Pos replace_coordinate(Pos pos, Coordinate coordinate, int32_t value) {
  pos.*coordinate = value;
  return pos;
}

/// A north-facing shape: one key per cell, starting at (0, 0, 0), with y up.
struct Grid {
  Grid() = default;
  explicit Grid(Pos size) : box{{}, size - Pos{1, 1, 1}}, cells(box.get_volume()) {}

  KeyIndex& operator[](Pos pos) { return cells[box.get_index(pos)]; }
  KeyIndex operator[](Pos pos) const { return cells[box.get_index(pos)]; }

  Box box{{}, {-1, -1, -1}};
  std::vector<KeyIndex> cells;
};

}  // namespace millwright
