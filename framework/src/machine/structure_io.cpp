#include "machine/structure_io.hpp"

#include "multiblock/placement.hpp"

namespace millwright {

StoreList RoleStores::list_bound_stores(const StoreBinding& binding) const {
  StoreList bound;
  for (Store* store : stores) {
    if (is_allowed_by(binding, *store)) bound.push_back(store);
  }
  return bound;
}

void StructureIo::index_blocks(const Instance& instance) {
  std::ranges::sort(blocks, {}, &StoreBlock::pos);
  for (const StoreBlock* block : blocks) {
    for (const auto& store : block->stores) {
      if (store->type == nullptr) continue;
      has_dual_role_store |= store->type->role == StoreRole::both;
      for (RoleStores* role : {&inputs, &outputs}) {
        if (!store->type->has_role(role == &inputs)) continue;
        role->stores.push_back(store.get());
        if (role->blocks.empty() || role->blocks.back() != block) role->blocks.push_back(block);
      }
    }
  }
  for (RoleStores* role : {&inputs, &outputs}) {
    std::ranges::sort(role->blocks, {}, [&](const StoreBlock* block) {
      const Pos cell = instance.placement->orientation.apply_inverse(block->pos - instance.core);
      return std::tuple(cell.y, cell.z, cell.x);
    });
  }
  is_shareable = instance.resolved_definition &&
                 std::ranges::any_of(instance.resolved_definition->keys, &Key::is_shareable);
}

}  // namespace millwright
