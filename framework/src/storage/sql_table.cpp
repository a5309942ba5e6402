#include "storage/sql_table.hpp"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include "core/text.hpp"

namespace millwright {

uint64_t compute_checksum(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

SqlTable::SqlTable(SQLite::Database& database, std::string name)
    : database_(database), name_(std::move(name)) {
  SqlStatement(database, "SELECT name, pk FROM pragma_table_info(?) ORDER BY pk = 0, pk, cid")
      .execute({std::string_view(name_)}, [&](std::span<const Cell> column) {
        columns_.emplace_back(get_cell<std::string_view>(column[0]));
        if (get_cell<int64_t>(column[1]) != 0) ++key_cell_count_;
      });
  if (columns_.empty()) throw CorruptSave(fmt::format("table {} is missing", name_));
}

void SqlTable::require_same_columns(const Table& table) const {
  std::vector<std::string> names;
  for (const std::string_view list : {table.key, table.columns}) {
    for (const std::string_view name : split(list, ',')) {
      if (!trim(name).empty()) names.emplace_back(trim(name));
    }
  }
  if (names == columns_ && table.key_cell_count == key_cell_count_) return;
  throw std::logic_error(fmt::format("table {} is declared with the columns {}, but the save has {}", name_,
                                     join(names), join(columns_)));
}

/// Names are quoted so that a column may be a SQL keyword such as `limit` or `on`.
std::string SqlTable::format_columns(size_t count) const {
  std::vector<std::string> names(count);
  for (size_t index = 0; index < count; ++index) names[index] = fmt::format("`{}`", columns_[index]);
  return join(names);
}

std::string SqlTable::format_key_condition(size_t cell_count) const {
  if (cell_count > key_cell_count_) throw CorruptSave(fmt::format("a key of table {} is too long", name_));
  std::string condition;
  for (size_t index = 0; index < cell_count; ++index)
    condition += fmt::format(" {} `{}` = ?", index == 0 ? "WHERE" : "AND", columns_[index]);
  return condition;
}

void SqlTable::for_each_row(const Cells& key, const SqlStatement::RowVisitor& visit) {
  if (!select_statements_.contains(key.size())) {
    select_statements_.try_emplace(
        key.size(), database_,
        fmt::format("SELECT {} FROM `{}`{} ORDER BY {}", format_columns(columns_.size()), name_,
                    format_key_condition(key.size()), format_columns(std::max<size_t>(key_cell_count_, 1))));
  }
  select_statements_.at(key.size()).execute(key, visit);
}

uint64_t SqlTable::sum_rows(const Cells& key) {
  uint64_t sum = 0;
  for_each_row(key,
               [&](std::span<const Cell> row) { sum += compute_checksum(Row::from_cells(row).get_bytes()); });
  return sum;
}

void SqlTable::insert_row(const Cells& cells) {
  if (cells.size() != columns_.size()) {
    throw CorruptSave(
        fmt::format("a row of table {} has {} cells; expected {}", name_, cells.size(), columns_.size()));
  }
  if (!insert_statement_) {
    insert_statement_.emplace(database_, fmt::format("INSERT OR REPLACE INTO `{}` ({}) VALUES ({})", name_,
                                                     format_columns(cells.size()),
                                                     join(std::vector<std::string>(cells.size(), "?"))));
  }
  insert_statement_->execute(cells);
}

void SqlTable::delete_rows(const Cells& key) {
  if (!delete_statements_.contains(key.size())) {
    delete_statements_.try_emplace(
        key.size(), database_, fmt::format("DELETE FROM `{}`{}", name_, format_key_condition(key.size())));
  }
  delete_statements_.at(key.size()).execute(key);
}

std::optional<int64_t> SqlTable::find_first_id() {
  if (!first_id_statement_)
    first_id_statement_.emplace(database_, fmt::format("SELECT min({}) FROM `{}`", format_columns(1), name_));
  return first_id_statement_->query_integer();
}

}  // namespace millwright
