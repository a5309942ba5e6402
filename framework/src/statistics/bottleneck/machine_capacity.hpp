#pragma once

#include "statistics/bottleneck/factory_graph.hpp"
#include "statistics/statistics.hpp"

namespace millwright {

/// How fast a machine could run a recipe if its inputs never ran out and its outputs always fitted.
struct MachineCapacity {
  /// The duration and the size of a job.
  int64_t ticks = 1;
  int64_t batch = 1;
  /// The fraction of get_max_rate that its power supply allows, or for a generator its load.
  double power_fraction = 1;

  /// In runs per second.
  double get_max_rate() const {
    return static_cast<double>(batch * ticks_per_second) / static_cast<double>(ticks);
  }
};

MachineCapacity estimate_capacity(const FactoryGraph::MachineNode& node, const Recipe& recipe,
                                  const MachineInspector& inspector, const Statistics& statistics,
                                  MachineEnvironment& environment);

}  // namespace millwright
