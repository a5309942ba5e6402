#pragma once

#include <map>
#include <optional>
#include <set>

#include "machine/catalog.hpp"

namespace millwright {

/// The machines of one assembly that are waiting for its stores to change. They share the same stores, so if
/// one is blocked, all with the same condition are blocked. Each condition therefore has a queue, in
/// order of turn: a change wakes only the head, which wakes its successor when it leaves the queue.
class WaitQueue {
public:
  struct Condition {
    /// Waits for the inputs of any recipe of this machine definition.
    Id recipe_machine;
    /// Waits for this much free output space.
    int64_t free_space = 0;
    /// Waits for a condition specific to this machine.
    std::optional<MachineId> single_machine;

    friend auto operator<=>(const Condition&, const Condition&) = default;
  };

  using Queue = std::set<MachineOrder>;

  /// Moves `machine` to the queue for `condition`, or dequeues it if `condition` is empty. Returns the
  /// machine that becomes the head of its previous queue, if any.
  std::optional<MachineId> enqueue_machine(MachineOrder machine, const std::optional<Condition>& condition) {
    std::optional<MachineId> next_head;
    if (const Entry* previous = find_or_null(entries_, machine.id)) {
      if (previous->condition == condition && previous->order == machine) return next_head;
      Queue& queue = queues_.at(previous->condition);
      const bool was_head = is_head(machine.id);
      queue.erase(previous->order);
      if (was_head && !queue.empty()) next_head = queue.begin()->id;
      if (queue.empty()) queues_.erase(previous->condition);
      entries_.erase(machine.id);
    }
    if (!condition) return next_head;
    entries_.emplace(machine.id, Entry{*condition, machine});
    queues_[*condition].insert(machine);
    return next_head;
  }

  bool is_head(MachineId machine) const {
    const Entry* entry = find_or_null(entries_, machine);
    return entry != nullptr && queues_.at(entry->condition).begin()->id == machine;
  }
  /// No queue is empty.
  const std::map<Condition, Queue>& get_queues() const { return queues_; }

private:
  struct Entry {
    Condition condition;
    MachineOrder order;
  };

  std::map<Condition, Queue> queues_;
  HashMap<MachineId, Entry> entries_;
};

}  // namespace millwright
