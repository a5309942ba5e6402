#pragma once

#include "multiblock/catalog.hpp"
#include "multiblock/placement.hpp"
#include "world/world.hpp"

namespace millwright {

/// Returns the placement that best matches the blocks at and around `pos`. A non-null `definition_filter`
/// restricts the search to that definition. If the block at `pos` is a core, only the definitions with that
/// core are considered. Returns nullopt if no definition uses any of those blocks.
std::optional<Placement> find_closest_placement(const World& world, const MultiblockCatalog& catalog, Pos pos,
                                                const MultiblockDefinition* definition_filter);

}  // namespace millwright
