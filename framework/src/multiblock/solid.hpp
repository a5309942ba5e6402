#pragma once

#include <functional>

#include "millwright/geometry.hpp"

namespace millwright {

/// A geometric solid on the block grid, with its minimum corner at (0, 0, 0). Round solids contain the cells
/// whose distance² from the centre is at most radius², in exact arithmetic.
struct Solid {
  Pos size;
  /// Precondition: the position is within `size`.
  std::function<bool(Pos)> contains;

  static Solid create_box(Pos size);
  static Solid create_sphere(int radius);
  /// The upper half of a sphere, including its middle layer.
  static Solid create_dome(int radius);
  /// The upper half of the shell of a sphere, including its middle layer. It has no floor.
  static Solid create_open_dome(int radius);
  /// Both radii are inclusive. An `inner_radius` of 0 gives a cylinder.
  static Solid create_ring(int outer_radius, int inner_radius, int height);
  /// Tapers linearly to one block in the top layer.
  static Solid create_cone(int base_radius, int height);
  static Solid create_pyramid(int base_size);
  static Solid create_torus(int major_radius, int minor_radius);
  /// The base is a regular polygon with vertices at `radius` from the centre, one of them toward +x.
  static Solid create_prism(int side_count, int radius, int height);

  /// Returns the cells that have an exterior face. No face-connected path leads from the interior to the
  /// exterior.
  Solid create_shell() const;
};

}  // namespace millwright
