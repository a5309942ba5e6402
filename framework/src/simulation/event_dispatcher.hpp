#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/scoped_value.hpp"

namespace millwright {

/// Identifies a subscription within its dispatcher. 0 identifies none.
using SubscriptionId = uint64_t;

/// A list of subscribers, called in subscription order. A subscriber may subscribe and unsubscribe, itself
/// included; a new subscriber first receives the next notification.
///
/// A system publishes only from propagate_changes, so another system that subscribes may modify any system.
/// Code outside the simulation must instead be called through CallbackQueue.
template <class... Args>
class EventDispatcher {
public:
  using Subscriber = std::function<void(Args...)>;
  /// One bit for each topic. The owner of the dispatcher defines the topics.
  using TopicMask = uint64_t;
  static constexpr TopicMask all_topics = ~TopicMask{0};

  SubscriptionId subscribe(Subscriber subscriber, TopicMask topics = all_topics) {
    subscriptions_.push_back({last_id_ + 1, topics, std::make_unique<Subscriber>(std::move(subscriber))});
    subscribed_topics_ |= topics;
    return ++last_id_;
  }

  /// Does nothing if `id` is unknown.
  void unsubscribe(SubscriptionId id) {
    subscribed_topics_ = 0;
    for (Subscription& subscription : subscriptions_) {
      if (subscription.id == id) subscription.topics = 0;
      subscribed_topics_ |= subscription.topics;
    }
    has_cancelled_subscriptions_ = true;
    erase_cancelled_subscriptions();
  }

  bool has_subscriber(TopicMask topics) const { return (subscribed_topics_ & topics) != 0; }

  void publish(Args... args) {
    for_each_subscriber(all_topics, [&](const Subscriber& subscriber) { subscriber(args...); });
  }

  /// Calls `visit` with each subscriber to any of `topics`.
  template <class Visit>
  void for_each_subscriber(TopicMask topics, Visit&& visit) {
    {
      const ScopedValue iterating(is_iterating_, true);
      const size_t count = subscriptions_.size();
      for (size_t index = 0; index < count; ++index) {
        if ((subscriptions_[index].topics & topics) != 0) visit(*subscriptions_[index].subscriber);
      }
    }
    erase_cancelled_subscriptions();
  }

private:
  struct Subscription {
    SubscriptionId id;
    /// 0 once it is cancelled.
    TopicMask topics;
    /// On the heap, so that it does not move while it runs.
    std::unique_ptr<Subscriber> subscriber;
  };

  void erase_cancelled_subscriptions() {
    if (!has_cancelled_subscriptions_ || is_iterating_) return;
    has_cancelled_subscriptions_ = false;
    std::erase_if(subscriptions_, [](const Subscription& subscription) { return subscription.topics == 0; });
  }

  std::vector<Subscription> subscriptions_;
  SubscriptionId last_id_ = 0;
  TopicMask subscribed_topics_ = 0;
  bool is_iterating_ = false;
  bool has_cancelled_subscriptions_ = false;
};

}  // namespace millwright
