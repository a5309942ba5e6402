#include "machine/job_delivery.hpp"

#include "machine/entry_matching.hpp"
#include "machine/input_refund.hpp"

namespace millwright {
namespace {

/// `outputs` has space for every chance to succeed. Returns what it has stored.
Contents store_outputs(StoreContents& contents, const Recipe& recipe, const EntryMatch& outputs,
                       const ChanceRolls& rolls) {
  Contents stored;
  std::optional<uint32_t> previous_entry;
  int64_t remaining = 0;
  for (const auto& [entry, store, resource, space] : outputs.allocations) {
    if (std::exchange(previous_entry, entry) != entry) remaining = rolls.roll_output(recipe, entry);
    const int64_t amount = std::min(space, remaining);
    contents.adjust_amount(*store, resource, amount);
    stored.add(resource, amount);
    remaining -= amount;
  }
  return stored;
}

}  // namespace

int64_t count_deliverable_items(const MachineStores& stores, const Job& job) {
  return find_largest(job.batch, [&](int64_t item_count) {
    return match_outputs(stores, *job.recipe, item_count, MatchScope::finish).is_complete();
  });
}

bool deliver_outputs(MachineData& data, const Machine& machine, const MachineContext& context,
                     const Job& job) {
  const Recipe& recipe = *job.recipe;
  const MachineStores& stores = context.machine_stores;
  EntryMatch outputs = match_outputs(stores, recipe, job.batch, MatchScope::finish);
  const int64_t item_count = outputs.is_complete() ? job.batch : count_deliverable_items(stores, job);
  if (item_count == 0) return false;
  if (item_count < job.batch) outputs = match_outputs(stores, recipe, item_count, MatchScope::finish);
  const ChanceRolls rolls = data.rolls.take_rolls(recipe, item_count);
  TakenStacks inputs = job.get_taken_inputs();
  TakenStacks consumed;
  TakenStacks kept;
  for (uint32_t entry = 0; entry < recipe.inputs.size(); ++entry) {
    const int64_t consumed_amount = rolls.roll_input(recipe, entry);
    move_stacks(inputs, entry, consumed_amount, consumed);
    move_stacks(inputs, entry, recipe.inputs[entry].count * item_count - consumed_amount, kept);
  }
  const Contents produced = store_outputs(data.stores.data.contents, recipe, outputs, rolls);
  if (data.environment.is_job_change_reported(MachineChanges::JobChange::Kind::finished)) {
    data.changes.jobs.push_back({MachineChanges::JobChange::Kind::finished, machine.id, machine.core,
                                 job.recipe, item_count, job.ticks, sum_stacks(consumed), produced});
  }
  for (const TakenStack& stack : consumed) data.observer.add_consumed(stack.resource, stack.amount);
  for (const Stack& stack : produced) data.observer.add_produced(stack.resource, stack.amount);
  if (!kept.empty()) {
    const Contents dropped = refund_inputs(data, recipe, std::move(kept), machine.core, machine.master);
    if (!dropped.empty()) data.changes.dropped[machine.core].add(dropped);
  }
  if (item_count == job.batch) {
    data.observer.add_finished_job(machine.id);
    if (recipe.is_generator())
      data.remainders.add_remainder(machine.core, job.get_remaining_work(data.get_current_tick()));
    return true;
  }
  Job& remaining = data.jobs.modify_job(machine.core, job);
  if (job.watts) remaining.watts = *job.watts / job.batch * (job.batch - item_count);
  remaining.batch -= item_count;
  remaining.set_taken_inputs(inputs);
  return false;
}

}  // namespace millwright
