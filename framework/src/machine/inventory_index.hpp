#pragma once

#include <set>

#include "millwright/types.hpp"
#include "store/store.hpp"

namespace millwright {

/// The stores of an assembly, indexed so that queries need not iterate over all of them.
class InventoryIndex {
public:
  /// Indexes for get_store, in the order in which the stores were added.
  using StoreNumbers = std::set<uint32_t>;

  /// Appends the stores of the `blocks` of `member`, except those that are already indexed.
  void add_member(InstanceId member, std::span<StoreBlock* const> blocks);
  /// Removes the stores of `member`, if it has any, without reading them. Returns false, and changes nothing,
  /// if the index has to be built again instead.
  bool try_remove_member(InstanceId member);
  /// Call these when a block or one of its stacks has changed. They do nothing if it is not indexed.
  void update_block(const StoreBlock& block);
  void update_stack(const Store& store, const Id& resource);

  bool contains(const Store& store) const { return numbers_.contains(&store); }
  Store& get_store(uint32_t number) const { return *stores_[number]; }
  /// By resource: the input stores that hold it, or in which it changes on each tick.
  const std::map<Id, StoreNumbers>& get_input_holders() const { return input_holders_; }
  /// The output stores that have free space, or that change on each tick.
  const StoreNumbers& get_open_outputs() const { return open_outputs_; }
  bool is_flowing() const { return !flowing_stores_.empty(); }
  /// Whether the outputs that fit are the same for every machine, whichever stores are its own. It may
  /// stay false after a member is removed.
  bool has_uniform_space() const { return has_uniform_space_; }

private:
  void add_block(const StoreBlock& block);

  /// Null for a store that was removed.
  std::vector<Store*> stores_;
  /// For each member, its first number and the one after its last.
  HashMap<InstanceId, std::pair<uint32_t, uint32_t>> member_ranges_;
  HashMap<const Store*, uint32_t> numbers_;
  std::map<Id, StoreNumbers> input_holders_;
  StoreNumbers open_outputs_;
  StoreNumbers flowing_stores_;
  bool has_uniform_space_ = true;
  /// Whether a store belongs to several members.
  bool has_common_store_ = false;
};

}  // namespace millwright
