#include "assembly/composite_footprint.hpp"

namespace millwright::linking {

void CompositeFootprint::count_corners(const Box& box, int increment) {
  for (const Pos corner : {box.min, box.max}) {
    const std::array coordinates{corner.x, corner.y, corner.z};
    for (size_t axis = 0; axis < coordinates.size(); ++axis) {
      const auto entry = corner_counts_[axis].try_emplace(coordinates[axis], 0).first;
      entry->second += increment;
      if (entry->second == 0) corner_counts_[axis].erase(entry);
    }
  }
}

void CompositeFootprint::set_part(InstanceId id, std::unique_ptr<Footprint> part) {
  if (const auto* old_part = find_or_null(parts_, id)) {
    index_.erase((*old_part)->get_bounds(), old_part->get());
    count_corners((*old_part)->get_bounds(), -1);
    parts_.erase(id);
  }
  if (part) {
    index_.insert(part->get_bounds(), part.get());
    count_corners(part->get_bounds(), 1);
    parts_.emplace(id, std::move(part));
  }
  const auto& [x, y, z] = corner_counts_;
  bounds_ = parts_.empty() ? empty_bounds
                           : Box{{x.begin()->first, y.begin()->first, z.begin()->first},
                                 {x.rbegin()->first, y.rbegin()->first, z.rbegin()->first}};
}

bool CompositeFootprint::is_connected(ConnectionType type, const Footprint& other) const {
  return std::ranges::any_of(index_.list_overlapping(other.get_bounds().expand(1)),
                             [&](const Footprint* part) { return are_connected(type, *part, other); });
}

bool CompositeFootprint::is_connected(ConnectionType type, const CompositeFootprint& other) const {
  if (other.parts_.size() < parts_.size()) return other.is_connected(type, *this);
  return std::ranges::any_of(index_.list_overlapping(other.bounds_.expand(1)),
                             [&](const Footprint* part) { return other.is_connected(type, *part); });
}

}  // namespace millwright::linking
