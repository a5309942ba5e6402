#pragma once

#include "power/components.hpp"

namespace millwright {

/// Totals over a set of batteries. `rate` is the net change on the last tick.
struct EnergyLevel {
  Int128 stored = 0;
  Int128 capacity = 0;
  Int128 rate = 0;
};

/// Reads the state of power blocks. Flows and powered states are the results of the last tick, which are not
/// saved: loading recomputes them from the saved inputs, with the same result unless an input changed after
/// that tick. A system whose saved state depends on them must store the values that it read when it was last
/// notified through PowerChanges::ticked.
class PowerQueries {
public:
  explicit PowerQueries(const power::Components& components) : components_(components) {}

  /// Returns null if the block at `pos` has no power type.
  const PowerType* find_type(Pos pos) const { return components_.wiring.find_type(pos); }
  std::optional<LoadInfo> get_load_info(Pos pos) const;
  /// Empty if the block has no switch.
  std::optional<bool> get_switch_state(Pos pos) const;
  /// Returns the state of the block's first consumer, else of its load, else whether any node had nonzero
  /// flow.
  bool is_powered(Pos pos) const;
  /// Returns the flow of the block's first node of `type` outside an area controller, or 0 if it has none.
  Milliwatts get_flow(Pos pos, NodeType type) const;
  /// Sums the block's batteries, and an area controller's cell if `include_cell`.
  EnergyLevel get_energy_level(Pos pos, bool include_cell) const;
  /// Whether the block retains the charge of a battery that is no longer in its definition.
  bool has_orphaned_charge(Pos pos) const;
  /// Returns the sorted positions of the blocks in `box` that have a battery.
  std::vector<Pos> find_batteries(const Box& box) const;
  /// Returns one node per network, sorted by each network's first node.
  std::vector<PowerNode> list_networks() const;
  /// See LastTick::is_current.
  bool is_last_tick_current() const { return components_.last_tick.is_current(); }

private:
  const power::Components& components_;
};

}  // namespace millwright
