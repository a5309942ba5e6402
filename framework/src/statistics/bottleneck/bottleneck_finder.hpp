#pragma once

#include "machine/machines.hpp"
#include "statistics/statistics.hpp"

namespace millwright {

/// Finds what limits a machine in the steady state, from the capacities of everything that is connected to
/// it. So the result does not depend on the phases of jobs and links. It changes no saved state.
struct BottleneckFinder {
  Bottleneck find_bottleneck(const MachineInfo& info) const;

  const Machines& machines;
  const Multiblocks& multiblocks;
  const Assemblies& assemblies;
  const MachineCatalog& catalog;
  const Statistics& statistics;
  MachineEnvironment& environment;
};

}  // namespace millwright
