#pragma once

#include <map>
#include <string>

#include "storage/sql_table.hpp"

namespace millwright {

inline constexpr std::string_view redo_log_name = "redo_log";

enum class Durability : uint8_t {
  /// The transaction takes the next commit number, if it changes anything, and is on disk when it ends.
  synced,
  /// For moving data that is already durable. A power cut may undo the transaction.
  unsynced
};

/// Reads and writes the rows of a save, and keeps its checksums and its commit number current. Write only
/// inside a transaction.
class SqlRows : public RowWriter, public RowReader {
public:
  explicit SqlRows(SQLite::Database& database);

  void put(const Table& table, const Row& row) override {
    put_packed_row(declare_table(table), row.get_bytes());
  }
  void erase(const Table& table, const Row& key) override {
    erase_packed_key(declare_table(table), key.get_bytes());
  }
  void for_each_row(const Table& table, const std::function<void(RowCursor&)>& visitor) override;

  /// Checks once that `table` agrees with the schema, and returns its name.
  std::string_view declare_table(const Table& table);
  /// Both are for reading. A direct write would bypass the checksum.
  SQLite::Database& get_database() { return database_; }
  SqlTable& get_table(std::string_view name) { return get_entry(name).table; }

  /// Like put and erase, for the packed bytes of a Row.
  void put_packed_row(std::string_view table_name, std::string_view row);
  void erase_packed_key(std::string_view table_name, std::string_view key);
  /// Appends this commit's row to the redo log. `cells` are the columns between its id and its checksum.
  void append_log_row(Cells cells);
  /// Erases the oldest row of the redo log if its id is at most `max_id`. Returns whether it did.
  bool erase_oldest_log_row(int64_t max_id);

  /// The number of the last synced transaction.
  int64_t get_commit_number() const { return commit_number_; }

  /// Runs `body` in a transaction, which is rolled back on any exception.
  void run_transaction(Durability durability, const std::function<void()>& body);
  /// For a transaction that outlives one call. Closing the database rolls it back.
  void begin_transaction(Durability durability);
  void commit_transaction();

  /// Called periodically while a large table is read, with the table name and the number of rows read.
  std::function<void(std::string_view, size_t)> on_progress;
  /// Called before the first access to each table, with its name.
  std::function<void(std::string_view)> on_first_access;

private:
  struct TableEntry {
    SqlTable table;
    const Table* declaration = nullptr;
    /// Read from the save at the first change, and again after a rollback.
    std::optional<uint64_t> checksum;
    bool is_modified = false;
  };
  using TableMap = std::map<std::string, TableEntry, std::less<>>;

  TableEntry& get_entry(std::string_view name);
  void add_to_checksum(std::string_view name, TableEntry& entry, uint64_t difference);

  SQLite::Database& database_;
  TableMap tables_;
  SqlStatement begin_;
  SqlStatement commit_;
  SqlStatement select_checksum_;
  SqlStatement update_checksum_;
  std::optional<Durability> durability_;
  int64_t commit_number_;
  bool has_changes_ = false;
};

}  // namespace millwright
