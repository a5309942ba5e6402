#pragma once

#include <span>

#include "simulation/history/undo_context.hpp"
#include "world/edit.hpp"

namespace millwright::history {

/// Reverses what the entry did to multiblocks and assemblies. `blocks` are those that the undo has placed
/// since Multiblocks::begin_undo.
void restore_structures(UndoContext& context, std::span<const PlacedBlock> blocks, bool has_block_conflicts);

}  // namespace millwright::history
