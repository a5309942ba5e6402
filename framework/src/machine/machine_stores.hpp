#pragma once

#include "machine/machine_io_cache.hpp"

namespace millwright {

/// The stores that one machine can use: its local stores, then the other stores of its assembly, then those
/// of each enclosing assembly. Shared stores are read only when the nearer ones are insufficient, so the cost
/// for a self-sufficient machine is independent of assembly size.
class MachineStores {
public:
  using ResourceList = SmallVector<Id, 8>;

  /// `assembly` is null for a machine that does not share stores.
  MachineStores(const StructureIo& structure_io, MachineIoCache& io_cache, const Assembly* assembly)
      : structure_io(structure_io), io_cache_(io_cache), assembly_(assembly) {}

  const StructureIo& structure_io;

  /// Returns the entry that has all shared stores, or null if the machine does not share stores.
  AssemblyIo* get_shared_io() const {
    return assembly_ != nullptr ? &io_cache_.get_assembly_io(get_sharing_root(*assembly_)) : nullptr;
  }
  /// Precondition: the machine shares stores.
  const AssemblyIo& get_innermost_io() const { return io_cache_.get_assembly_io(*assembly_); }

  /// Calls `visit(store, stack)` for each stack that `input` could take, in order, until it returns true.
  template <class Visitor>
  void for_each_input_stack(const RecipeEntry& input, Visitor&& visit) const;
  /// Calls `visit(store)` for each store that could have space for `output`, in order, until it returns true.
  /// `emptied` lists stores that are full now, but are to be tried.
  template <class Visitor>
  void for_each_output_store(const RecipeEntry& output, std::span<Store* const> emptied,
                             Visitor&& visit) const;

  /// Returns the resources in the input stores, or nullopt if there may be more than `max_count`. It may
  /// repeat some.
  std::optional<ResourceList> list_resources(size_t max_count) const;
  /// Whether the machine may take from `store`, or add to it.
  bool can_use(const Store& store, bool is_input) const;
  /// Whether any of the stores changes on each tick.
  bool is_flowing() const;

private:
  /// Calls `visit(inventory, is_candidate)` for each assembly from the innermost, until it returns true.
  /// `is_candidate(store)` is whether `binding` allows the store and no nearer level has it.
  template <class Visitor>
  void for_each_shared_level(const StoreBinding& binding, Visitor&& visit) const;

  MachineIoCache& io_cache_;
  const Assembly* assembly_;
};

template <class Visitor>
void MachineStores::for_each_shared_level(const StoreBinding& binding, Visitor&& visit) const {
  if (binding.block_index) return;
  const InventoryIndex* inner = nullptr;
  const auto is_candidate = [&](const Store& store) {
    return !structure_io.contains(store.block) && (binding.name.empty() || binding.name == store.name) &&
           (inner == nullptr || !inner->contains(store));
  };
  for (const Assembly* level = assembly_; level != nullptr; level = get_sharing_parent(*level)) {
    const InventoryIndex& inventory = io_cache_.get_assembly_io(*level).inventory;
    if (visit(inventory, is_candidate)) return;
    inner = &inventory;
  }
}

template <class Visitor>
void MachineStores::for_each_input_stack(const RecipeEntry& input, Visitor&& visit) const {
  const ResourceFilter& filter = *input.filter;
  for (Store* store : structure_io.inputs.stores) {
    if (!structure_io.inputs.is_allowed_by(input.store, *store)) continue;
    const Contents& contents = store->get_contents();
    for (const Stack* stack = find_next_stack(contents, &filter); stack != nullptr;
         stack = find_next_stack(contents, &filter, stack->resource)) {
      if (visit(*store, *stack)) return;
    }
  }
  for_each_shared_level(input.store, [&](const InventoryIndex& inventory, const auto& is_candidate) {
    const auto& holders = inventory.get_input_holders();
    const auto members = filter.get_members();
    for (auto member = members.begin(); member != members.end();) {
      const auto held = holders.lower_bound(*member);
      if (held == holders.end()) break;
      if (held->first != *member) {
        member = std::lower_bound(member, members.end(), held->first);
        continue;
      }
      for (const uint32_t number : held->second) {
        Store& store = inventory.get_store(number);
        if (is_candidate(store) && visit(store, Stack{*member, store.get_contents().get_amount(*member)}))
          return true;
      }
      ++member;
    }
    return false;
  });
}

template <class Visitor>
void MachineStores::for_each_output_store(const RecipeEntry& output, std::span<Store* const> emptied,
                                          Visitor&& visit) const {
  StoreList local_stores = structure_io.outputs.list_bound_stores(output.store);
  sort_for_filling(local_stores, output.get_resource());
  for (Store* store : local_stores) {
    if (visit(*store)) return;
  }
  for_each_shared_level(output.store, [&](const InventoryIndex& inventory, const auto& is_candidate) {
    for (const uint32_t number : inventory.get_open_outputs()) {
      Store& store = inventory.get_store(number);
      if (is_candidate(store) && visit(store)) return true;
    }
    return std::ranges::any_of(emptied, [&](Store* store) {
      return store->type->accepts_outputs() && inventory.contains(*store) && is_candidate(*store) &&
             visit(*store);
    });
  });
}

}  // namespace millwright
