#include "machine/input_refund.hpp"

#include "assembly/assemblies.hpp"

namespace millwright {
namespace {

/// Distributes the stacks of one refund.
class RefundTarget {
public:
  RefundTarget(StoreContents& contents, const Recipe& recipe, TakenStacks stacks)
      : contents_(contents), recipe_(recipe), stacks_(std::move(stacks)), overflow_stores_(stacks_.size()) {}

  bool is_done() const { return std::ranges::count(stacks_, 0, &TakenStack::amount) == std::ssize(stacks_); }

  /// `is_local` is whether the block indexes of the recipe refer to `inputs`.
  void fill_stores(const RoleStores& inputs, bool is_local) {
    if (first_store_ == nullptr && !inputs.stores.empty()) first_store_ = inputs.stores.front();
    for (size_t index = 0; index < stacks_.size(); ++index) {
      TakenStack& stack = stacks_[index];
      const StoreBinding& binding = recipe_.inputs[stack.entry].store;
      StoreList stores = is_local || !binding.block_index ? inputs.list_bound_stores(binding) : StoreList();
      sort_for_filling(stores, stack.resource);
      for (Store* store : stores) {
        if (overflow_stores_[index] == nullptr && store->type->admits(stack.resource))
          overflow_stores_[index] = store;
        stack.amount -= contents_.add_resource(*store, stack.resource, stack.amount);
      }
    }
  }

  /// Returns what no store took.
  Contents overfill_stores() {
    for (size_t index = 0; index < stacks_.size(); ++index) {
      TakenStack& stack = stacks_[index];
      if (Store* store = overflow_stores_[index] != nullptr ? overflow_stores_[index] : first_store_)
        stack.amount -= contents_.add_above_capacity(*store, stack.resource, stack.amount);
    }
    return sum_stacks(stacks_);
  }

private:
  StoreContents& contents_;
  const Recipe& recipe_;
  TakenStacks stacks_;
  /// For each stack: the first store that admits it, or null.
  SmallVector<Store*, 2> overflow_stores_;
  Store* first_store_ = nullptr;
};

}  // namespace

Contents refund_inputs(MachineData& data, const Recipe& recipe, TakenStacks stacks, Pos core,
                       const Instance* master) {
  RefundTarget target(data.stores.data.contents, recipe, std::move(stacks));
  const auto fill_structure = [&](const Instance& instance) {
    if (instance.state == InstanceState::formed)
      return target.fill_stores(data.io_cache.get_structure_io(instance).inputs, &instance == master);
    target.fill_stores(data.io_cache.collect_structure_io(instance).inputs, &instance == master);
  };
  if (master == nullptr) {
    const StoreEndpoint endpoint = data.stores.data.find_endpoint(core, StoreAccess::input_only);
    target.fill_stores({{endpoint.stores.begin(), endpoint.stores.end()}}, true);
    return target.overfill_stores();
  }
  fill_structure(*master);
  for (const Assembly* assembly : data.assemblies.list_enclosing(master->id)) {
    if (target.is_done()) break;
    for (const Instance* member : assembly->get_members()) {
      if (!target.is_done()) fill_structure(*member);
    }
  }
  return target.overfill_stores();
}

}  // namespace millwright
