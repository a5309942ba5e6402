#pragma once

#include <array>
#include <set>
#include <string>

#include "power/power_type.hpp"
#include "state/change_set.hpp"

namespace millwright {

enum class ChannelMode : uint8_t { automatic, on, off };
constexpr auto get_enum_names(ChannelMode) {
  return make_names("auto", "on", "off");
}

enum class LoadMode : uint8_t { off, idle, active };
constexpr auto get_enum_names(LoadMode) {
  return make_names("off", "idle", "active");
}

/// The power source of an area's last tick. It is `none` until a controller has run a tick.
enum class AreaSupply : uint8_t { none, grid, cell, blackout };
constexpr auto get_enum_names(AreaSupply) {
  return make_names("none", "grid", "cell", "blackout");
}

/// A named box whose loads are supplied by one controller, without cables.
struct Area {
  struct ChannelState {
    ChannelMode mode = ChannelMode::automatic;
    /// Whether the channel is off until the cell recovers. Applies only to ChannelMode::automatic.
    bool shed = false;
    /// The total watts of the channel's loads.
    Int128 load = 0;
    /// Added to `load` for the next tick only.
    Energy one_time_energy = 0;
    /// The on state last reported to listeners.
    bool reported_on = false;
  };

  ChannelState& operator[](Channel channel) { return channels[static_cast<size_t>(channel)]; }
  const ChannelState& operator[](Channel channel) const { return channels[static_cast<size_t>(channel)]; }
  bool is_on(Channel channel) const;
  /// Returns the next tick's total demand of the channels whose mode is not `off`.
  Int128 get_demand() const;

  /// Runs a tick supplied by the grid.
  void run_on_grid();
  struct CellTickResult {
    Milliwatts cost;
    /// The outcome may differ once the charge is below `lower_bound` or at least `upper_bound`.
    Int128 lower_bound;
    Int128 upper_bound;
  };
  /// Runs a tick supplied by a cell with charge `stored`, shedding and restoring channels.
  CellTickResult run_on_cell(Energy stored, Energy capacity);

  std::string name;
  Box box;
  std::array<ChannelState, all_channels.size()> channels;
  AreaSupply supply = AreaSupply::none;
  /// The first controller is active; any others are idle.
  std::set<Pos> controllers;
  /// When it was last recorded in the change set.
  Epoch stamp = 0;
};

struct LoadInfo {
  /// Includes the block's overrides of `idle` and `active`.
  LoadDefinition definition;
  LoadMode mode;
  /// Null outside any area.
  const Area* area;

  Milliwatts get_watts() const {
    return mode == LoadMode::off ? 0 : mode == LoadMode::idle ? definition.idle : definition.active;
  }
  bool is_powered() const { return area != nullptr && area->is_on(definition.channel); }
};

}  // namespace millwright
