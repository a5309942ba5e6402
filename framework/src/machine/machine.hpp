#pragma once

#include "core/timer_queue.hpp"
#include "machine/catalog.hpp"
#include "machine/machine_settings.hpp"
#include "multiblock/instance.hpp"

namespace millwright {

using PowerShares = SmallVector<PowerShare, 1>;

/// A formed structure or assembly that has recipes or a job. None of it is saved: an update derives it from
/// the job.
struct Machine {
  MachineId id;
  const Instance* master = nullptr;
  Pos core;
  JobOwner owner{};
  /// The recipe of its job, as of the last update.
  RecipePtr recipe;
  /// A copy of its entry in MachineSettings.
  MachineSetting setting;
  /// The power that it has set on nodes. A generator sets no more than its job's remaining energy.
  PowerShares shares;
  /// What its job draws or offers. It may exceed the total of `shares`.
  Milliwatts watts = 0;
  /// The power that its job would generate with enough remaining energy, or 0.
  Milliwatts rated_watts = 0;
  /// The tick of `timer`, or never_tick if it has none.
  int64_t due_tick = never_tick;
  TimerHandle timer = no_timer;
  mutable JobHint job_hint = 0;
  PowerUse power_use = PowerUse::consumer;
  bool is_queued = false;
  /// These last from one step of an update to the next: its job has delivered its outputs and is to be
  /// replaced; the job's `supply` was not reported for the machine's current nodes.
  bool has_finished_job = false;
  bool is_supply_unknown = false;
  /// Whether it has no job or one that is ready to end, so that a change to its stores must wake it.
  bool waits_for_stores = true;
  /// Whether every recipe failed to start for a reason that holds for all machines with the same stores.
  bool is_start_failure_shared = false;
  /// Whether its core is watched for signals, as it is from its first update.
  bool is_signal_watched = false;
  /// Whether a reload, or a loss of power, requires a job with no progress to be planned again. Both are
  /// cleared within the change that sets them.
  bool was_reloaded = false;
  bool has_lost_power = false;
  bool is_running = false;
  /// Whether a stat has contributed to the watts of its job.
  bool has_variable_watts = false;
  /// True if the power nodes may have been rebuilt, so that `shares` must be set again.
  bool needs_power_update = false;

  MachineOrder get_order() const { return {setting.turn, id}; }
};

}  // namespace millwright
