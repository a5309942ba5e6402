#include "store/transfer_scheduler.hpp"

#include <cassert>

namespace millwright {

TransferScheduler::TransferScheduler(StoreNotifier& notifier, const int64_t& current_tick)
    : notifier_(notifier), current_tick_(current_tick) {
  notifier.set_callback(StoreWatcher::transfers, [this](StoreBlock& block, const StoreChange& change) {
    return handle_change(block, change);
  });
}

TransferScheduler::TransferId TransferScheduler::add_transfer(Order order, int64_t creation_tick,
                                                              int64_t period, Runner run,
                                                              Footprint footprint) {
  assert(running_ == nullptr && period > 0);
  const TransferId id = transfers_.allocate();
  transfers_[id] = {order, period, creation_tick % period, std::move(run), footprint, id};
  wake_transfer(id);
  return id;
}

void TransferScheduler::erase_transfer(TransferId id) {
  assert(running_ == nullptr);
  Transfer& transfer = transfers_[id];
  if (!transfer.is_scheduled) {
    leave_queue(transfer);
  } else if (transfer.queue) {
    wake_next_in_queue(*transfer.queue);
  }
  timers_.cancel(transfer.timer);
  transfers_.erase(id);
}

void TransferScheduler::leave_queue(Transfer& transfer) {
  if (!transfer.queue) return;
  const auto& [pos, key] = *transfer.queue;
  BlockWaiters& waiters = *waiters_.at(pos);
  const auto queue = waiters.queues.find(key);
  queue->second.erase(&transfer);
  if (queue->second.empty()) waiters.queues.erase(queue);
  if (waiters.empty()) waiters_.erase(pos);
}

void TransferScheduler::wake_transfer(TransferId id) {
  Transfer& transfer = transfers_[id];
  if (!transfer.run || std::exchange(transfer.is_scheduled, true)) return;
  leave_queue(transfer);
  timers_.cancel(transfer.timer);
  const int64_t last_processed_tick = running_ != nullptr ? current_tick_ - 1 : current_tick_;
  const int64_t elapsed = (last_processed_tick + transfer.period - transfer.phase) % transfer.period;
  const int64_t due_tick = last_processed_tick + transfer.period - elapsed;
  if (due_tick == current_tick_) {
    due_transfers_.push({transfer.order.turn, &transfer});
  } else {
    transfer.timer = timers_.schedule(due_tick, &transfer);
  }
}

void TransferScheduler::run_due_transfers() {
  timers_.pop_due(current_tick_, [&](Transfer* transfer) {
    transfer->timer = no_timer;
    transfer->is_scheduled = true;
    due_transfers_.push({transfer->order.turn, transfer});
  });
  due_transfers_.start_batch();
  while (!due_transfers_.empty()) {
    prefetch_due_transfers();
    running_ = due_transfers_.pop().transfer;
    run_transfer(*running_);
  }
  running_ = nullptr;
}

void TransferScheduler::prefetch_due_transfers() const {
  prefetch_upcoming(
      due_transfers_.get_upcoming(), [](const DueTransfer& due) { prefetch_object(due.transfer); },
      [](const DueTransfer& due) {
        const auto& [state, blocks] = due.transfer->footprint;
        prefetch_bytes(state.data(), state.size());
        for (const StoreBlock* block : blocks) prefetch_object(block);
      },
      [](const DueTransfer& due) {
        for (const StoreBlock* block : due.transfer->footprint.blocks) {
          if (block != nullptr) block->prefetch_stores();
        }
      });
}

void TransferScheduler::run_transfer(Transfer& transfer) {
  const auto previous_queue = std::move(transfer.queue);
  transfer.run();
  // Unless it waits for the same condition again, the next in its queue may succeed too.
  if (previous_queue && (!transfer.queue || *previous_queue != *transfer.queue))
    wake_next_in_queue(*previous_queue);
  transfer.is_scheduled = next_turn_.has_value();
  if (!next_turn_) return;
  transfer.order.turn = *std::exchange(next_turn_, std::nullopt);
  transfer.timer = timers_.schedule(current_tick_ + transfer.period, &transfer);
}

TransferScheduler::BlockWaiters& TransferScheduler::watch_block(StoreBlock& block) {
  notifier_.watch(block, StoreWatcher::transfers);
  auto& waiters = waiters_[block.pos];
  if (!waiters) waiters = std::make_unique<BlockWaiters>();
  return *waiters;
}

bool TransferScheduler::try_wait_directly(StoreBlock& block) {
  if (block.direct_waiter.value_or(running_->id) != running_->id) return false;
  block.direct_waiter = running_->id;
  notifier_.watch(block, StoreWatcher::transfers);
  return true;
}

void TransferScheduler::wait_in_queue(StoreBlock& block, Condition condition) {
  if (try_wait_directly(block)) return;
  running_->queue = std::make_unique<QueueAddress>(
      block.pos, QueueKey{std::move(condition), running_->period, running_->phase});
  watch_block(block).queues[running_->queue->second].insert(running_);
}

void TransferScheduler::wait_for_changes(StoreBlock& source, std::span<StoreBlock* const> blocks) {
  watch_block(source).for_new_resource.insert(running_->id);
  for (StoreBlock* block : blocks) {
    if (!try_wait_directly(*block)) watch_block(*block).for_change.insert(running_->id);
  }
}

void TransferScheduler::wait_at_most_one_period() {
  assert(!running_->queue && running_->timer == no_timer);
  running_->timer = timers_.schedule(current_tick_ + running_->period, running_);
}

void TransferScheduler::wake_next_in_queue(const QueueAddress& queue) {
  const auto* waiters = find_or_null(waiters_, queue.first);
  const Queue* members = waiters != nullptr ? find_or_null((*waiters)->queues, queue.second) : nullptr;
  if (members != nullptr) wake_transfer((*members->begin())->id);
}

bool TransferScheduler::handle_change(StoreBlock& block, const StoreChange& change) {
  if (const auto waiter = std::exchange(block.direct_waiter, std::nullopt)) wake_transfer(*waiter);
  const Pos pos = block.pos;
  const auto entry = waiters_.find(pos);
  if (entry == waiters_.end()) return false;
  BlockWaiters& waiters = *entry->second;
  TransferList woken;
  const auto take_waiters = [&](HashSet<TransferId>& ids) {
    if (ids.empty()) return;
    woken.insert(woken.end(), ids.begin(), ids.end());
    ids = {};
  };
  // A null `resource` selects every queue of `kind`.
  const auto collect_heads = [&](Condition::Kind kind, const Id* resource) {
    auto queue = waiters.queues.lower_bound({{kind, resource != nullptr ? *resource : Id()}});
    for (; queue != waiters.queues.end() && queue->first.condition.kind == kind &&
           (resource == nullptr || queue->first.condition.resource == *resource);
         ++queue) {
      woken.push_back((*queue->second.begin())->id);
    }
  };
  using enum StoreChange::Kind;
  take_waiters(waiters.for_change);
  collect_heads(Condition::Kind::refused_resource, nullptr);
  if (change.kind == decreased || change.kind == reconfigured)
    collect_heads(Condition::Kind::full_destination, nullptr);
  if (change.kind == appeared || change.kind == reconfigured) {
    take_waiters(waiters.for_new_resource);
    collect_heads(Condition::Kind::empty_source, change.resource);
  }
  if (const Id any_resource; change.kind == appeared)
    collect_heads(Condition::Kind::empty_source, &any_resource);
  if (waiters.empty()) waiters_.erase(entry);
  for (const TransferId id : woken) wake_transfer(id);
  return waiters_.contains(pos);
}

}  // namespace millwright
