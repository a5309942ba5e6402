#pragma once

#include "machine/catalog.hpp"
#include "millwright/statistics.hpp"

namespace millwright {

/// Receives what machines do, as they do it. It must not access Machines during a call. A rollback repeats
/// the calls for activities and flows with the restored values, but makes none for the jobs that it undoes.
class MachineObserver {
public:
  virtual ~MachineObserver() = default;

  /// `activity` applies from the next tick. It may equal the previous one.
  virtual void set_activity(MachineId machine, MachineActivity activity) = 0;
  /// Announces calls for `machine`, so that their cache misses can overlap.
  virtual void prefetch_machine(MachineId machine) const = 0;
  virtual void remove_machine(MachineId machine) = 0;
  virtual void add_finished_job(MachineId machine) = 0;
  /// For the entries of a finishing job that are not per-tick.
  virtual void add_consumed(const Id& resource, int64_t amount) = 0;
  virtual void add_produced(const Id& resource, int64_t amount) = 0;
  /// Starts a flow from the next tick if `sign` is 1, or ends it if `sign` is -1. `amount_per_tick` is
  /// negative for an input.
  virtual void adjust_flow(const Id& resource, int64_t amount_per_tick, int sign) = 0;
};

}  // namespace millwright
