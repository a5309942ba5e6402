#include "state/table_hashes.hpp"

#include <cassert>

namespace millwright {

void TableHashes::erase(const Table& table, [[maybe_unused]] const Row& key) {
  assert(key.get_bytes().empty());
  hashes_.erase(&table);
}

Hash TableHashes::get_hash(const Table& table) const {
  const Hash* hash = find_or_null(hashes_, &table);
  return hash != nullptr ? *hash : Hash();
}

Hash TableHashes::compute_sum() const {
  Hash sum;
  for (const auto& [table, hash] : hashes_) {
    if (table->is_in_digest) sum += hash;
  }
  return sum;
}

void HashingRowReader::for_each_row(const Table& table, const std::function<void(RowCursor&)>& visit) {
  // Several systems read the table of counters.
  hashes_.erase(table, {});
  source_.for_each_row(table, [&](RowCursor& cursor) {
    hashes_.put(table, Row::from_cells(cursor.get_cells()));
    visit(cursor);
  });
}

}  // namespace millwright
