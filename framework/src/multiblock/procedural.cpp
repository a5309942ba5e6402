#include <cmath>

#include <fmt/core.h>

#include "multiblock/imported_shape.hpp"
#include "multiblock/solid.hpp"

namespace millwright {
namespace {

enum class PatternType : uint8_t {
  sphere,
  hollow_sphere,
  dome,
  hollow_dome,
  cylinder,
  cone,
  pyramid,
  ring,
  torus,
  prism,
  hollow_cube,
  revolution,
  composite
};
constexpr auto get_enum_names(PatternType) {
  return make_names("sphere", "hollow_sphere", "dome", "hollow_dome", "cylinder", "cone", "pyramid", "ring",
                    "torus", "prism", "hollow_cube", "revolution", "composite");
}

enum class CsgOperation : uint8_t { unite, subtract, intersect };
constexpr auto get_enum_names(CsgOperation) {
  return make_names("union", "subtract", "intersect");
}

constexpr int max_radius = (max_side - 1) / 2;
constexpr int max_offset = 1024;
constexpr int max_depth = 16;
constexpr size_t max_shape_nodes = 1024;
/// The volume of sixteen maximum-size shapes.
constexpr uint64_t max_cell_visits = uint64_t{1} << 25U;

/// A parsed shape with its bounds, so that an oversized pattern is rejected before any rasterization.
struct ShapeNode {
  /// The bounds within the parent composite.
  Box box;
  CsgOperation operation = CsgOperation::unite;
  /// Set for a solid. A composite has `children` instead.
  std::function<bool(Pos)> contains;
  KeyIndex inside_key = 0;
  KeyIndex outside_key = 0;
  std::vector<ShapeNode> children;
  /// Set for a solid of revolution: the distance from the axis at which its only child, the cross section,
  /// starts.
  std::optional<int> revolution_min_radius;
};

/// The fields of one pattern, which MultiLib nests under `value`. Fields that are never read are reported as
/// unknown.
class PatternParameters {
public:
  explicit PatternParameters(const Field& pattern) : field_(pattern["value"] ? pattern["value"] : pattern) {
    if (pattern["value"]) pattern.expect_fields(make_names("type", "value"));
  }

  Field get_optional(std::string_view name) { return field_[known_fields_.emplace_back(name)]; }
  Field get_required(std::string_view name) { return field_.get_required(known_fields_.emplace_back(name)); }
  int read_integer(std::string_view name, int min, int max, std::optional<int> default_value = {}) {
    const Field field = default_value ? get_optional(name) : get_required(name);
    return static_cast<int>(field.read_integer(min, max).value_or(default_value.value_or(min)));
  }
  int read_radius(std::string_view name = "radius") { return read_integer(name, 0, max_radius); }
  int read_side_length(std::string_view name, std::optional<int> default_value = {}) {
    return read_integer(name, 1, max_side, default_value);
  }
  void reject_unknown_fields() const { field_.expect_fields(known_fields_); }

private:
  Field field_;
  std::vector<std::string_view> known_fields_{"type"};
};

Solid read_solid(PatternType type, PatternParameters& parameters) {
  switch (type) {
    case PatternType::sphere: return Solid::create_sphere(parameters.read_radius());
    case PatternType::hollow_sphere: return Solid::create_sphere(parameters.read_radius()).create_shell();
    case PatternType::dome: return Solid::create_dome(parameters.read_radius());
    case PatternType::hollow_dome:
      return parameters.get_optional("floor").read_boolean().value_or(false)
                 ? Solid::create_dome(parameters.read_radius()).create_shell()
                 : Solid::create_open_dome(parameters.read_radius());
    case PatternType::cylinder:
      return Solid::create_ring(parameters.read_radius(), 0, parameters.read_side_length("height"));
    case PatternType::cone:
      return Solid::create_cone(parameters.read_radius("base_radius"), parameters.read_side_length("height"));
    case PatternType::pyramid: return Solid::create_pyramid(parameters.read_side_length("base_size"));
    case PatternType::prism:
      return Solid::create_prism(parameters.read_integer("sides", 3, 1024), parameters.read_radius(),
                                 parameters.read_side_length("height", 1));
    case PatternType::ring: {
      const int outer = parameters.read_radius("outer_radius");
      return Solid::create_ring(outer, parameters.read_integer("inner_radius", 0, outer, 0),
                                parameters.read_side_length("height", 1));
    }
    case PatternType::torus: {
      const int major = parameters.read_radius("major_radius");
      return Solid::create_torus(major, parameters.read_integer("minor_radius", 0, max_radius - major));
    }
    default:
      return Solid::create_box({parameters.read_side_length("width"), parameters.read_side_length("height"),
                                parameters.read_side_length("depth")})
          .create_shell();
  }
}

std::optional<PatternType> read_pattern_type(const Field& field) {
  const auto text = field.read_string();
  if (!text) return std::nullopt;
  constexpr std::string_view namespace_prefix = "multilib:";
  std::string name = to_lowercase(trim(*text));
  if (name.starts_with(namespace_prefix)) name.erase(0, namespace_prefix.size());
  if (const auto type = parse_enum<PatternType>(name)) return type;
  const std::string suggestion =
      check_spelling(name.substr(name.find(':') + 1), get_enum_names(PatternType{})).get_suggestion();
  field.report_error(fmt::format("unknown pattern '{}'; expected '{}' followed by one of {}", *text,
                                 namespace_prefix, join(get_enum_names(PatternType{}))),
                     suggestion.empty() ? suggestion : std::string(namespace_prefix) + suggestion);
  return std::nullopt;
}

/// Sweeps the plane z = 0 of `cross_section` around the vertical axis of a box of `size`.
Grid revolve_grid(const Grid& cross_section, int min_radius, Pos size) {
  Grid grid(size);
  const int outer_radius = size.x / 2;
  grid.box.for_each([&](Pos pos) {
    const auto radius = static_cast<int>(std::lround(std::hypot(pos.x - outer_radius, pos.z - outer_radius)));
    const Pos source{radius - min_radius, pos.y, 0};
    if (radius <= outer_radius && cross_section.box.contains(source)) grid[pos] = cross_section[source];
  });
  return grid;
}

Grid rasterize_shape(const ShapeNode& node) {
  if (node.revolution_min_radius)
    return revolve_grid(rasterize_shape(node.children.front()), *node.revolution_min_radius, node.box.size());
  Grid grid(node.box.size());
  if (node.contains)
    grid.box.for_each([&](Pos pos) { grid[pos] = node.contains(pos) ? node.inside_key : node.outside_key; });
  for (const ShapeNode& child : node.children) {
    const Grid child_grid = rasterize_shape(child);
    const Box changed = child.operation == CsgOperation::intersect ? grid.box : grid.box.intersect(child.box);
    changed.for_each([&](Pos pos) {
      const KeyIndex key = child.box.contains(pos) ? child_grid[pos - child.box.min] : 0;
      if (child.operation == CsgOperation::unite) {
        if (grid[pos] == 0) grid[pos] = key;
      } else if ((key != 0) == (child.operation == CsgOperation::subtract)) {
        grid[pos] = 0;
      }
    });
  }
  return grid;
}

/// Crops `grid` to its non-empty cells. Returns nullopt if there are none.
std::optional<Grid> trim_grid(const Grid& grid) {
  std::optional<Box> used_bounds;
  grid.box.for_each([&](Pos pos) {
    if (grid[pos] != 0) used_bounds = used_bounds.value_or(Box::from_pos(pos)).unite(Box::from_pos(pos));
  });
  if (!used_bounds) return std::nullopt;
  Grid result(used_bounds->size());
  used_bounds->for_each([&](Pos pos) { result[pos - used_bounds->min] = grid[pos]; });
  return result;
}

class PatternReader {
public:
  PatternReader(const Field& root, IngredientReader& reader) : root_(root), reader_(reader) {}

  std::optional<ImportedShape> read() {
    const size_t initial_error_count = root_.get_error_count();
    const ShapeNode root_node = read_node(root_, 0);
    if (node_count_ > max_shape_nodes) {
      root_.report_error(fmt::format("a composite may hold at most {} shapes", max_shape_nodes));
    } else if (cell_visit_count_ > max_cell_visits) {
      root_.report_error(
          fmt::format("the shapes of a composite may cover at most {} cells in all", max_cell_visits));
    }
    if (root_.get_error_count() != initial_error_count) return std::nullopt;
    auto grid = trim_grid(rasterize_shape(root_node));
    if (!grid) root_.report_error("the pattern contains no blocks");
    return grid ? std::optional(ImportedShape{std::move(*grid), std::move(ingredients_)}) : std::nullopt;
  }

private:
  KeyIndex read_key(const Field& field) {
    if (!field) return 0;
    ingredients_.push_back(reader_.read(field));
    return static_cast<KeyIndex>(ingredients_.size());
  }

  ShapeNode read_node(const Field& field, int depth) {
    if (field && !field.is<Object>())
      field.report_expected(R"(an object such as {"type": "multilib:sphere", ...})");
    const auto type = read_pattern_type(field.get_required("type"));
    if (!type || ++node_count_ > max_shape_nodes) return {};
    PatternParameters parameters(field);
    ShapeNode node;
    if (*type == PatternType::composite) {
      node = read_composite(parameters.get_required("operations"), depth);
    } else if (*type == PatternType::revolution) {
      node = read_revolution(parameters, depth);
    } else {
      Solid solid = read_solid(*type, parameters);
      node = {.box = {{}, solid.size - Pos{1, 1, 1}}, .contains = std::move(solid.contains)};
      node.inside_key =
          read_key(parameters.get_required(*type == PatternType::hollow_cube ? "shell" : "ingredient"));
      if (*type == PatternType::hollow_cube) node.outside_key = read_key(parameters.get_optional("interior"));
    }
    parameters.reject_unknown_fields();
    cell_visit_count_ += node.box.get_volume();
    return node;
  }

  ShapeNode read_revolution(PatternParameters& parameters, int depth) {
    const int radius = parameters.read_radius("max_radius");
    ShapeNode node{.box = {{}, {2 * radius, parameters.read_side_length("height", 1) - 1, 2 * radius}},
                   .revolution_min_radius = parameters.read_integer("min_radius", 0, radius, 0)};
    const Field cross_section = parameters.get_required("cross_section");
    if (check_depth(cross_section, depth)) node.children.push_back(read_node(cross_section, depth + 1));
    return node;
  }

  static bool check_depth(const Field& field, int depth) {
    if (depth == max_depth) field.report_error(fmt::format("patterns may nest at most {} deep", max_depth));
    return depth < max_depth;
  }

  /// The box of a composite is the bounding box of its `union` operands.
  ShapeNode read_composite(const Field& operations, int depth) {
    if (!check_depth(operations, depth)) return {};
    ShapeNode composite;
    std::optional<Box> union_bounds;
    for (const Field& item : operations.read_items()) {
      if (node_count_ > max_shape_nodes ||
          !item.expect_fields(make_names("op", "provider", "dx", "dy", "dz")))
        continue;
      const auto read_offset = [&](const char* name) {
        return static_cast<int32_t>(item[name].read_integer(-max_offset, max_offset).value_or(0));
      };
      ShapeNode& node = composite.children.emplace_back(read_node(item.get_required("provider"), depth + 1));
      node.operation = item.get_required("op").read_enum<CsgOperation>().value_or(CsgOperation::unite);
      node.box = node.box.translate({read_offset("dx"), read_offset("dy"), read_offset("dz")});
      if (node.operation == CsgOperation::unite)
        union_bounds = union_bounds.value_or(node.box).unite(node.box);
    }
    if (!union_bounds && operations.is<Array>())
      operations.report_expected("a list with at least one 'union'");
    if (!union_bounds) return {};
    const Pos size = union_bounds->size();
    if (std::max({size.x, size.y, size.z}) > max_side) {
      operations.report_error(fmt::format("this composite is {}x{}x{}, and a side may be at most {} blocks",
                                          size.x, size.y, size.z, max_side));
      return {};
    }
    composite.box = union_bounds->translate(Pos{} - union_bounds->min);
    for (ShapeNode& node : composite.children) {
      node.box = node.box.translate(Pos{} - union_bounds->min);
      if (node.operation == CsgOperation::intersect) cell_visit_count_ += composite.box.get_volume();
    }
    return composite;
  }

  Field root_;
  IngredientReader& reader_;
  std::vector<Ingredient> ingredients_;
  size_t node_count_ = 0;
  uint64_t cell_visit_count_ = 0;
};

}  // namespace

std::optional<ImportedShape> read_procedural(const Field& field, IngredientReader& ingredients) {
  return PatternReader(field, ingredients).read();
}

}  // namespace millwright
