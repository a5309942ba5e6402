#pragma once

#include <span>

#include "power/flow_network.hpp"
#include "power/units.hpp"

namespace millwright::power {

/// One device's request and result in one step of a solve.
struct Claim {
  /// The maximum power that the device can supply or receive.
  Milliwatts max_share;
  /// The power allocated to it.
  Milliwatts share;
  /// Claims of one tier are contiguous in their list, and earlier tiers are filled first.
  uint32_t tier;
  Vertex vertex;
  uint32_t device;
  /// Its index in the input list.
  uint32_t input_index = 0;
};

/// Distributes `amount` as if one milliwatt at a time, round-robin within each tier, in list order.
void distribute_amount(std::span<Claim> claims, Int128 amount);

/// Distributes as much as the edge capacities allow, skipping a claim once no flow can increase its share.
/// Downstream, `claims` supply the unmet demand of the vertices; upstream, they receive the surplus. The
/// vertices' own supply and demand take precedence. Reorders `claims` and leaves their shares applied to the
/// vertex supplies. `total_supply` is the sum of the vertex supplies.
void allocate_evenly(FlowNetwork& flow, FlowDirection direction, std::span<Claim> claims,
                     Int128 total_supply);

/// Processes `claims` in order. Each gets its `max_share` if that and all earlier shares are feasible
/// together, and 0 otherwise. `total_supply` is the sum of the vertex supplies, and the vertices' own demand
/// must be feasible. Returns an amount of supply that could be added at any vertex without changing the
/// result.
Int128 admit_in_order(FlowNetwork& flow, std::span<Claim> claims, Int128 total_supply);

}  // namespace millwright::power
