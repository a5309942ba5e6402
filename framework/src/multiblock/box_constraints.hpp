#pragma once

#include "multiblock/placement.hpp"
#include "world/world.hpp"

namespace millwright {

/// A region that no match within a certain box contains.
struct BoxExclusion {
  Box region;
  /// Whether the region is one block that could be valid once another face reaches it.
  bool may_be_on_face = false;
  /// If not null, no match contains any cell that has the coordinate of the region along this axis.
  Coordinate only_axis = nullptr;
};

/// Explains why the shapeless `box`, whose cells all match their keys, lacks a core or violates `counts` or
/// `uniform`. The region is small and near `seed` where possible, and otherwise the whole box.
BoxExclusion find_violating_region(const World& world, const Placement& box, Pos seed);

}  // namespace millwright
