#pragma once

#include <map>
#include <string>

#include "state/row_batch.hpp"

namespace millwright {

/// The last operation on each key, sorted by table and then in SQLite's key order. Applying them in that
/// order has the same result as applying every operation that was added.
class PendingRows {
public:
  struct Operation {
    const Table* table;
    std::string bytes;
    bool is_erase;
  };
  /// By a sort key that compares bytewise, and in which a key prefix is a prefix.
  using OperationMap = std::map<std::string, Operation>;

  void add_operation(const RowBatch::Operation& operation);
  OperationMap take_operations();

private:
  /// The index of a table is the first byte of its sort keys.
  std::vector<const Table*> tables_;
  OperationMap operations_;
  std::string sort_key_;
};

}  // namespace millwright
