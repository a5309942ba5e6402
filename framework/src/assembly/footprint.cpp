#include "assembly/footprint.hpp"

#include "core/orientation.hpp"

namespace millwright::linking {
namespace {

bool shares_face(Pos pos, const Footprint& other) {
  return std::ranges::any_of(all_directions,
                             [&](Direction side) { return other.cells.contains(pos + to_offset(side)); });
}

bool has_adjacent_port(const Footprint& footprint, const Footprint& other) {
  return std::ranges::any_of(footprint.ports, [&](Pos port) { return shares_face(port, other); });
}

}  // namespace

bool are_connected(ConnectionType type, const Footprint& a, const Footprint& b) {
  switch (type) {
    case ConnectionType::adjacency:
      return a.cells.any_of_in_box(b.get_bounds().expand(1), [&](Pos pos) { return shares_face(pos, b); });
    case ConnectionType::port_link: return has_adjacent_port(a, b) || has_adjacent_port(b, a);
    case ConnectionType::shared_block: return a.cells.overlaps(b.cells);
    case ConnectionType::proximity: break;
  }
  return true;
}

int32_t compute_box_distance(const Box& a, const Box& b) {
  const Pos gap = get_componentwise_max(a.min - b.max, b.min - a.max);
  return std::max({0, gap.x, gap.y, gap.z});
}

}  // namespace millwright::linking
