#pragma once

#include "multiblock/placement.hpp"
#include "world/world.hpp"

namespace millwright {

/// A set of blocks that satisfies a definition.
struct Blueprint {
  Placement placement;
  /// Includes air where the definition requires it.
  std::vector<PlacedBlock> blocks;
  /// The core position, or the position of the first block if there is no core.
  Pos core;
};

/// Builds the first variant at its minimum size, with its core (or its minimum corner) at `pos`. Each symbol
/// gets the first block of its ingredient. To satisfy the count constraints it tries other blocks, then
/// larger sizes, then later variants.
Result<Blueprint> create_blueprint(const MultiblockDefinition& definition, BlockStates& states, Pos pos,
                                   Direction facing);

/// Returns the minimum-size placement of pattern `pattern_index`, with its anchor or minimum corner at (0, 0,
/// 0).
Placement create_smallest_placement(const MultiblockDefinition& definition, uint32_t pattern_index,
                                    const Orientation& orientation);
/// Returns that placement with its box, or each repeating slab, enlarged by `growth`, clamped to its maximum.
Placement create_grown_placement(const MultiblockDefinition& definition, uint32_t pattern_index,
                                 const Orientation& orientation, int growth);
/// Returns the centre of the front face of `placement`, where the core of a shapeless box is placed.
Pos get_front_center(const Placement& placement);

}  // namespace millwright
