#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "storage/checkpointer.hpp"
#include "storage/redo_log.hpp"
#include "storage/save_connection.hpp"
#include "storage/storage.hpp"

namespace millwright {

/// All changes between two commits.
struct CommitContent {
  BlockChanges blocks;
  CommitParts parts;
  /// It holds the whole world, and goes to a new file.
  bool is_rewrite = false;
  std::chrono::steady_clock::time_point creation_time = std::chrono::steady_clock::now();
};

/// Does the writes to one save: commits, rewrites, and the checkpoints that empty its redo log. It has
/// no thread or queue of its own.
class SaveWriter {
public:
  using Clock = std::chrono::steady_clock;

  /// Throws the same errors as open_save.
  SaveWriter(std::string path, SaveOptions options, std::vector<std::string>& warnings);

  SqlRows& get_rows() { return connection_->get_rows(); }
  void finish_verification() { connection_->finish_verification(); }
  void begin_writing() { connection_->begin_writing(); }

  /// Serialises and compresses the rows of `part`, unless that is done. After an exception, it can be
  /// repeated.
  void prepare_part(CommitPart& part);
  /// Makes one attempt. `content` is consumed only if it succeeds.
  CommitReport try_commit(CommitContent& content);
  /// Call it after a commit has succeeded and been reported, because it may wait for the disk.
  void schedule_wal_checkpoint() { connection_->schedule_wal_checkpoint(); }
  bool has_external_change() const;
  /// Checks the files on another thread while a commit is being written, so that a short commit need not
  /// check them afterwards. Does nothing if the last commit was not short. Precondition: no rewrite is
  /// running.
  void check_files_concurrently();

  Checkpointer& get_checkpointer() { return checkpointer_; }
  /// When run_background_slice next has work, if ever.
  std::optional<Clock::time_point> get_background_due_time();
  /// Precondition: the last commit succeeded. Returns the error message, or an empty string on success.
  std::string run_background_slice(const YieldCondition& should_yield);
  /// Empties the redo log. Returns why that failed, or nothing.
  std::string apply_redo_log();
  /// Empties that and then the write-ahead log. Returns why that failed, or nothing.
  std::string checkpoint_fully();

private:
  CommitReport commit(CommitContent& content);
  CommitReport rewrite(const CommitContent& content);
  CommitReport check_files() const;
  bool is_directory_at_path() const;

  const std::string path_;
  const SaveOptions options_;
  /// Null between the attempts of a rewrite that failed after closing it.
  std::unique_ptr<SaveConnection> connection_;
  /// The directory of the save. If it had to be created again, this also holds its lock.
  FileDescriptor directory_;
  const unsigned mode_;
  BlockEncoder encoder_;
  RedoLogWriter redo_log_{encoder_};
  Checkpointer checkpointer_;
  /// The tick of the last commit, unless it has to be read again.
  std::optional<int64_t> saved_tick_;
  /// When the last concurrent check that found the files intact began.
  std::atomic<Clock::time_point> intact_time_;
  std::atomic<bool> was_last_commit_short_ = false;
  bool has_failed_ = false;
  Clock::time_point background_retry_time_;
};

}  // namespace millwright
