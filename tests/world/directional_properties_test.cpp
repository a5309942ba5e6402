#include "world/directional_properties.hpp"

#include <gtest/gtest.h>

#include "core/text.hpp"

namespace millwright {
namespace {

const Orientation quarter_turn(1);
const Orientation mirror_x(Orientation::rotation_count);

std::string transform_text(std::string_view text, const Orientation& orientation) {
  const auto tokens = split(text, '=');
  const auto [name, value] = transform_property({tokens[0], tokens[1]}, orientation);
  return join(std::array{name, value}, "=");
}

struct PropertyCase {
  const char* original;
  const char* turned_clockwise;
  const char* mirrored_in_x;
};

constexpr auto property_cases = std::to_array<PropertyCase>({
    {"facing=east", "facing=south", "facing=west"},
    {"axis=x", "axis=z", "axis=x"},
    {"rotation=0", "rotation=4", "rotation=0"},
    {"rotation=13", "rotation=1", "rotation=3"},
    {"orientation=east_up", "orientation=south_up", "orientation=west_up"},
    {"orientation=down_west", "orientation=down_north", "orientation=down_east"},
    {"east=true", "south=true", "west=true"},
    {"north=tall", "east=tall", "north=tall"},
    {"up=true", "up=true", "up=true"},
    {"shape=east_west", "shape=north_south", "shape=east_west"},
    {"shape=north_east", "shape=south_east", "shape=north_west"},
    {"shape=ascending_west", "shape=ascending_north", "shape=ascending_east"},
    {"shape=inner_left", "shape=inner_left", "shape=inner_right"},
    {"shape=outer_right", "shape=outer_right", "shape=outer_left"},
    {"shape=straight", "shape=straight", "shape=straight"},
    {"hinge=left", "hinge=left", "hinge=right"},
    {"type=right", "type=right", "type=left"},
    {"type=top", "type=top", "type=top"},
    {"mode=left", "mode=left", "mode=left"},
});

TEST(DirectionalProperties, TurnAndMirrorWithTheirBlock) {
  for (const PropertyCase& property : property_cases) {
    EXPECT_EQ(transform_text(property.original, quarter_turn), property.turned_clockwise);
    EXPECT_EQ(transform_text(property.original, mirror_x), property.mirrored_in_x);
  }
}

TEST(DirectionalProperties, TwoTransformsEqualTheirComposition) {
  std::vector<Orientation> level_orientations;
  for (int index = 0; index < Orientation::count; ++index) {
    if (Orientation(index).get_axes().y.y != 0) level_orientations.emplace_back(index);
  }
  const Pos probe{1, 2, 3};
  for (const Orientation& first : level_orientations) {
    for (const Orientation& second : level_orientations) {
      const Orientation combined =
          *std::ranges::find(level_orientations, second.apply(first.apply(probe)),
                             [&](const Orientation& each) { return each.apply(probe); });
      for (const PropertyCase& property : property_cases) {
        // A jigsaw block that faces sideways has no upside-down state.
        if (std::string_view(property.original).ends_with("_up") && first.get_axes().y.y < 0) continue;
        if (std::string_view(property.original).ends_with("_up") && second.get_axes().y.y < 0) continue;
        EXPECT_EQ(transform_text(transform_text(property.original, first), second),
                  transform_text(property.original, combined));
      }
    }
  }
}

TEST(DirectionalProperties, AValueWithNoTiltedFormIsUnchanged) {
  const Orientation tilted = Orientation::from_facing(Direction::up);
  EXPECT_EQ(transform_text("north=true", tilted), "up=true");
  EXPECT_EQ(transform_text("shape=north_south", tilted), "shape=north_south");
  EXPECT_EQ(transform_text("rotation=5", tilted), "rotation=5");
}

}  // namespace
}  // namespace millwright
