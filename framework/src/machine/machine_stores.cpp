#include "machine/machine_stores.hpp"

namespace millwright {

std::optional<MachineStores::ResourceList> MachineStores::list_resources(size_t max_count) const {
  ResourceList resources;
  if (assembly_ != nullptr) {
    const auto& holders = get_shared_io()->inventory.get_input_holders();
    if (holders.size() > max_count) return std::nullopt;
    for (const auto& [resource, stores] : holders) resources.push_back(resource);
    return resources;
  }
  for (const Store* store : structure_io.inputs.stores) {
    if (resources.size() + store->get_contents().size() > max_count) return std::nullopt;
    for (const Stack& stack : store->get_contents()) resources.push_back(stack.resource);
  }
  return resources;
}

bool MachineStores::can_use(const Store& store, bool is_input) const {
  if (store.type == nullptr || !store.type->has_role(is_input)) return false;
  return structure_io.contains(store.block) ||
         (assembly_ != nullptr && get_shared_io()->inventory.contains(store));
}

bool MachineStores::is_flowing() const {
  return assembly_ != nullptr ? get_shared_io()->inventory.is_flowing()
                              : std::ranges::any_of(structure_io.blocks, &StoreBlock::is_flowing);
}

}  // namespace millwright
