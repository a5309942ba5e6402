#pragma once

#include "state/saved_value.hpp"
#include "store/transfer.hpp"
#include "store/transfer_scheduler.hpp"

namespace millwright {

/// The state and the dependencies that stores, links and pipes share.
struct StoreData {
  /// All arguments must outlive this object.
  StoreData(const World& world, ChangeSet& changes, const Multiblocks& multiblocks, FeedPolicy& feed_policy)
      : world(world),
        changes(changes),
        feed_policy(feed_policy),
        blocks(world, multiblocks),
        next_turn(changes, "next_turn", 1) {}

  StoreEndpoint find_endpoint(Pos pos, StoreAccess access, std::string_view name = {}) const {
    return {blocks, blocks.find_block(pos), access, name};
  }

  const World& world;
  ChangeSet& changes;
  FeedPolicy& feed_policy;
  int64_t current_tick = 0;
  StoreBlocks blocks;
  StoreNotifier notifier{blocks};
  StoreContents contents{blocks, notifier, changes, current_tick};
  TransferScheduler scheduler{notifier, current_tick};
  /// A cache, which queries also populate.
  mutable FilterResolver filters{blocks.get_catalog().resources};
  /// Each link, extractor, pipe destination and machine takes a turn when it is served. The lowest turn goes
  /// first, and 0 means never served.
  Counter next_turn;
};

/// For the running transfer: waits until `source` holds something that `filter` moves.
inline void wait_for_source(TransferScheduler& scheduler, const StoreEndpoint& source,
                            const TransferFilter& filter, std::string_view store_name) {
  if (source.is_flowing()) {
    scheduler.wait_for_changes(*source.block, {&source.block, 1});
    return scheduler.wait_at_most_one_period();
  }
  if (scheduler.try_wait_directly(*source.block)) return;
  TransferScheduler::Condition condition{TransferScheduler::Condition::Kind::empty_source};
  if (filter.source_filter != nullptr && filter.source_filter->is_literal()) {
    condition.resource = filter.source_filter->get_first_member();
  } else if (filter.source_filter != nullptr) {
    condition.detail = filter.source_filter->get_text();
  }
  condition.detail.append(1, ' ').append(filter.kind).append(1, ' ').append(store_name);
  scheduler.wait_in_queue(*source.block, std::move(condition));
}

}  // namespace millwright
