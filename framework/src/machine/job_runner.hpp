#pragma once

#include "machine/job_canceller.hpp"
#include "machine/job_planner.hpp"
#include "machine/job_power.hpp"

namespace millwright {

/// Updates a woken machine: finishes its job, starts the next, and registers what it then waits for.
class JobRunner {
public:
  JobRunner(MachineData& data, MachineRegistry& registry, StoreChangeHandler& store_changes, JobPower& power,
            OrphanedJobs& orphans, JobCanceller& canceller)
      : data_(data),
        registry_(registry),
        store_changes_(store_changes),
        power_(power),
        orphans_(orphans),
        canceller_(canceller) {}

  /// Returns false if it has stopped to let an earlier machine use the stores first; it must then be called
  /// again. A repeated update has no effect.
  bool update_machine(Machine& machine);

private:
  /// The state of one update.
  struct Update {
    Machine& machine;
    const MachineContext& context;
    bool is_switched_off;
    /// Null if there is none.
    const Job* job;
    /// The reason that the last attempt to choose a job failed.
    mutable StartFailure start_failure = StartFailure::none;
    /// The last recipe that was chosen, which is therefore current, or null.
    mutable const Recipe* chosen_recipe = nullptr;
  };

  bool advance_jobs(Update& update);
  bool acquire_job(Update& update);
  MachineActivity classify_machine(const Update& update) const;
  bool should_yield(const Update& update) const;
  void register_waits(const Update& update, bool lacks_flows);
  bool register_assembly_wait(const Update& update);
  bool needs_restart(const Update& update);
  bool is_ready_to_finish(const Update& update) const;
  bool choose_job(const Update& update, JobPlan& plan) const;
  const Job* start_job(const Update& update, const Job* finished);

  MachineData& data_;
  MachineRegistry& registry_;
  StoreChangeHandler& store_changes_;
  JobPower& power_;
  OrphanedJobs& orphans_;
  JobCanceller& canceller_;
};

}  // namespace millwright
