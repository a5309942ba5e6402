#pragma once

#include "simulation/history/undo_context.hpp"

namespace millwright::history {

/// Reverses what the entry did to charge, settings, areas and links. Call it after the blocks are restored.
void restore_settings(UndoContext& context);

}  // namespace millwright::history
