#pragma once

#include "millwright/value.hpp"

namespace millwright {

/// A total that grows by a constant amount on each tick, with no update until that amount changes.
class RateCounter {
public:
  /// Precondition: `tick` is not before the last call to adjust_rate.
  Int128 get_total(int64_t tick) const { return base_ + amount_per_tick_ * tick; }
  void add(int64_t amount) { base_ += amount; }
  /// `delta` applies to the ticks after `now`.
  void adjust_rate(int64_t delta, int64_t now) {
    base_ -= Int128{delta} * now;
    amount_per_tick_ += delta;
  }

private:
  /// The total, extrapolated back to tick 0.
  Int128 base_ = 0;
  Int128 amount_per_tick_ = 0;
};

}  // namespace millwright
