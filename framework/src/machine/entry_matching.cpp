#include "machine/entry_matching.hpp"

#include "machine/assignment.hpp"
#include "store/store_plan.hpp"

namespace millwright {
namespace {

/// Returns 0 for an entry outside `scope`.
int64_t get_scoped_amount(const RecipeEntry& entry, int64_t batch, MatchScope scope) {
  const bool is_included =
      scope == MatchScope::start || (entry.use == EntryUse::per_tick) == (scope == MatchScope::next_tick);
  return is_included ? entry.get_amount(batch) : 0;
}

int64_t get_unclaimed_amount(const Store& store, const Stack& stack, MatchScope scope) {
  const bool has_claims = scope == MatchScope::next_tick && store.flows;
  return stack.amount - (has_claims ? store.flows->outgoing.get_amount(stack.resource) : 0);
}

/// Appends the stacks that `entry` could take, until they total `limit`. Returns what they lack of it.
Int128 collect_input_stacks(const MachineStores& stores, const Recipe& recipe, uint32_t entry, Int128 limit,
                            MatchScope scope, EntryMatch& match) {
  stores.for_each_input_stack(recipe.inputs[entry], [&](Store& store, const Stack& stack) {
    const auto amount =
        static_cast<int64_t>(std::min<Int128>(get_unclaimed_amount(store, stack, scope), limit));
    if (amount <= 0) return false;
    match.allocations.push_back({entry, &store, stack.resource, amount});
    return (limit -= amount) == 0;
  });
  return limit;
}

/// An entry that can reach the total of all entries is served whatever the others take, so no more is
/// collected.
void match_overlapping_inputs(const MachineStores& stores, const Recipe& recipe, int64_t batch,
                              MatchScope scope, EntryMatch& match) {
  Assignment assignment;
  std::map<std::pair<const Store*, Id>, size_t> supply_numbers;
  for (uint32_t entry = 0; entry < recipe.inputs.size(); ++entry) {
    const int64_t amount = get_scoped_amount(recipe.inputs[entry], batch, scope);
    assignment.add_demand(amount);
    if (amount == 0) continue;
    const size_t first_index = match.allocations.size();
    collect_input_stacks(stores, recipe, entry, Int128{recipe.input_count} * batch, scope, match);
    for (size_t index = first_index; index < match.allocations.size(); ++index) {
      const auto& [unused_entry, store, resource, unused_amount] = match.allocations[index];
      const auto [supply, inserted] = supply_numbers.try_emplace({store, resource}, supply_numbers.size());
      if (inserted)
        assignment.add_supply(
            get_unclaimed_amount(*store, {resource, store->get_contents().get_amount(resource)}, scope));
      assignment.connect_last_demand(supply->second);
    }
  }
  assignment.solve();
  for (size_t index = 0; index < match.allocations.size(); ++index)
    match.allocations[index].amount = assignment.get_connections()[index].amount;
  const auto unused = std::ranges::remove(match.allocations, 0, &Allocation::amount);
  match.allocations.erase(unused.begin(), unused.end());
  for (uint32_t entry = 0; entry < recipe.inputs.size(); ++entry) {
    if (assignment.get_unmet_amount(entry) > 0)
      match.shortages.emplace_back(entry, assignment.get_unmet_amount(entry));
  }
}

/// Places the outputs in the order of `entries`.
void place_outputs(const MachineStores& stores, const Recipe& recipe, int64_t batch, MatchScope scope,
                   const EntryMatch* inputs, std::span<const uint32_t> entries, EntryMatch& match) {
  StorePlan plan(scope == MatchScope::next_tick ? StorePlan::Claims::counted : StorePlan::Claims::ignored);
  StoreList emptied;
  for (size_t index = 0; inputs != nullptr && index < inputs->allocations.size(); ++index) {
    const auto& [entry, store, resource, amount] = inputs->allocations[index];
    if (recipe.inputs[entry].use != EntryUse::once || !store->type->accepts_outputs()) continue;
    plan.take_resource(*store, resource, amount);
    emptied.push_back(store);
  }
  match.clear();
  for (const uint32_t entry : entries) {
    const RecipeEntry& output = recipe.outputs[entry];
    int64_t remaining = output.get_amount(batch);
    stores.for_each_output_store(output, {emptied.data(), emptied.size()}, [&](Store& store) {
      // Nothing is placed after the last output, so the plan need not remember it, unless a store is listed
      // twice.
      const int64_t amount = entry == entries.back() && emptied.empty()
                                 ? std::min(remaining, plan.get_free_space(store, output.get_resource()))
                                 : plan.add_resource(store, output.get_resource(), remaining);
      if (amount > 0) match.allocations.push_back({entry, &store, output.get_resource(), amount});
      return (remaining -= amount) == 0;
    });
    if (remaining > 0) match.shortages.emplace_back(entry, remaining);
  }
}

}  // namespace

void match_inputs(const MachineStores& stores, const Recipe& recipe, int64_t batch, MatchScope scope,
                  EntryMatch& match) {
  match.clear();
  if (scope == MatchScope::next_tick ? recipe.has_overlapping_flows : recipe.has_overlapping_inputs)
    return match_overlapping_inputs(stores, recipe, batch, scope, match);
  for (uint32_t entry = 0; entry < recipe.inputs.size(); ++entry) {
    const int64_t amount = get_scoped_amount(recipe.inputs[entry], batch, scope);
    if (const Int128 shortage =
            amount > 0 ? collect_input_stacks(stores, recipe, entry, amount, scope, match) : 0)
      match.shortages.emplace_back(entry, static_cast<int64_t>(shortage));
  }
}

EntryMatch match_outputs(const MachineStores& stores, const Recipe& recipe, int64_t batch, MatchScope scope,
                         const EntryMatch* inputs) {
  SmallVector<uint32_t, 8> entries;
  for (uint32_t entry = 0; entry < recipe.outputs.size(); ++entry) {
    if (get_scoped_amount(recipe.outputs[entry], batch, scope) > 0) entries.push_back(entry);
  }
  // An output that does not fit may have lost its only store to one that had a choice, so it is then placed
  // first.
  constexpr size_t max_attempts = 16;
  EntryMatch match;
  for (size_t attempt = 1;; ++attempt) {
    place_outputs(stores, recipe, batch, scope, inputs, {entries.data(), entries.size()}, match);
    if (match.is_complete() || attempt == std::min(entries.size(), max_attempts)) return match;
    const auto failed = std::ranges::find(entries, match.shortages.front().first);
    if (failed == entries.begin()) return match;
    std::rotate(entries.begin(), failed, failed + 1);
  }
}

}  // namespace millwright
