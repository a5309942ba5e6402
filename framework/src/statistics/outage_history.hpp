#pragma once

#include <cstdint>

namespace millwright {

/// Estimates the fraction of the time that a machine has power when it needs it, from its recent outages. One
/// outage that has ended counts for nothing, and neither do those that have stopped recurring.
class OutageHistory {
public:
  /// Appends `tick_count` ticks, all running or all unpowered.
  void add_period(bool is_powered, int64_t tick_count);
  /// Returns a fraction from 0 to 1.
  double get_availability(bool is_powered_now) const;

private:
  /// The periods of one state that lay between two periods of the other.
  struct Periods {
    double recent_tick_count = 0;
    int64_t max_tick_count = 0;
  };

  /// Whether the current period is too long to belong to the pattern of the earlier ones.
  bool is_pattern_broken() const;

  Periods powered_;
  Periods unpowered_;
  bool is_powered_ = false;
  int64_t current_tick_count_ = 0;
};

}  // namespace millwright
