#pragma once

#include <map>
#include <string>
#include <vector>

#include "storage/sql_statement.hpp"

namespace millwright {

/// XXH3-64 of `bytes`. Checksums are added modulo 2^64.
uint64_t compute_checksum(std::string_view bytes);

/// One table of a save, as the file's schema describes it. A row has the key columns, then the others in the
/// order of the schema.
class SqlTable {
public:
  /// Throws CorruptSave if there is no such table.
  SqlTable(SQLite::Database& database, std::string name);

  size_t get_key_cell_count() const { return key_cell_count_; }
  /// Whether the last column is `checksum`. Each row of a log has its own, so that an append writes no other
  /// page.
  bool is_log() const { return columns_.back() == "checksum"; }
  /// Throws std::logic_error unless `table` lists the same columns in the same order.
  void require_same_columns(const Table& table) const;

  /// Calls `visit` in key order for each row whose key starts with `key`.
  void for_each_row(const Cells& key, const SqlStatement::RowVisitor& visit);
  /// The sum of the checksums of those rows.
  uint64_t sum_rows(const Cells& key);
  void insert_row(const Cells& cells);
  void delete_rows(const Cells& key);
  /// Returns the lowest value of the first column.
  std::optional<int64_t> find_first_id();

private:
  std::string format_columns(size_t count) const;
  std::string format_key_condition(size_t cell_count) const;

  SQLite::Database& database_;
  std::string name_;
  std::vector<std::string> columns_;
  size_t key_cell_count_ = 0;
  std::optional<SqlStatement> insert_statement_;
  std::optional<SqlStatement> first_id_statement_;
  /// By the number of key cells.
  std::map<size_t, SqlStatement> select_statements_;
  std::map<size_t, SqlStatement> delete_statements_;
};

}  // namespace millwright
