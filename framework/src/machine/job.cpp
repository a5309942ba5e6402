#include "machine/job.hpp"

#include <cassert>

namespace millwright {

JobOwner read_job_owner(RowCursor& row) {
  JobOwner owner{row.read_enum<MachineScope>(), row.read_id()};
  if (const std::string master = row.read_text(); !master.empty()) {
    const auto parsed = Id::parse(master);
    if (!parsed) row.throw_corrupt_save();
    owner.master = *parsed;
  }
  return owner;
}

Contents sum_stacks(const TakenStacks& stacks) {
  Contents total;
  for (const TakenStack& stack : stacks) total.add(stack.resource, stack.amount);
  return total;
}

void move_stacks(TakenStacks& stacks, uint32_t entry, int64_t amount, TakenStacks& removed) {
  auto stack = std::ranges::lower_bound(stacks, entry, {}, &TakenStack::entry);
  while (amount > 0 && stack != stacks.end() && stack->entry == entry) {
    removed.push_back({entry, stack->resource, std::min(amount, stack->amount)});
    amount -= removed.back().amount;
    stack->amount -= removed.back().amount;
    if (stack->amount == 0) stack = stacks.erase(stack);
  }
}

TakenStacks Job::get_taken_inputs() const {
  if (recipe->has_variable_inputs) return {variable_inputs.begin(), variable_inputs.end()};
  TakenStacks stacks;
  for (uint32_t index = 0; index < recipe->inputs.size(); ++index) {
    const RecipeEntry& input = recipe->inputs[index];
    if (input.use == EntryUse::once) stacks.push_back({index, input.get_resource(), input.get_amount(batch)});
  }
  return stacks;
}

void Job::set_taken_inputs(const TakenStacks& stacks) {
  if (recipe->has_variable_inputs) variable_inputs.assign(stacks.begin(), stacks.end());
}

TakenStacks Job::get_refund(int64_t tick) const {
  const bool delivers_early = recipe->is_generator() ||
                              std::ranges::count(recipe->outputs, EntryUse::per_tick, &RecipeEntry::use) > 0;
  return delivers_early && has_progress(tick) ? TakenStacks() : get_taken_inputs();
}

Contents Job::get_max_outputs() const {
  Contents total;
  for (const RecipeEntry& output : recipe->outputs) {
    if (output.use == EntryUse::once) total.add(output.get_resource(), output.get_amount(batch));
  }
  return total;
}

void Job::set_rate(int64_t new_rate, int64_t now) {
  assert(new_rate >= 0 && now >= base_tick);
  completed_work = static_cast<int64_t>(std::min<Int128>(get_completed_work(now), total_work));
  base_tick = now;
  rate = new_rate;
}

int64_t Job::count_begun_ticks(int64_t tick) const {
  const Int128 work = std::max<Int128>(get_completed_work(tick), 0);
  return static_cast<int64_t>(
      std::min<Int128>((work + get_work_per_tick() - 1) / get_work_per_tick(), ticks));
}

int64_t Job::find_next_flow_tick(int64_t now) const {
  const int64_t begun_ticks = count_begun_ticks(now);
  if (rate == 0 || begun_ticks == ticks) return never_tick;
  return now + 1 +
         static_cast<int64_t>((Int128{begun_ticks} * get_work_per_tick() - get_completed_work(now)) / rate);
}

}  // namespace millwright
