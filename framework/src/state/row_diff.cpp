#include "state/row_diff.hpp"

#include "state/table_hashes.hpp"

namespace millwright {
namespace {

using Operation = RowBatch::Operation;

template <class Predicate>
bool contains_row(const RowBatch& rows, const Table* table, Predicate&& predicate) {
  for (size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].table == table && predicate(rows[index].bytes)) return true;
  }
  return false;
}

/// Visits the rows of `rows` that `other` lacks. A record has only a few.
template <class Visitor>
void for_each_missing_row(const RowBatch& rows, const RowBatch& other, Visitor&& visit) {
  for (size_t index = 0; index < rows.size(); ++index) {
    const Operation row = rows[index];
    if (!contains_row(other, row.table, [&](std::string_view bytes) { return bytes == row.bytes; }))
      visit(row);
  }
}

}  // namespace

const Table* find_differing_table(const RowBatch& old_rows, const RowBatch& new_rows) {
  const Table* table = nullptr;
  const auto note_table = [&](const Operation& row) { table = row.table; };
  for_each_missing_row(old_rows, new_rows, note_table);
  for_each_missing_row(new_rows, old_rows, note_table);
  return table;
}

RowsVisitor make_row_differ(Hash& hash, RowBatch* output) {
  return [&hash, output](const RowBatch& old_rows, const RowBatch& new_rows) {
    for_each_missing_row(old_rows, new_rows, [&](const Operation& row) {
      if (row.table->is_in_digest) hash -= hash_row(*row.table, row.bytes);
      if (output == nullptr) return;
      const std::string_view key = get_key_bytes(*row.table, row.bytes);
      const auto has_same_key = [&](std::string_view bytes) { return bytes.starts_with(key); };
      if (!contains_row(new_rows, row.table, has_same_key)) output->append({row.table, key, true});
    });
    for_each_missing_row(new_rows, old_rows, [&](const Operation& row) {
      if (row.table->is_in_digest) hash += hash_row(*row.table, row.bytes);
      if (output != nullptr) output->append(row);
    });
  };
}

// If this throws, it can be repeated.
void DeferredRowDiff::compute() {
  const std::lock_guard lock(mutex_);
  if (snapshots_.empty()) return;
  rows_.clear();
  hash_change_ = {};
  for (const auto& snapshot : snapshots_) snapshot->for_each_change(make_row_differ(hash_change_, &rows_));
  snapshots_.clear();
}

}  // namespace millwright
