#include "machine/machine_registry.hpp"

#include <cassert>

#include "assembly/assemblies.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {

bool MachineRegistry::is_running(MachineId id) const {
  const Machine* machine = find_machine(id);
  return machine != nullptr && machine->is_running;
}

Machine& MachineRegistry::insert_machine(MachineId id, Pos core, const JobOwner& owner) {
  assert(find_machine(id) == nullptr);
  return machines_[id.scope].insert_or_assign(id.id, {.id = id, .core = core, .owner = owner});
}

void MachineRegistry::erase_machine(Machine& machine) {
  assert(machine.shares.empty() && machine.timer == no_timer && !machine.is_running);
  const MachineId id = machine.id;
  set_signal_watched(machine, false);
  if (const Assembly* assembly = data_.find_assembly(id))
    set_wait_condition(machine, data_.io_cache.find_shared_io(*assembly), std::nullopt);
  machines_[id.scope].erase(id.id);
}

void MachineRegistry::schedule_completion(Machine& machine, int64_t due_tick) {
  assert(machine.due_tick == (machine.timer == no_timer ? never_tick : timers_.get_tick(machine.timer)));
  if (std::exchange(machine.due_tick, due_tick) == due_tick) return;
  timers_.cancel(machine.timer);
  if (due_tick != never_tick) machine.timer = timers_.schedule(due_tick, &machine);
}

void MachineRegistry::set_signal_watched(Machine& machine, bool is_watched) {
  if (std::exchange(machine.is_signal_watched, is_watched) != is_watched)
    data_.environment.set_signal_watched(machine.core, is_watched);
}

void MachineRegistry::set_wait_condition(const Machine& machine, AssemblyIo* assembly_io,
                                         const std::optional<WaitQueue::Condition>& condition) {
  if (assembly_io == nullptr) return;
  if (const auto next_head = assembly_io->wait_queue.enqueue_machine(machine.get_order(), condition))
    wake_machine(*next_head);
}

void MachineRegistry::wake_machine(MachineId id) {
  if (Machine* machine = find_machine(id)) wake_machine(*machine);
}

void MachineRegistry::wake_machines(std::set<MachineId>& machines) {
  for (const MachineId id : std::exchange(machines, {})) wake_machine(id);
}

void MachineRegistry::wake_queue_heads(const WaitQueue& wait_queue) {
  for (const auto& [condition, queue] : wait_queue.get_queues()) wake_machine(queue.begin()->id);
}

void MachineRegistry::wake_due_machines() {
  timers_.pop_due(data_.get_current_tick(), [&](Machine* machine) {
    machine->timer = no_timer;
    machine->due_tick = never_tick;
    wake_machine(*machine);
  });
}

void MachineRegistry::invalidate_assembly_io(AssemblyId id) {
  AssemblyIo* assembly_io = data_.io_cache.find_assembly_io(id);
  if (assembly_io == nullptr) return;
  for (const auto& [condition, queue] : assembly_io->wait_queue.get_queues()) {
    for (const MachineOrder waiter : queue) wake_machine(waiter.id);
  }
  wake_machines(assembly_io->subscribers);
  data_.io_cache.invalidate_assembly(id);
}

void MachineRegistry::invalidate_member_io(AssemblyId id, InstanceId member) {
  AssemblyIo* assembly_io = data_.io_cache.find_assembly_io(id);
  if (assembly_io == nullptr) return;
  const auto instance = data_.multiblocks.find(member);
  const bool may_share_stores = instance != nullptr && instance->state != InstanceState::unformed &&
                                data_.assemblies.find_by_member(member) != nullptr;
  if (may_share_stores || !assembly_io->inventory.try_remove_member(member))
    return invalidate_assembly_io(id);
  for (auto& members : assembly_io->power_nodes) members.erase(member);
  assembly_io->wait_queue.enqueue_machine({0, {MachineScope::multiblock, member}}, std::nullopt);
  wake_queue_heads(assembly_io->wait_queue);
  wake_machines(assembly_io->subscribers);
}

void MachineRegistry::prefetch_woken_machines() const {
  const auto find_io = [&](MachineOrder order) {
    return order.id.scope == MachineScope::multiblock ? data_.io_cache.find_structure_io(order.id.id)
                                                      : nullptr;
  };
  prefetch_upcoming(
      update_queue_.get_upcoming(),
      [&](MachineOrder order) {
        prefetch_object(find_machine(order.id));
        prefetch_object(find_io(order));
        data_.observer.prefetch_machine(order.id);
      },
      [&](MachineOrder order) {
        const Machine* machine = find_machine(order.id);
        const StructureIo* structure_io = find_io(order);
        if (machine == nullptr || structure_io == nullptr) return;
        prefetch_object(machine->master);
        data_.jobs.prefetch_jobs(machine->job_hint);
        for (const StoreBlock* block : structure_io->blocks) prefetch_object(block);
        for (const RoleStores* role : {&structure_io->inputs, &structure_io->outputs}) {
          for (const Store* store : role->stores) prefetch_object(store);
        }
      });
}

void MachineRegistry::release_queue_memory() {
  assert(update_queue_.empty());
  update_queue_ = {};
}

}  // namespace millwright
