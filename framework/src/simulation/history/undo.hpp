#pragma once

#include "millwright/result.hpp"
#include "simulation/history/entry_log.hpp"
#include "simulation/history/position_set.hpp"

namespace millwright {
class Simulation;
}

namespace millwright::history {

struct UndoOptions {
  /// Without it, the newest entry that is not undone is selected.
  std::optional<EntryFilter> filter;
  /// Whether removed blocks return with their contents and jobs.
  bool restores_contents = true;
  bool is_dry_run = false;
};

struct UndoResult {
  /// From the newest.
  std::vector<EntryId> undone_ids;
  PositionSet restored_blocks;
  /// The resources that were put back into stores.
  Contents contents;
  /// The resources that the blocks which the undo removed had gained since.
  Contents dropped;
  PositionSet conflicts;
};

/// Undoes the selected entries, from the newest. An entry that is itself an undo is selected only by a filter
/// for its id alone. Call it inside the transaction of a command for which History has begun an undo.
Result<UndoResult> undo_entries(Simulation& simulation, const UndoOptions& options);

}  // namespace millwright::history
