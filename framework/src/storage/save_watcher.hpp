#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include <sys/stat.h>

#include "storage/files.hpp"
#include "storage/wal_index.hpp"

namespace millwright {

/// Detects external changes to the files of an open save. SQLite writes through open descriptors, so a commit
/// succeeds even if its files were deleted or overwritten. Thread-safe once start_watching has returned.
class SaveWatcher {
public:
  /// Records the identity of the database file at `path`.
  explicit SaveWatcher(std::string path);

  /// Records the files' present state. `resolved_path` is the one to which SQLite appends its suffixes.
  void start_watching(const std::string& resolved_path, int64_t page_size, WalIndex index);
  /// The length of the write-ahead log after the last transaction.
  int get_frame_count() const { return frame_count_; }
  int64_t get_log_bytes() const { return frame_count_ * page_size_; }
  /// Call it just before each transaction is written, while it holds the write lock.
  void prepare_commit();
  /// Call it after each transaction.
  void set_frame_count(int frame_count);

  /// Describes the first file that was deleted, replaced or modified externally. Empty if there is none.
  std::string find_external_change() const;
  /// Whether the database file itself is unchanged, so that the write-ahead log still belongs to it.
  bool is_database_intact() const;
  /// Unlinks the write-ahead log, unless another file has taken its path.
  void remove_log() const;

  /// Runs `checkpoint`, whose writes to the database file are expected. So are those of another program's
  /// checkpoint, such as Litestream's.
  void allow_database_writes(const std::function<void()>& checkpoint);

private:
  struct WatchedFile {
    std::string path;
    /// The fields to query. Linux gives the next write to a file whose times were queried a new timestamp,
    /// which the sync of a commit then has to write too.
    unsigned fields = STATX_INO | STATX_SIZE;
    struct statx expected {};

    bool query_status(struct statx& status) const;
  };

  static std::string find_replacement(const WatchedFile& file, struct statx& actual);
  std::string find_database_change() const;
  void record_database_stamp() const;
  void observe_checkpoints() const;
  bool is_log_truncated(const WalIndex::State& state, int64_t actual_size) const;

  WalIndex index_;

  /// Guards the rest of this group.
  mutable std::mutex mutex_;
  mutable WatchedFile database_file_;
  bool is_checkpointing_ = false;
  mutable WalIndex::State last_index_state_;
  /// Whether a checkpoint may have written to the database file since its stamp was recorded.
  mutable bool has_seen_checkpoint_ = false;
  mutable bool is_database_modified_ = false;

  WatchedFile log_file_;
  WatchedFile index_file_;
  FileDescriptor log_descriptor_;
  int64_t page_size_ = 0;
  std::atomic<int> frame_count_ = 0;
};

}  // namespace millwright
