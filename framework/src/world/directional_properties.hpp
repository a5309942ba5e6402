#pragma once

#include <string_view>

#include "core/orientation.hpp"

// How Minecraft's block properties change when their block is rotated or mirrored.

namespace millwright {

struct PropertyView {
  std::string_view name;
  std::string_view value;

  friend bool operator==(const PropertyView&, const PropertyView&) = default;
};

/// Returns `property` after its block is transformed by `orientation`. A side property such as `north`
/// changes its name; the others change their value. A value that has no transformed form, such as the shape
/// of a rail on a wall, stays as it is. The result refers to `property` or to static storage.
PropertyView transform_property(PropertyView property, const Orientation& orientation);

/// Whether some orientation changes `property`.
bool is_directional_property(PropertyView property);

/// Whether `name` gives the direction of the block as a whole.
inline bool is_facing_or_axis(std::string_view name) {
  return name == "facing" || name == "axis";
}

}  // namespace millwright
