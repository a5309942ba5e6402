#pragma once

#include <cassert>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "core/pool.hpp"

namespace millwright {

/// Sentinel tick for an event that is not scheduled.
inline constexpr int64_t never_tick = INT64_MAX;

/// Identifies a scheduled timer until it is cancelled or popped. Handles are reused after that.
using TimerHandle = uint32_t;
inline constexpr TimerHandle no_timer = UINT32_MAX;

/// Keys that are due at future ticks. The cost of an operation depends only on the number of distinct ticks.
template <class Key>
class TimerQueue {
public:
  TimerHandle schedule(int64_t tick, Key key) {
    const TimerHandle handle = slots_.allocate();
    const auto bucket = buckets_.try_emplace(tick).first;
    slots_[handle] = {bucket, bucket->second.size()};
    bucket->second.push_back({std::move(key), handle});
    return handle;
  }

  /// Resets `handle` to no_timer. Does nothing if it is no_timer already.
  void cancel(TimerHandle& handle) {
    if (handle == no_timer) return;
    const auto [bucket, index] = slots_[handle];
    std::vector<Timer>& timers = bucket->second;
    assert(timers[index].handle == handle);
    std::swap(timers[index], timers.back());
    slots_[timers[index].handle].index = index;
    timers.pop_back();
    if (timers.empty()) buckets_.erase(bucket);
    slots_.erase(std::exchange(handle, no_timer));
  }

  int64_t get_tick(TimerHandle handle) const { return slots_[handle].bucket->first; }
  bool has_due(int64_t tick) const { return !buckets_.empty() && buckets_.begin()->first <= tick; }

  /// Removes the timers that are due at or before `tick`, and calls `visit(key)` for each. The order within a
  /// tick is unspecified. `visit` may schedule timers, but must not cancel one that is due.
  template <class Visitor>
  void pop_due(int64_t tick, Visitor&& visit) {
    while (has_due(tick)) {
      const auto bucket = buckets_.extract(buckets_.begin());
      for (const Timer& timer : bucket.mapped()) {
        slots_.erase(timer.handle);
        visit(timer.key);
      }
    }
  }

private:
  struct Timer {
    Key key;
    TimerHandle handle;
  };
  /// Invariant: no bucket is empty.
  using Buckets = std::map<int64_t, std::vector<Timer>>;
  struct Slot {
    typename Buckets::iterator bucket;
    size_t index = 0;
  };

  Buckets buckets_;
  Pool<Slot> slots_;
};

}  // namespace millwright
