#pragma once

#include <array>
#include <cstdint>

#include "core/enum_names.hpp"
#include "millwright/geometry.hpp"

namespace millwright {

/// A face of a block. The order matches Direction for a block that faces north.
enum class Face : uint8_t { front, back, right, left, up, down };
constexpr auto get_enum_names(Face) {
  return make_names("front", "back", "right", "left", "up", "down");
}

/// One of the 48 rotations and reflections of a shape that is defined facing north. Indices 0 to 3 are
/// upright and face north, east, south and west; 4 to 23 are the other rotations; 24 to 47 are the same
/// rotations of the shape mirrored in x. Indices are persisted and are used to break ties.
class Orientation {
public:
  static constexpr int rotation_count = 24;
  static constexpr int count = 48;

  /// The images of the three unit vectors.
  struct Axes {
    Pos apply(Pos pos) const { return x * pos.x + y * pos.y + z * pos.z; }

    Pos x;
    Pos y;
    Pos z;
  };

  constexpr Orientation() = default;
  explicit Orientation(int index) : index_(static_cast<uint8_t>(index)) {}
  /// Returns the upright orientation for a horizontal `facing`, or one pitched about x for up and down.
  static Orientation from_facing(Direction facing);

  int get_index() const { return index_; }
  bool is_mirrored() const { return index_ >= rotation_count; }
  Direction get_facing() const { return apply(Direction::north); }

  /// Copy the result before a loop over many positions.
  const Axes& get_axes() const { return all_axes[index_]; }
  Pos apply(Pos pos) const { return get_axes().apply(pos); }
  Pos apply_inverse(Pos pos) const {
    return {compute_dot_product(get_axes().x, pos), compute_dot_product(get_axes().y, pos),
            compute_dot_product(get_axes().z, pos)};
  }
  Box apply(const Box& box) const { return Box::from_corners(apply(box.min), apply(box.max)); }
  Direction apply(Direction direction) const;
  Direction apply(Face face) const { return apply(static_cast<Direction>(face)); }

  friend bool operator==(Orientation, Orientation) = default;

private:
  static const std::array<Axes, count> all_axes;

  static int32_t compute_dot_product(Pos a, Pos b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

  uint8_t index_ = 0;
};

}  // namespace millwright
