#include "storage/save_file.hpp"

#include <filesystem>

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/Transaction.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include "storage/checksums.hpp"
#include "storage/commit_marker.hpp"
#include "storage/files.hpp"
#include "storage/redo_log.hpp"
#include "storage/save_verifier.hpp"
#include "storage/world_identity.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;
using SQLite::Database;

/// "Mill" in ASCII.
constexpr int application_id = 0x4d696c6c;
constexpr int busy_timeout_ms = 1000;
constexpr int pages_per_step = 1024;

[[noreturn]] void throw_corrupt_save_error(const std::string& path, std::string_view cause) {
  throw std::runtime_error(
      fmt::format("{} is corrupt or not a Millwright save ({}), and was left untouched. Restore a valid "
                  "backup with `millwright restore BACKUP WORLD`",
                  path, cause));
}

int read_pragma(Database& save, std::string_view name) {
  return save.execAndGet(fmt::format("PRAGMA {}", name)).getInt();
}

void set_checkpoint_on_close(Database& save, bool enabled) {
  sqlite3_db_config(save.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, enabled ? 0 : 1, nullptr);
}

/// `path` is made absolute so that SQLite never interprets it as a URI or as `:memory:`.
std::unique_ptr<Database> open_database(const std::string& path, const std::string& vfs = "") {
  auto database = std::make_unique<Database>(fs::absolute(path), SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                             busy_timeout_ms, vfs);
  // The triggers record edits by other programs.
  sqlite3_db_config(database->getHandle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  return database;
}

bool has_checksums(Database& save) {
  return read_pragma(save, "user_version") >= first_checksummed_format;
}

/// Throws unless the loss is accepted. `consequence` completes "to ...".
void report_data_loss(const std::string& loss, std::string_view consequence, const SaveOptions& options,
                      std::vector<std::string>& warnings) {
  if (options.accept_data_loss) return warnings.push_back(loss + ". The loss was accepted");
  throw std::runtime_error(
      fmt::format("{}. The files were left untouched. Put the original file back, restore a backup with "
                  "`millwright restore "
                  "BACKUP WORLD`, or serve with --accept-data-loss to {}",
                  loss, consequence));
}

void check_save_header(Database& save, const std::string& path, int max_version) {
  if (read_pragma(save, "application_id") != application_id) {
    throw std::runtime_error(fmt::format("{} is not a Millwright save, and was left untouched", path));
  }
  const int version = read_pragma(save, "user_version");
  if (version > max_version) {
    throw std::runtime_error(fmt::format(
        "{} was saved by a newer Millwright (format version {}; this one reads up to {}), and was left "
        "untouched. Upgrade Millwright, or restore an older backup with `millwright restore BACKUP WORLD`",
        path, version, max_version));
  }
  if (version < 1) throw_corrupt_save_error(path, "it has no format version");
}

/// Does not modify the file. Checkpoint-on-close is disabled if a write-ahead log exists, because it would
/// copy a killed server's log into the file.
std::unique_ptr<Database> open_existing_save(const std::string& path, const SaveOptions& options,
                                             std::vector<std::string>& warnings) try {
  const uintmax_t size = fs::file_size(path);
  if (size == 0) throw_corrupt_save_error(path, "it is empty");
  const bool has_wal = fs::exists(path + "-wal");
  auto save = open_database(path, options.vfs);
  set_checkpoint_on_close(*save, !has_wal);
  check_save_header(*save, path, options.migrations.back().version);
  if (!has_wal && size % read_pragma(*save, "page_size") != 0)
    throw_corrupt_save_error(path, "it is truncated");
  if (const int64_t lost_count = has_checksums(*save) ? count_lost_commits(*save, path) : 0; lost_count > 0) {
    report_data_loss(
        fmt::format("the write-ahead log {}-wal is missing or damaged, and has lost {} acknowledged {}", path,
                    lost_count, lost_count == 1 ? "commit" : "commits"),
        "continue from the last intact commit", options, warnings);
  }
  if (!has_checksums(*save)) return save;
  for (const std::string& table : find_edited_tables(*save))
    warnings.push_back(fmt::format(
        "Table {} of {} was edited by another program, so its checksum was not verified", table, path));
  return save;
} catch (...) {
  rethrow_open_error(path);
}

void verify_save(Database& save, const std::string& path, const SaveOptions& options) try {
  if (!has_checksums(save)) return check_integrity(save);
  SaveVerifier(save, open_second_connection(path, options)).verify_all();
} catch (...) {
  rethrow_open_error(path);
}

void apply_migrations(Database& save, int from_version, std::span<const Migration> migrations) {
  SQLite::Transaction transaction(save, SQLite::TransactionBehavior::IMMEDIATE);
  if (from_version >= first_checksummed_format) {
    recompute_edited_checksums(save);
    // The log's rows have the columns of the old format.
    SqlRows rows(save);
    replay_redo_log(rows);
    drop_checksum_triggers(save);
  }
  for (const Migration& migration : migrations) {
    if (migration.version > from_version) save.exec(std::string(migration.sql));
  }
  create_checksums(save, migrations);
  save.exec(fmt::format("PRAGMA application_id={}; PRAGMA user_version={}", application_id,
                        migrations.back().version));
  transaction.commit();
}

/// Renames the save at `path` together with its write-ahead log, which would corrupt a new file at `path`.
std::string rename_replaced_save(const std::string& path) {
  std::string renamed_path = make_unique_filename(path + ".replaced", {"", "-wal"});
  const bool existed = fs::exists(path);
  for (const char* suffix : {"", "-wal", "-journal"}) {
    if (fs::exists(fs::symlink_status(path + suffix))) fs::rename(path + suffix, renamed_path + suffix);
  }
  fs::remove(path + "-shm");
  fs::remove(get_commit_marker_path(path));
  return existed ? renamed_path : "";
}

/// An incomplete temporary file is discarded, so it needs no journal.
std::unique_ptr<Database> open_database(const AtomicFileWriter& writer) {
  auto database = open_database(writer.get_temporary_path());
  database->exec("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF");
  return database;
}

void create_save(const std::string& path, const SaveOptions& options) {
  AtomicFileWriter writer(path);
  apply_migrations(*open_database(writer), 0, options.migrations);
  rename_replaced_save(path);
  writer.commit();
}

void copy_database(Database& source, const AtomicFileWriter& writer,
                   const CopyProgressCallback& progress = {}) {
  // A single read transaction prevents the server's commits from restarting the copy.
  const SQLite::Transaction snapshot(source);
  read_pragma(source, "schema_version");
  {
    const auto target = open_database(writer);
    SQLite::Backup backup(*target, source);
    for (int status = SQLITE_OK; status != SQLITE_DONE;) {
      status = backup.executeStep(pages_per_step);
      const int total_pages = backup.getTotalPageCount();
      if (progress) progress(total_pages - backup.getRemainingPageCount(), total_pages);
    }
  }
  // The copy inherits WAL mode, in which even reading it would create two auxiliary files.
  open_database(writer.get_temporary_path())->exec("PRAGMA journal_mode=DELETE");
  const auto copy = open_database(writer);
  if (!has_checksums(*copy)) return;
  SqlRows rows(*copy);
  rows.run_transaction(Durability::unsynced, [&] {
    replay_redo_log(rows);
    rows.erase(last_run_table, {});
    rows.erase(world_epoch_table, {});
  });
}

}  // namespace

std::string get_save_path(const std::string& world_directory) {
  return fs::path(world_directory) / "world.db";
}

void rethrow_open_error(const std::string& path) {
  try {
    throw;
  } catch (const CorruptSave& error) {
    throw_corrupt_save_error(path, error.what());
  } catch (const SQLite::Exception& error) {
    // SQLITE_ERROR means that a table, a column or the file format is not the expected one.
    const int code = error.getErrorCode();
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
      throw_corrupt_save_error(path, error.what());
    throw std::runtime_error(fmt::format("cannot open {}: {}", path, error.what()));
  }
}

std::unique_ptr<Database> open_save(const std::string& path, const SaveOptions& options,
                                    std::vector<std::string>& warnings) {
  if (!fs::exists(path)) {
    if (fs::exists(path + "-wal")) {
      report_data_loss(fmt::format("{0} is missing, but its write-ahead log {0}-wal exists", path),
                       "start a new world", options, warnings);
    }
    create_save(path, options);
  }
  auto save = open_existing_save(path, options, warnings);
  if (sqlite3_db_readonly(save->getHandle(), "main") != 0)
    throw std::runtime_error("cannot write to " + path + ": it is read-only for this user");
  // The write-ahead log is not truncated below its usual size, because overwriting a file syncs faster than
  // extending it.
  save->exec("PRAGMA synchronous=FULL; PRAGMA secure_delete=OFF; PRAGMA journal_size_limit=16777216");
  if (const int version = read_pragma(*save, "user_version"); version < options.migrations.back().version) {
    verify_save(*save, path, options);
    back_up_save(path, make_unique_filename(fmt::format("{}.format{}", path, version), {""}));
    apply_migrations(*save, version, options.migrations);
  }
  return save;
}

void enable_wal_checkpoints(Database& save) {
  save.exec("PRAGMA journal_mode=WAL");
  set_checkpoint_on_close(save, true);
}

std::unique_ptr<Database> open_second_connection(const std::string& path, const SaveOptions& options) {
  auto save = open_database(path, options.vfs);
  set_checkpoint_on_close(*save, false);
  // The first read opens the write-ahead log.
  read_pragma(*save, "schema_version");
  return save;
}

void back_up_save(const std::string& path, const std::string& backup_path,
                  const CopyProgressCallback& progress) {
  AtomicFileWriter writer(backup_path);
  // Copy the save's permissions to the backup, if the file system supports them.
  std::error_code ignored;
  fs::permissions(writer.get_temporary_path(), fs::status(path).permissions(), ignored);
  copy_database(*open_database(path), writer, progress);
  writer.commit();
}

std::string rewrite_save(const std::string& path, const SaveOptions& options, unsigned mode,
                         const std::function<void(Database&)>& fill,
                         const std::function<void()>& before_replace) {
  AtomicFileWriter writer(path);
  std::error_code ignored;
  fs::permissions(writer.get_temporary_path(), static_cast<fs::perms>(mode), ignored);
  {
    const auto database = open_database(writer);
    apply_migrations(*database, 0, options.migrations);
    fill(*database);
  }
  writer.sync();
  before_replace();
  std::string renamed_path = rename_replaced_save(path);
  writer.commit();
  return renamed_path;
}

std::string restore_save(const std::string& backup_path, const std::string& path) {
  AtomicFileWriter writer(path);
  std::vector<std::string> warnings;
  const auto backup = open_existing_save(backup_path, {}, warnings);
  verify_save(*backup, backup_path, {});
  copy_database(*backup, writer);
  writer.inherit_directory_owner();
  std::string renamed_path = rename_replaced_save(path);
  writer.commit();
  return renamed_path;
}

}  // namespace millwright
