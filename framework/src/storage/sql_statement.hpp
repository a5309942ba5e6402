#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "state/rows.hpp"

struct sqlite3_stmt;

namespace SQLite {
class Database;
}

namespace millwright {

/// A prepared statement whose parameters and results are cells. Throws SQLite::Exception.
class SqlStatement {
public:
  /// The cells are valid during the call.
  using RowVisitor = std::function<void(std::span<const Cell>)>;

  SqlStatement(SQLite::Database& database, const std::string& sql);

  /// Runs the statement to its end, and calls `visit` for each row of the result.
  void execute(const Cells& parameters = {}, const RowVisitor& visit = {});
  /// Returns the first column of the last row, if that is an integer.
  std::optional<int64_t> query_integer(const Cells& parameters = {});

private:
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// Returns the value of a cell of a result. Throws CorruptSave if it has another type.
template <class T>
T get_cell(const Cell& cell) {
  if (!std::holds_alternative<T>(cell)) throw CorruptSave("a column has a value of the wrong type");
  return std::get<T>(cell);
}

}  // namespace millwright
