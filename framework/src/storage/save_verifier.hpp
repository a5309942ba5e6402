#pragma once

#include <atomic>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace SQLite {
class Database;
}

namespace millwright {

/// Runs SQLite's check of the whole file. Throws CorruptSave.
void check_integrity(SQLite::Database& save);

/// Verifies the checksum of each table, and then the whole file, on another thread. Meanwhile the caller can
/// load the tables that it has passed to verify_table. The methods throw CorruptSave or SQLite::Exception.
class SaveVerifier {
public:
  /// Both connections are to the same save, which has checksums.
  SaveVerifier(SQLite::Database& save, std::unique_ptr<SQLite::Database> second_connection);
  SaveVerifier(const SaveVerifier&) = delete;
  ~SaveVerifier();

  /// Returns once the table `name` is verified. Call it before `save` reads or modifies that table.
  void verify_table(std::string_view name);
  /// Returns once everything is verified.
  void verify_all();

private:
  /// It is run by the first thread that needs it.
  struct Check {
    /// Nothing for the check of the whole file.
    std::optional<std::string> table_name;
    std::mutex mutex;
    bool has_passed = false;
  };

  static void run_check(Check& check, SQLite::Database& connection);

  SQLite::Database& save_;
  std::unique_ptr<SQLite::Database> second_connection_;
  std::list<Check> checks_;
  std::atomic<bool> is_cancelled_ = false;
  std::future<void> background_result_;
};

}  // namespace millwright
