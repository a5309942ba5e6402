#include "core/orientation.hpp"

namespace millwright {
namespace {

struct RotationBasis {
  Direction front;
  Direction top;
};

constexpr std::array<RotationBasis, Orientation::rotation_count> all_rotation_bases = [] {
  using enum Direction;
  std::array<RotationBasis, Orientation::rotation_count> rotations{};
  size_t next_index = 0;
  for (const Direction top : {up, south, north, east, west, down}) {
    for (const Direction front : {north, east, south, west, up, down}) {
      if (front != top && front != get_opposite(top)) rotations[next_index++] = {front, top};
    }
  }
  return rotations;
}();

constexpr Pos compute_cross_product(Pos a, Pos b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace

constinit const std::array<Orientation::Axes, Orientation::count> Orientation::all_axes = [] {
  std::array<Axes, count> result{};
  for (int index = 0; index < count; ++index) {
    const Pos y = to_offset(all_rotation_bases[index % rotation_count].top);
    const Pos z = to_offset(get_opposite(all_rotation_bases[index % rotation_count].front));
    result[index] = {index < rotation_count ? compute_cross_product(y, z) : compute_cross_product(z, y), y,
                     z};
  }
  return result;
}();

Orientation Orientation::from_facing(Direction facing) {
  const Direction top = facing == Direction::up     ? Direction::south
                        : facing == Direction::down ? Direction::north
                                                    : Direction::up;
  const auto* rotation = std::ranges::find_if(all_rotation_bases, [&](RotationBasis candidate) {
    return candidate.front == facing && candidate.top == top;
  });
  return Orientation(static_cast<int>(rotation - all_rotation_bases.begin()));
}

Direction Orientation::apply(Direction direction) const {
  const Pos rotated = apply(to_offset(direction));
  return *std::ranges::find(all_directions, rotated, to_offset);
}

}  // namespace millwright
