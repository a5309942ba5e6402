#include "multiblock/definition.hpp"

#include <fmt/core.h>

#include "multiblock/cell_rule_reader.hpp"
#include "multiblock/layers.hpp"
#include "multiblock/shape_overrides.hpp"
#include "multiblock/shapeless.hpp"

namespace millwright {
namespace {

constexpr auto known_fields = make_names(
    "uniform", "edges", "core_at", "overrides", "replace", "name", "layers", "keys", "core", "activation",
    "rotations", "mirror", "formation_mode", "priority", "wall_sharing", "no_wall_sharing", "optional",
    "variants", "shapeless", "min_size", "max_size", "shell", "interior", "pattern", "formed_property",
    "structure", "repeat", "counts", "stats", "tiers", "hooks", "require_air_in_empty_positions", "icon",
    "on_formed_sound", "on_broken_sound", "auto_place", "auto_place_overlay", "id");

/// A parsed shape, before conversion to a Pattern.
struct ParsedShape {
  /// The field at which its errors are reported.
  Field field;
  std::string name;
  Grid grid;
  KeyIndex core = 0;
  Repeats repeats;
};

void read_settings(const Field& root, MultiblockDefinition& definition) {
  definition.priority = root["priority"].read_integer(INT32_MIN, INT32_MAX).value_or(0);
  definition.rotations = root["rotations"].read_enum<Rotations>().value_or(Rotations::horizontal);
  definition.mirror = root["mirror"].read_boolean().value_or(false);
  const size_t mode =
      root["formation_mode"]
          .read_choice_index(make_names("automatic", "wrench", "automatic_and_wrench", "manual"))
          .value_or(0);
  definition.mode = mode == 3 ? FormationMode::wrench : static_cast<FormationMode>(mode);
  if (const auto property = root["formed_property"].read_string()) {
    definition.formed_property = to_lowercase(trim(*property));
    const auto validation = validate_property_token(definition.formed_property);
    if (!validation) root["formed_property"].report_error(validation.error());
    if (is_facing_or_axis(definition.formed_property))
      root["formed_property"].report_expected("true or false on a block");
  }
  for (const std::string_view name : make_names("name", "icon", "on_formed_sound", "on_broken_sound")) {
    if (const auto text = root[name].read_string()) definition.display.add(name, *text);
  }
  for (const std::string_view name : make_names("auto_place", "auto_place_overlay")) {
    if (const auto flag = root[name].read_boolean()) definition.display.add(name, *flag);
  }
}

/// Returns the name of the field that defines the shape, or "" if there is none.
std::string_view select_shape_field(const Field& root) {
  std::string_view selected = root["shapeless"].read_boolean().value_or(false) ? "shapeless" : "";
  for (const std::string_view name : make_names("min_size", "max_size", "shell", "edges", "interior")) {
    if (root[name] && !root["shapeless"])
      root[name].report_error(fmt::format(R"('{}' needs "shapeless": true)", name));
  }
  for (const std::string_view name : make_names("layers", "variants", "pattern", "structure")) {
    // As in MultiLib, `pattern` takes precedence over `layers`.
    if (!root[name] || (name == "layers" && root["pattern"])) continue;
    if (!selected.empty())
      root[name].report_error(fmt::format("'{}' and '{}' both define a shape; remove one", selected, name));
    if (selected.empty()) selected = name;
  }
  if (selected.empty())
    root.report_error("a multiblock needs one of layers, variants, shapeless, pattern and structure");
  if (selected == "shapeless" && root["repeat"])
    root["repeat"].report_error("a shapeless multiblock has no layers to repeat");
  for (const std::string_view name : make_names("core_at", "overrides", "replace")) {
    if (root[name] && !selected.empty() && selected != "pattern" && selected != "structure")
      root[name].report_error(
          fmt::format("'{}' needs 'structure' or 'pattern'; with '{}', use symbols", name, selected));
  }
  return selected;
}

void read_layered_shape(const Field& parent, KeyTable& key_table, const KeyTable::Symbols& symbols,
                        std::vector<ParsedShape>& parsed_shapes) {
  auto grid = read_layers(parent.get_required("layers"), key_table, symbols);
  if (grid)
    parsed_shapes.push_back({parent["layers"], {}, std::move(*grid), key_table.resolve_core_key(symbols)});
}

std::vector<ParsedShape> read_variants(const Field& variants, KeyTable& key_table,
                                       const KeyTable::Symbols& shared_symbols) {
  std::vector<ParsedShape> parsed_shapes;
  if (variants.is<Array>() && variants.value().get<Array>()->empty())
    variants.report_expected("a list of at least one");
  for (const Field& variant : variants.read_items()) {
    if (!variant.expect_fields(make_names("name", "layers", "keys"))) continue;
    const size_t index = parsed_shapes.size();
    read_layered_shape(variant, key_table, key_table.read_keys(variant["keys"], shared_symbols),
                       parsed_shapes);
    const std::string_view name = variant["name"].read_string().value_or("");
    if (const size_t length = count_characters(name); length > Id::max_length)
      variant["name"].report_stricter_error(
          fmt::format("this name has {} characters; the limit is {}", length, Id::max_length));
    if (index < parsed_shapes.size()) parsed_shapes[index].name = name;
  }
  return parsed_shapes;
}

uint64_t compute_max_volume(const MultiblockDefinition& definition, std::span<const ParsedShape> shapes) {
  const auto get_volume = [](Pos size) { return Box{{1, 1, 1}, size}.get_volume(); };
  uint64_t volume = definition.shapeless ? get_volume(definition.shapeless->max_size) : 1;
  for (const ParsedShape& shape : shapes)
    volume = std::max(volume, get_volume(shape.repeats.compute_max_size(shape.grid.box.size())));
  return volume;
}

void add_pattern(const ParsedShape& parsed_shape, MultiblockDefinition& definition) {
  auto pattern = Pattern::create(parsed_shape.grid, parsed_shape.repeats, definition.keys, parsed_shape.core,
                                 definition.get_orientations());
  if (!pattern) {
    return parsed_shape.field.report_error(
        parsed_shape.core != 0 ? "the core must appear in a layer whose repeat 'min' is at least 1"
                               : "a multiblock needs a block that is not air, optional or 'any'");
  }
  const Pos size = parsed_shape.repeats.compute_max_size(parsed_shape.grid.box.size());
  definition.max_side_length = std::max({definition.max_side_length, size.x, size.y, size.z});
  definition.has_core = parsed_shape.core != 0;
  pattern->name = parsed_shape.name;
  definition.patterns.push_back(std::move(*pattern));
}

}  // namespace

bool MultiblockDefinition::allows_orientation(const Orientation& orientation) const {
  const int rotation_count = rotations == Rotations::none         ? 1
                             : rotations == Rotations::horizontal ? 4
                                                                  : Orientation::rotation_count;
  return (mirror || !orientation.is_mirrored()) &&
         orientation.get_index() % Orientation::rotation_count < rotation_count;
}

std::vector<Orientation> MultiblockDefinition::get_orientations() const {
  std::vector<Orientation> allowed;
  for (int number = 0; number < Orientation::count; ++number) {
    if (const Orientation orientation(number); allows_orientation(orientation))
      allowed.push_back(orientation);
  }
  return allowed;
}

bool is_core_block(const MultiblockDefinition& definition, const BlockState& block) {
  const auto lists_block = [&](KeyIndex key) {
    return contains(definition.keys[key].ingredient.get_block_ids(), block.block.id);
  };
  if (!definition.has_core) return false;
  if (definition.shapeless) return lists_block(definition.shapeless->core);
  return std::ranges::any_of(definition.patterns, lists_block, &Pattern::get_anchor_key);
}

std::shared_ptr<MultiblockDefinition> read_multiblock(const Id& id, const Field& root,
                                                      IngredientReader& ingredients,
                                                      const StructureResolver& find_structure) {
  auto definition = std::make_shared<MultiblockDefinition>();
  const size_t initial_error_count = root.get_error_count();
  definition->id = id;
  if (!root.expect_fields(known_fields)) return definition;
  read_settings(root, *definition);

  KeyTable key_table(root, *definition, ingredients);
  const KeyTable::Symbols symbols = key_table.read_keys(root["keys"]);
  const std::string_view shape = select_shape_field(root);
  std::vector<ParsedShape> parsed_shapes;
  if (shape == "layers") read_layered_shape(root, key_table, symbols, parsed_shapes);
  if (shape == "variants") parsed_shapes = read_variants(root["variants"], key_table, symbols);
  if (shape == "pattern" || shape == "structure") {
    auto imported_shape = shape == "pattern" ? read_procedural(root[shape], ingredients)
                                             : read_structure(root[shape], ingredients, find_structure);
    if (!imported_shape) return definition;
    // The keys of ignored `layers` are not reported as unused.
    for (const auto& [symbol, key] : symbols) {
      if (root["layers"]) key_table.resolve_symbol(symbol, symbols, root);
    }
    key_table.import_shape(*imported_shape, symbols);
    const KeyIndex core = apply_shape_overrides(root, imported_shape->grid, key_table, symbols);
    parsed_shapes.push_back({root[shape], {}, std::move(imported_shape->grid), core});
  }
  if (shape == "shapeless") {
    const ShapelessSpec& shapeless = definition->shapeless.emplace(read_shapeless(root, key_table, symbols));
    definition->max_side_length =
        std::max({shapeless.max_size.x, shapeless.max_size.y, shapeless.max_size.z});
    definition->has_core = shapeless.core != 0;
  }
  for (ParsedShape& parsed_shape : parsed_shapes)
    parsed_shape.repeats = read_repeats(root["repeat"], parsed_shape.grid.box.size());
  read_cell_rules(root, key_table, symbols);
  read_definition_stats(root["stats"], key_table, symbols, compute_max_volume(*definition, parsed_shapes));
  key_table.finalize_keys();
  if (root.get_error_count() > initial_error_count) return definition;
  for (const ParsedShape& parsed_shape : parsed_shapes) add_pattern(parsed_shape, *definition);
  return definition;
}

}  // namespace millwright
