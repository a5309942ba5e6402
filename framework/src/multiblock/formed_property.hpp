#pragma once

#include <span>

#include "multiblock/multiblocks.hpp"

namespace millwright {

struct FormedPropertyUpdate {
  Box bounds;
  uint64_t count = 0;
};

/// Sets `stale.property` on the cells of `stale` that belong to a formed instance, and clears it on the
/// others. A defined block changes only if its type lists the value; on a plain block the property itself is
/// added or removed.
FormedPropertyUpdate update_formed_property(World& world, const Multiblocks& multiblocks,
                                            const StaleFormedProperty& stale);

/// Clears the formed properties of formed instances in `copied_states`, which holds the blocks of `box` in
/// Box::for_each order.
void clear_formed_properties(BlockStates& states, const Multiblocks& multiblocks, const Box& box,
                             std::span<StateId> copied_states);

}  // namespace millwright
