#pragma once

#include <string_view>

#include "millwright/geometry.hpp"
#include "world/block_states.hpp"

namespace millwright {

struct BlockChange {
  Pos pos;
  StateId before;
  StateId after;
};

/// Consecutive blocks along x that change in the same way.
struct ChangedRun {
  Pos start;
  int32_t length;
  StateId before;
  StateId after;

  Box get_bounds() const { return {start, start + Pos{length - 1, 0, 0}}; }
};

/// The block changes of one command. Systems receive it once, after all changes are applied to the world.
struct Edit {
  /// Every position that changed.
  CellSet cells;
  /// The distinct states that were placed.
  SmallVector<StateId, 2> placed_states;
  /// The changes from or to a block that has a definition, in unspecified order. Plain blocks are omitted, so
  /// that a large fill needs no memory per block.
  SmallVector<BlockChange, 1> defined_changes;
  /// The name of the actor that made the edit, or empty.
  std::string_view actor;
  /// False only if World::may_hold_records is false for each state that was replaced.
  bool may_replace_records = true;

  /// Whether it involves no block that has a definition or a record, as most of a game's edits do not.
  bool is_plain() const { return defined_changes.empty() && !may_replace_records; }

  /// `placed_states` may hold duplicates until the caller sorts it.
  void add_run(const ChangedRun& run, const BlockStates& states) {
    cells.insert_run(run.start, run.length);
    if (placed_states.empty() || placed_states.back() != run.after) {
      if (placed_states.size() > 2 * states.size()) sort_unique(placed_states);
      placed_states.push_back(run.after);
    }
    if (states[run.before].type == nullptr && states[run.after].type == nullptr) return;
    for (int32_t offset = 0; offset < run.length; ++offset)
      defined_changes.push_back({run.start + Pos{offset, 0, 0}, run.before, run.after});
  }
};

}  // namespace millwright
