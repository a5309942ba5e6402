#include "storage/sql_rows.hpp"

#include <utility>

#include <SQLiteCpp/Database.h>
#include <fmt/core.h>

#include "storage/checksums.hpp"

namespace millwright {
namespace {

constexpr size_t rows_per_report = 4096;

}  // namespace

SqlRows::SqlRows(SQLite::Database& database)
    : database_(database),
      begin_(database, "BEGIN IMMEDIATE"),
      commit_(database, "COMMIT"),
      select_checksum_(database, "SELECT coalesce(row_checksum, 0) FROM checksums WHERE name = ?"),
      // A table that another program edits while the world is open stays marked as edited.
      update_checksum_(database,
                       "UPDATE checksums SET row_checksum = iif(row_checksum IS NULL, NULL, ?), "
                       "commit_number = ? WHERE name = ?"),
      commit_number_(read_commit_number(database)) {}

SqlRows::TableEntry& SqlRows::get_entry(std::string_view name) {
  if (TableEntry* entry = find_or_null(tables_, name)) return *entry;
  if (on_first_access) on_first_access(name);
  if (!select_checksum_.query_integer({name}))
    throw CorruptSave(fmt::format("table {} has no checksum", name));
  return tables_.emplace(name, TableEntry{SqlTable(database_, std::string(name))}).first->second;
}

std::string_view SqlRows::declare_table(const Table& table) {
  TableEntry& entry = get_entry(table.name);
  if (entry.declaration != &table) entry.table.require_same_columns(table);
  entry.declaration = &table;
  return table.name;
}

void SqlRows::for_each_row(const Table& table, const std::function<void(RowCursor&)>& visitor) {
  RowCursor cursor(table);
  size_t row_count = 0;
  get_table(declare_table(table)).for_each_row({}, [&](std::span<const Cell> cells) {
    visitor(cursor.start_row(cells));
    if (++row_count % rows_per_report == 0 && on_progress) on_progress(table.name, row_count);
  });
}

void SqlRows::add_to_checksum(std::string_view name, TableEntry& entry, uint64_t difference) {
  if (!entry.checksum) entry.checksum = select_checksum_.query_integer({name}).value_or(0);
  *entry.checksum += difference;
  entry.is_modified = has_changes_ = true;
}

void SqlRows::put_packed_row(std::string_view table_name, std::string_view row) {
  TableEntry& entry = get_entry(table_name);
  const Cells cells = Row::unpack(row);
  Cells key = cells;
  key.resize(entry.table.get_key_cell_count());
  const uint64_t difference = compute_checksum(row) - entry.table.sum_rows(key);
  if (difference == 0) return;
  entry.table.insert_row(cells);
  add_to_checksum(table_name, entry, difference);
}

void SqlRows::erase_packed_key(std::string_view table_name, std::string_view key) {
  TableEntry& entry = get_entry(table_name);
  const Cells cells = Row::unpack(key);
  const uint64_t erased_sum = entry.table.sum_rows(cells);
  if (erased_sum == 0) return;
  entry.table.delete_rows(cells);
  add_to_checksum(table_name, entry, -erased_sum);
}

void SqlRows::append_log_row(Cells cells) {
  cells.insert(cells.begin(), Cell(commit_number_ + 1));
  const Row row = Row::from_cells({cells.data(), cells.size()});
  cells.emplace_back(static_cast<int64_t>(compute_checksum(row.get_bytes())));
  get_table(redo_log_name).insert_row(cells);
  has_changes_ = true;
}

bool SqlRows::erase_oldest_log_row(int64_t max_id) {
  TableEntry& entry = get_entry(redo_log_name);
  const std::optional<int64_t> id = entry.table.find_first_id();
  if (!id || *id > max_id) return false;
  entry.table.delete_rows({*id});
  // The row may have been the only record of the commit number.
  add_to_checksum(redo_log_name, entry, 0);
  return true;
}

void SqlRows::begin_transaction(Durability durability) {
  if (durability_ != durability)
    database_.exec(durability == Durability::synced ? "PRAGMA synchronous=FULL"
                                                    : "PRAGMA synchronous=NORMAL");
  durability_ = durability;
  has_changes_ = false;
  begin_.execute();
}

void SqlRows::commit_transaction() {
  const int64_t number = commit_number_ + (has_changes_ && durability_ == Durability::synced ? 1 : 0);
  for (auto& [name, entry] : tables_) {
    if (std::exchange(entry.is_modified, false))
      update_checksum_.execute({static_cast<int64_t>(*entry.checksum), number, std::string_view(name)});
  }
  commit_.execute();
  commit_number_ = number;
}

void SqlRows::run_transaction(Durability durability, const std::function<void()>& body) {
  try {
    begin_transaction(durability);
    body();
    commit_transaction();
  } catch (...) {
    // SQLite has already rolled back after some errors.
    database_.tryExec("ROLLBACK");
    for (auto& [name, entry] : tables_) {
      entry.checksum.reset();
      entry.is_modified = false;
    }
    throw;
  }
}

}  // namespace millwright
