#include "machine/orphaned_jobs.hpp"

#include "assembly/assemblies.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {
namespace {

/// Whether another structure could have the same core. A controller is never shared.
bool can_share_core(const Instance& instance) {
  return instance.resolved_definition != nullptr && !instance.resolved_definition->has_core &&
         std::ranges::any_of(instance.resolved_definition->keys, &Key::is_shareable);
}

}  // namespace

void OrphanedJobs::update_candidate(Pos core) {
  const auto jobs = data_.jobs.get_jobs_at(core);
  const auto ids = data_.list_machine_ids_at(core);
  const auto has_machine = [&](const Job& job) {
    return std::ranges::any_of(ids, [&](MachineId id) {
      const Machine* machine = registry_.find_machine(id);
      return machine != nullptr && machine->core == core && machine->owner == job.get_owner();
    });
  };
  if (std::ranges::all_of(jobs, has_machine)) {
    remove_candidate(core);
  } else {
    add_candidate(core);
  }
}

bool OrphanedJobs::is_orphaned(Pos pos, const Job& job) const {
  const Id& definition = job.recipe->machine;
  const auto owns_job = [&](const auto& instance) {
    if (instance->core != pos) return false;
    if (job.scope == MachineScope::multiblock) return instance->definition == definition;
    const Assembly* assembly = data_.assemblies.find_by_member(instance->id, definition);
    return assembly != nullptr && assembly->get_master().id == instance->id &&
           instance->definition == job.master;
  };
  return std::ranges::none_of(data_.multiblocks.find_instances_at(pos), owns_job);
}

/// The first orphaned job at `pos` that the machine `definition` with this `master` may adopt, or null.
const Job* OrphanedJobs::find_adoptable_job(Pos pos, MachineScope scope, const Id& definition,
                                            const Instance& master) const {
  for (const Job& job : data_.jobs.get_jobs_at(pos)) {
    if (job.scope != scope || job.recipe->machine != definition || !is_orphaned(pos, job)) continue;
    // On a shared core, the job of another master waits for its own assembly to form again.
    const bool is_foreign = pos == master.core && job.master != Id() && can_share_core(master);
    if (!is_foreign) return &job;
  }
  return nullptr;
}

std::optional<Pos> OrphanedJobs::find_orphaned_job_position(MachineId id, const Instance& master,
                                                            const Id& definition) const {
  if (candidates_.empty()) return std::nullopt;
  const Assembly* assembly = id.scope == MachineScope::assembly ? data_.assemblies.find(id.id) : nullptr;
  const auto belongs_to_machine = [&](const auto& instance) {
    return assembly != nullptr ? data_.assemblies.find_by_member(instance->id, definition) == assembly
                               : instance->id == master.id;
  };
  std::optional<Pos> lowest_position;
  const auto check_position = [&](Pos pos) {
    if (find_adoptable_job(pos, id.scope, definition, master) != nullptr &&
        std::ranges::any_of(data_.multiblocks.find_instances_at(pos), belongs_to_machine))
      lowest_position = std::min(lowest_position.value_or(pos), pos);
  };
  const auto search_box = [&](const Box& box) {
    for_each_in_box(candidates_, box, [&](Pos pos, bool) { check_position(pos); });
  };
  if (assembly == nullptr) {
    search_box(master.bounds);
  } else if (candidates_.size() < assembly->size()) {
    search_box(world_bounds);
  } else {
    for (const Instance* member : assembly->get_members()) search_box(member->bounds);
  }
  return lowest_position;
}

const Job* OrphanedJobs::adopt_orphaned_job(const Machine& machine, const MachineContext& context) {
  const auto pos = find_orphaned_job_position(machine.id, context.master, context.get_definition());
  if (!pos) return nullptr;
  const Job& job = data_.jobs.move_job(
      *pos, *find_adoptable_job(*pos, context.scope, context.get_definition(), context.master), machine.core,
      machine.owner.master);
  if (data_.jobs.get_jobs_at(*pos).empty()) candidates_.erase(*pos);
  return &job;
}

bool OrphanedJobs::is_orphaned_by(const Machine& machine, const Job& job) const {
  const Id& definition = job.recipe->machine;
  // A master forms before its assembly does, and must not cancel that assembly's job.
  if (job.scope == MachineScope::assembly && machine.id.scope == MachineScope::multiblock) return false;
  // Likewise for an inner assembly.
  if (const auto* inner =
          job.scope == MachineScope::assembly ? data_.assemblies.find_inner_definitions(definition) : nullptr;
      inner != nullptr && inner->assemblies.contains(machine.owner.machine))
    return false;
  if (can_share_core(*machine.master) && data_.catalog->find_recipe_index(job.scope, definition) != nullptr)
    return false;
  return std::ranges::none_of(data_.multiblocks.find_instances_at(machine.core), [&](const auto& instance) {
    if (job.scope == MachineScope::multiblock)
      return instance->definition == definition && instance->state == InstanceState::formed;
    return data_.assemblies.find_by_member(instance->id, definition) != nullptr;
  });
}

}  // namespace millwright
