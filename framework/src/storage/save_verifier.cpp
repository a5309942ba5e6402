#include "storage/save_verifier.hpp"

#include <ranges>

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include "storage/checksums.hpp"

namespace millwright {

void check_integrity(SQLite::Database& save) {
  // Unlike quick_check, this compares each index with its table.
  const std::string result = save.execAndGet("PRAGMA integrity_check(1)").getString();
  if (result != "ok") throw CorruptSave(result.substr(result.rfind('\n') + 1));
}

SaveVerifier::SaveVerifier(SQLite::Database& save, std::unique_ptr<SQLite::Database> second_connection)
    : save_(save), second_connection_(std::move(second_connection)) {
  for (std::string& name : list_checksummed_tables(save)) checks_.emplace_back().table_name = std::move(name);
  if (checks_.empty()) throw CorruptSave("table checksums is empty");
  checks_.emplace_back();
  // A check that fails here is run again by verify_all, which throws its error.
  background_result_ = std::async(std::launch::async, [this] {
    for (Check& check : checks_) {
      if (!is_cancelled_) run_check(check, *second_connection_);
    }
  });
}

SaveVerifier::~SaveVerifier() {
  is_cancelled_ = true;
  sqlite3_interrupt(second_connection_->getHandle());
  background_result_.wait();
}

void SaveVerifier::verify_table(std::string_view name) {
  const auto check = std::ranges::find(checks_, std::optional<std::string>(name), &Check::table_name);
  if (check != checks_.end()) run_check(*check, save_);
}

void SaveVerifier::verify_all() {
  // The two threads start at opposite ends.
  for (Check& check : std::views::reverse(checks_)) run_check(check, save_);
}

void SaveVerifier::run_check(Check& check, SQLite::Database& connection) {
  const std::lock_guard lock(check.mutex);
  if (check.has_passed) return;
  if (check.table_name) {
    verify_checksums(connection, *check.table_name);
  } else {
    check_integrity(connection);
  }
  check.has_passed = true;
}

}  // namespace millwright
