#pragma once

#include "core/containers.hpp"
#include "core/hash.hpp"
#include "state/rows.hpp"

namespace millwright {

inline Hash hash_row(const Table& table, std::string_view row_bytes) {
  return Hash(row_bytes, table.hash_seed);
}

/// For each table, the sum of the hashes of its rows. The order of the rows does not matter.
class TableHashes : public RowWriter {
public:
  void put(const Table& table, const Row& row) override {
    hashes_[&table] += hash_row(table, row.get_bytes());
  }
  /// Precondition: `key` is empty, so that it names the whole table.
  void erase(const Table& table, const Row& key) override;

  const HashMap<const Table*, Hash>& get_all() const { return hashes_; }
  Hash get_hash(const Table& table) const;
  /// Over the tables that are in the digest.
  Hash compute_sum() const;

private:
  HashMap<const Table*, Hash> hashes_;
};

/// Forwards to another reader, and hashes the rows that pass.
class HashingRowReader : public RowReader {
public:
  HashingRowReader(RowReader& source, TableHashes& hashes) : source_(source), hashes_(hashes) {}

  void for_each_row(const Table& table, const std::function<void(RowCursor&)>& visit) override;

private:
  RowReader& source_;
  TableHashes& hashes_;
};

}  // namespace millwright
