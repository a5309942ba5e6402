#pragma once

#include "machine/machine_registry.hpp"

namespace millwright {

/// Passes the changes of stores to machines: it updates the indexes of assemblies, ends the flows that a
/// store can no longer serve, and wakes the machines that wait.
class StoreChangeHandler {
public:
  StoreChangeHandler(MachineData& data, MachineRegistry& registry) : data_(data), registry_(registry) {}

  bool has_pending_changes() const { return !data_.stores.data.notifier.pending.blocks.empty(); }
  void process_changes() {
    if (has_pending_changes()) process_pending_blocks();
  }
  /// Reports the stores whose flows may end on this tick.
  void report_due_flows();
  /// Ends the flows of the stores of `block`, which is about to be erased.
  void end_all_flows(StoreBlock& block);

private:
  void process_pending_blocks();
  void process_block(StoreBlock& block);
  void check_flows(StoreBlock& block);
  void end_flows(const Store& store);
  template <class Visitor>
  void for_each_assembly_io(InstanceId member, Visitor&& visit) const;

  MachineData& data_;
  MachineRegistry& registry_;
  TimerQueue<StoreBlock*> flow_timers_;
};

}  // namespace millwright
