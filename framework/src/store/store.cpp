#include "store/store.hpp"

#include <utility>

namespace millwright {
namespace {

int64_t count_used_slots(const Contents& contents, const Contents& taken, const Contents& added) {
  auto count = static_cast<int64_t>(contents.size());
  for (const auto& [resource, amount] : taken) {
    if (contents.get_amount(resource) == amount && added.get_amount(resource) == 0) --count;
  }
  for (const Stack& stack : added) {
    if (contents.get_amount(stack.resource) == 0) ++count;
  }
  return count;
}

}  // namespace

void Store::apply_rates() const {
  const int64_t tick_count = flows->current_tick - std::exchange(flows->contents_tick, flows->current_tick);
  for (const StoreFlows::Rate& rate : flows->rates)
    contents.add(rate.resource, rate.amount_per_tick * tick_count);
}

int64_t Store::get_rate(const Id& resource) const {
  const StoreFlows::Rate* rate = flows ? flows->find_rate(resource) : nullptr;
  return rate != nullptr ? rate->amount_per_tick : 0;
}

int64_t Store::get_free_space(const Id& resource, const Contents& taken, const Contents& added) const {
  const Contents& current = get_contents();
  const int64_t free_space = capacity - current.get_total() + taken.get_total() - added.get_total();
  if (type == nullptr || free_space <= 0) return 0;
  if (!type->is_restricted()) return free_space;
  if (!type->admits(resource)) return 0;
  const int64_t amount =
      current.get_amount(resource) - taken.get_amount(resource) + added.get_amount(resource);
  if (amount == 0 && count_used_slots(current, taken, added) >= type->slots) return 0;
  return std::clamp<int64_t>(type->capacity_per_resource - amount, 0, free_space);
}

int64_t Store::get_free_space(const Id& resource) const {
  return get_free_space(resource, no_contents, no_contents);
}

void sort_for_filling(StoreList& stores, const Id& resource) {
  if (stores.size() < 2 || std::ranges::none_of(stores, &StoreType::is_restricted, &Store::type)) return;
  std::ranges::stable_sort(stores, {}, [&](const Store* store) {
    const StoreType& type = *store->type;
    const bool has_slot =
        type.slots != StoreType::unlimited && store->get_contents().get_amount(resource) > 0;
    return std::tuple(type.accepts ? type.accepts->get_members().size() : SIZE_MAX, type.kind.empty(),
                      !has_slot);
  });
}

Store* StoreBlock::find_store(std::string_view name) const {
  const auto store = std::ranges::find(stores, name, &Store::name);
  return store != stores.end() ? store->get() : nullptr;
}

Contents StoreBlock::sum_contents() const {
  Contents total;
  for (const auto& store : stores) total.add(store->get_contents());
  return total;
}

}  // namespace millwright
