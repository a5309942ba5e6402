#pragma once

#include <memory>
#include <mutex>

#include "core/hash.hpp"
#include "state/row_batch.hpp"

namespace millwright {

/// Receives the rows of one record, before and after it changed.
using RowsVisitor = std::function<void(const RowBatch& old_rows, const RowBatch& new_rows)>;

/// Returns a table in which the two batches differ, or null.
const Table* find_differing_table(const RowBatch& old_rows, const RowBatch& new_rows);

/// Returns a visitor that updates `hash`, and appends the operations that turn the old rows into the new ones
/// to `output` unless that is null.
RowsVisitor make_row_differ(Hash& hash, RowBatch* output);

/// The old and new values of some records of one kind, copied so that any thread can serialise them.
class RecordSnapshot {
public:
  virtual ~RecordSnapshot() = default;

  /// Moves the old values out of their log. It is separate from the creation, which may throw.
  virtual void take_old_values() noexcept = 0;
  /// Visits each record once.
  virtual void for_each_change(const RowsVisitor& visit) const = 0;
};

/// The difference that some snapshots describe. The first thread that needs it computes it.
class DeferredRowDiff {
public:
  explicit DeferredRowDiff(std::vector<std::unique_ptr<RecordSnapshot>> snapshots)
      : snapshots_(std::move(snapshots)) {}

  const RowBatch& get_rows() {
    compute();
    return rows_;
  }
  /// Returns what to add to the state hash.
  Hash get_hash_change() {
    compute();
    return hash_change_;
  }

private:
  void compute();

  std::mutex mutex_;
  /// Empty once the result is computed.
  std::vector<std::unique_ptr<RecordSnapshot>> snapshots_;
  RowBatch rows_;
  Hash hash_change_;
};

}  // namespace millwright
