#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "state/row_batch.hpp"
#include "storage/save_file.hpp"

namespace millwright {

class World;

struct CommitReport {
  std::chrono::nanoseconds duration;
  /// The part of `duration` after the rows were prepared, in which SQLite wrote and synced them.
  std::chrono::nanoseconds sync_duration;
  /// Empty if the commit is on disk. Otherwise the error, and the commit will be retried.
  std::string error_message;
  /// The save's files were deleted or overwritten, as `error_message` describes. The transaction was
  /// discarded, and the next call of Storage::commit rewrites the whole save.
  bool needs_rewrite = false;
  /// Set after a rewrite, for the log.
  std::string notice;
  /// The length of the write-ahead log, and whether a read transaction keeps it from starting again.
  int64_t wal_bytes = 0;
  bool is_wal_blocked = false;
};

/// A world's save. It is read once, then written by a dedicated thread, so that callers never block on disk
/// I/O. Call it from one thread, in this order: read, start_writer, any number of commits, close, checkpoint.
class Storage {
public:
  /// Throws the same errors as open_save.
  explicit Storage(std::string path, const SaveOptions& options = {});
  /// Makes one final attempt to write pending commits.
  ~Storage();

  const std::string& get_path() const;
  /// What opening found and accepted, for the log: manual edits and data loss.
  const std::vector<std::string>& get_warnings() const;

  /// Calls `visitor` to read tables. Throws the corrupt-save error if the rows are invalid.
  void read(const std::function<void(RowReader&)>& visitor);
  /// Loads the saved blocks into the empty `world`. Throws the same errors as `read`.
  void read_blocks(World& world);
  /// `read` gives only verified tables, while another thread verifies the rest of the file. This waits for
  /// that, and throws the same errors as `read`. start_writer calls it.
  void finish_verification();
  /// `callback` is called periodically while a large table is read, with the table name and the number of
  /// rows read.
  void set_progress_callback(std::function<void(std::string_view, size_t)> callback);

  /// Fills an empty batch. It may move another batch into it.
  using WriteRows = std::function<void(RowBatch&)>;
  /// Receives the error message, or an empty string on success.
  using CheckpointCallback = std::function<void(const std::string&)>;

  /// `callback` is called on the writer thread, after each attempt at a commit. `write_all` puts every row
  /// but the blocks, for a rewrite; without it, commits fail once the save's files are deleted or
  /// overwritten.
  void start_writer(std::function<void(CommitReport)> callback, WriteRows write_all = {});

  /// Adds what `write_rows` puts to the next commit. The writer thread serialises it meanwhile, so that
  /// commit is shorter.
  void add_commit_part(const WriteRows& write_rows);
  /// The number of those calls since the last commit.
  size_t get_commit_part_count() const;
  /// Queues one transaction: the world's edits since the last one, and what `write_rows` puts. They reach the
  /// disk in order. Returns false, and queues none, if there is nothing to save and the files are intact.
  /// `on_checkpoint`, if given, makes a checkpoint due, and is called on the writer thread once every table
  /// has this commit or an attempt has failed. Later commits do not wait for it.
  bool commit(World& world, const WriteRows& write_rows, CheckpointCallback on_checkpoint = {});
  /// Commits, waits for the writer, and applies the redo log to its tables. Returns the error message,
  /// or an empty string on success.
  std::string close(World& world, const WriteRows& write_rows);
  /// After close, moves the write-ahead log into the database file, so that the file alone is a complete
  /// save. Returns why that failed, or nothing.
  std::string checkpoint();

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace millwright
