#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "millwright/events.hpp"
#include "simulation/chain_budget.hpp"
#include "simulation/event_dispatcher.hpp"
#include "state/change_set.hpp"

namespace millwright {

/// When a callback runs, relative to the transaction that triggered it.
enum class CallbackPhase : uint8_t {
  /// For hooks and scripts, which affect only the world. They are rolled back with the transaction.
  before_commit,
  /// For the host. It never observes a change that is then rolled back.
  after_commit
};

using EventListener = std::function<void(const Event&)>;

/// The hooks, events and callbacks that changes have triggered, in order within each phase.
class CallbackQueue {
public:
  /// Receives an exception that a callback has thrown. It is called inside the handler, so it may rethrow.
  using ExceptionHandler = std::function<void(CallbackPhase)>;

  CallbackQueue(const ChangeSet& changes, ChainBudget& budget, ExceptionHandler handle_exception)
      : changes_(changes), budget_(budget), handle_exception_(std::move(handle_exception)) {}

  SubscriptionId add_listener(CallbackPhase phase, EventKinds kinds, EventListener listener) {
    return get_stage(phase).listeners.subscribe(std::move(listener), kinds.to_ullong());
  }
  void remove_listener(CallbackPhase phase, SubscriptionId id) { get_stage(phase).listeners.unsubscribe(id); }
  bool has_listener(EventKind kind) const {
    return stages_[0].listeners.has_subscriber(to_topic(kind)) ||
           stages_[1].listeners.has_subscriber(to_topic(kind));
  }

  void push_callback(CallbackPhase phase, CallbackKey key, std::function<void()> callback);
  /// Queues `event` in each phase that has a listener for it.
  void push_event(const std::shared_ptr<const Event>& event);
  /// Removes what was queued at or after `epoch`.
  void discard_since(Epoch epoch);

  bool empty() const { return stages_[0].entries.empty() && stages_[1].entries.empty(); }
  /// Runs the callbacks of the phases up to `last_phase`, including those that they trigger. An earlier phase
  /// always goes first. Inside a callback it does nothing, so that callbacks never nest.
  void drain(CallbackPhase last_phase);

private:
  /// Has either a callback or an event.
  struct Entry {
    std::function<void()> callback;
    std::shared_ptr<const Event> event;
    CallbackKey key;
    int depth;
    Epoch epoch;
  };
  struct Stage {
    std::deque<Entry> entries;
    EventDispatcher<const Event&> listeners;
  };

  static_assert(EventKinds().size() <= 64);
  static uint64_t to_topic(EventKind kind) { return uint64_t{1} << static_cast<size_t>(kind); }
  Stage& get_stage(CallbackPhase phase) { return stages_[static_cast<size_t>(phase)]; }
  void run_next(CallbackPhase phase);

  const ChangeSet& changes_;
  ChainBudget& budget_;
  ExceptionHandler handle_exception_;
  std::array<Stage, 2> stages_;
  bool is_draining_ = false;
};

}  // namespace millwright
