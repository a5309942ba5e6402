#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "storage/migrations.hpp"

// Whole-file operations on a save: validating, creating, migrating, copying and replacing. Every function
// reports failure with a std::runtime_error whose message is intended for the administrator.

namespace SQLite {
class Database;
}

namespace millwright {

struct SaveOptions {
  std::span<const Migration> migrations = get_builtin_migrations();
  /// The name of a SQLite VFS, which tests use to inject write failures. Empty selects the default VFS.
  std::string vfs;
  /// Opens the save even if its write-ahead log has lost acknowledged commits, or the save itself is missing.
  bool accept_data_loss = false;
  /// The age of the oldest row of the redo log at which a checkpoint starts.
  std::chrono::milliseconds checkpoint_interval = std::chrono::seconds(20);
};

/// Returns the path of the save in `world_directory`.
std::string get_save_path(const std::string& world_directory);

/// Opens the save at `path` for writing, creating it if necessary. An older format is verified, backed up,
/// then migrated; the caller must verify the result with SaveVerifier. A newer or foreign file is rejected
/// without modification. Until enable_wal_checkpoints is called, closing the database does not modify the
/// file, so a caller that finds damage can still reject it unmodified. Accepted data loss and manual edits
/// are described in `warnings`.
std::unique_ptr<SQLite::Database> open_save(const std::string& path, const SaveOptions& options,
                                            std::vector<std::string>& warnings);
void enable_wal_checkpoints(SQLite::Database& save);
/// Opens another connection to a save that is already open. Closing it does not modify the file.
std::unique_ptr<SQLite::Database> open_second_connection(const std::string& path, const SaveOptions& options);

/// Rethrows the current exception. A CorruptSave or an error of SQLite becomes one for the administrator.
[[noreturn]] void rethrow_open_error(const std::string& path);

/// Receives the number of pages copied and the total. It may throw to cancel the copy.
using CopyProgressCallback = std::function<void(int64_t copied_pages, int64_t total_pages)>;

/// Copies the last commit of the save at `path`, which may be in use, to `backup_path`, and applies the
/// redo log in the copy. The file appears only when it is complete and synced, and never overwrites an
/// existing file.
void back_up_save(const std::string& path, const std::string& backup_path,
                  const CopyProgressCallback& progress = {});

/// Writes a new save with the permissions `mode` and the rows from `fill`, calls `before_replace` once that
/// is on disk, and renames it to `path`. Returns the new name of the file that was at `path`, or nothing.
std::string rewrite_save(const std::string& path, const SaveOptions& options, unsigned mode,
                         const std::function<void(SQLite::Database&)>& fill,
                         const std::function<void()>& before_replace);

/// Validates `backup_path` and copies it to `path`, which must not be in use. Returns the new name of the
/// replaced save, or an empty string if there was none.
std::string restore_save(const std::string& backup_path, const std::string& path);

}  // namespace millwright
