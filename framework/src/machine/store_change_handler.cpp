#include "machine/store_change_handler.hpp"

#include "assembly/assemblies.hpp"
#include "store/store_plan.hpp"

namespace millwright {

/// Visits the cached entry of each assembly that contains `member`.
template <class Visitor>
void StoreChangeHandler::for_each_assembly_io(InstanceId member, Visitor&& visit) const {
  if (!data_.io_cache.has_assembly_io()) return;
  for (const Assembly* assembly : data_.assemblies.list_enclosing(member)) {
    if (AssemblyIo* assembly_io = data_.io_cache.find_assembly_io(assembly->id)) visit(*assembly_io);
  }
}

void StoreChangeHandler::process_pending_blocks() {
  auto& [blocks, stacks] = data_.stores.data.notifier.pending;
  // Ending a flow appends to both lists.
  for (size_t index = 0; index < blocks.size(); ++index) {
    prefetch_upcoming(std::span(blocks).subspan(index), prefetch_object<StoreBlock>,
                      std::mem_fn(&StoreBlock::prefetch_stores));
    process_block(*blocks[index]);
  }
  if (!data_.io_cache.has_assembly_io()) stacks.clear();
  for (const auto& stack : stacks) {
    for (const InstanceId owner : stack.first->block.owners) {
      for_each_assembly_io(owner, [&](AssemblyIo& assembly_io) {
        assembly_io.inventory.update_stack(*stack.first, stack.second);
      });
    }
  }
  blocks.clear();
  stacks.clear();
}

void StoreChangeHandler::process_block(StoreBlock& block) {
  block.is_change_pending = false;
  if (std::exchange(block.has_new_contents, false)) data_.changes.stores.push_back(block.pos);
  check_flows(block);
  // A machine that is woken sets the flag again if it still waits.
  const bool wakes_owners = std::exchange(block.may_have_waiting_owner, false);
  for (const InstanceId owner : block.owners) {
    Machine* machine = wakes_owners ? registry_.find_machine({MachineScope::multiblock, owner}) : nullptr;
    if (machine != nullptr && machine->waits_for_stores) registry_.wake_machine(*machine);
    for_each_assembly_io(owner, [&](AssemblyIo& assembly_io) {
      assembly_io.inventory.update_block(block);
      registry_.wake_queue_heads(assembly_io.wait_queue);
    });
  }
}

/// If a store cannot serve all of its flows on the next tick, their jobs claim it again in turn.
void StoreChangeHandler::check_flows(StoreBlock& block) {
  int64_t tick_count = never_tick;
  for (const auto& store : block.stores) {
    if (!store->flows) continue;
    const int64_t sustainable_ticks = count_sustainable_ticks(*store);
    if (sustainable_ticks == 0) {
      end_flows(*store);
    } else {
      tick_count = std::min(tick_count, sustainable_ticks);
    }
  }
  flow_timers_.cancel(block.flow_timer);
  if (tick_count != never_tick)
    block.flow_timer = flow_timers_.schedule(data_.get_current_tick() + tick_count, &block);
}

void StoreChangeHandler::end_flows(const Store& store) {
  const auto is_at_store = [&](const StoreFlow& flow) {
    return flow.pos == store.block.pos && flow.store == store.name;
  };
  while (store.flows) {
    const Pos core = store.flows->flow_counts.begin()->first;
    for (const Job& job : data_.jobs.get_jobs_at(core)) {
      if (std::ranges::any_of(job.flows, is_at_store)) data_.jobs.set_flows(core, job, {}, false);
    }
    for (const MachineId id : data_.list_machine_ids_at(core)) registry_.wake_machine(id);
  }
}

void StoreChangeHandler::end_all_flows(StoreBlock& block) {
  for (const auto& store : block.stores) end_flows(*store);
  flow_timers_.cancel(block.flow_timer);
}

void StoreChangeHandler::report_due_flows() {
  flow_timers_.pop_due(data_.get_current_tick(), [&](StoreBlock* block) {
    block->flow_timer = no_timer;
    data_.stores.data.notifier.report_change(*block);
  });
}

}  // namespace millwright
