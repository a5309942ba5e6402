#include "store/store_blocks.hpp"

#include "multiblock/multiblocks.hpp"
#include "world/replaced_blocks.hpp"

namespace millwright {
namespace {

Store& get_or_append_store(StoreBlock& block, std::string_view name) {
  if (Store* store = block.find_store(name)) return *store;
  return *block.stores.emplace_back(std::make_unique<Store>(Store{block, std::string(name)}));
}

/// Returns the entry of `definitions` for the block of `state`, or null. `cache` holds the results by state.
template <class Type>
const Type* find_by_state(std::vector<const Type*>& cache, const HashMap<Id, Type>& definitions,
                          const World& world, StateId state) {
  while (cache.size() <= state)
    cache.push_back(find_or_null(definitions, world.get_states()[cache.size()].block.id));
  return cache[state];
}

void sort_stores(StoreBlock& block) {
  // The types of a block are in one array, so their addresses are in declaration order.
  std::ranges::sort(block.stores, {}, [](const auto& store) {
    return std::tuple(store->type == nullptr, store->type, std::string_view(store->name));
  });
}

}  // namespace

void StoreBlocks::set_catalog(std::shared_ptr<const StoreCatalog> catalog, const Visitor& visit_changed) {
  catalog_ = std::move(catalog);
  reset_state_caches();
  for_each_block([&](StoreBlock& block) { assign_types(block); });
  for_each_block(visit_changed);
}

const BlockStoreTypes* StoreBlocks::find_types(StateId state) const {
  return find_by_state(types_by_state_, catalog_->stores, world_, state);
}

const PipeType* StoreBlocks::find_pipe_type(StateId state) const {
  return find_by_state(pipe_types_by_state_, catalog_->pipes, world_, state);
}

StoreBlock* StoreBlocks::find_block(Pos pos) const {
  if (StoreBlock* block = find_existing_block(pos)) return block;
  return find_types(world_.get(pos)) != nullptr ? &get_or_create_block(pos) : nullptr;
}

StoreBlock& StoreBlocks::get_or_create_block(Pos pos) const {
  if (StoreBlock* block = find_existing_block(pos)) return *block;
  auto block = std::make_unique<StoreBlock>(StoreBlock{pos, world_.register_record_holder(pos)});
  assign_types(*block);
  return *(blocks_[pos] = std::move(block));
}

Store& StoreBlocks::get_or_create_store(Pos pos, std::string_view name) const {
  StoreBlock& block = get_or_create_block(pos);
  Store& store = get_or_append_store(block, name);
  if (store.type == nullptr) sort_stores(block);
  return store;
}

void StoreBlocks::for_each_block(const Visitor& visit) const {
  blocks_.for_each(world_bounds, [&](Pos, const auto& block) { visit(*block); });
}

void StoreBlocks::assign_types(StoreBlock& block) const {
  block.types = find_types(world_.get(block.pos));
  block.proxy_target.reset();
  for (const auto& store : block.stores) {
    store->type = nullptr;
    store->capacity = 0;
  }
  structure_dependents_.erase(block.pos);
  for (const StoreType& type :
       block.types != nullptr ? std::span(*block.types) : std::span<const StoreType>()) {
    if (type.depends_on_structure()) structure_dependents_[block.pos] = &block;
    if (type.is_proxy) continue;
    Store& store = get_or_append_store(block, type.name);
    store.type = &type;
    store.capacity = type.capacity;
  }
  sort_stores(block);
  if (structure_dependents_.contains(block.pos)) apply_structure(block);
}

/// The oldest formed multiblock that has the stat, or whose core has stores, decides. Returns whether `block`
/// changed.
bool StoreBlocks::apply_structure(StoreBlock& block) const {
  auto instances = multiblocks_.find_instances_at(block.pos);
  const auto find_formed = [&](const auto& predicate) {
    return std::ranges::find_if(instances, [&](const auto& instance) {
      return instance->state == InstanceState::formed && predicate(*instance);
    });
  };
  if (block.find_proxy_type() != nullptr) {
    const auto owner = find_formed([&](const Instance& instance) {
      const BlockStoreTypes* core_types = find_types(world_.get(instance.core));
      return core_types != nullptr && !core_types->front().is_proxy;
    });
    const auto target = owner != instances.end() ? std::optional((*owner)->core) : std::nullopt;
    return std::exchange(block.proxy_target, target) != target;
  }
  bool has_changed = false;
  for (const auto& store : block.stores) {
    if (store->type == nullptr || store->type->capacity_stat.empty()) continue;
    const std::string& stat = store->type->capacity_stat;
    const auto owner = find_formed([&](const Instance& instance) { return instance.stats.contains(stat); });
    const auto capacity = static_cast<int64_t>(
        owner != instances.end() ? std::clamp<Int128>((*owner)->stats.at(stat).to_units(1), 0, max_amount)
                                 : 0);
    has_changed |= std::exchange(store->capacity, capacity) != capacity;
  }
  return has_changed;
}

void StoreBlocks::update_structure_dependents(const Box& box, const Visitor& visit_changed) {
  structure_dependents_.for_each(box, [&](Pos, StoreBlock* block) {
    if (apply_structure(*block)) visit_changed(*block);
  });
}

std::vector<StoreBlock*> StoreBlocks::find_replaced_blocks(const Edit& edit) const {
  std::vector<Pos> positions =
      find_replaced_positions(world_, edit, blocks_, [](const auto& block) { return block->id; });
  if (positions.empty()) return {};
  std::ranges::sort(positions);
  std::vector<StoreBlock*> replaced(positions.size());
  std::ranges::transform(positions, replaced.begin(), [&](Pos pos) { return blocks_.find(pos)->get(); });
  return replaced;
}

void StoreBlocks::erase_block(const StoreBlock& block) {
  const Pos pos = block.pos;
  structure_dependents_.erase(pos);
  blocks_.erase(pos);
}

}  // namespace millwright
