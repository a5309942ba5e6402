#pragma once

#include <set>

#include "core/batch_queue.hpp"
#include "core/pool.hpp"
#include "store/store_notifier.hpp"

namespace millwright {

/// Runs links and extractors at their periods. In a tick, each that is due moves at most once, and the next
/// to move is always the one that can and that was served longest ago. A blocked one is unscheduled until a
/// store changes. It keeps its phase, so the result is identical to trying on every period.
class TransferScheduler {
public:
  using TransferId = uint32_t;
  /// Makes one attempt, and then states when the next is needed. Without that, only wake_transfer causes one.
  using Runner = std::function<void()>;

  /// The position of a transfer in the order of a tick.
  struct Order {
    int64_t turn = 0;
    // These break ties among the transfers that have never been served.
    Pos from;
    Pos to;
    /// It must outlive the transfer.
    std::string_view tag;

    friend auto operator<=>(const Order&, const Order&) = default;
  };

  /// What an attempt reads first, so that it can be prefetched. It must outlive the transfer.
  struct Footprint {
    std::span<const std::byte> state;
    /// Either may be null.
    std::array<const StoreBlock*, 2> blocks{};
  };

  /// A reason to wait that applies equally to every transfer that states it.
  struct Condition {
    enum class Kind : uint8_t { empty_source, full_destination, refused_resource };

    Kind kind;
    /// The only resource that the transfers move, or the empty id.
    Id resource;
    /// Distinguishes conditions that are otherwise equal: the filter and the store.
    std::string detail;

    friend auto operator<=>(const Condition&, const Condition&) = default;
  };

  /// Both arguments must outlive this object.
  TransferScheduler(StoreNotifier& notifier, const int64_t& current_tick);

  /// It is due at `creation_tick` + `period`, `creation_tick` + 2 * `period`, and so on.
  TransferId add_transfer(Order order, int64_t creation_tick, int64_t period, Runner run,
                          Footprint footprint);
  void erase_transfer(TransferId id);
  /// Schedules it for its next period. A spurious call has no effect on the world.
  void wake_transfer(TransferId id);
  void run_due_transfers();

  /// Returns nullopt outside run_due_transfers.
  std::optional<TransferId> find_running_transfer() const {
    return running_ != nullptr ? std::optional(running_->id) : std::nullopt;
  }

  // For the running transfer.
  void finish_move(int64_t turn) { next_turn_ = turn; }
  /// Also ends the wait at the next period, because a flow changes a store without reporting it.
  void wait_at_most_one_period();
  /// Waits for any change of `block`, unless another transfer does. Returns whether it waits. Most blocks
  /// have one waiter, for which a spurious attempt is cheaper than a queue.
  bool try_wait_directly(StoreBlock& block);
  /// Waits for `condition` to end at `block`. A change wakes only the first of the transfers that wait for
  /// it.
  void wait_in_queue(StoreBlock& block, Condition condition);
  /// Waits until `source` holds a resource that it does not hold now, or one of `blocks` changes.
  void wait_for_changes(StoreBlock& source, std::span<StoreBlock* const> blocks);

private:
  /// The transfers of one queue are due on the same ticks.
  struct QueueKey {
    Condition condition;
    int64_t period = 0;
    int64_t phase = 0;

    friend auto operator<=>(const QueueKey&, const QueueKey&) = default;
  };
  using QueueAddress = std::pair<Pos, QueueKey>;
  struct Transfer {
    Order order;
    int64_t period = 0;
    int64_t phase = 0;
    /// Empty for an unused id.
    Runner run;
    Footprint footprint;
    TransferId id = 0;
    TimerHandle timer = no_timer;
    /// False while it waits for a change. It may have a timer in either case.
    bool is_scheduled = false;
    /// The queue that it is in. While it is scheduled: the queue whose next member it must wake.
    std::unique_ptr<const QueueAddress> queue;
  };
  struct ByOrder {
    bool operator()(const Transfer* lhs, const Transfer* rhs) const { return lhs->order < rhs->order; }
  };
  /// The turn is copied, so that most comparisons do not follow the pointer.
  struct DueTransfer {
    int64_t turn;
    Transfer* transfer;

    friend bool operator>(const DueTransfer& lhs, const DueTransfer& rhs) {
      return lhs.turn != rhs.turn ? lhs.turn > rhs.turn : lhs.transfer->order > rhs.transfer->order;
    }
  };
  using Queue = std::set<Transfer*, ByOrder>;
  using TransferList = SmallVector<TransferId, 4>;
  struct BlockWaiters {
    /// No queue is empty.
    std::map<QueueKey, Queue> queues;
    // These may contain stale ids.
    HashSet<TransferId> for_new_resource;
    HashSet<TransferId> for_change;

    bool empty() const { return queues.empty() && for_new_resource.empty() && for_change.empty(); }
  };

  BlockWaiters& watch_block(StoreBlock& block);
  bool handle_change(StoreBlock& block, const StoreChange& change);
  void wake_next_in_queue(const QueueAddress& queue);
  void prefetch_due_transfers() const;
  void run_transfer(Transfer& transfer);
  void leave_queue(Transfer& transfer);

  StoreNotifier& notifier_;
  const int64_t& current_tick_;
  Pool<Transfer> transfers_;
  TimerQueue<Transfer*> timers_;
  /// The transfers that have yet to run in the current tick. Empty outside run_due_transfers.
  BatchQueue<DueTransfer> due_transfers_;
  /// The transfer being run, if any. Those that it wakes can still run in the current tick.
  Transfer* running_ = nullptr;
  /// The new turn of the running transfer, if it has moved something.
  std::optional<int64_t> next_turn_;
  HashMap<Pos, std::unique_ptr<BlockWaiters>> waiters_;
};

}  // namespace millwright
