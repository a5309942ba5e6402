#pragma once

#include <vector>

#include "core/pos_map.hpp"
#include "core/timer_queue.hpp"

namespace millwright::power {

/// At most one timer per position. The earliest is kept, so callers must tolerate spurious wakeups.
class WakeupSchedule {
public:
  void schedule(Pos pos, int64_t tick) {
    if (TimerHandle* handle = handles_.find(pos)) {
      if (timers_.get_tick(*handle) <= tick) return;
      timers_.cancel(*handle);
    }
    handles_[pos] = timers_.schedule(tick, pos);
  }

  /// Removes the timers due at or before `tick`, and appends their positions to `due_positions` in
  /// unspecified order.
  void take_due(int64_t tick, std::vector<Pos>& due_positions) {
    timers_.pop_due(tick, [&](Pos pos) { handles_.erase(due_positions.emplace_back(pos)); });
  }

private:
  PosMap<TimerHandle> handles_;
  TimerQueue<Pos> timers_;
};

}  // namespace millwright::power
