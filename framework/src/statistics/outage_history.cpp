#include "statistics/outage_history.hpp"

#include <algorithm>

namespace millwright {
namespace {

/// The totals are scaled down to this, so that recent periods have the most weight.
constexpr double max_history_ticks = 2400;

}  // namespace

bool OutageHistory::is_pattern_broken() const {
  const Periods& periods = is_powered_ ? powered_ : unpowered_;
  return periods.max_tick_count > 0 && current_tick_count_ > 2 * periods.max_tick_count + 200;
}

void OutageHistory::add_period(bool is_powered, int64_t tick_count) {
  if (tick_count == 0) return;
  if (is_powered != is_powered_) {
    if (is_pattern_broken()) powered_ = unpowered_ = {};
    Periods& periods = is_powered_ ? powered_ : unpowered_;
    periods.recent_tick_count += static_cast<double>(current_tick_count_);
    periods.max_tick_count = std::max(periods.max_tick_count, current_tick_count_);
    // Scaling once for each cycle keeps the ratio of a periodic pattern exact.
    if (const double total = powered_.recent_tick_count + unpowered_.recent_tick_count;
        is_powered_ && total > max_history_ticks) {
      powered_.recent_tick_count *= max_history_ticks / total;
      unpowered_.recent_tick_count *= max_history_ticks / total;
    }
    is_powered_ = is_powered;
    current_tick_count_ = 0;
  }
  current_tick_count_ += tick_count;
}

double OutageHistory::get_availability(bool is_powered_now) const {
  if (powered_.max_tick_count == 0 || unpowered_.max_tick_count == 0 || is_pattern_broken())
    return is_powered_now ? 1 : 0;
  return powered_.recent_tick_count / (powered_.recent_tick_count + unpowered_.recent_tick_count);
}

}  // namespace millwright
