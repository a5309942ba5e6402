#include "machine/machines.hpp"

#include "assembly/assemblies.hpp"
#include "core/scoped_value.hpp"
#include "machine/machine_reasons.hpp"

namespace millwright {

Machines::Machines(const World& world, ChangeSet& changes, const Multiblocks& multiblocks,
                   const Assemblies& assemblies, MachineEnvironment& environment, MachineObserver& observer)
    : stores(world, changes, multiblocks, feed_),
      data_{.world = world,
            .multiblocks = multiblocks,
            .assemblies = assemblies,
            .environment = environment,
            .observer = observer,
            .stores = stores,
            .jobs = Jobs(world, changes, stores.data.contents, observer),
            .remainders = GeneratorRemainders(world, changes),
            .settings = MachineSettings(world, changes),
            .rolls = RecipeRolls(changes),
            .io_cache = MachineIoCache(stores.data)} {
  data_.io_cache.set_catalog(*data_.catalog);
}

[[gnu::flatten]] Drops Machines::apply_edit(const Edit& edit) {
  Drops dropped;
  data_.settings.apply_edit(edit);
  data_.remainders.apply_edit(edit);
  const auto report_job = [this](Pos core, const Job& job) {
    data_.changes.jobs.push_back(make_cancelled_change({job.scope, 0}, core, job, {}));
  };
  for (const Pos core : data_.jobs.apply_edit(edit, stores.get_current_tick(), dropped, report_job))
    orphans_.remove_candidate(core);
  erase_stores(edit, dropped);
  stores.pipes.apply_edit(edit);
  return dropped;
}

void Machines::erase_stores(const Edit& edit, Drops& dropped) {
  const std::vector<StoreBlock*> replaced = stores.data.blocks.find_replaced_blocks(edit);
  if (replaced.empty()) return;
  for (StoreBlock* block : replaced) {
    store_changes_.end_all_flows(*block);
    while (!block->owners.empty()) lifecycle_.rebuild_structure(block->owners.back());
    if (const Contents removed = stores.clear_block(*block); !removed.empty())
      dropped[block->pos].add(removed);
  }
  // Nothing refers to the blocks after this.
  store_changes_.process_changes();
  for (const StoreBlock* block : replaced) stores.data.contents.erase_block(*block);
}

void Machines::apply_instance_change(const InstanceChange& change) {
  stores.handle_structure_change(change.instance->bounds);
  if (change.previous_bounds != change.instance->bounds)
    stores.handle_structure_change(change.previous_bounds);
  lifecycle_.rebuild_structure(change.instance->id);
}

void Machines::handle_signal_change(Pos pos) {
  for (const MachineId id : data_.list_machine_ids_at(pos)) registry_.wake_machine(id);
}

std::optional<Cancellation> Machines::cancel_job(Pos pos, const std::optional<Id>& definition) {
  for (const MachineInfo& info : get_machine_infos(pos)) {
    if (info.job && (!definition || info.definition == *definition)) return canceller_.cancel_job(info);
  }
  return std::nullopt;
}

Result<MachineInfo> Machines::lock_machine(Pos pos, const Id& recipe) {
  const std::vector<MachineInfo> infos = get_machine_infos(pos);
  for (const MachineInfo& info : infos) {
    const RecipeIndex* index = data_.catalog->find_recipe_index(info.scope, info.definition);
    if (!info.id || index == nullptr || index->find_recipe(recipe) == nullptr) continue;
    set_lock(info, recipe);
    return info;
  }
  if (infos.empty() || !infos.front().id) return make_no_machine_failure(pos);
  return fail<"unknown_recipe.machine", "{0} is not a recipe of {1}; see 'recipe list machine={1}'">(
      recipe, infos.front().definition);
}

size_t Machines::unlock_machines(Pos pos) {
  size_t lock_count = 0;
  for (const MachineInfo& info : get_machine_infos(pos)) {
    if (info.locked_recipe == Id()) continue;
    set_lock(info, Id());
    ++lock_count;
  }
  return lock_count;
}

/// Precondition: `info` has an id.
void Machines::set_lock(const MachineInfo& info, const Id& recipe) {
  if (Machine* machine = registry_.find_machine({info.scope, *info.id}))
    return lifecycle_.lock_machine(*machine, recipe);
  const Id master =
      info.scope == MachineScope::assembly ? data_.assemblies.find(*info.id)->get_master().definition : Id();
  data_.settings.set_setting(info.core, {info.scope, info.definition, master}, {recipe});
}

void Machines::erase_job(Pos core, const JobOwner& owner) {
  for (const MachineId id : data_.list_machine_ids_at(core)) {
    Machine* machine = registry_.find_machine(id);
    if (machine != nullptr && machine->core == core && machine->owner == owner)
      power_.release_connections(*machine, data_.find_job(*machine));
  }
  data_.jobs.erase(core, *data_.jobs.find(core, owner));
  lifecycle_.handle_restored_core(core);
}

void Machines::insert_job(Pos core, Job job) {
  data_.jobs.put_job(core, std::move(job));
  lifecycle_.handle_restored_core(core);
}

void Machines::restore_lock(Pos core, const JobOwner& owner, const Id& recipe) {
  data_.settings.set_setting(core, owner, {recipe, data_.settings.get_setting(core, owner).turn});
  lifecycle_.handle_restored_core(core);
}

void Machines::tick() {
  stores.tick();
  store_changes_.report_due_flows();
  registry_.wake_due_machines();
}

void Machines::update_pending_machines() {
  feed_.refresh_stale_structures();
  store_changes_.process_changes();
  registry_.update_woken_machines([&](Machine& machine) { return runner_.update_machine(machine); });
}

StoreView Machines::get_store_view(const std::vector<const Instance*>& structures) {
  return {stores.data, data_.io_cache.list_member_blocks(structures)};
}

void Machines::roll_back() {
  const ScopedValue restoring(data_.is_restoring, true);
  std::vector<Pos> cores = data_.jobs.roll_back();
  stores.roll_back();
  data_.remainders.roll_back();
  data_.rolls.roll_back();
  std::ranges::copy(data_.settings.roll_back(), std::back_inserter(cores));
  for (const Pos core : cores) lifecycle_.handle_restored_core(core);
  update_pending_machines();
}

void Machines::reset_state_caches() {
  stores.data.blocks.reset_state_caches();
  data_.io_cache.reset_state_caches();
}

void Machines::write_all(RowWriter& writer) const {
  stores.write_all(writer);
  data_.jobs.write_all(writer);
  data_.remainders.write_all(writer);
  data_.settings.write_all(writer);
  data_.rolls.write_all(writer);
}

void Machines::read(RowReader& reader, int64_t now) {
  const ScopedValue restoring(data_.is_restoring, true);
  stores.data.current_tick = now;
  data_.jobs.read(reader, now);
  stores.read(reader);
  data_.settings.read(reader);
  data_.rolls.read(reader);
  data_.remainders.read(reader);
  lifecycle_.create_all_machines();
  update_pending_machines();
  // The queue grew to hold every machine.
  registry_.release_queue_memory();
}

}  // namespace millwright
