#include "power/area.hpp"

#include <algorithm>

namespace millwright {
namespace {

/// Indexed by channel, in percent of the cell's capacity.
constexpr std::array shed_threshold_percent{30, 15, 0};
constexpr int recovery_margin_percent = 5;

}  // namespace

bool Area::is_on(Channel channel) const {
  const ChannelState& state = (*this)[channel];
  return (supply == AreaSupply::grid || supply == AreaSupply::cell) && state.mode != ChannelMode::off &&
         !state.shed;
}

Int128 Area::get_demand() const {
  Int128 sum = 0;
  for (const ChannelState& state : channels) {
    if (state.mode != ChannelMode::off) sum += state.load + state.one_time_energy;
  }
  return sum;
}

void Area::run_on_grid() {
  supply = AreaSupply::grid;
  for (ChannelState& state : channels) state.shed = false;
}

Area::CellTickResult Area::run_on_cell(Energy stored, Energy capacity) {
  CellTickResult result{0, 0, never_tick};
  const auto has_energy = [&](Int128 amount) {
    if (stored >= amount) result.lower_bound = std::max(result.lower_bound, amount);
    if (stored < amount) result.upper_bound = std::min(result.upper_bound, amount);
    return stored >= amount;
  };
  const auto has_percent = [&](int percent) { return has_energy((Int128{capacity} * percent + 99) / 100); };

  if (supply != AreaSupply::blackout || has_percent(recovery_margin_percent)) supply = AreaSupply::cell;
  Int128 cost = 0;
  for (const Channel channel : all_channels) {
    ChannelState& state = (*this)[channel];
    const int required_percent =
        shed_threshold_percent[static_cast<size_t>(channel)] + (state.shed ? recovery_margin_percent : 0);
    state.shed = state.mode == ChannelMode::automatic && !has_percent(required_percent);
    if (is_on(channel)) cost += state.load + state.one_time_energy;
  }
  // An empty cell powers no channel, even one with no load.
  if (supply == AreaSupply::cell && has_energy(std::max<Int128>(cost, 1))) {
    result.cost = static_cast<Milliwatts>(cost);
    return result;
  }
  supply = AreaSupply::blackout;
  for (ChannelState& state : channels) state.shed = state.mode == ChannelMode::automatic;
  return result;
}

}  // namespace millwright
