#include "machine/machine_activity.hpp"

namespace millwright {

MachineActivity classify_idle_machine(StartFailure failure) {
  switch (failure) {
    case StartFailure::no_inputs: return MachineActivity::starved;
    case StartFailure::no_free_space: return MachineActivity::blocked;
    case StartFailure::no_node: return MachineActivity::unpowered;
    default: return MachineActivity::off;
  }
}

MachineActivity classify_stalled_job(const MachineContext& context, const Job& job, int64_t now,
                                     bool is_switched_off) {
  const Recipe& recipe = *job.recipe;
  if (job.is_complete(now)) return MachineActivity::blocked;
  if (is_switched_off || context.find_unmet_requirement(recipe) != nullptr) return MachineActivity::off;
  if (job.lacks_flow_claim(now)) {
    return match_inputs(context.machine_stores, recipe, job.batch, MatchScope::next_tick).is_complete()
               ? MachineActivity::blocked
               : MachineActivity::starved;
  }
  if (!recipe.is_generator() || !context.has_power_node(PowerUse::producer))
    return MachineActivity::unpowered;
  return context.compute_rated_watts(job) == 0 ? MachineActivity::off : MachineActivity::blocked;
}

}  // namespace millwright
