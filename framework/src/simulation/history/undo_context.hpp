#pragma once

#include "simulation/history/instance_changes.hpp"
#include "simulation/history/later_changes.hpp"
#include "simulation/history/undo.hpp"

namespace millwright::history {

/// What the steps of the undo of one entry share.
struct UndoContext {
  Simulation& simulation;
  const UndoOptions& options;
  const Entry& entry;
  const LaterChanges& later_changes;
  UndoResult& result;
  /// Whether every later entry has been undone.
  bool is_newest;
  std::vector<RecordChange> records = read_record_changes(entry);
  InstanceChanges instance_changes = read_instance_changes(entry);
  /// The positions at which the entry replaced a block with one of another id, and the undo restores it.
  PositionSet replaced_blocks;
  /// Whether anything has been restored, and whether anything has been left.
  bool has_restored = false;
  bool has_conflicts = false;

  void add_conflict(Pos pos) {
    result.conflicts.insert(pos);
    has_conflicts = true;
  }
};

}  // namespace millwright::history
