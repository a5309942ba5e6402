#include "store/store_notifier.hpp"

namespace millwright {

void StoreNotifier::watch(StoreBlock& block, StoreWatcher watcher) {
  block.watcher_mask |= 1U << static_cast<size_t>(watcher);
  if (!block.proxy_target) return;
  std::vector<Pos>& proxies = blocks_.get_or_create_block(*block.proxy_target).watched_proxies;
  const auto position = std::ranges::lower_bound(proxies, block.pos);
  if (position == proxies.end() || *position != block.pos) proxies.insert(position, block.pos);
}

void StoreNotifier::run_callbacks(StoreBlock& block, const StoreChange& change) {
  for (size_t index = 0; index < callbacks_.size(); ++index) {
    const unsigned bit = 1U << index;
    if ((block.watcher_mask & bit) != 0 && !callbacks_.at(index)(block, change)) block.watcher_mask ^= bit;
  }
  std::erase_if(block.watched_proxies, [&](Pos pos) {
    StoreBlock* proxy = blocks_.find_existing_block(pos);
    if (proxy == nullptr || proxy->proxy_target != block.pos) return true;
    run_callbacks(*proxy, change);
    return proxy->watcher_mask == 0;
  });
}

}  // namespace millwright
