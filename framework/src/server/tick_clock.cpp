#include "server/tick_clock.hpp"

#include <fmt/core.h>

#include "server/log.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

/// Missed ticks are caught up unless the clock lags by more than this.
constexpr std::chrono::seconds max_lag(2);
constexpr std::chrono::microseconds output_poll_interval(500);

}  // namespace

TickClock::TickClock(EventLoop& loop, Simulation& simulation, CommitScheduler& commit_scheduler, bool frozen)
    : simulation_(simulation),
      commit_scheduler_(commit_scheduler),
      tick_control_{
          .frozen = frozen, .run_tick = [this] { run_tick(); }, .on_changed = [this] { reset_schedule(); }},
      timer_(loop) {
  loop.on_iteration = [this](Instant now) { run_tick_if_overdue(now); };
}

void TickClock::set_paused(bool paused) {
  paused_ = paused;
  reset_schedule();
}

SteadyClock::duration TickClock::get_tick_period() const {
  return SteadyClock::duration(std::chrono::seconds(1)) / tick_control_.rate;
}

void TickClock::reset_schedule() {
  next_tick_time_ = SteadyClock::now() + get_tick_period();
  awaited_sequence_.reset();
  schedule_next_tick();
}

void TickClock::schedule_next_tick() {
  if (!is_running()) return timer_.cancel();
  timer_.schedule_at(next_tick_time_, [this] { handle_timer(); });
}

void TickClock::set_throttled(bool throttled) {
  if (std::exchange(throttled_, throttled) != throttled) schedule_next_tick();
}

// No reply is sent during a tick, and the pending ones may have waited for the previous tick already. A
// commit that is about to start goes first too, or the next reply would wait for the changes of two ticks.
bool TickClock::should_wait_for_commit(Instant now) {
  if (!awaited_sequence_) awaited_sequence_ = commit_scheduler_.get_last_reply_sequence();
  return (!commit_scheduler_.is_committed(*awaited_sequence_) || commit_scheduler_.is_commit_starting()) &&
         now < std::max(yield_deadline_, next_tick_time_ + get_tick_period() / 2);
}

void TickClock::handle_timer() {
  const Instant now = SteadyClock::now();
  // Back-to-back ticks would leave each connection one write, and so one socket buffer, for each tick.
  const bool should_wait_for_events =
      now < yield_deadline_ && now - next_tick_time_ > get_tick_period() && has_pending_output();
  if (!should_wait_for_events && !should_wait_for_commit(now)) return run_scheduled_tick();
  timer_.schedule_after(output_poll_interval, [this] { handle_timer(); });
}

void TickClock::run_tick_if_overdue(Instant now) {
  if (is_running() && now >= std::max(next_tick_time_, yield_deadline_) && !should_wait_for_commit(now))
    run_scheduled_tick();
}

void TickClock::run_scheduled_tick() {
  const Instant start_time = SteadyClock::now();
  const auto lag = start_time - next_tick_time_;
  if (lag > get_tick_period()) ++late_tick_count_;
  if (lag > max_lag) {
    log_warning(fmt::format("The clock cannot keep up: skipping {} ticks", lag / get_tick_period()));
    next_tick_time_ += lag;
  }
  next_tick_time_ += get_tick_period();
  awaited_sequence_.reset();
  ChangeSet& changes = simulation_.get_change_set();
  run_tick([&] { commit_scheduler_.prepare_commit(changes); });
  commit_scheduler_.limit_unsaved_entries(changes.get_entry_count());
  const Instant end_time = SteadyClock::now();
  yield_deadline_ = end_time + (end_time - start_time);
  schedule_next_tick();
}

void TickClock::run_tick(std::function<void()> between_updates) {
  const Instant start_time = SteadyClock::now();
  struct {
    Instant time;
    size_t phase_index = 0;
  } checkpoint{start_time};
  const auto measure_phase = [this, &checkpoint](std::string_view phase_name) {
    if (checkpoint.phase_index == phase_durations_.size())
      phase_durations_.emplace_back(phase_name, DurationHistogram());
    const Instant now = SteadyClock::now();
    phase_durations_[checkpoint.phase_index++].second.add_sample(now - std::exchange(checkpoint.time, now));
  };
  simulation_.tick({measure_phase, std::move(between_updates)});
  tick_durations_.add_sample(checkpoint.time - start_time);
  commit_scheduler_.expect_unread_input();
}

}  // namespace millwright
