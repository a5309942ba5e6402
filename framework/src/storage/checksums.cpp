#include "storage/checksums.hpp"

#include <array>

#include <SQLiteCpp/Database.h>
#include <fmt/core.h>

#include "storage/sql_table.hpp"

namespace millwright {
namespace {

constexpr std::array trigger_events{"insert", "update", "delete"};

std::vector<std::string> query_names(SQLite::Database& database, const std::string& sql) {
  std::vector<std::string> names;
  SqlStatement(database, sql).execute({}, [&](std::span<const Cell> row) {
    names.emplace_back(get_cell<std::string_view>(row[0]));
  });
  return names;
}

bool is_view(SQLite::Database& save, std::string_view name) {
  return SqlStatement(save, "SELECT 1 FROM sqlite_schema WHERE type = 'view' AND name = ?")
      .query_integer({name})
      .has_value();
}

/// Tables, indexes and triggers that other programs add, as Litestream does, are not covered.
int64_t compute_schema_checksum(SQLite::Database& save, std::string_view name) {
  uint64_t sum = 0;
  SqlStatement(save,
               "SELECT sql FROM sqlite_schema WHERE name IN (?1, ?1 || '_insert', ?1 || '_update', "
               "?1 || '_delete')")
      .execute({name}, [&](std::span<const Cell> row) {
        sum += compute_checksum(get_cell<std::string_view>(row[0]));
      });
  return static_cast<int64_t>(sum);
}

int64_t compute_row_checksum(SQLite::Database& save, const std::string& name) {
  if (is_view(save, name)) return 0;
  SqlTable table(save, name);
  return table.is_log() ? 0 : static_cast<int64_t>(table.sum_rows({}));
}

void verify_log_rows(SqlTable& log, std::string_view name) {
  log.for_each_row({}, [&](std::span<const Cell> row) {
    if (std::holds_alternative<std::monostate>(row.back())) return;
    const uint64_t actual = compute_checksum(Row::from_cells(row.first(row.size() - 1)).get_bytes());
    if (row.back() != Cell(static_cast<int64_t>(actual)))
      throw CorruptSave(fmt::format("a row of table {} does not match its checksum", name));
  });
}

}  // namespace

void create_checksums(SQLite::Database& save, std::span<const Migration> migrations) {
  SQLite::Database empty_save(":memory:", SQLite::OPEN_READWRITE);
  for (const Migration& migration : migrations) empty_save.exec(std::string(migration.sql));
  const int64_t commit_number = read_commit_number(save);
  save.exec("DELETE FROM checksums");
  for (const std::string& name : query_names(
           empty_save,
           "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name != 'checksums'")) {
    if (!is_view(save, name)) {
      for (const char* event : trigger_events) {
        save.exec(
            fmt::format("CREATE TRIGGER {0}_{1} AFTER {1} ON {0} BEGIN UPDATE checksums SET row_checksum "
                        "= NULL WHERE name = '{0}'; END",
                        name, event));
      }
    }
    SqlStatement(save, "INSERT INTO checksums VALUES (?, ?, ?, ?)")
        .execute({std::string_view(name), compute_schema_checksum(save, name),
                  compute_row_checksum(save, name), commit_number});
  }
}

std::vector<std::string> list_checksummed_tables(SQLite::Database& save) {
  return query_names(save, "SELECT name FROM checksums");
}

void drop_checksum_triggers(SQLite::Database& save) {
  for (const std::string& name : list_checksummed_tables(save)) {
    for (const char* event : trigger_events)
      save.exec(fmt::format("DROP TRIGGER IF EXISTS {}_{}", name, event));
  }
}

void verify_checksums(SQLite::Database& save, const std::string& name) {
  bool has_row = false;
  SqlStatement(save, "SELECT schema_checksum, row_checksum FROM checksums WHERE name = ?")
      .execute({std::string_view(name)}, [&](std::span<const Cell> row) {
        has_row = true;
        if (row[0] != Cell(compute_schema_checksum(save, name)))
          throw CorruptSave(fmt::format("the schema of {} does not match its checksum", name));
        if (std::holds_alternative<std::monostate>(row[1])) return;
        if (row[1] != Cell(compute_row_checksum(save, name)))
          throw CorruptSave(fmt::format("table {} does not match its checksum", name));
        if (SqlTable table(save, name); table.is_log()) verify_log_rows(table, name);
      });
  if (!has_row) throw CorruptSave(fmt::format("table {} has no checksum", name));
}

std::vector<std::string> find_edited_tables(SQLite::Database& save) {
  return query_names(save, "SELECT name FROM checksums WHERE row_checksum IS NULL");
}

void recompute_edited_checksums(SQLite::Database& save) {
  for (const std::string& name : find_edited_tables(save)) {
    if (SqlTable(save, name).is_log()) save.exec(fmt::format("UPDATE `{}` SET checksum = NULL", name));
    SqlStatement(save, "UPDATE checksums SET row_checksum = ? WHERE name = ?")
        .execute({compute_row_checksum(save, name), std::string_view(name)});
  }
}

int64_t read_commit_number(SQLite::Database& save) {
  return SqlStatement(save,
                      "SELECT max(number) FROM (SELECT max(commit_number) AS number FROM checksums "
                      "UNION ALL SELECT max(id) FROM redo_log)")
      .query_integer()
      .value_or(0);
}

}  // namespace millwright
