#pragma once

#include "power/topology.hpp"

namespace millwright::power {

/// Prefetches what solving the next few of `upcoming` will read. See prefetch_upcoming.
void prefetch_solves(const Topology& topology, std::span<const NetworkId> upcoming);

}  // namespace millwright::power
