#include "machine/completion_check.hpp"

#include "multiblock/multiblocks.hpp"

namespace millwright {

CompletionCheck::CompletionCheck(const MachineData& data, const FeedPolicy::Request& request,
                                 const FeedConsumer& consumer)
    : request_(request),
      consumer_(consumer),
      recipe_(consumer.recipe),
      structure_io_(consumer.structure_io),
      stores_(structure_io_, data.io_cache, nullptr),
      shortages_(match_inputs(stores_, recipe_, 1, MatchScope::start).shortages) {
  if (structure_io_.has_dual_role_store) reserve_output_space(data);
}

int64_t CompletionCheck::get_needed_amount() const {
  int64_t needed = 0;
  for (const auto& [entry, amount] : shortages_)
    needed += consumer_.is_served(recipe_.inputs[entry], request_) ? amount : 0;
  return needed;
}

bool CompletionCheck::is_supplied_by_source() const {
  return std::ranges::all_of(shortages_, [&](const auto& shortage) {
    return request_.filter.matches_any(request_.source, recipe_.inputs[shortage.first].filter.get());
  });
}

std::optional<FeedRange> CompletionCheck::find_range() const {
  for (const FeedRange range : {FeedRange::block, FeedRange::structure}) {
    if (can_complete_after(0, range)) return range;
  }
  return std::nullopt;
}

bool CompletionCheck::can_complete_after(int64_t amount, FeedRange range) const {
  StorePlan plan = base_plan_;
  if (plan.add_resource(request_.store, request_.resource, amount) < amount) return false;
  for (auto [entry, shortage] : shortages_) {
    const RecipeEntry& input = recipe_.inputs[entry];
    const int64_t served = consumer_.is_served(input, request_) ? std::min(amount, shortage) : 0;
    amount -= served;
    if (served < shortage && !place_input(plan, input, shortage - served, range)) return false;
  }
  return reserved_space_ == 0 || plan.get_unused_capacity(request_.store) >= reserved_space_;
}

/// Where inputs and outputs share a store, the running job and the next one must both be able to finish.
void CompletionCheck::reserve_output_space(const MachineData& data) {
  const auto instance = data.multiblocks.find(consumer_.structure);
  if (const Job* job = data.jobs.find(instance->core, {MachineScope::multiblock, instance->definition})) {
    for (const RecipeEntry& output : job->recipe->outputs) {
      int64_t remaining = output.get_amount(job->batch);
      stores_.for_each_output_store(output, {}, [&](const Store& store) {
        return (remaining -= base_plan_.add_resource(store, output.get_resource(), remaining)) == 0;
      });
    }
  }
  const auto is_dual_role = [](const Store* store) { return store->type->role == StoreRole::both; };
  if (!is_dual_role(&request_.store) || !std::ranges::all_of(structure_io_.outputs.stores, is_dual_role))
    return;
  for (const RecipeEntry& output : recipe_.outputs) reserved_space_ += output.count;
  // The job of another structure is not counted above, so the space that its inputs free must not be
  // refilled.
  if (recipe_.machine != instance->definition) return;
  for (const RecipeEntry& input : recipe_.inputs) {
    if (input.use == EntryUse::once) reserved_space_ = std::max<int64_t>(reserved_space_ - input.count, 0);
  }
}

/// An input that no store in the block could ever hold must arrive elsewhere, and needs no space in that
/// range.
bool CompletionCheck::place_input(StorePlan& plan, const RecipeEntry& input, int64_t amount,
                                  FeedRange range) const {
  StoreList stores = structure_io_.inputs.list_bound_stores(input.store);
  sort_for_filling(stores, input.get_resource());
  bool has_store = false;
  for (const Store* store : stores) {
    if (range == FeedRange::block && &store->block != &request_.store.block) continue;
    const Id* member = store->type->find_admitted_member(*input.filter);
    if (member == nullptr) continue;
    has_store = true;
    // A member that is there already needs no other slot.
    if (input.filter->contains(request_.resource))
      amount -= plan.add_resource(*store, request_.resource, amount);
    if (const Stack* stack = find_next_stack(store->get_contents(), input.filter.get()))
      amount -= plan.add_resource(*store, stack->resource, amount);
    amount -= plan.add_resource(*store, *member, amount);
  }
  return amount == 0 || (!has_store && range == FeedRange::block);
}

}  // namespace millwright
