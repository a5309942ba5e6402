#pragma once

#include <memory>

#include "core/enum_names.hpp"
#include "millwright/statistics.hpp"
#include "statistics/rate_counter.hpp"

namespace millwright {

/// The number of intervals in each ProductionWindow.
inline constexpr int64_t window_interval_count = 60;

constexpr int64_t get_interval_ticks(ProductionWindow window) {
  constexpr std::array<int64_t, 3> seconds{1, 10, 60};
  return seconds[static_cast<size_t>(window)] * ticks_per_second;
}

/// The number of ticks that a rate over `window` covers at tick `now`. It starts at an interval boundary, so
/// it is up to one interval shorter than the window.
int64_t count_covered_ticks(ProductionWindow window, int64_t now);

/// A RateCounter that also keeps its totals at the latest interval boundaries of each window. They are filled
/// in by the next modification, so a tick costs nothing. `now` counts from 0, and never decreases.
class SampledCounter {
public:
  void add(int64_t amount, int64_t now) {
    if (now > next_sample_tick_) take_samples(now);
    counter_.add(amount);
  }
  void adjust_rate(int64_t delta, int64_t now) {
    if (now > next_sample_tick_) take_samples(now);
    counter_.adjust_rate(delta, now);
  }

  Int128 get_total(int64_t now) const { return counter_.get_total(now); }
  /// Per second, over count_covered_ticks.
  double get_mean_rate(ProductionWindow window, int64_t now) const;
  /// Per second, for each complete interval of `window`, oldest first.
  std::vector<double> get_series(ProductionWindow window, int64_t now) const;

private:
  /// A ring, indexed by the number of the boundary.
  using Samples = std::array<Int128, window_interval_count + 1>;

  void take_samples(int64_t now);
  Int128 get_sample(ProductionWindow window, int64_t tick) const;

  RateCounter counter_;
  /// The first boundary of the shortest window that has no sample. `counter_` is valid from there on.
  int64_t next_sample_tick_ = get_interval_ticks(ProductionWindow::one_minute);
  /// Null until the first sample.
  std::unique_ptr<EnumArray<ProductionWindow, Samples>> samples_;
};

}  // namespace millwright
