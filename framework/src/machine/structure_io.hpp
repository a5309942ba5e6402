#pragma once

#include "machine/catalog.hpp"
#include "millwright/structures.hpp"
#include "store/store.hpp"

namespace millwright {

/// The stores of a structure that have one role, or the role `both`.
struct RoleStores {
  /// By position, then in declaration order.
  SmallVector<Store*, 1> stores;
  /// In the pattern's own order: by layer from the bottom, then by row, then by column.
  SmallVector<const StoreBlock*, 1> blocks;

  bool is_allowed_by(const StoreBinding& binding, const Store& store) const {
    if (binding.block_index)
      return *binding.block_index < blocks.size() && blocks[*binding.block_index] == &store.block;
    return binding.name.empty() || binding.name == store.name;
  }
  StoreList list_bound_stores(const StoreBinding& binding) const;
};

/// The recipes that may use a structure's stores on behalf of one machine definition.
struct FeedSource {
  const RecipeIndex* index;
  Id locked_recipe;
};

/// The stores and power nodes of a structure.
struct StructureIo {
  /// Sorted by position. Has no proxies.
  SmallVector<StoreBlock*, 2> blocks;
  std::vector<Pos> proxies;
  RoleStores inputs;
  RoleStores outputs;
  /// The core's node first, then by position.
  PerPowerUse<SmallVector<Pos, 1>> power_nodes;
  bool has_dual_role_store = false;
  /// Whether another structure could contain one of its blocks.
  bool is_shareable = false;

  // MachineFeed computes the rest on demand.
  /// The catalog generation that they are valid for, or 0.
  uint32_t feed_generation = 0;
  SmallVector<FeedSource, 1> feed_sources;
  bool is_in_assembly = false;

  bool contains(const StoreBlock& block) const {
    return std::ranges::binary_search(blocks, block.pos, {}, &StoreBlock::pos);
  }
  /// Fills in the other fields about stores. Call it once, after adding `blocks` in any order.
  void index_blocks(const Instance& instance);
};

}  // namespace millwright
