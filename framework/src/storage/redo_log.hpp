#pragma once

#include "storage/commit_part.hpp"
#include "storage/saved_blocks.hpp"

// The rows of the table `redo_log`, as docs/save-format.md specifies them.

namespace millwright {

inline constexpr Table checkpoint_progress_table{"checkpoint_progress", "name", "tick, last_key"};

/// Encodes the rows of the log. A commit has one row for its blocks and its operations together, so that a
/// small one writes a single page.
class RedoLogWriter {
public:
  explicit RedoLogWriter(BlockEncoder& block_encoder) : block_encoder_(block_encoder) {}

  EncodedOperations encode_operations(const RowBatch& batch);
  /// Appends `blocks`, and the operations of `parts`, which are prepared. Returns false if there are none.
  /// `previous_tick` is the tick of the commit before.
  bool append_row(SqlRows& rows, int64_t previous_tick, const BlockChanges& blocks, const CommitParts& parts);

private:
  std::string compress_groups(std::string groups, size_t operation_count);

  BlockEncoder& block_encoder_;
  Compressor compressor_;
};

/// Applies the whole log to the tables and empties it. An interrupted checkpoint does no harm, because
/// applying an operation again has no effect that a later one does not undo. Throws CorruptSave.
void replay_redo_log(SqlRows& rows);

/// Returns the tick of the last commit.
int64_t read_saved_tick(SqlRows& rows);

}  // namespace millwright
