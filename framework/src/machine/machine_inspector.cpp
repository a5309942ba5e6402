#include "machine/machine_inspector.hpp"

#include "assembly/assemblies.hpp"
#include "machine/machine_reasons.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {
namespace {

MachineInfo describe_unattached_job(Pos core, const Job& job) {
  const Id& definition = job.recipe->machine;
  return {job.scope,
          {},
          definition,
          core,
          MachineState::paused,
          make_not_formed_failure(definition).value(),
          job,
          job.watts.value_or(0)};
}

}  // namespace

/// `machine` is null if it is not formed.
MachineState MachineInspector::get_state(const Machine* machine, const Job* job) const {
  if (job == nullptr) return MachineState::idle;
  if (machine == nullptr) return MachineState::paused;
  if (machine->is_running) return MachineState::running;
  return job->is_complete(data_.get_current_tick()) ? MachineState::waiting : MachineState::paused;
}

MachineInfo MachineInspector::get_machine_info(MachineId id, const Instance& master, const Id& definition,
                                               bool is_formed) const {
  const JobOwner owner = make_job_owner(id.scope, definition, master);
  const Job* job = data_.jobs.find(master.core, owner);
  // A job from format 1 has no master until its assembly is formed.
  if (job == nullptr) job = data_.jobs.find(master.core, {id.scope, definition, Id()});
  const Machine* machine = registry_.find_machine(id);
  MachineInfo info{.scope = id.scope,
                   .id = id.id,
                   .definition = definition,
                   .core = master.core,
                   .state = get_state(machine, job),
                   .locked_recipe = data_.settings.get_setting(master.core, owner).locked_recipe};
  if (job != nullptr) {
    info.job = *job;
    const bool is_generating = job->recipe->is_generator() && machine != nullptr && !machine->shares.empty();
    info.watts = is_generating ? machine->rated_watts : job->watts.value_or(0);
  }
  if (!is_formed) info.reason = make_not_formed_failure(definition).value();
  if (!is_formed || info.state == MachineState::running) return info;
  const MachineContext context = data_.create_context(id, master);
  const bool is_switched_off = data_.environment.is_switched_off(master.core);
  if (job != nullptr) {
    info.reason = explain_stalled_job(context, *job, data_.get_current_tick(), is_switched_off).value();
    return info;
  }
  const RecipeIndex* index = data_.catalog->find_recipe_index(id.scope, definition);
  info.is_plain_structure = index == nullptr;
  explain_idle_machine(info, context, index, is_switched_off);
  return info;
}

MachineInfo MachineInspector::get_machine_info(const MachineSummary& summary) const {
  if (summary.machine != nullptr)
    return get_machine_info(summary.machine->id, *summary.machine->master, summary.owner.machine, true);
  return describe_unattached_job(summary.core, *data_.jobs.find(summary.core, summary.owner));
}

std::vector<MachineSummary> MachineInspector::list_machines(const Box& region) const {
  std::vector<MachineSummary> summaries;
  registry_.for_each_machine([&](const Machine& machine) {
    const Job* job = region.contains(machine.core) ? data_.find_job(machine) : nullptr;
    // A Machine outlives its last job if a reload has removed its recipes.
    if (job != nullptr ||
        (region.contains(machine.core) &&
         data_.catalog->find_recipe_index(machine.id.scope, machine.owner.machine) != nullptr))
      summaries.push_back({machine.core, machine.owner, get_state(&machine, job), &machine});
  });
  data_.jobs.for_each([&](Pos core, const Job& job) {
    if (region.contains(core) && job.rate == 0)
      summaries.push_back({core, job.get_owner(), MachineState::paused, nullptr});
  });
  // A job that has a machine is listed twice, and the machine sorts first.
  const auto get_tie_breaker = [](const MachineSummary& summary) {
    return std::pair<const JobOwner&, bool>(summary.owner, summary.machine == nullptr);
  };
  std::ranges::sort(summaries, [&](const MachineSummary& lhs, const MachineSummary& rhs) {
    return lhs.core != rhs.core ? lhs.core < rhs.core : get_tie_breaker(lhs) < get_tie_breaker(rhs);
  });
  const auto duplicates = std::ranges::unique(
      summaries, {}, [](const MachineSummary& summary) { return std::tie(summary.core, summary.owner); });
  summaries.erase(duplicates.begin(), duplicates.end());
  return summaries;
}

std::vector<MachineInfo> MachineInspector::get_machine_infos(Pos pos) const {
  std::vector<MachineInfo> results;
  const auto add_machine = [&](MachineId id, const Instance& master, const Id& definition, bool is_formed) {
    const bool is_listed = std::ranges::any_of(
        results, [&](const auto& other) { return other.scope == id.scope && other.id == id.id; });
    if (is_listed ||
        (data_.catalog->find_recipe_index(id.scope, definition) == nullptr &&
         data_.jobs.find(master.core, make_job_owner(id.scope, definition, master)) == nullptr)) {
      return;
    }
    results.push_back(get_machine_info(id, master, definition, is_formed));
  };
  const auto instances = data_.multiblocks.find_instances_at(pos);
  for (const auto& instance : instances) {
    add_machine({MachineScope::multiblock, instance->id}, *instance, instance->definition,
                instance->state == InstanceState::formed);
  }
  for (const auto& instance : instances) {
    for (const Assembly* assembly : data_.assemblies.list_enclosing(instance->id)) {
      add_machine({MachineScope::assembly, assembly->id}, assembly->get_master(), assembly->definition,
                  assembly->condition == AssemblyCondition::formed);
    }
  }
  for (const Job& job : data_.jobs.get_jobs_at(pos)) {
    const bool is_listed = std::ranges::any_of(results, [&](const MachineInfo& other) {
      return other.core == pos && other.job && other.job->get_owner() == job.get_owner();
    });
    if (!is_listed) results.push_back(describe_unattached_job(pos, job));
  }
  if (results.empty() && !instances.empty()) {
    const Instance& instance = *instances.front();
    results.push_back(get_machine_info({MachineScope::multiblock, instance.id}, instance, instance.definition,
                                       instance.state == InstanceState::formed));
  }
  return results;
}

}  // namespace millwright
