#pragma once

#include <cassert>
#include <functional>

#include "state/rows.hpp"

namespace millwright {

/// A packed sequence of row operations, such as those of one commit. It can be moved to another thread.
class RowBatch final : public RowWriter {
public:
  struct Operation {
    const Table* table;
    /// The packed cells of a whole row, or of a key prefix if `is_erase`.
    std::string_view bytes;
    bool is_erase;
  };

  void put(const Table& table, const Row& row) override { append({&table, row.get_bytes(), false}); }
  void erase(const Table& table, const Row& key) override { append({&table, key.get_bytes(), true}); }
  void append(const Operation& operation) {
    headers_.push_back({operation.table, bytes_.size(), operation.is_erase});
    bytes_.insert(bytes_.end(), operation.bytes.begin(), operation.bytes.end());
  }

  /// Defers further operations, so that another thread can serialise them. `get_rows` returns them.
  void defer_rows(std::function<const RowBatch&()> get_rows) { get_deferred_rows_ = std::move(get_rows); }
  /// Appends the deferred operations, if any. Call it before reading the batch.
  void append_deferred_rows() {
    if (!get_deferred_rows_) return;
    const RowBatch& rows = get_deferred_rows_();
    const size_t start_offset = bytes_.size();
    headers_.reserve(headers_.size() + rows.size());
    bytes_.insert(bytes_.end(), rows.bytes_.begin(), rows.bytes_.end());
    for (const Header& header : rows.headers_)
      headers_.push_back({header.table, start_offset + header.offset, header.is_erase});
    get_deferred_rows_ = nullptr;
  }

  size_t size() const {
    assert(!get_deferred_rows_);
    return headers_.size();
  }
  bool empty() const { return headers_.empty() && !get_deferred_rows_; }
  void clear() {
    headers_.clear();
    bytes_.clear();
  }
  /// Removes the operations from index `new_size` on.
  void truncate(size_t new_size) {
    if (new_size < size()) bytes_.resize(headers_[new_size].offset);
    headers_.resize(new_size);
  }
  /// Valid until the batch is modified.
  Operation operator[](size_t index) const {
    const Header& header = headers_[index];
    const size_t end = index + 1 < size() ? headers_[index + 1].offset : bytes_.size();
    return {header.table, {bytes_.data() + header.offset, end - header.offset}, header.is_erase};
  }

private:
  struct Header {
    const Table* table;
    size_t offset;
    bool is_erase;
  };

  // The rows of one record usually need no allocation.
  SmallVector<Header, 4> headers_;
  SmallVector<char, 192> bytes_;
  std::function<const RowBatch&()> get_deferred_rows_;
};

}  // namespace millwright
