#pragma once

#include "multiblock/multiblocks.hpp"

namespace millwright {

/// Returns a JSON definition that matches the blocks in `box`. Air becomes spaces and is trimmed from the
/// edges.
Result<Object> capture_multiblock(const World& world, const Multiblocks& multiblocks, const Box& box,
                                  std::optional<Pos> core);

}  // namespace millwright
