#include "machine/input_supply.hpp"

#include "machine/machine_context.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {

InputSupply::InputSupply(const MachineData& data, const FeedPolicy::Request& request,
                         const FeedConsumer& consumer, BlockList& dependencies)
    : data_(data), request_(request), structure_io_(consumer.structure_io), structure_(consumer.structure) {
  for (const StoreBlock* block : structure_io_.inputs.blocks)
    data.stores.add_supply_routes(block->pos, routes_, dependencies);
  for (const Pos proxy : structure_io_.proxies) data.stores.add_supply_routes(proxy, routes_, dependencies);
}

Int128 InputSupply::sum_stored_amounts(const RecipeEntry& input) const {
  Int128 total = 0;
  MachineStores(structure_io_, data_.io_cache, nullptr)
      .for_each_input_stack(input, [&](Store&, const Stack& stack) {
        total += stack.amount;
        return false;
      });
  return total;
}

/// Stops at `limit`. A source that is too full to accumulate `shortage`, which one job lacks, is counted as
/// if it held that, since it may be refilled only after it is emptied.
Int128 InputSupply::sum_supplied_amounts(const RecipeEntry& input, Int128 shortage, Int128 limit) const {
  Int128 total = 0;
  Int128 minimum = 0;
  std::set<std::pair<const Store*, Id>> counted_stacks;
  routes_.for_each_stack(
      *input.filter, [&](const Store& source, const Id& resource, const StoreEndpoint& end) {
        const bool can_arrive = std::ranges::any_of(end.stores, [&](const Store* store) {
          return store->type->admits(resource) && structure_io_.inputs.is_allowed_by(input.store, *store);
        });
        if (!can_arrive || !counted_stacks.emplace(&source, resource).second) return false;
        total += source.get_contents().get_amount(resource);
        if (source.get_free_space(resource) < shortage) minimum = shortage;
        return total >= limit;
      });
  return std::max(total, minimum);
}

/// Returns at most `limit`. Entries that overlap may count one stack twice, which only admits more.
int64_t InputSupply::count_jobs(const Recipe& recipe, int64_t limit) const {
  if (!recipe.requirements.empty()) {
    const MachineContext context(MachineScope::multiblock, *data_.multiblocks.find(structure_), nullptr,
                                 data_.io_cache);
    if (context.find_unmet_requirement(recipe) != nullptr) return 0;
  }
  for (const RecipeEntry& input : recipe.inputs) {
    const Int128 required = Int128{input.count} * (input.use == EntryUse::once ? limit : 1);
    const Int128 stored = sum_stored_amounts(input);
    if (stored >= required) continue;
    const Int128 available = stored + sum_supplied_amounts(input, input.count - stored, required - stored);
    if (available < required) limit = static_cast<int64_t>(available / input.count);
    if (limit == 0) break;
  }
  return limit;
}

int64_t InputSupply::get_usable_amount(const FeedConsumer& consumer, int64_t limit) const {
  const Recipe& recipe = consumer.recipe;
  Int128 stored = 0;
  Int128 count_per_job = 0;
  Int128 catalyst_count = 0;
  for (const RecipeEntry& input : recipe.inputs) {
    if (!consumer.is_served(input, request_)) continue;
    stored = std::max(stored, sum_stored_amounts(input));
    (input.use == EntryUse::catalyst ? catalyst_count : count_per_job) += input.count;
  }
  const Int128 max_job_count = count_per_job > 0 ? (stored + limit) / count_per_job + 1 : 1;
  const int64_t job_count = count_jobs(recipe, static_cast<int64_t>(max_job_count));
  if (job_count == 0) return 0;
  return static_cast<int64_t>(
      std::clamp<Int128>(job_count * count_per_job + catalyst_count - stored, 0, limit));
}

bool InputSupply::is_preempted(const FeedConsumer& consumer) const {
  const auto stored = *MachineStores(structure_io_, data_.io_cache, nullptr).list_resources(SIZE_MAX);
  // The order is total, so the first recipe that can be completed is never preempted.
  const auto get_rank = [&](const Recipe& recipe) {
    return std::pair(-std::ranges::count_if(stored, [&](const Id& id) { return recipe.takes_resource(id); }),
                     recipe.id);
  };
  MachineStores::ResourceList unused;
  std::ranges::copy_if(stored, std::back_inserter(unused),
                       [&](const Id& id) { return !consumer.recipe.get().takes_resource(id); });
  const auto rank = get_rank(consumer.recipe);
  for (const FeedSource& source : structure_io_.feed_sources) {
    for (const uint32_t number : source.index->find_consumers({unused.data(), unused.size()})) {
      const FeedConsumer other{*source.index->get_recipes()[number], consumer.scope, structure_io_,
                               structure_};
      const Recipe& recipe = other.recipe;
      if (recipe.is_allowed_by_lock(source.locked_recipe) && get_rank(recipe) < rank &&
          count_jobs(recipe, 1) > 0 && CompletionCheck(data_, request_, other).find_range())
        return true;
    }
  }
  return false;
}

}  // namespace millwright
