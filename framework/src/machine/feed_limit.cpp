#include "machine/feed_limit.hpp"

#include "machine/input_supply.hpp"

namespace millwright {
namespace {

void add_dependencies(const FeedPolicy::Request& request, const FeedConsumers& consumers,
                      BlockList& dependencies) {
  const StructureIo* previous = nullptr;
  for (const FeedConsumer& consumer : consumers.recipes) {
    const StructureIo& structure_io = consumer.structure_io;
    if (std::exchange(previous, &structure_io) == &structure_io) continue;
    for (StoreBlock* block : structure_io.blocks) {
      const auto is_input = [](const auto& store) {
        return store->type != nullptr && store->type->provides_inputs();
      };
      const bool is_read = structure_io.has_dual_role_store || std::ranges::any_of(block->stores, is_input);
      if (is_read && block != &request.store.block && !contains(dependencies, block))
        dependencies.push_back(block);
    }
  }
}

int64_t compute_completing_amount(const MachineData& data, const FeedPolicy::Request& request,
                                  const FeedConsumers& consumers) {
  for (const FeedConsumer& consumer : consumers.recipes) {
    const CompletionCheck check(data, request, consumer);
    const int64_t needed = std::min(check.get_needed_amount(), request.amount);
    if (needed > 0 && check.is_supplied_by_source() && check.can_complete_after(needed, FeedRange::structure))
      return needed;
  }
  return 0;
}

bool is_only_a_catalyst(const FeedPolicy::Request& request, const FeedConsumer& consumer) {
  return std::ranges::none_of(consumer.recipe.get().inputs, [&](const RecipeEntry& input) {
    return input.use != EntryUse::catalyst && consumer.is_served(input, request);
  });
}

int64_t compute_fill_amount(const MachineData& data, const FeedPolicy::Request& request,
                            const FeedConsumers& consumers, const OtherInputs& others) {
  int64_t limit = request.amount;
  int64_t needed = 0;
  bool can_complete_any = consumers.recipes.empty();
  bool is_consumed = request.filter.is_explicit();
  for (const FeedConsumer& consumer : consumers.recipes) {
    const CompletionCheck check(data, request, consumer);
    const auto range = check.find_range();
    is_consumed |= !is_only_a_catalyst(request, consumer);
    // The other members of an assembly may hold the rest.
    if (!range && !consumer.structure_io.get().is_in_assembly) continue;
    can_complete_any = true;
    needed = std::max(needed, check.get_needed_amount());
    if (range) limit = check.limit_amount(limit, *range);
  }
  if (!can_complete_any) return 0;
  const int64_t reserve =
      consumers.has_single_input_recipe() ? 0 : std::min(others.total_count, request.store.capacity / 2);
  const int64_t surplus = is_consumed ? request.store.get_unused_capacity() - reserve : 0;
  return std::min(limit, std::max(needed, surplus));
}

/// Returns the most, up to `limit`, after which every recipe of the machine still has space.
int64_t compute_unobstructing_amount(const MachineData& data, const FeedPolicy::Request& request,
                                     const FeedConsumers& consumers, const OtherInputs& others,
                                     int64_t limit) {
  const Contents& contents = request.store.get_contents();
  const int64_t used_slots = std::ssize(contents) + (contents.get_amount(request.resource) == 0 ? 1 : 0);
  if (request.store.type->slots - used_slots < others.max_slots) return 0;
  limit = std::clamp<int64_t>(request.store.get_unused_capacity() - others.max_count, 0, limit);
  for (const FeedConsumer& consumer : consumers.recipes)
    limit = CompletionCheck(data, request, consumer).limit_amount(limit, FeedRange::structure);
  return limit;
}

/// Returns the most, up to `limit`, that jobs will use up with what the machine and its sources hold now.
int64_t compute_supplied_amount(const MachineData& data, const FeedPolicy::Request& request,
                                const FeedConsumers& consumers, int64_t limit, BlockList& dependencies) {
  int64_t supplied = 0;
  std::optional<InputSupply> supply;
  for (const FeedConsumer& consumer : consumers.recipes) {
    if (!supply || supply->get_structure() != consumer.structure)
      supply.emplace(data, request, consumer, dependencies);
    const int64_t amount = supply->get_usable_amount(consumer, limit);
    if (amount > supplied && !supply->is_preempted(consumer))
      supplied = std::max(
          supplied, CompletionCheck(data, request, consumer).limit_amount(amount, FeedRange::structure));
    if (supplied == limit) break;
  }
  return supplied;
}

}  // namespace

bool FeedConsumers::can_obstruct(const FeedPolicy::Request& request) const {
  const auto is_exempt = [&](const FeedConsumer& consumer) {
    const std::vector<RecipeEntry>& inputs = consumer.recipe.get().inputs;
    // The other members of an assembly have sources too, and a running job may need a per-tick input.
    return (consumer.has_single_input() && inputs.front().count == 1) ||
           consumer.structure_io.get().is_in_assembly ||
           std::ranges::any_of(inputs, [&](const RecipeEntry& input) {
             return input.use == EntryUse::per_tick && consumer.is_served(input, request);
           });
  };
  return recipes.size() > (other_indexes.empty() ? 1 : 0) && std::ranges::none_of(recipes, is_exempt);
}

bool FeedConsumers::is_unlimited(const FeedPolicy::Request& request) const {
  const auto needs_no_other_space = [](const FeedConsumer& consumer) {
    return consumer.has_single_input() && !consumer.structure_io.get().has_dual_role_store;
  };
  return !is_machine_input ||
         (!recipes.empty() && !can_obstruct(request) && std::ranges::all_of(recipes, needs_no_other_space));
}

int64_t compute_feed_limit(const MachineData& data, const FeedPolicy::Request& request,
                           const FeedConsumers& consumers, const OtherInputs& others,
                           BlockList& dependencies) {
  const bool is_fill = request.pass == FeedPolicy::Pass::fill;
  const bool can_obstruct = consumers.can_obstruct(request);
  add_dependencies(request, consumers, dependencies);
  const int64_t limit = is_fill ? compute_fill_amount(data, request, consumers, others)
                                : compute_completing_amount(data, request, consumers);
  if (limit == 0 || !can_obstruct) return limit;
  const int64_t amount = compute_unobstructing_amount(data, request, consumers, others, limit);
  if (amount == limit) return limit;
  return std::max(amount, compute_supplied_amount(data, request, consumers, limit, dependencies));
}

}  // namespace millwright
