#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "millwright/types.hpp"
#include "millwright/units.hpp"
#include "simulation/event_dispatcher.hpp"
#include "state/rows.hpp"
#include "world/edit.hpp"

namespace millwright {

class Diagnostics;
struct Definitions;

/// One subsystem of a Simulation: it owns the subsystem's state, drives it, and connects it to the other
/// systems. Every system receives an edit or reload before any system's resulting changes are propagated. A
/// system buffers its changes, and propagate_changes delivers them to other systems and to listeners.
class System {
public:
  System() = default;
  System(const System&) = delete;
  System& operator=(const System&) = delete;
  virtual ~System() = default;

  /// The name of this system's tick phase, or empty if it does nothing on a tick.
  virtual std::string_view get_name() const = 0;

  /// Adds the resources that the removed blocks held to `dropped`.
  virtual void apply_edit(const Edit& /*edit*/, Contents& /*dropped*/) {}
  /// Removes this system's state from `blocks`, a copy of `box` in Box::for_each order.
  virtual void sanitize_copied_blocks(const Box& /*box*/, std::span<StateId> /*blocks*/) const {}
  /// Reports conflicts between otherwise valid `definitions` and the current world.
  virtual void check_definitions(const Definitions& /*definitions*/, Diagnostics& /*diagnostics*/) const {}
  /// The world already uses the new `definitions`. The old ones stay alive until this returns. Lists the
  /// instances that it affects in `result`.
  virtual void apply_definitions(const Definitions& definitions, RevalidationResult& result) = 0;
  /// Fills in `result` as apply_definitions would, without changing any state.
  virtual void preview_definitions(const Definitions& /*definitions*/, RevalidationResult& /*result*/) const {
  }
  /// Simulation::get_current_tick already returns the number of this tick.
  /// Returns whether there may then be changes to propagate.
  virtual bool tick() { return false; }
  /// Delivers buffered changes and returns whether there were any. It runs after every change, so it must be
  /// cheap when the buffer is empty.
  virtual bool propagate_changes() = 0;

  /// For a system that tracks changes only while an event has a listener.
  virtual void handle_new_listener() {}

  // A rollback first restores the blocks, a section at a time, and calls revert_edit for each. It then calls
  // roll_back on each system in order, restores the SavedValues, and propagates changes with no listeners. No
  // tick or reload lies between the old values and the present. The process exits if a record then differs.

  /// Updates the structures that mirror blocks. Records that this changes are restored afterwards.
  virtual void revert_edit(const Edit& /*edit*/) {}
  /// Restores the old values of this system's records, and rebuilds its caches for those keys. The blocks and
  /// the earlier systems are already restored.
  virtual void roll_back() {}
  /// Every StateId has been renumbered.
  virtual void reset_state_caches() {}

  /// Writes all state. Equal state produces equal rows, in any order.
  virtual void write_all(RowWriter& writer) const = 0;
  /// Called at most once, on an empty system that has its definitions. The blocks, the tick and the earlier
  /// systems are already loaded.
  virtual void read(RowReader& reader) = 0;
};

/// A system that only keeps saved data. It receives no edit and no tick, and has no changes to propagate.
class PassiveSystem : public System {
public:
  std::string_view get_name() const final { return {}; }
  void apply_definitions(const Definitions& /*definitions*/, RevalidationResult& /*result*/) final {}
  bool propagate_changes() final { return false; }
};

}  // namespace millwright
