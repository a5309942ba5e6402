#pragma once

#include "power/areas.hpp"
#include "power/powered_consumers.hpp"

namespace millwright {

struct ChannelFlip {
  std::string area;
  Box box;
  Channel channel;
  bool on;
};

/// The changes since the last take_changes call. Each list is sorted by position or name.
struct PowerChanges {
  /// Watched blocks with a notification from a tick. See Notifier::watch.
  std::vector<Pos> ticked;
  /// Watched blocks whose charge was set, or whose channel or definition changed.
  std::vector<Pos> modified;
  /// Positions where a switch may have been added or removed.
  std::vector<Pos> switches;
  /// The consumers whose powered state flipped while flip reporting was enabled.
  std::vector<PowerNode> flips;
  std::vector<ChannelFlip> channels;
  std::vector<PowerGrid::CallbackFailure> failures;
};

namespace power {

/// Tracks the blocks that other systems watch, and buffers the changes to report to them. Watches and wakeups
/// are not saved: callers must set them again after loading.
class Notifier {
public:
  Notifier(const Wiring& wiring, PowerGrid& grid, Areas& areas, PoweredConsumers& powered_consumers)
      : wiring_(wiring), grid_(grid), areas_(areas), powered_consumers_(powered_consumers) {}

  // For other systems.

  /// Adds `pos` to `ticked` after the next tick; after each tick that follows a change of its block or watts;
  /// and after each tick on which a consumer there flips, or another node's flow or its load's channel
  /// changes. Watches are reference-counted and persist when the block is replaced.
  void watch(Pos pos);
  void unwatch(Pos pos);
  /// Adds the watched position `pos` to `ticked` once, at or before `tick`.
  void schedule_wakeup(Pos pos, int64_t tick) { wakeups_.schedule(pos, tick); }
  /// Sets whether PowerChanges::flips is filled.
  void set_flip_reporting(bool enabled) { is_reporting_flips_ = enabled; }
  /// Enables saving the set of powered consumers, so that a restart neither adds nor loses a flip. Call it
  /// before loading.
  void set_flip_saving(bool enabled, FlipObserver observer = FlipObserver::scripts) {
    powered_consumers_.set_enabled(enabled, observer);
  }
  /// The same, for an observer that is loaded after the power system.
  void resume_flip_saving(FlipObserver observer) { powered_consumers_.resume(observer); }
  bool has_changes() const;
  PowerChanges take_changes();

  // For the rest of the power system.

  /// Applies the watch on a new node's block, if there is one.
  void attach_watch(const FoundNode& found);
  void report_modified(Pos pos);
  void report_switch(Pos pos) { changes_.switches.push_back(pos); }
  /// Reports the channels that a command has turned on or off. take_changes also does this.
  void report_channel_flips() { collect_channel_flips(changes_.modified); }
  /// Call these before the grid's tick, for its results, and after the area controllers have run.
  void begin_tick() { grid_.set_watch_all(is_reporting_flips_ || powered_consumers_.is_enabled()); }
  void report_flip(PowerNode consumer);
  bool is_watched(Pos pos) const { return watch_counts_.contains(pos); }
  /// Precondition: `pos` is watched.
  void report_ticked(Pos pos) { changes_.ticked.push_back(pos); }
  void end_tick();

private:
  void collect_channel_flips(std::vector<Pos>& changed_positions);

  const Wiring& wiring_;
  PowerGrid& grid_;
  Areas& areas_;
  PoweredConsumers& powered_consumers_;
  PosMap<uint32_t> watch_counts_;
  WakeupSchedule wakeups_;
  bool is_reporting_flips_ = false;
  PowerChanges changes_;
};

}  // namespace power
}  // namespace millwright
