#include "machine/inventory_index.hpp"

namespace millwright {
namespace {

void set_membership(InventoryIndex::StoreNumbers& numbers, uint32_t number, bool is_member) {
  if (is_member) {
    numbers.insert(number);
  } else {
    numbers.erase(number);
  }
}

}  // namespace

void InventoryIndex::add_member(InstanceId member, std::span<StoreBlock* const> blocks) {
  const size_t first_number = stores_.size();
  for (const StoreBlock* block : blocks) add_block(*block);
  if (stores_.size() > first_number) member_ranges_.try_emplace(member, first_number, stores_.size());
}

bool InventoryIndex::try_remove_member(InstanceId member) {
  const auto* range = find_or_null(member_ranges_, member);
  if (range == nullptr) return true;
  // The second condition bounds the numbers that are left unused.
  if (has_common_store_ || stores_.size() > 2 * numbers_.size()) return false;
  for (uint32_t number = range->first; number < range->second; ++number) {
    numbers_.erase(std::exchange(stores_[number], nullptr));
    open_outputs_.erase(number);
    flowing_stores_.erase(number);
    for (auto& [resource, holders] : input_holders_) holders.erase(number);
  }
  std::erase_if(input_holders_, [](const auto& entry) { return entry.second.empty(); });
  member_ranges_.erase(member);
  return true;
}

void InventoryIndex::add_block(const StoreBlock& block) {
  for (const auto& store : block.stores) {
    if (store->type == nullptr) continue;
    if (!numbers_.try_emplace(store.get(), stores_.size()).second) {
      has_common_store_ = true;
      continue;
    }
    stores_.push_back(store.get());
    const StoreType& type = *store->type;
    has_uniform_space_ &=
        type.role == StoreRole::input || (type.role == StoreRole::output && !type.is_restricted());
    for (const Stack& stack : store->get_contents()) update_stack(*store, stack.resource);
    if (!store->flows) continue;
    for (const StoreFlows::Rate& rate : store->flows->rates) update_stack(*store, rate.resource);
  }
  update_block(block);
}

void InventoryIndex::update_block(const StoreBlock& block) {
  for (const auto& store : block.stores) {
    const uint32_t* number = find_or_null(numbers_, store.get());
    if (number == nullptr) continue;
    set_membership(flowing_stores_, *number, store->is_flowing());
    if (store->type->accepts_outputs())
      set_membership(open_outputs_, *number, store->is_flowing() || store->has_free_space());
  }
}

void InventoryIndex::update_stack(const Store& store, const Id& resource) {
  const uint32_t* number = find_or_null(numbers_, &store);
  if (number == nullptr || !store.type->provides_inputs()) return;
  const auto holders = input_holders_.try_emplace(resource).first;
  set_membership(holders->second, *number,
                 store.get_contents().get_amount(resource) > 0 || store.get_rate(resource) != 0);
  if (holders->second.empty()) input_holders_.erase(holders);
}

}  // namespace millwright
