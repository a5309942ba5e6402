#pragma once

#include <array>

#include "simulation/history/position_set.hpp"
#include "simulation/history/record_changes.hpp"

namespace millwright::history {

/// The positions that entries after the one being undone have changed, and that an undo must therefore leave.
class LaterChanges {
public:
  void add_entry(const Entry& entry);
  void add_block(Pos pos) { blocks_.insert(pos); }

  /// A block is left after any change at its position.
  bool conflicts_with_block(Pos pos) const;
  /// A record is left after a change of its block, or of a record of the same kind there.
  bool conflicts_with_record(const RecordChange& change) const;

private:
  PositionSet blocks_;
  PositionSet any_records_;
  std::array<PositionSet, static_cast<size_t>(RecordKind::assembly)> records_;
};

}  // namespace millwright::history
