#pragma once

#include <deque>

#include "storage/pending_rows.hpp"

namespace millwright {

/// A sequence of row operations in which a later one replaces an earlier one on the same key. Ticks rewrite
/// the same rows many times between two checkpoints, so this runs before the costlier sort of PendingRows.
class LatestOperations {
public:
  void add_operation(const RowBatch::Operation& operation);
  /// Applying them in order has the same result as applying every operation that was added.
  std::deque<PendingRows::Operation> take_operations();

private:
  std::deque<PendingRows::Operation> operations_;
  /// By the hash of a key: the index of the last operation that has this hash.
  HashMap<uint64_t, size_t> indexes_;
  /// By table: the index after its last erase by prefix. No operation may move before that.
  HashMap<const Table*, size_t> barriers_;
};

}  // namespace millwright
