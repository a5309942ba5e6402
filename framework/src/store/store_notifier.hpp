#pragma once

#include "core/enum_names.hpp"
#include "store/store_blocks.hpp"

namespace millwright {

/// The components that wait for changes of individual blocks.
enum class StoreWatcher : uint8_t { transfers, pipes, pipe_sources, sensors };
constexpr auto get_enum_names(StoreWatcher) {
  return make_names("transfers", "pipes", "pipe_sources", "sensors");
}

struct StoreChange {
  enum class Kind : uint8_t {
    /// The amount of `resource` rose from 0.
    appeared,
    increased,
    decreased,
    /// Anything else, such as its capacity, its flows, its machine or its removal.
    reconfigured
  };

  Kind kind = Kind::reconfigured;
  /// Null if `kind` is `reconfigured`.
  const Id* resource = nullptr;
};

/// Reports the changes of stores: at once to the watchers of a block, and in batches to machines.
class StoreNotifier {
public:
  /// It must not modify a store. Returns whether the block stays watched.
  using Callback = std::function<bool(StoreBlock&, const StoreChange&)>;

  struct PendingChanges {
    std::vector<StoreBlock*> blocks;
    /// The resources that have appeared in a structure's store, have run out there, or have a new rate.
    std::vector<std::pair<const Store*, Id>> stacks;
  };

  explicit StoreNotifier(const StoreBlocks& blocks) : blocks_(blocks) {}

  void set_callback(StoreWatcher watcher, Callback callback) { callbacks_[watcher] = std::move(callback); }
  /// The changes of a proxy include those of its target.
  void watch(StoreBlock& block, StoreWatcher watcher);

  /// Reports to the watchers only.
  void notify_watchers(StoreBlock& block, const StoreChange& change = {}) {
    if (block.watcher_mask != 0 || !block.watched_proxies.empty()) run_callbacks(block, change);
  }
  /// Reports to the watchers and to machines.
  void report_change(StoreBlock& block, const StoreChange& change = {}) {
    if (!std::exchange(block.is_change_pending, true)) pending.blocks.push_back(&block);
    notify_watchers(block, change);
  }

  /// Its consumer must reset the flags of each block, and must empty it before a block is erased.
  PendingChanges pending;

private:
  void run_callbacks(StoreBlock& block, const StoreChange& change);

  const StoreBlocks& blocks_;
  EnumArray<StoreWatcher, Callback> callbacks_;
};

}  // namespace millwright
