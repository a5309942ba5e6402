#include "machine/job_canceller.hpp"

#include <cassert>

#include "assembly/assemblies.hpp"
#include "machine/input_refund.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {

MachineChanges::JobChange make_cancelled_change(MachineId machine, Pos core, const Job& job,
                                                Contents returned) {
  return {.kind = MachineChanges::JobChange::Kind::cancelled,
          .machine = machine,
          .core = core,
          .recipe = job.recipe,
          .batch = job.batch,
          .ticks = job.ticks,
          .inputs = sum_stacks(job.get_taken_inputs()),
          .outputs = job.get_max_outputs(),
          .returned = std::move(returned)};
}

Cancellation JobCanceller::cancel_job(MachineId id, Pos core, const Job& job, const Instance* master) {
  const int64_t now = data_.get_current_tick();
  const TakenStacks refund = job.get_refund(now);
  Cancellation result{core, job, sum_stacks(refund)};
  // Energy that was carried over belongs to earlier fuel.
  if (!job.has_progress(now))
    data_.remainders.add_remainder(core, static_cast<Energy>(-job.get_completed_work(now)));
  data_.jobs.erase(core, job);
  if (data_.jobs.get_jobs_at(core).empty()) orphans_.remove_candidate(core);
  result.dropped = refund_inputs(data_, *result.job.recipe, refund, core, master);
  result.returned.add(result.dropped, -1);
  store_changes_.process_changes();
  if (!result.dropped.empty()) data_.changes.dropped[core].add(result.dropped);
  data_.changes.jobs.push_back(make_cancelled_change(id, core, result.job, result.returned));
  return result;
}

Cancellation JobCanceller::cancel_job(const MachineInfo& info) {
  assert(info.job);
  const MachineId id{info.scope, info.id.value_or(0)};
  registry_.wake_machine(id);
  return cancel_job(id, info.core, *data_.jobs.find(info.core, info.job->get_owner()), find_master(info));
}

/// Returns the structure whose stores receive the refund of the job of `info`, or null.
const Instance* JobCanceller::find_master(const MachineInfo& info) const {
  if (!info.id) {
    const auto instances = data_.multiblocks.find_instances_at(info.core);
    return instances.empty() ? nullptr : instances.front().get();
  }
  if (info.scope == MachineScope::assembly) return &data_.assemblies.find(*info.id)->get_master();
  return data_.multiblocks.find(*info.id).get();
}

void JobCanceller::cancel_orphaned_jobs(const Machine& machine) {
  if (!orphans_.is_candidate(machine.core)) return;
  for (size_t index = 0; index < data_.jobs.get_jobs_at(machine.core).size();) {
    const Job& job = data_.jobs.get_jobs_at(machine.core)[index];
    if (orphans_.is_orphaned_by(machine, job)) {
      cancel_job({job.scope, 0}, machine.core, job, machine.master);
    } else {
      ++index;
    }
  }
}

}  // namespace millwright
