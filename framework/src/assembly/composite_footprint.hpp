#pragma once

#include <array>

#include "assembly/footprint.hpp"
#include "assembly/scaled_box_index.hpp"

namespace millwright::linking {

/// The footprint of an assembly: one part for each multiblock that it contains at any depth. The cost of
/// changing a part is logarithmic in their number, and independent of the distances between them.
class CompositeFootprint {
public:
  using Parts = HashMap<InstanceId, std::unique_ptr<Footprint>>;

  /// The multiblocks whose part may have to be added, replaced or removed. May have duplicates.
  std::vector<InstanceId> stale_parts;

  const Parts& get_parts() const { return parts_; }
  /// Empty if there are no parts.
  const Box& get_bounds() const { return bounds_; }
  /// A null `part` removes multiblock `id`.
  void set_part(InstanceId id, std::unique_ptr<Footprint> part);

  /// Whether a connection of `type` links any part to `other`. Precondition: `type` is not proximity.
  bool is_connected(ConnectionType type, const Footprint& other) const;
  bool is_connected(ConnectionType type, const CompositeFootprint& other) const;

private:
  static constexpr Box empty_bounds{{0, 0, 0}, {-1, -1, -1}};

  void count_corners(const Box& box, int increment);

  Parts parts_;
  ScaledBoxIndex<const Footprint*> index_{3};
  /// For each axis, the number of minimum and maximum corners of parts at each coordinate.
  std::array<std::map<int32_t, int>, 3> corner_counts_;
  Box bounds_ = empty_bounds;
};

}  // namespace millwright::linking
