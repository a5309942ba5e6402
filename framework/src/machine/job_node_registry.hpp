#pragma once

#include "core/pos_map.hpp"
#include "machine/machine.hpp"
#include "machine/machine_environment.hpp"

namespace millwright {

/// Sets each node's watts to the sum over the jobs that use it. A node has several jobs if machines share a
/// hatch, or if an assembly and its master both run jobs.
class JobNodeRegistry {
public:
  struct User {
    MachineId machine;
    Milliwatts watts;
  };

  explicit JobNodeRegistry(MachineEnvironment& environment) : environment_(environment) {}

  /// Replaces the shares of `machine`, whose nodes then have their own settings again unless another job uses
  /// them.
  void set_shares(Machine& machine, PowerUse use, const PowerShares& shares);
  /// Sorted by machine id.
  std::span<const User> get_users(Pos pos, PowerUse use) const;
  /// Returns the total of the users of a node, apart from `machine`.
  Milliwatts sum_other_watts(Pos pos, PowerUse use, MachineId machine) const;
  /// Returns the value for Job::supply from the last tick of the grid. Power that is drawn from a producer is
  /// allocated to its users in order.
  int64_t read_supply(const Machine& machine) const;

private:
  /// If `watts` is empty, `machine` stops using the node.
  void set_watts(Pos pos, PowerUse use, MachineId machine, std::optional<Milliwatts> watts);

  MachineEnvironment& environment_;
  PerPowerUse<PosMap<SmallVector<User, 1>>> users_;
};

}  // namespace millwright
