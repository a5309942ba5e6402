#pragma once

#include <cstdint>
#include <string>

#include "storage/files.hpp"
#include "storage/sql_statement.hpp"

namespace millwright {

inline constexpr Table last_run_table{"last_run", "id", ""};

/// Records the last acknowledged commit in a file beside the save, because SQLite silently ignores the
/// damaged or missing end of a write-ahead log.
///
/// The marker is written after the commit's sync and is synced only when it is created, so it can be behind
/// the save but never ahead. It names the run that wrote it, so it says nothing about another file at the
/// same path. Errors are ignored: they only disable the detection.
class CommitMarker {
public:
  /// `checkpointed_run_id` is the value of `last_run` in the database file without its write-ahead log.
  CommitMarker(const std::string& save_path, int64_t run_id, int64_t checkpointed_run_id,
               int64_t commit_number);

  /// Call it once the database file itself has the id of this run.
  void clear_previous_run() { checkpointed_run_id_ = run_id_; }
  void record_commit(int64_t commit_number);
  /// Call it once the save no longer depends on its write-ahead log.
  void remove_file() const;

private:
  std::string path_;
  FileDescriptor file_;
  int64_t run_id_;
  int64_t checkpointed_run_id_;
};

std::string get_commit_marker_path(const std::string& save_path);

/// Returns the id in `last_run`, or 0. It is negated once the run has stopped cleanly.
int64_t read_run_id(SQLite::Database& save);

/// Whether `save` was never stopped, and has no marker of its last run, as a replica or a copy of its files.
bool is_copy_of_running_save(SQLite::Database& save, const std::string& save_path);
/// Returns how many commits the marker of `save_path` has beyond those in `save`.
int64_t count_lost_commits(SQLite::Database& save, const std::string& save_path);

}  // namespace millwright
