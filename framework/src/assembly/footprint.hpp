#pragma once

#include <vector>

#include "assembly/definition.hpp"
#include "multiblock/instance.hpp"

namespace millwright::linking {

/// The data on which a structure's links depend. It is a copy, so that the previous links can still be
/// counted after the blocks have changed.
struct Footprint {
  explicit Footprint(const Instance& instance)
      : cells(instance.cells.get_bounds() == instance.bounds ? instance.cells
                                                             : instance.cells.copy_with_minimal_bounds()) {}

  const Box& get_bounds() const { return cells.get_bounds(); }

  CellSet cells;
  /// Empty unless a `port_link` connection could use them.
  std::vector<Pos> ports;

  friend bool operator==(const Footprint&, const Footprint&) = default;
};

/// The new footprint of each multiblock that has changed within a structure. It is null for one that has
/// left.
using FootprintUpdate = std::vector<std::pair<InstanceId, std::unique_ptr<Footprint>>>;

/// Whether a connection of `type` links `a` and `b`. Precondition: their bounds are within its radius.
bool are_connected(ConnectionType type, const Footprint& a, const Footprint& b);

/// The Chebyshev distance: 0 for boxes that overlap, 1 for boxes that touch.
int32_t compute_box_distance(const Box& a, const Box& b);

}  // namespace millwright::linking
