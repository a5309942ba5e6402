#pragma once

#include "power/commands.hpp"

namespace millwright {

/// The power networks and areas of a world. It owns their components, and runs the operations that involve
/// all of them: a tick, a rollback, saving and loading. Edits merge and split networks immediately.
class Power {
  /// The public members refer to it, so it is initialized first.
  power::Components components_;

public:
  /// `world` must outlive this object, and must contain no power blocks unless `read` is called next.
  Power(const World& world, ChangeSet& changes) : components_(world, changes) {}

  PowerCommands commands{components_};
  const PowerQueries queries{components_};
  const power::NodeSelector selector{components_.wiring};
  power::BlockLifecycle blocks{components_};
  power::NodeSettings& settings = components_.settings;
  power::NodeCallbacks& callbacks = components_.callbacks;
  power::Notifier& notifier = components_.notifier;

  const World& get_world() const { return components_.world; }
  const PowerGrid& get_grid() const { return components_.grid; }
  const power::Areas& get_areas() const { return components_.areas; }
  const power::Wiring& get_wiring() const { return components_.wiring; }
  const power::Links& get_links() const { return components_.links; }
  void set_link_observer(LinkObserver observer) { components_.links.set_observer(std::move(observer)); }

  // These two queries use the solver's scratch memory, so they are not const. See PowerGrid.

  PowerDiagnosis diagnose_consumer(const FoundNode& consumer) {
    return components_.grid.diagnose_consumer(consumer.node);
  }
  Milliwatts get_spare_power(const FoundNode& consumer, Milliwatts limit, int64_t ticks) {
    return components_.grid.get_spare_power(consumer.node, limit, ticks);
  }

  /// See PowerGrid::get_unserved_demand.
  Milliwatts get_unserved_demand(const FoundNode& producer, Milliwatts limit, BatteryRole batteries) {
    return components_.grid.get_unserved_demand(producer.node, limit, batteries);
  }

  void tick();
  /// Restores the saved state and the results of the last tick. The reverted blocks have been passed to
  /// BlockLifecycle::apply_edit. The caller must then read the stale stats and set the job watts.
  void roll_back();
  void reset_state_caches() { components_.wiring.reset_state_caches(); }

  void write_all(RowWriter& writer) const;
  /// Loads a save made after tick `now`. The world's blocks must already be loaded.
  void read(RowReader& reader, int64_t now);
  /// Finishes loading. Call it after the stats and job watts have been restored.
  void recompute_last_tick();
};

}  // namespace millwright
