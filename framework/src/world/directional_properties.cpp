#include "world/directional_properties.hpp"

#include <optional>
#include <span>

namespace millwright {
namespace {

/// A property value that is defined by two directions.
struct DirectionPairValue {
  std::string_view text;
  Direction first;
  Direction second;
};

/// The two ends of a level rail, in any order.
constexpr std::array<DirectionPairValue, 6> level_rail_shapes{{
    {"north_south", Direction::north, Direction::south},
    {"east_west", Direction::east, Direction::west},
    {"south_east", Direction::south, Direction::east},
    {"south_west", Direction::south, Direction::west},
    {"north_west", Direction::north, Direction::west},
    {"north_east", Direction::north, Direction::east},
}};

/// The higher end of a sloped rail, and the vertical direction in which it leads.
constexpr std::array<DirectionPairValue, 8> sloped_rail_shapes{{
    {"ascending_north", Direction::north, Direction::up},
    {"ascending_south", Direction::south, Direction::up},
    {"ascending_east", Direction::east, Direction::up},
    {"ascending_west", Direction::west, Direction::up},
    {"ascending_south", Direction::north, Direction::down},
    {"ascending_north", Direction::south, Direction::down},
    {"ascending_west", Direction::east, Direction::down},
    {"ascending_east", Direction::west, Direction::down},
}};

/// The front and the top of a jigsaw block or a crafter.
constexpr std::array<DirectionPairValue, 12> front_and_top_values{{
    {"north_up", Direction::north, Direction::up},
    {"south_up", Direction::south, Direction::up},
    {"east_up", Direction::east, Direction::up},
    {"west_up", Direction::west, Direction::up},
    {"up_north", Direction::up, Direction::north},
    {"up_south", Direction::up, Direction::south},
    {"up_east", Direction::up, Direction::east},
    {"up_west", Direction::up, Direction::west},
    {"down_north", Direction::down, Direction::north},
    {"down_south", Direction::down, Direction::south},
    {"down_east", Direction::down, Direction::east},
    {"down_west", Direction::down, Direction::west},
}};

std::string_view transform_direction_pair(std::span<const DirectionPairValue> values, bool is_ordered,
                                          std::string_view text, const Orientation& orientation) {
  const auto source = std::ranges::find(values, text, &DirectionPairValue::text);
  if (source == values.end()) return text;
  const Direction first = orientation.apply(source->first);
  const Direction second = orientation.apply(source->second);
  const auto target = std::ranges::find_if(values, [&](const DirectionPairValue& value) {
    return (value.first == first && value.second == second) ||
           (!is_ordered && value.first == second && value.second == first);
  });
  return target != values.end() ? target->text : text;
}

std::string_view transform_direction(std::string_view text, const Orientation& orientation) {
  const auto direction = parse_enum<Direction>(text);
  return direction ? get_enum_name(orientation.apply(*direction)) : text;
}

std::string_view transform_axis(std::string_view text, const Orientation& orientation) {
  if (text != "x" && text != "y" && text != "z") return text;
  const Pos axis = orientation.apply(Pos{text == "x", text == "y", text == "z"});
  return axis.x != 0 ? "x" : axis.y != 0 ? "y" : "z";
}

/// Whether left and right are exchanged, as seen from above.
bool is_handedness_reversed(const Orientation& orientation) {
  return orientation.is_mirrored() != (orientation.apply(Direction::up) == Direction::down);
}

/// Exchanges left and right in `text` if it is one of `values`, which lists each left value before its right.
std::string_view transform_handedness(std::span<const std::string_view> values, std::string_view text,
                                      const Orientation& orientation) {
  const auto source = std::ranges::find(values, text);
  if (source == values.end() || !is_handedness_reversed(orientation)) return text;
  return values[static_cast<size_t>(source - values.begin()) ^ 1U];
}

/// The `rotation` of a sign, banner or skull counts sixteenths of a turn clockwise from south.
std::string_view transform_rotation(std::string_view text, const Orientation& orientation) {
  static constexpr auto values =
      make_names("0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15");
  static constexpr std::array clockwise{Direction::south, Direction::west, Direction::north, Direction::east};
  const auto step_count = std::ranges::find(values, text) - values.begin();
  if (step_count == 16 || orientation.get_axes().y.y == 0) return text;
  const auto quarter_turns =
      std::ranges::find(clockwise, orientation.apply(Direction::south)) - clockwise.begin();
  return values.at(
      (4 * quarter_turns + (is_handedness_reversed(orientation) ? 16 - step_count : step_count)) % 16);
}

std::string_view transform_value(PropertyView property, const Orientation& orientation) {
  const auto [name, value] = property;
  if (name == "facing") return transform_direction(value, orientation);
  if (name == "axis") return transform_axis(value, orientation);
  if (name == "rotation") return transform_rotation(value, orientation);
  if (name == "orientation") return transform_direction_pair(front_and_top_values, true, value, orientation);
  if (name == "hinge" || name == "type")
    return transform_handedness(make_names("left", "right"), value, orientation);
  if (name == "vertical_direction" && orientation.get_axes().y.y < 0)
    return transform_direction(value, orientation);
  if (name != "shape") return value;
  if (value.starts_with("ascending_"))
    return transform_direction_pair(sloped_rail_shapes, true, value, orientation);
  return transform_handedness(make_names("inner_left", "inner_right", "outer_left", "outer_right"),
                              transform_direction_pair(level_rail_shapes, false, value, orientation),
                              orientation);
}

}  // namespace

PropertyView transform_property(PropertyView property, const Orientation& orientation) {
  if (orientation == Orientation()) return property;
  return {transform_direction(property.name, orientation), transform_value(property, orientation)};
}

bool is_directional_property(PropertyView property) {
  for (int index = 1; index < Orientation::count; ++index) {
    if (transform_property(property, Orientation(index)) != property) return true;
  }
  return false;
}

}  // namespace millwright
