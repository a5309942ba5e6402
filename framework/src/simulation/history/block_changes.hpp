#pragma once

#include <functional>

#include "simulation/history/entry.hpp"
#include "world/world.hpp"

// Entry::blocks is a list of runs of cells that have the same old and new states, grouped by section.

namespace millwright::history {

/// Returns the change since `since`, if that is one edit of one block.
std::optional<SingleBlockChange> find_single_block_change(World& world, Epoch since);
/// Writes the blocks that edits have changed since `since`, and returns their number. The states that systems
/// derive are omitted, because an undo derives them again.
uint64_t write_block_changes(ByteWriter& writer, World& world, Epoch since, BoundsBuilder& bounds);

struct BlockRun {
  /// The lowest corner of the section.
  Pos origin;
  size_t first_cell = 0;
  size_t length = 0;
  /// Saved names.
  std::string_view before;
  std::string_view after;

  template <class Visitor>
  void for_each_pos(Visitor&& visit) const {
    for (size_t cell = first_cell; cell < first_cell + length; ++cell) visit(origin + to_cell_offset(cell));
  }
};

void for_each_block_run(const Entry& entry, const std::function<void(const BlockRun&)>& visit);

}  // namespace millwright::history
