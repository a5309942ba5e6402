#include "store/store_plan.hpp"

namespace millwright {

StorePlan::Entry& StorePlan::get_or_create_entry(const Store& store) {
  for (Entry& entry : std::span(entries_.data(), std::min(entries_.size(), max_unindexed_entries))) {
    if (entry.store == &store) return entry;
  }
  if (entries_.size() >= max_unindexed_entries) {
    const auto [index, inserted] = entry_indexes_.try_emplace(&store, entries_.size());
    if (!inserted) return entries_[index->second];
  }
  Entry& entry = entries_.emplace_back();
  entry.store = &store;
  if (claims_ == Claims::counted && store.flows) entry.added = store.flows->incoming;
  return entry;
}

int64_t StorePlan::add_resource(const Store& store, const Id& resource, int64_t amount) {
  Entry& entry = get_or_create_entry(store);
  const int64_t added = std::min(amount, store.get_free_space(resource, entry.taken, entry.added));
  entry.added.add(resource, added);
  return added;
}

int64_t StorePlan::get_unused_capacity(const Store& store) {
  const Entry& entry = get_or_create_entry(store);
  return store.get_unused_capacity() + entry.taken.get_total() - entry.added.get_total();
}

int64_t count_sustainable_ticks(const Store& store) {
  int64_t tick_count = never_tick;
  // `margin` is what remains after the next tick, and each later tick uses `rate` of it.
  const auto limit_to_margin = [&](int64_t margin, int64_t rate) {
    if (margin < 0) tick_count = 0;
    if (margin >= 0 && rate > 0) tick_count = std::min(tick_count, margin / rate + 1);
  };
  const Contents& contents = store.get_contents();
  for (const auto& [resource, amount] : store.flows->outgoing)
    limit_to_margin(contents.get_amount(resource) - amount, -store.get_rate(resource));
  if (store.flows->incoming.empty()) return tick_count;
  StorePlan plan;
  for (const auto& [resource, amount] : store.flows->incoming) {
    if (plan.add_resource(store, resource, amount) < amount) return 0;
    limit_to_margin(
        std::min(store.type->capacity_per_resource, max_amount) - contents.get_amount(resource) - amount,
        store.get_rate(resource));
  }
  int64_t total_rate = 0;
  for (const StoreFlows::Rate& rate : store.flows->rates) total_rate += rate.amount_per_tick;
  limit_to_margin(plan.get_unused_capacity(store), total_rate);
  return tick_count;
}

}  // namespace millwright
