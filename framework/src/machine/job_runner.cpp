#include "machine/job_runner.hpp"

#include <cassert>

#include "machine/job_delivery.hpp"
#include "machine/job_flows.hpp"
#include "machine/machine_activity.hpp"

namespace millwright {

bool JobRunner::update_machine(Machine& machine) {
  assert(machine.master != nullptr && machine.master->core == machine.core);
  const MachineContext context = data_.create_context(machine.id, *machine.master);
  if (orphans_.has_candidates()) canceller_.cancel_orphaned_jobs(machine);
  Update update{machine, context, data_.environment.is_switched_off(machine.core),
                data_.jobs.find(machine.core, machine.owner, machine.job_hint)};
  machine.is_supply_unknown |= update.job == nullptr;
  if (update.job != nullptr && orphans_.has_candidates() && data_.jobs.get_jobs_at(machine.core).size() == 1)
    orphans_.remove_candidate(machine.core);
  if (!advance_jobs(update)) return false;

  bool lacks_flows = false;
  if (const Job* job = update.job) {
    const bool can_advance =
        !update.is_switched_off && context.find_unmet_requirement(*job->recipe) == nullptr;
    lacks_flows =
        job->recipe->has_flows && !update_job_flows(data_, context, machine.core, *job, can_advance);
    power_.update_job_power(machine, context, *job, !can_advance || lacks_flows);
    store_changes_.process_changes();
  } else {
    power_.release_connections(machine, nullptr);
  }
  machine.was_reloaded = machine.has_lost_power = machine.is_supply_unknown = false;
  register_waits(update, lacks_flows);
  data_.observer.set_activity(machine.id, classify_machine(update));
  // What links may add to a store that also takes outputs depends on the job.
  if (context.machine_stores.structure_io.has_dual_role_store)
    data_.io_cache.wake_transfers(context.machine_stores.structure_io);
  return true;
}

MachineActivity JobRunner::classify_machine(const Update& update) const {
  if (update.machine.is_running) return MachineActivity::running;
  if (update.job != nullptr)
    return classify_stalled_job(update.context, *update.job, data_.get_current_tick(),
                                update.is_switched_off);
  return update.is_switched_off ? MachineActivity::off : classify_idle_machine(update.start_failure);
}

bool JobRunner::should_yield(const Update& update) const {
  return update.context.shares_stores() && registry_.has_earlier_machine(update.machine);
}

/// Finishes and starts jobs until the machine has one that is not ready to end, or none. Returns false if it
/// yields first.
bool JobRunner::advance_jobs(Update& update) {
  Machine& machine = update.machine;
  while (true) {
    if (update.job == nullptr || machine.has_finished_job) {
      if (!acquire_job(update)) return true;
      // Jobs that are held for a per-tick input may claim it before this one does.
      if (update.job->recipe->has_flows && should_yield(update)) return false;
    }
    if (needs_restart(update)) {
      canceller_.cancel_job(machine.id, machine.core, *std::exchange(update.job, nullptr), machine.master);
      machine.was_reloaded = machine.has_lost_power = false;
      machine.is_supply_unknown = true;
      continue;
    }
    if (!is_ready_to_finish(update)) return true;
    if (!update.job->flows.empty()) data_.jobs.set_flows(machine.core, *update.job, {}, false);
    machine.has_finished_job = deliver_outputs(data_, machine, update.context, *update.job);
    store_changes_.process_changes();
    if (!machine.has_finished_job) return true;
    if (should_yield(update)) return false;
  }
}

/// Adopts or starts a job in place of the finished one, if any. Returns whether there then is a job.
bool JobRunner::acquire_job(Update& update) {
  Machine& machine = update.machine;
  machine.has_finished_job = false;
  const Job* finished = update.job;
  update.job = orphans_.has_candidates() ? orphans_.adopt_orphaned_job(machine, update.context) : nullptr;
  machine.is_supply_unknown |= update.job != nullptr;
  if (update.job == nullptr && !update.is_switched_off) update.job = start_job(update, finished);
  if (update.job == nullptr && finished != nullptr) data_.jobs.erase(machine.core, *finished);
  return update.job != nullptr;
}

void JobRunner::register_waits(const Update& update, bool lacks_flows) {
  const auto& [machine, context, is_switched_off, job, start_failure, chosen_recipe] = update;
  const int64_t now = data_.get_current_tick();
  // The signal decides the activity of an idle machine too.
  registry_.set_signal_watched(machine, true);
  machine.waits_for_stores = job == nullptr || lacks_flows || job->is_complete(now) ||
                             job->get_remaining_work(now) < machine.rated_watts;
  if (machine.waits_for_stores) {
    for (StoreBlock* block : context.machine_stores.structure_io.blocks) block->may_have_waiting_owner = true;
  }
  const bool is_first_waiter =
      context.assembly != nullptr ? register_assembly_wait(update) : machine.waits_for_stores;
  // A flow changes a store on each tick without reporting it.
  if (is_first_waiter && context.machine_stores.is_flowing()) registry_.schedule_completion(machine, now + 1);
}

/// Registers the changes to the assembly that must wake the machine. Returns whether it heads a queue.
bool JobRunner::register_assembly_wait(const Update& update) {
  const auto& [machine, context, is_switched_off, job, start_failure, chosen_recipe] = update;
  const MachineStores& stores = context.machine_stores;
  std::optional<WaitQueue::Condition> condition;
  bool follows_assembly = job != nullptr && (job->recipe->has_flows || !job->recipe->requirements.empty() ||
                                             !job->shares.empty() ||
                                             (job->recipe->is_generator() && job->recipe->uses_stat_watts()));
  const bool is_complete = job != nullptr && job->is_complete(data_.get_current_tick());
  if (is_complete && !job->recipe->has_bindings && stores.get_shared_io()->inventory.has_uniform_space()) {
    condition = {.free_space = job->recipe->output_count};
  } else if (job == nullptr && !is_switched_off && machine.is_start_failure_shared) {
    condition = {.recipe_machine = context.get_definition()};
  } else if (is_complete || (machine.waits_for_stores && !is_switched_off)) {
    condition = {.single_machine = machine.id};
    follows_assembly = true;
  }
  AssemblyIo* assembly_io = condition || follows_assembly ? stores.get_shared_io()
                                                          : data_.io_cache.find_shared_io(*context.assembly);
  registry_.set_wait_condition(machine, assembly_io, condition);
  if (follows_assembly) assembly_io->subscribers.insert(machine.id);
  return condition && assembly_io->wait_queue.is_head(machine.id);
}

/// Whether the job has no progress, and either its recipe or watts are out of date or its batch is too large
/// to power.
bool JobRunner::needs_restart(const Update& update) {
  const auto& [machine, context, is_switched_off, job, start_failure, chosen_recipe] = update;
  if (job->has_progress(data_.get_current_tick())) return false;
  if (job->recipe.get() != update.chosen_recipe) {
    const RecipeIndex* recipe_index =
        data_.catalog->find_recipe_index(context.scope, context.get_definition());
    const RecipePtr* current = recipe_index != nullptr ? recipe_index->find_recipe(job->recipe->id) : nullptr;
    if (current == nullptr || (*current != job->recipe && (*current)->json != job->recipe->json)) return true;
  }
  if (job->recipe->is_generator()) return false;
  if (machine.was_reloaded && job->watts != context.compute_watts(*job->recipe, job->batch)) return true;
  return machine.has_lost_power && power_.limit_batch_to_power(machine, context, *job) < job->batch;
}

/// A generator with less than one tick of energy left finishes early in two cases. If another generator job
/// can start, the node then offers full power with no gap, and only from fuel that has been taken. If the
/// grid took none of the remainder, which may be below every consumer's watts, the outputs are not held
/// indefinitely.
bool JobRunner::is_ready_to_finish(const Update& update) const {
  const auto& [machine, context, is_switched_off, job, start_failure, chosen_recipe] = update;
  const int64_t now = data_.get_current_tick();
  if (job->is_complete(now)) return true;
  if (!job->recipe->is_generator() || is_switched_off ||
      job->get_remaining_work(now) >= context.compute_rated_watts(*job))
    return false;
  if (context.find_unmet_requirement(*job->recipe) != nullptr ||
      count_deliverable_items(context.machine_stores, *job) < job->batch)
    return false;
  const bool was_connected = !machine.shares.empty() && !data_.is_restoring;
  if (was_connected && job->rate == 0 && job->base_tick < now && job->has_progress(now)) return true;
  JobPlan next;
  return choose_job(update, next) && next.job.recipe->is_generator();
}

bool JobRunner::choose_job(const Update& update, JobPlan& plan) const {
  const MachineContext& context = update.context;
  const RecipeChoice choice =
      choose_recipe(context, data_.catalog->find_recipe_index(context.scope, context.get_definition()),
                    update.machine.setting.locked_recipe, plan);
  update.machine.is_start_failure_shared = choice.is_failure_shared;
  update.start_failure = choice.failure;
  if (choice.can_start) update.chosen_recipe = plan.job.recipe.get();
  return choice.can_start;
}

/// Starts the chosen recipe, if any can start. It replaces `finished`, unless that is null, and inherits its
/// supply.
const Job* JobRunner::start_job(const Update& update, const Job* finished) {
  Machine& machine = update.machine;
  JobPlan plan;
  if (!choose_job(update, plan)) return nullptr;
  if (const int64_t batch = power_.limit_batch_to_power(machine, update.context, plan.job);
      batch < plan.job.batch) {
    if (JobPlan smaller; plan_job(update.context, plan.job.recipe, smaller, batch) == StartFailure::none)
      plan = std::move(smaller);
  }
  Job& job = plan.job;
  TakenStacks taken;
  for (const auto& [entry, store, resource, amount] : plan.inputs.allocations) {
    if (job.recipe->inputs[entry].use != EntryUse::once) continue;
    data_.stores.data.contents.adjust_amount(*store, resource, -amount);
    taken.push_back({entry, resource, amount});
  }
  job.set_taken_inputs(taken);
  store_changes_.process_changes();
  if (data_.environment.is_job_change_reported(MachineChanges::JobChange::Kind::started)) {
    data_.changes.jobs.push_back({MachineChanges::JobChange::Kind::started, machine.id, machine.core,
                                  job.recipe, job.batch, job.ticks, sum_stacks(taken),
                                  job.get_max_outputs()});
  }
  job.base_tick = data_.get_current_tick();
  if (job.recipe->is_generator()) job.completed_work = -data_.remainders.take_remainder(machine.core);
  if (finished != nullptr) {
    job.supply = finished->supply;
    job.shares = finished->shares;
    // A new batch is assumed to be powered, so that it is resized if the next tick shows otherwise.
    if (job.batch > 1 && job.watts > 0 && job.supply == 0) {
      job.supply = 1;
      machine.needs_power_update = true;
    }
  }
  if (update.context.shares_stores()) {
    machine.setting.turn = data_.stores.data.next_turn.increment();
    data_.settings.set_turn(machine.core, machine.owner, machine.setting.turn);
  }
  return &data_.jobs.put_job(machine.core, std::move(job));
}

}  // namespace millwright
