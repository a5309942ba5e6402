#pragma once

#include "machine/catalog.hpp"
#include "machine/machine_changes.hpp"
#include "millwright/power/grid.hpp"

namespace millwright {

/// Where a node is in the grid. Compare the ids only for equality.
struct PowerConnection {
  uint64_t network;
  /// Nodes that share it are joined with no limit.
  uint32_t subnetwork;
};

/// The interface from machines to the power grid and signals. Implementations must not modify Machines during
/// a call; notifications are delivered later.
class MachineEnvironment {
public:
  virtual ~MachineEnvironment() = default;

  /// Overrides the watts of the first consumer or producer at `pos`. An empty `watts` removes the override.
  virtual void set_watts(Pos pos, PowerUse use, std::optional<Milliwatts> watts) = 0;
  /// Returns the result of the last grid tick: 1 or 0 for a powered or unpowered consumer, or the power drawn
  /// from a producer.
  virtual int64_t get_supply(Pos pos, PowerUse use) const = 0;
  /// Returns nullopt if the first consumer at `pos` is known to have no source, or the first producer no
  /// sink.
  virtual std::optional<PowerConnection> find_connection(Pos pos, PowerUse use) const = 0;
  /// Changes whenever a result of find_connection may have changed.
  virtual uint64_t get_topology_revision() const = 0;
  /// How much, up to `limit`, would be drawn from the first producer at `pos` after every other producer.
  virtual Milliwatts get_unserved_demand(Pos pos, Milliwatts limit, BatteryRole batteries) = 0;
  /// The most, up to `limit`, that the first consumer at `pos` could draw for `ticks` ticks, after the demand
  /// of the other consumers of its network.
  virtual Milliwatts get_spare_power(Pos pos, Milliwatts limit, int64_t ticks) = 0;
  /// Machines::handle_supply_changes is called for a watched block on the first grid tick after `set_watts`,
  /// and whenever `get_supply` changes. Watches are reference-counted.
  virtual void set_supply_watched(Pos pos, bool watched) = 0;

  /// Whether MachineChanges::jobs must list the changes of `kind`.
  virtual bool is_job_change_reported(MachineChanges::JobChange::Kind kind) const = 0;

  /// True if the block at `pos` has a signal input and that signal is off.
  virtual bool is_switched_off(Pos pos) const = 0;
  /// Machines::handle_signal_change is called for a watched block whenever `is_switched_off` changes. Watches
  /// are reference-counted.
  virtual void set_signal_watched(Pos pos, bool watched) = 0;
};

}  // namespace millwright
