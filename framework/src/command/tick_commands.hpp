#pragma once

#include <functional>

namespace millwright {

class Commands;

/// The host's tick clock settings, which the `tick` commands read and write.
struct TickControl {
  bool frozen = false;
  /// Ticks per second.
  int rate = 20;
  /// Runs one tick.
  std::function<void()> run_tick;
  /// Called after `frozen` or `rate` is set.
  std::function<void()> on_changed = [] {};
};

/// `tick_control` must outlive `commands`.
void add_tick_commands(Commands& commands, TickControl& tick_control);

}  // namespace millwright
