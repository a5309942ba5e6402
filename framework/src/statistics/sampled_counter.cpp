#include "statistics/sampled_counter.hpp"

namespace millwright {
namespace {

/// Returns the number of the first boundary at or after `tick`.
int64_t find_next_boundary(int64_t tick, int64_t interval_ticks) {
  return (tick + interval_ticks - 1) / interval_ticks;
}

double to_rate_per_second(Int128 amount, int64_t tick_count) {
  return tick_count == 0 ? 0
                         : static_cast<double>(amount * ticks_per_second) / static_cast<double>(tick_count);
}

}  // namespace

int64_t count_covered_ticks(ProductionWindow window, int64_t now) {
  const int64_t interval_ticks = get_interval_ticks(window);
  return now - std::max<int64_t>(find_next_boundary(now, interval_ticks) - window_interval_count, 0) *
                   interval_ticks;
}

// A boundary at `now` is not sampled, because commands can still add to its tick.
void SampledCounter::take_samples(int64_t now) {
  using enum ProductionWindow;
  if (!samples_) samples_ = std::make_unique<EnumArray<ProductionWindow, Samples>>();
  for (const ProductionWindow window : {one_minute, ten_minutes, one_hour}) {
    const int64_t interval_ticks = get_interval_ticks(window);
    Samples& samples = (*samples_)[window];
    const int64_t end = find_next_boundary(now, interval_ticks);
    const int64_t first =
        std::max(find_next_boundary(next_sample_tick_, interval_ticks), end - std::ssize(samples));
    for (int64_t boundary = first; boundary < end; ++boundary)
      samples[boundary % std::ssize(samples)] = counter_.get_total(boundary * interval_ticks);
  }
  next_sample_tick_ =
      find_next_boundary(now, get_interval_ticks(one_minute)) * get_interval_ticks(one_minute);
}

Int128 SampledCounter::get_sample(ProductionWindow window, int64_t tick) const {
  if (tick == 0) return 0;
  if (tick >= next_sample_tick_) return counter_.get_total(tick);
  const Samples& samples = (*samples_)[window];
  return samples[tick / get_interval_ticks(window) % std::ssize(samples)];
}

double SampledCounter::get_mean_rate(ProductionWindow window, int64_t now) const {
  const int64_t tick_count = count_covered_ticks(window, now);
  return to_rate_per_second(get_total(now) - get_sample(window, now - tick_count), tick_count);
}

std::vector<double> SampledCounter::get_series(ProductionWindow window, int64_t now) const {
  const int64_t interval_ticks = get_interval_ticks(window);
  std::vector<double> rates(std::min(now / interval_ticks, window_interval_count));
  int64_t tick = (now / interval_ticks - std::ssize(rates)) * interval_ticks;
  for (double& rate : rates) {
    rate = to_rate_per_second(get_sample(window, tick + interval_ticks) - get_sample(window, tick),
                              interval_ticks);
    tick += interval_ticks;
  }
  return rates;
}

}  // namespace millwright
