#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/duration_histogram.hpp"
#include "server/event_loop.hpp"
#include "state/change_set.hpp"
#include "storage/storage.hpp"

namespace millwright {

/// The sequence number of a commit within one server run, starting at 1.
using CommitSequence = uint64_t;

/// Schedules group commits. One commit is in flight at a time, and all changes made meanwhile share the next.
/// A commit starts in a separate event loop iteration, so never during a command.
class CommitScheduler {
public:
  explicit CommitScheduler(EventLoop& loop) : loop_(loop), timer_(loop) {}
  CommitScheduler(const CommitScheduler&) = delete;

  /// `write_rows` gives all but the blocks. From now on, whatever has changed is committed every second.
  /// `write_all` gives every row, for when the save's files are deleted or overwritten.
  void start(std::unique_ptr<Storage> storage, World& world, Storage::WriteRows write_rows,
             Storage::WriteRows write_all);
  /// Commits the rest, waits for it and closes the save. Returns false if that failed. `stop_readers` is
  /// called between the commit and the final checkpoint, which an open read transaction would block.
  bool close(const std::function<void()>& stop_readers);
  /// After close, why the database file is incomplete without its write-ahead log. Empty if it is complete.
  const std::string& get_checkpoint_failure() const { return checkpoint_failure_; }

  /// Requests a commit. The returned sequence number covers all changes up to the end of the current loop
  /// iteration.
  CommitSequence request_commit();
  /// Like request_commit, for the reply to a command.
  CommitSequence request_commit_for_reply() { return last_reply_sequence_ = request_commit(); }
  /// Once this is committed, no reply so far is waiting for the disk.
  CommitSequence get_last_reply_sequence() const { return last_reply_sequence_; }
  /// Signals that more commands are about to run for roughly `duration`, so the next commit may be delayed to
  /// include them.
  void expect_more_commands(SteadyClock::duration duration) { expected_command_duration_ = duration; }
  /// Requests a commit if serialising `entry_count` entries of the change set takes longer than a sync. A
  /// later edit would otherwise wait for that too.
  void limit_unsaved_entries(size_t entry_count);
  /// Call it between the updates of a tick. If a commit will follow, the writer thread serialises the entries
  /// of `changes` during the rest of the tick.
  void prepare_commit(ChangeSet& changes);
  /// Call it after a tick. The commands that arrived meanwhile then run before the next commit starts, so
  /// they do not wait for two.
  void expect_unread_input() { has_unread_input_ = true; }
  /// No commit starts while it is paused, except the last.
  void set_paused(bool paused);
  /// Whether a commit is about to collect its changes.
  bool is_commit_starting() const { return commit_requested_ && !commit_in_flight_ && !is_paused_; }
  bool is_committed(CommitSequence commit_sequence) const { return commit_sequence <= committed_sequence_; }
  /// Requests a commit, and calls `callback` once it is on disk.
  void call_after_commit(std::function<void()> callback);
  /// Requests a commit and a checkpoint. `callback` is called on any thread, once every table has all changes
  /// so far or an attempt has failed.
  void call_after_checkpoint(Storage::CheckpointCallback callback);

  /// Returns the storage error while commits are failing, otherwise an empty string.
  const std::string& get_error_message() const { return error_message_; }
  /// Returns the time that the writer thread spent on each commit.
  const DurationHistogram& get_commit_durations() const { return commit_durations_; }
  /// Returns the part of each that was spent waiting for the disk.
  const DurationHistogram& get_sync_durations() const { return sync_durations_; }
  /// Returns the time that the simulation thread spent collecting each commit's changes.
  const DurationHistogram& get_snapshot_durations() const { return snapshot_durations_; }
  int64_t get_wal_bytes() const { return wal_bytes_; }
  uint64_t get_failed_commit_count() const { return failed_commit_count_; }

  /// Called when the committed sequence number advances.
  std::function<void()> on_commit;
  /// Called when commits start or stop failing.
  std::function<void()> on_health_change;

private:
  /// Twice the size at which the log normally starts again.
  static constexpr int64_t min_wal_warning_bytes = int64_t{8} << 20U;

  void schedule_commit(Instant request_time);
  bool should_delay_commit(Instant request_time);
  void start_commit_after_input();
  void start_commit();
  void handle_commit_result(CommitReport report);
  void check_wal_size(const CommitReport& report);
  void mark_committed(CommitSequence commit_sequence);
  void request_periodic_commit();
  Storage::CheckpointCallback take_checkpoint_callbacks();

  EventLoop& loop_;
  Timer timer_;
  std::unique_ptr<Storage> storage_;
  World* world_ = nullptr;
  Storage::WriteRows write_rows_;

  CommitSequence started_sequence_ = 0;
  CommitSequence committed_sequence_ = 0;
  CommitSequence last_reply_sequence_ = 0;
  std::optional<SteadyClock::duration> expected_command_duration_;
  bool has_unread_input_ = false;
  bool commit_requested_ = false;
  bool commit_in_flight_ = false;
  bool is_paused_ = false;
  std::vector<std::pair<CommitSequence, std::function<void()>>> pending_callbacks_;
  /// For the next commit.
  std::vector<Storage::CheckpointCallback> checkpoint_callbacks_;
  Instant last_start_time_;
  SteadyClock::duration last_commit_duration_{};

  std::string error_message_;
  std::string checkpoint_failure_;
  DurationHistogram commit_durations_;
  DurationHistogram sync_durations_;
  DurationHistogram snapshot_durations_;
  uint64_t failed_commit_count_ = 0;
  int64_t wal_bytes_ = 0;
  int64_t wal_warning_bytes_ = min_wal_warning_bytes;
};

}  // namespace millwright
