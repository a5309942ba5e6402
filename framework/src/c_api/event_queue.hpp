#pragma once

#include <deque>
#include <string>
#include <utility>

#include "simulation/simulation.hpp"

namespace millwright {

/// The newest events of the subscribed kinds.
class EventQueue {
public:
  EventQueue(Simulation& simulation, size_t capacity) : simulation_(simulation), capacity_(capacity) {}
  EventQueue(const EventQueue&) = delete;
  ~EventQueue() { simulation_.remove_listener(subscription_); }

  /// Adds `kinds` to the subscription.
  void subscribe(EventKinds kinds);
  /// Returns whether events have been discarded since the last call.
  bool take_overflow_flag() { return std::exchange(has_overflowed_, false); }
  /// Removes the oldest event and assigns its JSON to `json`. Returns false if there is none.
  bool pop_event(std::string& json);

private:
  Simulation& simulation_;
  size_t capacity_;
  EventKinds kinds_;
  SubscriptionId subscription_ = 0;
  std::deque<Event> events_;
  bool has_overflowed_ = false;
};

}  // namespace millwright
