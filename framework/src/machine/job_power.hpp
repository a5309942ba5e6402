#pragma once

#include "machine/power_splitter.hpp"

namespace millwright {

/// Connects jobs to power nodes, and derives their rates and due ticks from what the grid supplies.
class JobPower {
public:
  JobPower(MachineData& data, MachineRegistry& registry)
      : data_(data), registry_(registry), job_nodes_(data.environment) {}

  /// Assigns the power nodes and rate of `job`. One that `is_held` draws nothing and makes no progress.
  void update_job_power(Machine& machine, const MachineContext& context, const Job& job, bool is_held);
  /// Releases the power nodes of `machine`. Unless `job` is null, it also pauses that and ends its flows.
  void release_connections(Machine& machine, const Job* job);
  /// Call it before each tick of the grid.
  void split_power() { splitter_.split_power(); }
  /// Applies the supply that the grid has reported for the blocks at `positions` to the jobs that use their
  /// nodes.
  void handle_supply_changes(std::span<const Pos> positions);

  /// The largest batch, from 1 to `job.batch`, that the network could power in addition to its other loads.
  int64_t limit_batch_to_power(Machine& machine, const MachineContext& context, const Job& job);

private:
  void connect_job(Machine& machine, const Job& job, const PowerNodeList& nodes);
  void assume_supply(Machine& machine, const Job& job, const PowerShares& shares);
  void apply_supply(Machine& machine);
  void set_job_rate(Machine& machine, const Job* job, int64_t rate);
  int64_t update_flow_activity(const Machine& machine, const Job& job);
  int64_t get_due_tick(const Machine& machine, const Job& job) const;

  MachineData& data_;
  MachineRegistry& registry_;
  JobNodeRegistry job_nodes_;
  PowerSplitter splitter_{data_, registry_, job_nodes_};
};

}  // namespace millwright
