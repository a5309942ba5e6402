#include "c_api/event_queue.hpp"

#include "command/event_json.hpp"

namespace millwright {

void EventQueue::subscribe(EventKinds kinds) {
  const SubscriptionId subscription = simulation_.add_listener(kinds_ | kinds, [this](const Event& event) {
    if (events_.size() == capacity_) {
      events_.pop_front();
      has_overflowed_ = true;
    }
    events_.push_back(event);
  });
  kinds_ |= kinds;
  simulation_.remove_listener(std::exchange(subscription_, subscription));
}

bool EventQueue::pop_event(std::string& json) {
  if (events_.empty()) return false;
  json.clear();
  write_event_json(events_.front(), json);
  events_.pop_front();
  return true;
}

}  // namespace millwright
