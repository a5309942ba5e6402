#pragma once

#include "power/links.hpp"
#include "power/node_callbacks.hpp"
#include "power/node_settings.hpp"
#include "power/notifier.hpp"

namespace millwright::power {

/// The state of the power system. Each component depends only on earlier ones. BlockLifecycle, PowerCommands
/// and Power keep them consistent with each other.
struct Components {
  Components(const World& source_world, ChangeSet& change_set) : world(source_world), changes(change_set) {}
  Components(const Components&) = delete;
  Components& operator=(const Components&) = delete;

  const World& world;
  ChangeSet& changes;
  PowerGrid grid;
  Wiring wiring{world, grid};
  Links links{changes, wiring, grid};
  OverrideStore overrides{world, changes};
  Areas areas{changes, grid};
  LastTick last_tick{changes, wiring, grid};
  PoweredConsumers powered_consumers{changes, wiring, grid};
  NodeSettings settings{wiring, overrides, grid, last_tick};
  NodeCallbacks callbacks{wiring, grid};
  Notifier notifier{wiring, grid, areas, powered_consumers};
};

}  // namespace millwright::power
