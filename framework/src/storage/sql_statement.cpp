#include "storage/sql_statement.hpp"

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

namespace millwright {
namespace {

int bind_cell(sqlite3_stmt* statement, int index, const Cell& cell) {
  // SQLite binds a null pointer as NULL.
  const auto get_data = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  if (const auto* number = std::get_if<int64_t>(&cell)) return sqlite3_bind_int64(statement, index, *number);
  if (const auto* text = std::get_if<std::string_view>(&cell))
    return sqlite3_bind_text64(statement, index, get_data(*text), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  if (const auto* blob = std::get_if<Blob>(&cell))
    return sqlite3_bind_blob64(statement, index, get_data(blob->bytes), blob->bytes.size(), SQLITE_STATIC);
  return sqlite3_bind_null(statement, index);
}

Cell read_column(sqlite3_stmt* statement, int index) {
  // A connection that has no mutex makes no distinction between protected and unprotected values.
  sqlite3_value* const value = sqlite3_column_value(statement, index);
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) return int64_t{sqlite3_value_int64(value)};
  if (type == SQLITE_NULL) return {};
  const auto* start = static_cast<const char*>(sqlite3_value_blob(value));
  const std::string_view bytes(start, sqlite3_value_bytes(value));
  return type == SQLITE_BLOB ? Cell(Blob{bytes}) : Cell(bytes);
}

struct StatementResetGuard {
  ~StatementResetGuard() { sqlite3_reset(statement); }
  sqlite3_stmt* statement;
};

}  // namespace

SqlStatement::SqlStatement(SQLite::Database& database, const std::string& sql)
    : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  database.check(sqlite3_prepare_v2(database.getHandle(), sql.c_str(), -1, &statement, nullptr));
  statement_.reset(statement);
}

void SqlStatement::execute(const Cells& parameters, const RowVisitor& visit) {
  sqlite3_stmt* const statement = statement_.get();
  const StatementResetGuard guard{statement};
  for (int index = 1; const Cell& cell : parameters) {
    const int status = bind_cell(statement, index++, cell);
    if (status != SQLITE_OK) throw SQLite::Exception(sqlite3_db_handle(statement), status);
  }
  Cells cells;
  for (int status = sqlite3_step(statement); status != SQLITE_DONE; status = sqlite3_step(statement)) {
    if (status != SQLITE_ROW) throw SQLite::Exception(sqlite3_db_handle(statement), status);
    cells.resize(sqlite3_column_count(statement));
    for (int index = 0; Cell & cell : cells) cell = read_column(statement, index++);
    if (visit) visit({cells.data(), cells.size()});
  }
}

std::optional<int64_t> SqlStatement::query_integer(const Cells& parameters) {
  std::optional<int64_t> result;
  execute(parameters, [&](std::span<const Cell> row) {
    if (const auto* number = std::get_if<int64_t>(row.data())) result = *number;
  });
  return result;
}

}  // namespace millwright
