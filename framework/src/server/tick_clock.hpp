#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "command/tick_commands.hpp"
#include "server/commit_scheduler.hpp"
#include "server/duration_histogram.hpp"
#include "server/event_loop.hpp"

namespace millwright {

class Simulation;

/// Ticks a simulation at the configured rate, and measures the duration of every tick.
class TickClock {
public:
  TickClock(EventLoop& loop, Simulation& simulation, CommitScheduler& commit_scheduler, bool frozen);
  TickClock(const TickClock&) = delete;

  TickControl& get_tick_control() { return tick_control_; }
  /// Pauses or resumes the clock independently of the `tick` commands. The clock is initially paused.
  void set_paused(bool paused);
  /// Delays ticks while it is set. Unlike with `hold`, they are made up for afterwards.
  void set_throttled(bool throttled);
  /// Whether events are on their way to a client that reads. If so, a late tick first lets the loop run for
  /// as long as the previous tick took.
  std::function<bool()> has_pending_output = [] { return false; };

  const DurationHistogram& get_tick_durations() const { return tick_durations_; }
  /// Returns the name and durations of each phase, in execution order.
  const std::vector<std::pair<std::string, DurationHistogram>>& get_phase_durations() const {
    return phase_durations_;
  }
  /// Returns the number of ticks that started after the following tick was due.
  uint64_t get_late_tick_count() const { return late_tick_count_; }

private:
  void reset_schedule();
  void schedule_next_tick();
  void run_tick_if_overdue(Instant now);
  void handle_timer();
  bool should_wait_for_commit(Instant now);
  bool is_running() const { return !paused_ && !throttled_ && !tick_control_.frozen; }
  void run_scheduled_tick();
  void run_tick(std::function<void()> between_updates = {});
  SteadyClock::duration get_tick_period() const;

  Simulation& simulation_;
  CommitScheduler& commit_scheduler_;
  TickControl tick_control_;
  Timer timer_;
  Instant next_tick_time_;
  /// Until this time an overdue tick does not preempt clients, so they get as much time as the last tick
  /// took.
  Instant yield_deadline_;
  /// Set once a tick is due: the commit of the replies that were pending at that time.
  std::optional<CommitSequence> awaited_sequence_;
  bool paused_ = true;
  bool throttled_ = false;
  DurationHistogram tick_durations_;
  std::vector<std::pair<std::string, DurationHistogram>> phase_durations_;
  uint64_t late_tick_count_ = 0;
};

}  // namespace millwright
