#include "storage/save_connection.hpp"

#include <random>

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include "storage/checksums.hpp"
#include "storage/redo_log.hpp"
#include "storage/world_identity.hpp"

namespace millwright {
namespace {

struct WalCheckpointResult {
  int status = SQLITE_OK;
  /// In frames.
  int total_count = -1;
  int copied_count = -1;
};

WalCheckpointResult run_wal_checkpoint(SQLite::Database& database, int mode, SaveWatcher& watcher) {
  WalCheckpointResult result;
  watcher.allow_database_writes([&] {
    result.status = sqlite3_wal_checkpoint_v2(database.getHandle(), "main", mode, &result.total_count,
                                              &result.copied_count);
  });
  return result;
}

}  // namespace

SaveConnection::SaveConnection(const std::string& path, const SaveOptions& options,
                               std::vector<std::string>& warnings)
    : path_(path), options_(options), database_(open_save(path, options, warnings)), watcher_(path) {
  try {
    // A spill would write uncommitted pages to the files.
    database_->exec("PRAGMA cache_spill=OFF");
    verifier_.emplace(*database_, open_second_connection(path, options));
    rows_.emplace(*database_).on_first_access = [this](std::string_view name) {
      verifier_->verify_table(name);
    };
    // An edited table has no checksum, and a replay writes to pages that a read would not visit.
    if (!find_edited_tables(*database_).empty() || rows_->get_table(redo_log_name).find_first_id())
      finish_verification();
    rows_->begin_transaction(Durability::synced);
    recompute_edited_checksums(*database_);
    replay_redo_log(*rows_);
    if (is_copy_of_running_save(*database_, path)) {
      rows_->erase(world_epoch_table, {});
      warnings.push_back(
          path + " is a copy of a running world, so it may lack acknowledged changes. A new epoch starts");
    }
  } catch (...) {
    rethrow_open_error(path);
  }
}

SaveConnection::~SaveConnection() {
  if (!wal_checkpointer_) return;
  wal_checkpointer_.reset();
  // Closing would otherwise checkpoint into, and unlink, files that are no longer this connection's.
  if (!watcher_.find_external_change().empty())
    sqlite3_db_config(database_->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

void SaveConnection::finish_verification() try {
  if (verifier_) verifier_->verify_all();
  rows_->on_first_access = {};
  verifier_.reset();
} catch (...) {
  rethrow_open_error(path_);
}

void SaveConnection::begin_writing() try {
  finish_verification();
  const auto prepare_commit = [](void* watcher) {
    static_cast<SaveWatcher*>(watcher)->prepare_commit();
    return 0;
  };
  sqlite3_commit_hook(database_->getHandle(), prepare_commit, &watcher_);
  // This hook replaces automatic checkpoints.
  const auto record_frame_count = [](void* watcher, sqlite3*, const char*, int count) {
    static_cast<SaveWatcher*>(watcher)->set_frame_count(count);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(database_->getHandle(), record_frame_count, &watcher_);
  rows_->commit_transaction();
  database_->exec("PRAGMA cache_spill=ON");
  enable_wal_checkpoints(*database_);
  // The first read in WAL mode creates the log and its index.
  database_->execAndGet("PRAGMA schema_version");
  watcher_.start_watching(sqlite3_db_filename(database_->getHandle(), "main"),
                          database_->execAndGet("PRAGMA page_size").getInt64(),
                          WalIndex(database_->getHandle()));
  checkpoint_database_ = open_second_connection(path_, options_);
  wal_checkpointer_.emplace([this] { return checkpoint_passively(); });
  start_run();
} catch (const SQLite::Exception& error) {
  throw std::runtime_error("cannot save to " + path_ + ": " + error.what());
}

// The run's id goes into the database file itself, which is then distinguishable from every earlier copy of
// it even if the write-ahead log is lost.
void SaveConnection::start_run() {
  const int64_t previous_run_id = read_run_id(*database_);
  std::random_device entropy;
  run_id_ = std::uniform_int_distribution<int64_t>(1, INT64_MAX)(entropy);
  // The marker names both runs first, so that it matches the save whenever the process is killed.
  marker_.emplace(path_, run_id_, previous_run_id, rows_->get_commit_number());
  write_run_id(run_id_);
  if (wal_checkpointer_->run_pass_and_wait()) marker_->clear_previous_run();
}

void SaveConnection::write_run_id(int64_t id) {
  rows_->run_transaction(Durability::synced, [&] {
    rows_->erase(last_run_table, {});
    rows_->put(last_run_table, Row::from_values(id));
  });
}

bool SaveConnection::checkpoint_passively() {
  if (!watcher_.find_external_change().empty()) return false;
  const int initial_count = watcher_.get_frame_count();
  const auto [status, total_count, copied_count] =
      run_wal_checkpoint(*checkpoint_database_, SQLITE_CHECKPOINT_PASSIVE, watcher_);
  return status == SQLITE_OK && copied_count >= std::min(initial_count, total_count);
}

std::string SaveConnection::end_run() try {
  wal_checkpointer_->wait_until_idle();
  write_run_id(-run_id_);
  const auto [status, total_count, copied_count] =
      run_wal_checkpoint(*database_, SQLITE_CHECKPOINT_TRUNCATE, watcher_);
  watcher_.set_frame_count(0);
  // A reader of the latest commit prevents only the truncation.
  const bool is_copied = status == SQLITE_BUSY && total_count >= 0 && copied_count == total_count;
  if (status != SQLITE_OK && !is_copied)
    return status == SQLITE_BUSY ? "another process has an open transaction on it" : sqlite3_errstr(status);
  marker_->remove_file();
  return "";
} catch (const SQLite::Exception& error) {
  return error.what();
}

}  // namespace millwright
