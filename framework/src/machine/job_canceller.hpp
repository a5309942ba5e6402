#pragma once

#include "machine/machine_info.hpp"
#include "machine/orphaned_jobs.hpp"
#include "machine/store_change_handler.hpp"

namespace millwright {

/// A job that was ended early, and where its refund went.
struct Cancellation {
  Pos core;
  Job job;
  Contents returned;
  Contents dropped;
};

/// Returns the change that reports the cancellation of `job`, of which `returned` went to input stores.
MachineChanges::JobChange make_cancelled_change(MachineId machine, Pos core, const Job& job,
                                                Contents returned);

/// Ends jobs early and refunds their inputs.
class JobCanceller {
public:
  JobCanceller(MachineData& data, MachineRegistry& registry, StoreChangeHandler& store_changes,
               OrphanedJobs& orphans)
      : data_(data), registry_(registry), store_changes_(store_changes), orphans_(orphans) {}

  /// Erases `job`, and refunds it to the stores of `master`, which is null if no structure contains `core`.
  Cancellation cancel_job(MachineId id, Pos core, const Job& job, const Instance* master);
  /// Cancels the job of `info`, and wakes its machine. Precondition: `info` is current and has a job.
  Cancellation cancel_job(const MachineInfo& info);
  /// Cancels the jobs on the core of `machine` whose own machines it has replaced.
  void cancel_orphaned_jobs(const Machine& machine);

private:
  const Instance* find_master(const MachineInfo& info) const;

  MachineData& data_;
  MachineRegistry& registry_;
  StoreChangeHandler& store_changes_;
  OrphanedJobs& orphans_;
};

}  // namespace millwright
