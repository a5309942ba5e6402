#pragma once

#include <memory>
#include <optional>
#include <string>

#include "storage/commit_marker.hpp"
#include "storage/save_file.hpp"
#include "storage/save_verifier.hpp"
#include "storage/save_watcher.hpp"
#include "storage/sql_rows.hpp"
#include "storage/wal_checkpointer.hpp"

namespace millwright {

/// The writer's connection to a save, and the upkeep of its write-ahead log.
class SaveConnection {
public:
  /// Calls open_save and replays the redo log. The replay is committed only by begin_writing, so a save whose
  /// rows are rejected stays unmodified.
  SaveConnection(const std::string& path, const SaveOptions& options, std::vector<std::string>& warnings);
  SaveConnection(const SaveConnection&) = delete;
  ~SaveConnection();

  SqlRows& get_rows() { return *rows_; }
  /// get_rows verifies each table before reading it. This waits for the rest, and throws if the save is
  /// corrupt.
  void finish_verification();
  /// Calls finish_verification, switches to WAL mode and starts a run. Call it before the methods below.
  void begin_writing();

  const SaveWatcher& get_watcher() const { return watcher_; }
  WalCheckpointer& get_wal_checkpointer() { return *wal_checkpointer_; }
  /// Call it once the last commit is known to be in the save's files, before its replies.
  void acknowledge_commit() { marker_->record_commit(rows_->get_commit_number()); }
  /// Call it between transactions, while the files are intact.
  void schedule_wal_checkpoint() { wal_checkpointer_->handle_log_length(watcher_.get_frame_count()); }
  /// Marks the save as stopped, and copies all of the write-ahead log, waiting briefly for readers. Returns
  /// why it could not, or nothing.
  std::string end_run();

private:
  void start_run();
  void write_run_id(int64_t id);
  bool checkpoint_passively();

  std::string path_;
  SaveOptions options_;
  std::unique_ptr<SQLite::Database> database_;
  /// Until finish_verification.
  std::optional<SaveVerifier> verifier_;
  std::optional<SqlRows> rows_;
  SaveWatcher watcher_;
  int64_t run_id_ = 0;
  std::optional<CommitMarker> marker_;
  std::unique_ptr<SQLite::Database> checkpoint_database_;
  std::optional<WalCheckpointer> wal_checkpointer_;
};

}  // namespace millwright
