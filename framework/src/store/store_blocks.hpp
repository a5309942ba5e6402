#pragma once

#include <functional>

#include "core/pos_map.hpp"
#include "store/store.hpp"
#include "store/store_catalog.hpp"
#include "world/edit.hpp"
#include "world/world.hpp"

namespace millwright {

class Multiblocks;

/// Finds the StoreBlock of a position, and keeps its types, capacities and proxy target current. A block that
/// nothing has looked up uses no memory.
class StoreBlocks {
public:
  using Visitor = std::function<void(StoreBlock&)>;

  /// Both arguments must outlive this object.
  StoreBlocks(const World& world, const Multiblocks& multiblocks)
      : world_(world), multiblocks_(multiblocks) {}

  const StoreCatalog& get_catalog() const { return *catalog_; }
  /// Calls `visit_changed` for every block. Contents are preserved.
  void set_catalog(std::shared_ptr<const StoreCatalog> catalog, const Visitor& visit_changed);
  void reset_state_caches() {
    types_by_state_.clear();
    pipe_types_by_state_.clear();
  }
  /// Returns null if the block has no store under the current definitions.
  const BlockStoreTypes* find_types(StateId state) const;
  /// Returns null if the block is not a pipe under the current definitions.
  const PipeType* find_pipe_type(StateId state) const;

  /// Returns null if the block at `pos` has no store, and has kept nothing from earlier definitions.
  StoreBlock* find_block(Pos pos) const;
  /// Returns null if it has not been created.
  StoreBlock* find_existing_block(Pos pos) const {
    const auto* block = blocks_.find(pos);
    return block != nullptr ? block->get() : nullptr;
  }
  /// For saved state, which may belong to a block or a name that is no longer defined.
  StoreBlock& get_or_create_block(Pos pos) const;
  Store& get_or_create_store(Pos pos, std::string_view name) const;
  void for_each_block(const Visitor& visit) const;

  /// Call it when the multiblocks in `box` have changed. Calls `visit_changed` for each block whose capacity
  /// or proxy target then differs.
  void update_structure_dependents(const Box& box, const Visitor& visit_changed);
  /// Returns the blocks that `edit` has replaced, sorted by position.
  std::vector<StoreBlock*> find_replaced_blocks(const Edit& edit) const;
  /// Call it through StoreContents::erase_block.
  void erase_block(const StoreBlock& block);

private:
  void assign_types(StoreBlock& block) const;
  bool apply_structure(StoreBlock& block) const;

  const World& world_;
  const Multiblocks& multiblocks_;
  std::shared_ptr<const StoreCatalog> catalog_ = std::make_shared<StoreCatalog>();
  // Lookups populate these.
  mutable std::vector<const BlockStoreTypes*> types_by_state_;
  mutable std::vector<const PipeType*> pipe_types_by_state_;
  mutable PosMap<std::unique_ptr<StoreBlock>> blocks_;
  /// The blocks that have a proxy, or a capacity from a stat.
  mutable PosMap<StoreBlock*> structure_dependents_;
};

}  // namespace millwright
