#pragma once

#include <map>

#include "core/prefetch.hpp"
#include "core/timer_queue.hpp"
#include "millwright/types.hpp"
#include "state/change_set.hpp"
#include "store/store_type.hpp"

namespace millwright {

struct StoreBlock;

/// The per-tick inputs and outputs of the jobs that use one store.
struct StoreFlows {
  /// The net change of one resource on each tick. Its row holds the amount at `base_tick`.
  struct Rate {
    Id resource;
    int64_t amount_per_tick;
    int64_t base_tick;
  };

  const int64_t& current_tick;
  /// The tick that Store::contents describes.
  int64_t contents_tick = current_tick;
  /// None is 0.
  SmallVector<Rate, 1> rates;
  /// What the jobs would take and add on the next tick, if all of them advanced.
  Contents outgoing;
  Contents incoming;
  /// The number of flows of the jobs at each core.
  std::map<Pos, int> flow_counts;

  Rate* find_rate(const Id& resource) {
    const auto rate = std::ranges::find(rates, resource, &Rate::resource);
    return rate != rates.end() ? &*rate : nullptr;
  }
};

/// One store of a block. Only StoreContents modifies what it holds.
struct Store {
  StoreBlock& block;
  std::string name;
  /// Null if a reload has removed it from the block's definition. It can then only be emptied.
  const StoreType* type = nullptr;
  int64_t capacity = 0;
  /// Null unless a job takes or adds on each tick.
  std::unique_ptr<StoreFlows> flows;
  /// Read it through get_contents.
  mutable Contents contents;
  /// The resource that `stamp` applies to.
  Id stamped_resource;
  Epoch stamp = 0;

  const Contents& get_contents() const {
    if (flows && flows->contents_tick != flows->current_tick) apply_rates();
    return contents;
  }
  int64_t get_rate(const Id& resource) const;
  /// Whether its contents change on each tick.
  bool is_flowing() const { return flows && !flows->rates.empty(); }
  /// Ignores filters and slots. It is negative if the contents exceed the capacity.
  int64_t get_unused_capacity() const { return capacity - get_contents().get_total(); }
  bool has_free_space() const { return get_unused_capacity() > 0; }
  /// Returns how much of `resource` could enter after `taken` has left and `added` has entered.
  int64_t get_free_space(const Id& resource, const Contents& taken, const Contents& added) const;
  int64_t get_free_space(const Id& resource) const;

private:
  void apply_rates() const;
};

using StoreList = SmallVector<Store*, 4>;

/// Orders `stores`, which all have a type, for adding `resource`: the most specific filter first, and then a
/// store that would not need another slot. Ties keep their order.
void sort_for_filling(StoreList& stores, const Id& resource);

/// What the FeedPolicy has found out about a block. It is reset when the block's owners or their recipes
/// change.
struct FeedCache {
  /// A store that takes as much of `unlimited_resource` as fits, or null.
  const Store* unlimited_store = nullptr;
  Id unlimited_resource;
  /// The generation of the definitions that it is valid for, or 0.
  uint32_t generation = 0;
  bool has_combined_inputs = false;
};

/// The stores of one block. It never moves in memory.
struct StoreBlock {
  Pos pos;
  /// The id of the block that it belongs to.
  Id id;
  /// Null if the block has no store under the current definitions.
  const BlockStoreTypes* types = nullptr;
  /// Those that have a type come first, in declaration order. The rest are in order of name.
  SmallVector<std::unique_ptr<Store>, 1> stores;
  /// For a proxy in a formed multiblock: its core.
  std::optional<Pos> proxy_target;

  // For the observers of its changes.
  /// The structures whose cached lists of stores include it.
  SmallVector<InstanceId, 1> owners;
  /// The watched proxies that give access to it. May contain stale entries.
  std::vector<Pos> watched_proxies;
  /// The tick at which the flows of its stores must be checked again.
  TimerHandle flow_timer = no_timer;
  /// The transfer that any change wakes. See TransferScheduler::try_wait_directly.
  std::optional<uint32_t> direct_waiter;
  FeedCache feed_cache;
  /// False if no machine among `owners` waits for a change of its stores.
  bool may_have_waiting_owner = false;
  /// One bit for each StoreWatcher.
  uint8_t watcher_mask = 0;
  bool is_change_pending = false;
  /// Whether the pending change includes its contents.
  bool has_new_contents = false;

  const StoreType* find_proxy_type() const {
    return types != nullptr && types->front().is_proxy ? &types->front() : nullptr;
  }
  Store* find_store(std::string_view name) const;
  void prefetch_stores() const {
    for (const auto& store : stores) prefetch_object(store.get());
  }
  bool is_flowing() const {
    return std::ranges::any_of(stores, [](const auto& store) { return store->is_flowing(); });
  }
  /// Returns the total of its own stores.
  Contents sum_contents() const;
};

}  // namespace millwright
