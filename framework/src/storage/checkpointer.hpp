#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <optional>

#include "storage/block_checkpoint.hpp"
#include "storage/commit_part.hpp"
#include "storage/latest_operations.hpp"

namespace millwright {

/// Applies the redo log to its tables in slices. It takes the operations from the commits' batches in memory,
/// so a row that changes many times between two checkpoints is written once.
class Checkpointer {
public:
  using Clock = std::chrono::steady_clock;

  /// A checkpoint holds its block edits in memory, so it is due at once when the log has this many.
  static constexpr size_t max_logged_edit_count = size_t{1} << 21U;

  /// A checkpoint is due `interval` after the oldest change that it would cover.
  explicit Checkpointer(Clock::duration interval) : interval_(interval) {}

  /// Call it after the commit with this number has appended `blocks` and `parts` to the log. It takes their
  /// rows.
  void add_commit(const BlockChanges& blocks, const CommitParts& parts, int64_t commit_number);
  /// Makes a checkpoint of all commits so far due now. Returns the number to pass to has_applied.
  int64_t request_checkpoint();
  bool has_applied(int64_t commit_number) const { return applied_number_ >= commit_number; }

  /// When run_slice next has work, or nothing if the log is empty.
  std::optional<Clock::time_point> get_due_time() const;
  /// Whether the work must go on even while commits are waiting.
  bool is_overdue() const;
  /// Precondition: the due time has come. After an exception, the slice can be repeated.
  void run_slice(SqlRows& rows, const YieldCondition& should_yield);

private:
  struct Checkpoint {
    std::deque<PendingRows::Operation> unsorted_operations;
    int64_t commit_number;
    int64_t tick;
    Clock::time_point due_time;
    std::unique_ptr<BlockCheckpoint> blocks;
    PendingRows sorter;
    /// Empty until all are sorted.
    PendingRows::OperationMap operations;
  };

  void merge_batches(const YieldCondition& should_yield);
  void sort_operations(const YieldCondition& should_yield);
  void apply_operations(SqlRows& rows, const YieldCondition& should_yield);
  void trim_log(SqlRows& rows, const YieldCondition& should_yield);

  Clock::duration interval_;
  std::deque<RowBatch> unmerged_batches_;
  /// In the first of those.
  size_t next_operation_index_ = 0;
  LatestOperations merged_operations_;
  std::optional<Clock::time_point> next_due_time_;
  std::optional<Checkpoint> checkpoint_;
  /// Since the last checkpoint began.
  size_t logged_edit_count_ = 0;
  int64_t logged_number_ = 0;
  int64_t applied_number_ = 0;
};

}  // namespace millwright
