#include "store/store_endpoint.hpp"

namespace millwright {
namespace {

bool is_role_usable(const StoreType& type, StoreAccess access) {
  switch (access) {
    case StoreAccess::query:
    case StoreAccess::take: return true;
    case StoreAccess::link_source: return type.accepts_outputs();
    default: return type.provides_inputs();
  }
}

/// The role of a proxy is the direction in which links and pipes may use it.
bool is_proxy_usable(const StoreType& proxy, StoreAccess access) {
  return access == StoreAccess::add || is_role_usable(proxy, access);
}

int get_drain_rank(const Store* store) {
  if (store->type == nullptr) return 3;
  return store->type->role == StoreRole::output ? 0 : store->type->role == StoreRole::both ? 1 : 2;
}

}  // namespace

StoreEndpoint::StoreEndpoint(const StoreBlocks& blocks, StoreBlock* block, StoreAccess access,
                             std::string_view name)
    : block(block), target(block) {
  if (block == nullptr) return;
  const auto add_stores = [&](const StoreBlock& owner) {
    const bool is_role_ignored = access != StoreAccess::input_only && owner.types != nullptr &&
                                 (!name.empty() || owner.types->size() == 1);
    for (const auto& store : owner.stores) {
      if (!name.empty() && store->name != name) continue;
      const bool is_usable = store->type != nullptr
                                 ? is_role_ignored || is_role_usable(*store->type, access)
                                 : (access == StoreAccess::query || access == StoreAccess::take) &&
                                       !store->get_contents().empty();
      if (is_usable) stores.push_back(store.get());
    }
  };
  if (const StoreType* proxy = block->find_proxy_type()) {
    target = block->proxy_target ? blocks.find_block(*block->proxy_target) : nullptr;
    if (name == proxy->name) name = {};
    if (target != nullptr && is_proxy_usable(*proxy, access)) add_stores(*target);
  }
  add_stores(*block);
  if (stores.size() > 1 && (access == StoreAccess::take || access == StoreAccess::link_source))
    std::ranges::stable_sort(stores, {}, get_drain_rank);
}

StoreList StoreEndpoint::list_stores_to_fill(const Id& resource) const {
  if (stores.empty() || !passes(resource)) return {};
  StoreList ordered = stores;
  sort_for_filling(ordered, resource);
  return ordered;
}

int64_t StoreEndpoint::add_resource(StoreContents& contents, const Id& resource, int64_t amount) const {
  int64_t moved = 0;
  for (Store* store : list_stores_to_fill(resource))
    moved += contents.add_resource(*store, resource, amount - moved);
  return moved;
}

int64_t StoreEndpoint::take_resource(StoreContents& contents, const Id& resource, int64_t amount) const {
  int64_t moved = 0;
  for (Store* store : stores) moved += contents.take_resource(*store, resource, amount - moved);
  return moved;
}

Contents StoreEndpoint::sum_contents() const {
  if (stores.size() == 1) return stores.front()->get_contents();
  Contents total;
  for (const Store* store : stores) total.add(store->get_contents());
  return total;
}

int64_t StoreEndpoint::sum_capacities() const {
  int64_t total = 0;
  for (const Store* store : stores) total += store->capacity;
  return total;
}

}  // namespace millwright
