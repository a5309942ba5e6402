#include "machine/machine_lifecycle.hpp"

#include "assembly/assemblies.hpp"
#include "core/map_diff.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {
namespace {

/// Whether the core of `instance` holds the job of a multiblock of lower priority. An upgrade must refund
/// that job even if it has no recipes itself.
bool has_superseded_job(const MachineData& data, const Instance& instance) {
  return std::ranges::any_of(data.jobs.get_jobs_at(instance.core), [&](const Job& job) {
    const auto* previous = data.multiblocks.get_catalog().find(job.recipe->machine);
    return job.scope == MachineScope::multiblock && previous != nullptr &&
           previous->priority < instance.resolved_definition->priority;
  });
}

}  // namespace

/// A machine needs a recipe or a job, so a world with neither can ignore its structures and assemblies.
bool MachineLifecycle::may_have_machines() const {
  return !data_.catalog->recipe_indexes.empty() || data_.jobs.size() > 0 || !registry_.empty();
}

void MachineLifecycle::rebuild_structure(InstanceId id) {
  const bool was_cached = data_.io_cache.invalidate_structure(id);
  if (!was_cached && !may_have_machines()) return;
  const auto assemblies = data_.assemblies.list_enclosing(id);
  if (was_cached) {
    for (const Assembly* assembly : assemblies) {
      registry_.invalidate_member_io(assembly->id, id);
      rebuild_machine({MachineScope::assembly, assembly->id});
    }
  }
  if (!assemblies.empty()) feed_.invalidate_structure(id);
  rebuild_machine({MachineScope::multiblock, id});
}

/// Invalidates the stores of assembly `id`, which may have broken, and of those that contain it.
void MachineLifecycle::invalidate_enclosing_io(AssemblyId id) {
  registry_.invalidate_assembly_io(id);
  const Assembly* assembly = data_.assemblies.find(id);
  if (assembly != nullptr && assembly->get_parent() != nullptr)
    invalidate_enclosing_io(assembly->get_parent()->id);
}

/// Assemblies usually grow by their newest multiblock, so that case does not iterate over all members.
void MachineLifecycle::add_member(const AssemblyChange& change) {
  if (orphans_.has_candidates()) rebuild_machine({MachineScope::assembly, change.assembly->id});
  const auto assemblies = data_.assemblies.list_enclosing(change.member->id);
  if (change.child || assemblies.empty() || assemblies.front() != change.assembly.get())
    return invalidate_enclosing_io(change.assembly->id);
  for (const Assembly* assembly : assemblies) {
    AssemblyIo* assembly_io = data_.io_cache.find_assembly_io(assembly->id);
    if (assembly_io == nullptr || change.member->id <= assembly_io->newest_member) {
      registry_.invalidate_assembly_io(assembly->id);
    } else {
      data_.io_cache.append_member(*assembly_io, *change.member);
      registry_.wake_queue_heads(assembly_io->wait_queue);
    }
  }
}

void MachineLifecycle::remove_member(const AssemblyChange& change) {
  const Assembly* assembly = data_.assemblies.find(change.assembly->id);
  if (change.child || assembly == nullptr) return invalidate_enclosing_io(change.assembly->id);
  for (; assembly != nullptr; assembly = assembly->get_parent())
    registry_.invalidate_member_io(assembly->id, change.member->id);
}

void MachineLifecycle::apply_assembly_change(const AssemblyChange& change) {
  using enum AssemblyChange::Kind;
  if (!may_have_machines() && !data_.io_cache.has_assembly_io()) return;
  const Assembly& assembly = *change.assembly;
  const auto invalidate_member = [&](const Instance& member) {
    feed_.invalidate_structure(member.id);
    registry_.wake_machine({MachineScope::multiblock, member.id});
    // An inner assembly may now have to cancel the job of one that enclosed it.
    if (!orphans_.is_candidate(member.core)) return;
    for (const MachineId id : data_.list_machine_ids_at(member.core)) registry_.wake_machine(id);
  };
  for (const Instance* member : change.list_moved_multiblocks()) invalidate_member(*member);
  // The machines in a child wait in its queue only while it has no parent.
  if (change.child) registry_.invalidate_assembly_io(change.child->id);
  switch (change.kind) {
    case member_joined: return add_member(change);
    case member_left: return remove_member(change);
    case state_changed:
      // Members share their stores unless the assembly is dormant.
      if (change.previous_condition != AssemblyCondition::dormant &&
          change.condition != AssemblyCondition::dormant)
        return;
      [[fallthrough]];
    case formed:
    case broken:
      invalidate_enclosing_io(assembly.id);
      for (const auto& [role, children] : assembly.get_child_roles()) {
        for (const auto& [child_id, child] : children) registry_.invalidate_assembly_io(child_id);
      }
      for (const Instance* member : assembly.get_members()) invalidate_member(*member);
      break;
    case altered:
      if (const Assembly* current = data_.assemblies.find(assembly.id)) {
        if (AssemblyIo* shared_io = data_.io_cache.find_shared_io(*current))
          registry_.wake_machines(shared_io->subscribers);
      }
      break;
  }
  rebuild_machine({MachineScope::assembly, assembly.id});
}

bool MachineLifecycle::set_catalog(std::shared_ptr<const MachineCatalog> catalog) {
  const StoreCatalog& old_stores = *data_.catalog->stores;
  HashSet<Id> changed_blocks;
  HashSet<Id> changed_definitions;
  collect_differing_keys(data_.catalog->power_nodes, catalog->power_nodes, changed_blocks);
  collect_differing_keys(old_stores.stores, catalog->stores->stores, changed_blocks);
  collect_differing_keys(data_.catalog->recipe_indexes, catalog->recipe_indexes, changed_definitions);
  // Tags and kinds decide what a store admits. Stores report that like any other change.
  data_.catalog = std::move(catalog);
  const bool have_stores_changed = data_.stores.set_catalog(data_.catalog->stores);
  data_.io_cache.set_catalog(*data_.catalog);
  feed_.invalidate_all();
  if (!have_stores_changed && (!changed_definitions.empty() || data_.assemblies.size() > 0))
    data_.stores.wake_all_transfers();
  if (!changed_blocks.empty()) rebuild_machines_with_blocks(changed_blocks);
  if (!changed_definitions.empty()) {
    rebuild_machines_if([&](const Id& definition) { return changed_definitions.contains(definition); });
    for (const Assembly* assembly : data_.assemblies.list_all()) invalidate_member_feeds(*assembly);
  }
  if (!orphans_.has_candidates() && !data_.may_have_variable_watts) return have_stores_changed;
  registry_.for_each_machine([&](Machine& machine) {
    // Whether it replaces the machine of another job on its core depends on the definitions.
    if (orphans_.is_candidate(machine.core)) registry_.wake_machine(machine);
    // The stats that give a job its watts may have changed without its recipe.
    if (!machine.has_variable_watts) return;
    machine.was_reloaded = true;
    registry_.wake_machine(machine);
  });
  return have_stores_changed;
}

void MachineLifecycle::invalidate_member_feeds(const Assembly& assembly) {
  for (const Instance* member : assembly.get_members()) feed_.invalidate_structure(member->id);
}

void MachineLifecycle::set_machine_setting(Machine& machine, const MachineSetting& setting) {
  if (std::exchange(machine.setting, setting).locked_recipe == setting.locked_recipe) return;
  if (machine.id.scope == MachineScope::multiblock) return feed_.invalidate_structure(machine.id.id);
  if (const Assembly* assembly = data_.assemblies.find(machine.id.id)) invalidate_member_feeds(*assembly);
}

void MachineLifecycle::lock_machine(Machine& machine, const Id& recipe) {
  set_machine_setting(machine, {recipe, machine.setting.turn});
  data_.settings.set_setting(machine.core, machine.owner, machine.setting);
  registry_.wake_machine(machine);
}

/// Gives the lock of `machine` to its new `core` and `owner`.
void MachineLifecycle::move_lock(const Machine& machine, Pos core, const JobOwner& owner) {
  if (machine.setting.locked_recipe == Id() || data_.is_restoring) return;
  data_.settings.set_setting(machine.core, machine.owner, {});
  data_.settings.set_setting(core, owner, machine.setting);
}

void MachineLifecycle::handle_restored_core(Pos core) {
  rebuild_machines_at(core);
  orphans_.update_candidate(core);
}

void MachineLifecycle::create_all_machines() {
  if (!may_have_machines()) return;
  const auto is_any_definition = [](const Id&) { return true; };
  rebuild_machines_if(is_any_definition);
  for (const Assembly* assembly : data_.assemblies.list_all()) invalidate_member_feeds(*assembly);
  size_t owned_job_count = 0;
  registry_.for_each_machine([&](const Machine& machine) {
    if (data_.jobs.find(machine.core, machine.owner) != nullptr) ++owned_job_count;
  });
  if (owned_job_count == data_.jobs.size()) return;
  data_.jobs.for_each([&](Pos core, const Job&) { orphans_.update_candidate(core); });
  // A structure with no recipes is a machine too if it can adopt a job.
  if (orphans_.has_candidates()) rebuild_machines_if(is_any_definition);
}

void MachineLifecycle::rebuild_machines_with_blocks(const HashSet<Id>& changed_blocks) {
  std::vector<bool> is_changed_state(data_.world.get_states().size());
  for (StateId state = 0; state < is_changed_state.size(); ++state) {
    is_changed_state[state] = changed_blocks.contains(data_.world.get_states()[state].block.id);
  }
  std::vector<InstanceId> structures;
  data_.world.for_each_matching_block(
      world_bounds, [&](StateId state) { return bool(is_changed_state[state]); },
      [&](Pos pos, StateId) {
        for (const auto& instance : data_.multiblocks.find_instances_at(pos))
          structures.push_back(instance->id);
      });
  sort_unique(structures);
  for (const InstanceId id : structures) rebuild_structure(id);
}

void MachineLifecycle::rebuild_machines_if(const std::function<bool(const Id&)>& predicate) {
  for (const auto& [id, instance] : data_.multiblocks.get_all()) {
    if (predicate(instance->definition)) rebuild_machine({MachineScope::multiblock, instance->id});
  }
  for (const Assembly* assembly : data_.assemblies.list_all()) {
    if (predicate(assembly->definition)) rebuild_machine({MachineScope::assembly, assembly->id});
  }
}

/// Creates, wakes or removes machine `id` to match the current state of its structure or assembly.
void MachineLifecycle::rebuild_machine(MachineId id) {
  const Instance* master = nullptr;
  const Id* definition = nullptr;
  if (id.scope == MachineScope::multiblock) {
    master = data_.multiblocks.find(id.id).get();
    if (master != nullptr && master->state == InstanceState::formed) definition = &master->definition;
  } else if (const Assembly* assembly = data_.assemblies.find(id.id)) {
    master = &assembly->get_master();
    if (assembly->condition == AssemblyCondition::formed) definition = &assembly->definition;
  }
  const JobOwner owner = definition != nullptr ? make_job_owner(id.scope, *definition, *master) : JobOwner{};
  const bool is_needed =
      definition != nullptr && (data_.catalog->find_recipe_index(id.scope, *definition) != nullptr ||
                                data_.jobs.find(master->core, owner) != nullptr ||
                                orphans_.find_orphaned_job_position(id, *master, *definition) ||
                                (id.scope == MachineScope::multiblock && has_superseded_job(data_, *master)));
  Machine* machine = registry_.find_machine(id);
  if (machine != nullptr && (!is_needed || machine->core != master->core || machine->owner != owner)) {
    if (is_needed) move_lock(*machine, master->core, owner);
    remove_machine(*machine);
    rebuild_machine(id);
    return;
  }
  if (!is_needed) return;
  if (machine == nullptr) machine = &registry_.insert_machine(id, master->core, owner);
  machine->master = master;
  set_machine_setting(*machine, data_.settings.get_setting(machine->core, machine->owner));
  machine->needs_power_update = true;
  registry_.wake_machine(*machine);
}

void MachineLifecycle::remove_machine(Machine& machine) {
  const Pos core = machine.core;
  power_.release_connections(machine, data_.find_job(machine));
  set_machine_setting(machine, {});
  data_.observer.remove_machine(machine.id);
  registry_.erase_machine(machine);
  if (!data_.jobs.get_jobs_at(core).empty()) rebuild_machines_at(core);
}

/// Treats the jobs at `core` as possibly orphaned, and rebuilds the machines that could own or adopt them.
void MachineLifecycle::rebuild_machines_at(Pos core) {
  orphans_.add_candidate(core);
  for (const MachineId id : data_.list_machine_ids_at(core)) rebuild_machine(id);
}

}  // namespace millwright
