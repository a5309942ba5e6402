#pragma once

#include "multiblock/multiblocks.hpp"

namespace millwright {

/// Finds the blocks that may belong to an incomplete structure that has no core. A group is a set of touching
/// blocks with one id that some definition requires and that are in no instance. Returns one position in
/// `box` for each group, smallest group first. Omits a group that is too large for any definition that
/// requires it, such as a wall. The time is linear in the volume of `box`.
std::vector<Pos> find_loose_parts(const World& world, const Multiblocks& multiblocks, const Box& box);

}  // namespace millwright
