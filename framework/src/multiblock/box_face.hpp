#pragma once

#include <array>

#include "multiblock/grid.hpp"

namespace millwright {

/// One of the six faces of a box. Coordinates multiplied by `sign` increase outward.
struct BoxFace {
  Coordinate axis;
  int sign;

  // g++ 12 applies `.*` to a copy when its left operand is a conditional, so the conditional must be
  // outermost.
  int32_t& get_coordinate(Box& box) const { return sign < 0 ? box.min.*axis : box.max.*axis; }
  int32_t get_coordinate(const Box& box) const { return sign < 0 ? box.min.*axis : box.max.*axis; }
  BoxFace get_opposite() const { return {axis, -sign}; }
  bool is_beyond(int32_t a, int32_t b) const { return a * sign > b * sign; }
};

inline constexpr std::array<BoxFace, 6> box_faces{
    {{&Pos::x, 1}, {&Pos::x, -1}, {&Pos::y, 1}, {&Pos::y, -1}, {&Pos::z, 1}, {&Pos::z, -1}}};

}  // namespace millwright
