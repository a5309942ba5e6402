#pragma once

#include "power/wakeup_schedule.hpp"
#include "store/stores.hpp"

namespace millwright {

struct Sensor;
class Sensors;

/// Evaluates the sensors that read a store. They see it after machines have reacted to a change.
class StoreSensors {
public:
  /// Both arguments must outlive this object.
  StoreSensors(Stores& stores, Sensors& sensors);
  StoreSensors(const StoreSensors&) = delete;
  StoreSensors& operator=(const StoreSensors&) = delete;

  /// Call it after the stores have advanced by a tick.
  void tick() { wakeups_.take_due(stores_.get_current_tick(), changed_targets_); }
  /// Call it when the definitions of stores have changed.
  void handle_reload();
  bool has_pending_changes() const { return !changed_targets_.empty(); }
  void publish_changes();

private:
  bool read_store(const Sensor& sensor);

  Stores& stores_;
  Sensors& sensors_;
  /// The ticks at which a flow takes a store past a threshold.
  power::WakeupSchedule wakeups_;
  std::vector<Pos> changed_targets_;
  /// The targets that were not stores when they were last read.
  HashSet<Pos> other_targets_;
};

}  // namespace millwright
