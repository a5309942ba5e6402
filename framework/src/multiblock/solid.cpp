#include "multiblock/solid.hpp"

#include <cmath>
#include <numbers>
#include <vector>

#include "core/orientation.hpp"

namespace millwright {
namespace {

int64_t compute_square(int64_t n) {
  return n * n;
}

/// Creates a solid around a vertical axis. `predicate` takes the distance² from the axis and the y
/// coordinate.
template <class Predicate>
Solid create_solid_of_revolution(int radius, int height, Predicate predicate) {
  return {{2 * radius + 1, height, 2 * radius + 1}, [=](Pos pos) {
            return predicate(compute_square(pos.x - radius) + compute_square(pos.z - radius), pos.y);
          }};
}

}  // namespace

Solid Solid::create_box(Pos size) {
  return {size, [](Pos) { return true; }};
}

Solid Solid::create_sphere(int radius) {
  return create_solid_of_revolution(radius, 2 * radius + 1, [=](int64_t distance_squared, int y) {
    return distance_squared + compute_square(y - radius) <= compute_square(radius);
  });
}

Solid Solid::create_dome(int radius) {
  return create_solid_of_revolution(radius, radius + 1, [=](int64_t distance_squared, int y) {
    return distance_squared + compute_square(y) <= compute_square(radius);
  });
}

Solid Solid::create_open_dome(int radius) {
  return {{2 * radius + 1, radius + 1, 2 * radius + 1},
          [radius, shell = create_sphere(radius).create_shell()](Pos pos) {
            return shell.contains(pos + Pos{0, radius, 0});
          }};
}

Solid Solid::create_ring(int outer_radius, int inner_radius, int height) {
  return create_solid_of_revolution(outer_radius, height, [=](int64_t distance_squared, int) {
    return distance_squared >= compute_square(inner_radius) &&
           distance_squared <= compute_square(outer_radius);
  });
}

Solid Solid::create_cone(int base_radius, int height) {
  const int top = std::max(1, height - 1);
  return create_solid_of_revolution(base_radius, height, [=](int64_t distance_squared, int y) {
    return distance_squared * compute_square(top) <= compute_square(base_radius) * compute_square(top - y);
  });
}

Solid Solid::create_pyramid(int base_size) {
  return {{base_size, (base_size + 1) / 2, base_size}, [=](Pos pos) {
            return std::min(pos.x, pos.z) >= pos.y && std::max(pos.x, pos.z) < base_size - pos.y;
          }};
}

Solid Solid::create_torus(int major_radius, int minor_radius) {
  // (sqrt(distance_squared) - major)² + dy² <= minor², squared again to eliminate the root.
  return create_solid_of_revolution(
      major_radius + minor_radius, 2 * minor_radius + 1, [=](int64_t distance_squared, int y) {
        const int64_t lhs = distance_squared + compute_square(major_radius) +
                            compute_square(y - minor_radius) - compute_square(minor_radius);
        return lhs <= 0 || compute_square(lhs) <= 4 * compute_square(major_radius) * distance_squared;
      });
}

Solid Solid::create_prism(int side_count, int radius, int height) {
  // Cells on an edge are included regardless of floating-point rounding.
  constexpr double epsilon = 1e-9;
  const double half_sector = std::numbers::pi / side_count;
  const Box base{{}, {2 * radius, 0, 2 * radius}};
  std::vector<bool> inside;
  base.for_each([&](Pos pos) {
    const double angle = std::fmod(std::abs(std::atan2(pos.z - radius, pos.x - radius)), 2 * half_sector);
    const double projected_distance =
        std::hypot(pos.x - radius, pos.z - radius) * std::cos(angle - half_sector);
    inside.push_back(projected_distance <= radius * std::cos(half_sector) + epsilon);
  });
  return {{2 * radius + 1, height, 2 * radius + 1}, [=](Pos pos) {
            return inside[base.get_index({pos.x, 0, pos.z})];
          }};
}

Solid Solid::create_shell() const {
  const Box bounds{{}, size - Pos{1, 1, 1}};
  return {size, [bounds, is_inside = contains](Pos pos) {
            return is_inside(pos) && (bounds.is_on_surface(pos) ||
                                      !std::ranges::all_of(all_directions, [&](Direction direction) {
                                        return is_inside(pos + to_offset(direction));
                                      }));
          }};
}

}  // namespace millwright
