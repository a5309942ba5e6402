#pragma once

#include <cstdint>

#include "core/enum_names.hpp"
#include "millwright/power/grid.hpp"
#include "power/units.hpp"

namespace millwright {

constexpr bool supports_callback(NodeType type) {
  return type == NodeType::producer || type == NodeType::acceptor;
}

/// Packs `pos`, which must be inside world_bounds, into an integer with the same sort order.
constexpr uint64_t pack_position(Pos pos) {
  const Pos offset = pos - world_bounds.min;
  return uint64_t(offset.x) << 38U | uint64_t(offset.y) << 26U | uint64_t(offset.z);
}
constexpr Pos unpack_position(uint64_t packed) {
  return world_bounds.min +
         Pos{int32_t(packed >> 38U), int32_t(packed >> 26U & 0xfffU), int32_t(packed & 0x3ffffffU)};
}

}  // namespace millwright
