#include "server/commit_scheduler.hpp"

#include <fmt/core.h>

#include "server/log.hpp"

namespace millwright {
namespace {

/// On a fast disk, sleeping and waking the event loop is a significant fraction of commit latency, so the
/// loop polls for about the duration of one such commit.
constexpr std::chrono::microseconds commit_busy_poll_duration(300);

/// Bounds what one client's batch of commands adds to the wait of the others.
constexpr std::chrono::milliseconds max_commit_delay(4);

constexpr std::chrono::seconds max_commit_interval(1);

/// Roughly the time to collect, serialise and compress one entry of the change set.
constexpr std::chrono::nanoseconds entry_saving_duration(1000);
/// Fewer entries delay a reply too little to justify a commit of their own.
constexpr size_t min_early_commit_entry_count = 4096;
/// Fewer entries than this wait for the next part of their commit.
constexpr size_t min_part_entry_count = 256;
/// Enough for two ticks. While the disk is stalled, further changes of a record replace each other in memory.
constexpr size_t max_part_count = 7;
/// The median of this many syncs ignores an occasional slow one.
constexpr size_t sync_sample_count = 5;

}  // namespace

void CommitScheduler::start(std::unique_ptr<Storage> storage, World& world, Storage::WriteRows write_rows,
                            Storage::WriteRows write_all) {
  storage_ = std::move(storage);
  world_ = &world;
  write_rows_ = std::move(write_rows);
  const auto forward_report = [this](CommitReport report) {
    loop_.post([this, report = std::move(report)]() mutable { handle_commit_result(std::move(report)); });
  };
  storage_->start_writer(forward_report, std::move(write_all));
  request_periodic_commit();
}

bool CommitScheduler::close(const std::function<void()>& stop_readers) {
  timer_.cancel();
  pending_callbacks_.clear();
  error_message_ = storage_->close(*world_, write_rows_);
  stop_readers();
  if (error_message_.empty()) checkpoint_failure_ = storage_->checkpoint();
  storage_.reset();
  if (error_message_.empty()) committed_sequence_ = ++started_sequence_;
  return error_message_.empty();
}

CommitSequence CommitScheduler::request_commit() {
  if (!std::exchange(commit_requested_, true) && !commit_in_flight_) schedule_commit(SteadyClock::now());
  return started_sequence_ + 1;
}

void CommitScheduler::limit_unsaved_entries(size_t entry_count) {
  if (entry_count >= min_early_commit_entry_count &&
      entry_count * entry_saving_duration > sync_durations_.compute_recent_median(sync_sample_count))
    request_commit();
}

void CommitScheduler::prepare_commit(ChangeSet& changes) {
  if (changes.get_entry_count() < min_part_entry_count) return;
  limit_unsaved_entries(changes.get_entry_count());
  if (commit_requested_ && storage_ && storage_->get_commit_part_count() < max_part_count)
    storage_->add_commit_part([&](RowBatch& rows) { rows = changes.take_rows(); });
}

void CommitScheduler::set_paused(bool paused) {
  is_paused_ = paused;
  if (!paused && commit_requested_) schedule_commit(SteadyClock::now());
}

void CommitScheduler::call_after_commit(std::function<void()> callback) {
  pending_callbacks_.emplace_back(request_commit(), std::move(callback));
}

void CommitScheduler::call_after_checkpoint(Storage::CheckpointCallback callback) {
  if (!error_message_.empty()) return callback(error_message_);
  checkpoint_callbacks_.push_back(std::move(callback));
  request_commit();
}

Storage::CheckpointCallback CommitScheduler::take_checkpoint_callbacks() {
  if (checkpoint_callbacks_.empty()) return {};
  return [callbacks = std::exchange(checkpoint_callbacks_, {})](const std::string& error_message) {
    for (const auto& callback : callbacks) callback(error_message);
  };
}

// While clients cause commits, a periodic one would only make an edit wait for two syncs.
void CommitScheduler::request_periodic_commit() {
  auto delay = last_start_time_ + max_commit_interval - SteadyClock::now();
  if (delay.count() <= 0) {
    request_commit();
    delay = max_commit_interval;
  }
  timer_.schedule_after(delay, [this] { request_periodic_commit(); });
}

// A commit that starts in the middle of a client's batch overlaps with the rest of it. That is worth a sync
// only if it covers a good part, and ends before the batch does. The last commands would otherwise wait for
// two.
bool CommitScheduler::should_delay_commit(Instant request_time) {
  const auto remaining_duration = std::exchange(expected_command_duration_, std::nullopt);
  const auto delay = SteadyClock::now() - request_time;
  return remaining_duration && delay < max_commit_delay &&
         std::min(delay, *remaining_duration) < last_commit_duration_;
}

void CommitScheduler::schedule_commit(Instant request_time) {
  loop_.post([this, request_time] {
    if (should_delay_commit(request_time)) {
      schedule_commit(request_time);
    } else {
      start_commit_after_input();
    }
  });
}

void CommitScheduler::start_commit_after_input() {
  if (!std::exchange(has_unread_input_, false)) return start_commit();
  loop_.post([this] { start_commit(); });
}

void CommitScheduler::start_commit() {
  if (!storage_ || commit_in_flight_ || is_paused_) return;
  commit_requested_ = false;
  ++started_sequence_;
  last_start_time_ = SteadyClock::now();
  commit_in_flight_ = storage_->commit(*world_, write_rows_, take_checkpoint_callbacks());
  if (!commit_in_flight_) return mark_committed(started_sequence_);
  snapshot_durations_.add_sample(SteadyClock::now() - last_start_time_);
  loop_.busy_poll_for(commit_busy_poll_duration);
}

void CommitScheduler::handle_commit_result(CommitReport report) {
  if (!report.notice.empty()) log_warning(report.notice);
  if (!storage_) return;
  if (report.needs_rewrite) {
    log_warning(report.error_message + ". Replies wait until the save is rewritten");
    commit_in_flight_ = false;
    commit_requested_ = true;
    return start_commit();
  }
  if (report.error_message != error_message_) {
    error_message_ = std::move(report.error_message);
    if (error_message_.empty()) {
      log_info("Saving has recovered: no data was lost, and the clock has resumed");
    } else {
      log_error(fmt::format(
          "Cannot save to {}: {}. The clock is stopped and changes are rejected until a retry succeeds",
          storage_->get_path(), error_message_));
    }
    on_health_change();
  }
  if (!error_message_.empty()) {
    ++failed_commit_count_;
    if (const auto callback = take_checkpoint_callbacks()) callback(error_message_);
    return;
  }
  commit_durations_.add_sample(last_commit_duration_ = report.duration);
  sync_durations_.add_sample(report.sync_duration);
  check_wal_size(report);
  const CommitSequence written_sequence = started_sequence_;
  commit_in_flight_ = false;
  if (commit_requested_ && expected_command_duration_) {
    schedule_commit(SteadyClock::now());
  } else if (commit_requested_) {
    // It starts first, so that the disk write overlaps with sending the replies.
    start_commit_after_input();
  }
  mark_committed(written_sequence);
}

// The warning is repeated each time that the log has doubled.
void CommitScheduler::check_wal_size(const CommitReport& report) {
  if (report.wal_bytes < std::exchange(wal_bytes_, report.wal_bytes))
    wal_warning_bytes_ = min_wal_warning_bytes;
  if (!report.is_wal_blocked || wal_bytes_ < wal_warning_bytes_) return;
  wal_warning_bytes_ = 2 * wal_bytes_;
  log_warning(
      fmt::format("The write-ahead log {}-wal has grown to {} MiB, because a reader holds a transaction open "
                  "on the save. It grows until that transaction ends",
                  storage_->get_path(), wal_bytes_ >> 20U));
}

void CommitScheduler::mark_committed(CommitSequence commit_sequence) {
  if (commit_sequence <= committed_sequence_) return;
  committed_sequence_ = commit_sequence;
  on_commit();
  while (!pending_callbacks_.empty() && is_committed(pending_callbacks_.front().first)) {
    const auto callback = std::move(pending_callbacks_.front().second);
    pending_callbacks_.erase(pending_callbacks_.begin());
    callback();
  }
}

}  // namespace millwright
