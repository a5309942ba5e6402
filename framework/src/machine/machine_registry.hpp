#pragma once

#include "core/batch_queue.hpp"
#include "machine/machine_data.hpp"

namespace millwright {

/// The machines of a world, and the timers, watches and queues that wake them. Machines never move in memory.
class MachineRegistry {
public:
  explicit MachineRegistry(MachineData& data) : data_(data) {}

  Machine* find_machine(MachineId id) const { return machines_[id.scope].find(id.id); }
  bool empty() const { return std::ranges::all_of(machines_, &IdMap<Machine>::empty); }
  bool is_running(MachineId id) const;
  /// Calls `visit(machine)` for each machine, in unspecified order.
  template <class Visitor>
  void for_each_machine(Visitor&& visit) const {
    for (const IdMap<Machine>& scope_machines : machines_) scope_machines.for_each(visit);
  }
  /// Precondition: there is no machine `id`.
  Machine& insert_machine(MachineId id, Pos core, const JobOwner& owner);
  /// Precondition: `machine` has no power node and no timer.
  void erase_machine(Machine& machine);

  // What a machine waits for.

  /// Wakes `machine` at `due_tick`, which may be never_tick, in place of its previous timer.
  void schedule_completion(Machine& machine, int64_t due_tick);
  void set_signal_watched(Machine& machine, bool is_watched);
  /// Moves `machine` to the queue for `condition`, or to none. Does nothing if `assembly_io` is null.
  void set_wait_condition(const Machine& machine, AssemblyIo* assembly_io,
                          const std::optional<WaitQueue::Condition>& condition);

  // Waking.

  /// Does nothing if there is no machine `id`.
  void wake_machine(MachineId id);
  void wake_machine(Machine& machine) {
    if (!std::exchange(machine.is_queued, true)) update_queue_.push(machine.get_order());
  }
  /// Wakes and clears `machines`. Each one registers again during its update if it still needs to.
  void wake_machines(std::set<MachineId>& machines);
  void wake_queue_heads(const WaitQueue& wait_queue);
  void wake_due_machines();
  /// Discards the cached stores and nodes of assembly `id`, and wakes the machines that waited on them.
  void invalidate_assembly_io(AssemblyId id);
  /// Call it when `member` of assembly `id` has changed, left or broken. If it has no stores to share any
  /// more, only its own entries are removed, without iterating over the other members.
  void invalidate_member_io(AssemblyId id, InstanceId member);

  bool has_woken_machines() const { return !update_queue_.empty(); }
  /// Whether a woken machine is ordered before `machine`.
  bool has_earlier_machine(const Machine& machine) const {
    return !update_queue_.empty() && update_queue_.top() < machine.get_order();
  }
  /// Calls `update(machine)` for the first woken machine until none is left. A machine cannot wake itself,
  /// but stays woken if `update` returns false.
  template <class Update>
  void update_woken_machines(Update&& update) {
    update_queue_.start_batch();
    while (!update_queue_.empty()) {
      prefetch_woken_machines();
      const MachineOrder order = update_queue_.pop();
      Machine* machine = find_machine(order.id);
      if (machine == nullptr || !machine->is_queued) continue;
      if (order == machine->get_order() && update(*machine)) {
        machine->is_queued = false;
      } else {
        update_queue_.push(machine->get_order());
      }
    }
  }
  /// Precondition: no machine is woken.
  void release_queue_memory();

private:
  void prefetch_woken_machines() const;

  MachineData& data_;
  EnumArray<MachineScope, IdMap<Machine>> machines_;
  /// May contain the ids of machines that have been erased.
  BatchQueue<MachineOrder> update_queue_;
  TimerQueue<Machine*> timers_;
};

}  // namespace millwright
