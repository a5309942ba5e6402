#pragma once

#include <array>
#include <functional>

#include "signal/signals.hpp"

namespace millwright {

/// The result of comparing a level with the thresholds of a sensor.
struct LevelReading {
  bool on;
  /// When it changes if the rate stays, or never_tick.
  int64_t next_flip_tick;
};

/// A sensor being evaluated.
struct Sensor {
  /// The block behind the sensor.
  Pos target;
  const SignalType& type;
  /// The sensor's current output.
  bool on;

  /// `stored` changes by `rate` on each tick after `now`. Precondition: `capacity` is positive.
  LevelReading read_level(Int128 stored, Int128 capacity, Int128 rate, int64_t now) const;
};

/// Keeps sensor outputs up to date without polling. The system that owns a reading registers an evaluator,
/// and calls `invalidate_region` where the result may have changed. A sensor is also evaluated when it is
/// placed, rotated, redefined or loaded, and when its target is edited.
class Sensors {
public:
  /// Returns the sensor's new output.
  using Evaluator = std::function<bool(const Sensor&)>;

  Sensors(const World& world, Signals& signals) : world_(world), signals_(signals) {}

  /// A sensor is on if any evaluator of its `reading` returns true.
  void add_evaluator(SensorQuantity reading, Evaluator evaluator) {
    evaluators_[reading].push_back(std::move(evaluator));
  }
  bool empty() const { return by_target_.empty(); }
  /// Schedules the sensors whose target is in `box` for evaluation before the current change ends.
  void invalidate_region(const Box& box);

  /// Call when a sensor may have been added or removed at `pos`.
  void update_registration(Pos pos);
  void evaluate_pending();
  bool has_pending() const { return !pending_.empty(); }

private:
  Pos get_target(Pos sensor) const { return sensor - to_offset(world_.get_block_state(sensor).facing); }

  const World& world_;
  Signals& signals_;
  EnumArray<SensorQuantity, std::vector<Evaluator>> evaluators_;
  HashMap<Pos, SmallVector<Pos, 1>> by_target_;
  std::vector<Pos> pending_;
};

}  // namespace millwright
