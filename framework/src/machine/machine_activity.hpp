#pragma once

#include "machine/job_planner.hpp"
#include "millwright/statistics.hpp"

namespace millwright {

/// For a machine with no job, whose signal is not off.
MachineActivity classify_idle_machine(StartFailure failure);

/// For a job that is not held, so that only the grid decides whether it advances.
inline MachineActivity classify_connected_job(const Job& job) {
  if (job.rate > 0) return MachineActivity::running;
  return job.recipe->is_generator() ? MachineActivity::blocked : MachineActivity::unpowered;
}

/// For a job whose rate is 0 after tick `now`. It agrees with explain_stalled_job.
MachineActivity classify_stalled_job(const MachineContext& context, const Job& job, int64_t now,
                                     bool is_switched_off);

}  // namespace millwright
