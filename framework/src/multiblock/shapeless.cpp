#include "multiblock/shapeless.hpp"

namespace millwright {
namespace {

/// The same as in MultiLib.
constexpr Pos default_max_size{64, 64, 64};

std::optional<Pos> read_size(const Field& field) {
  if (!field) return std::nullopt;
  const std::vector<Field> sides = field.is<Array>() ? field.read_items() : std::vector<Field>();
  if (sides.size() != 3) {
    field.report_expected("[x, y, z], such as [3, 4, 3]");
    return std::nullopt;
  }
  const auto read_side_length = [&](size_t index) {
    return int(sides[index].read_integer(1, max_side).value_or(0));
  };
  const Pos size{read_side_length(0), read_side_length(1), read_side_length(2)};
  return size.x * size.y * size.z != 0 ? std::optional(size) : std::nullopt;
}

Ingredient merge_ingredients(const Ingredient& a, const Ingredient& b) {
  auto options = a.get_alternatives();
  options.insert(options.end(), b.get_alternatives().begin(), b.get_alternatives().end());
  return Ingredient(std::move(options));
}

bool are_orientations_equivalent(const ShapelessSpec& shapeless, std::span<const Key> keys,
                                 const Orientation& a, const Orientation& b) {
  const auto has_same_size = [&](Pos size) {
    return a.apply(Box{{}, size}).size() == b.apply(Box{{}, size}).size();
  };
  return has_same_size(shapeless.min_size) && has_same_size(shapeless.max_size) &&
         std::ranges::all_of(keys, [&](const Key& key) { return key.ingredient.is_equivalent_under(a, b); });
}

}  // namespace

ShapelessSpec read_shapeless(const Field& root, KeyTable& key_table, const KeyTable::Symbols& symbols) {
  ShapelessSpec shapeless{.min_size = read_size(root["min_size"]).value_or(Pos{1, 1, 1}),
                          .max_size = read_size(root["max_size"]).value_or(default_max_size),
                          .core = key_table.resolve_core_key(symbols)};
  if (get_componentwise_min(shapeless.min_size, shapeless.max_size) != shapeless.min_size)
    root["min_size"].report_expected("at most 'max_size' on each side");

  const std::vector<Key>& keys = key_table.get_definition().keys;
  const Ingredient core = keys[shapeless.core].ingredient;
  Ingredient any_key;
  for (const auto& [symbol, key] : symbols) {
    if (key_table.resolve_symbol(symbol, symbols, root) != shapeless.core)
      any_key = merge_ingredients(any_key, keys[key].ingredient);
  }
  const auto add_part_key = [&](const Field& field) {
    const KeyIndex key =
        key_table.add_key(merge_ingredients(key_table.read_ingredient_or_symbol(field, symbols), core));
    if (field.is<std::string>()) key_table.add_box_part(*field.read_string(), key);
    return key;
  };
  if (!root["shell"] && symbols.empty()) root.report_error("a shapeless multiblock needs 'shell' or 'keys'");
  shapeless.shell =
      root["shell"] ? add_part_key(root["shell"]) : key_table.add_key(merge_ingredients(any_key, core));
  shapeless.edges = root["edges"] ? add_part_key(root["edges"]) : shapeless.shell;
  constexpr auto surface_error = "the surface of a shapeless multiblock cannot be air or 'any'";
  if (keys[shapeless.shell].ingredient.accepts_air())
    root[root["shell"] ? "shell" : "keys"].report_error(surface_error);
  if (root["edges"] && keys[shapeless.edges].ingredient.accepts_air())
    root["edges"].report_error(surface_error);
  if (root["interior"]) shapeless.interior = add_part_key(root["interior"]);
  if (!root["interior"] && !root["shell"]) shapeless.interior = shapeless.shell;

  for (const Orientation& orientation : key_table.get_definition().get_orientations()) {
    const auto is_equivalent = [&](const Orientation& other) {
      return are_orientations_equivalent(shapeless, keys, other, orientation);
    };
    if (std::ranges::none_of(shapeless.orientations, is_equivalent))
      shapeless.orientations.push_back(orientation);
  }
  return shapeless;
}

}  // namespace millwright
