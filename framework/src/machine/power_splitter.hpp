#pragma once

#include "machine/job_node_registry.hpp"
#include "machine/machine_registry.hpp"

namespace millwright {

/// Divides the power of the jobs whose machines have several nodes. The nodes are never joined, so no power
/// passes through a machine. A machine costs work on each tick only while it has nodes in more than one
/// sub-network.
class PowerSplitter {
public:
  PowerSplitter(MachineData& data, const MachineRegistry& registry, JobNodeRegistry& job_nodes)
      : data_(data), registry_(registry), job_nodes_(job_nodes) {}

  /// Returns the shares that `job` has until split_power next runs: its previous ones, if they still fit.
  PowerShares select_shares(const Machine& machine, const Job& job, const PowerNodeList& nodes,
                            Milliwatts watts);
  /// Returns the most, up to `limit`, that could reach `machine` through `nodes` for `ticks` ticks, after
  /// other loads.
  Milliwatts sum_spare_power(Machine& machine, const PowerNodeList& nodes, Milliwatts limit, int64_t ticks);
  /// Call it before each tick of the grid.
  void split_power();

private:
  struct Split {
    Machine* machine;
    PowerUse use;
    /// One for each sub-network.
    PowerNodeList nodes;
    PowerShares shares;
  };

  PowerNodeList list_connected_nodes(const PowerNodeList& nodes, PowerUse use) const;
  std::vector<Split> take_contested_machines();
  Milliwatts get_spare_power(const Machine& machine, Pos node, Milliwatts limit, int64_t ticks) const;
  Milliwatts claim_spare_power(Machine& machine, const PowerNodeList& nodes, Milliwatts limit, int64_t ticks);
  void split_offer(Split& split);
  void split_demands(std::span<Split> splits);
  void save_shares(Machine& machine, PowerUse use, const PowerShares& shares);

  MachineData& data_;
  const MachineRegistry& registry_;
  JobNodeRegistry& job_nodes_;
  /// The machines whose jobs have shares, and those of them that the next split_power must visit. Both may
  /// contain stale ids.
  std::set<MachineId> machines_;
  std::set<MachineId> pending_machines_;
  uint64_t topology_revision_ = 0;
};

}  // namespace millwright
