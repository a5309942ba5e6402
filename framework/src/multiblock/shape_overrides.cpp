#include "multiblock/shape_overrides.hpp"

#include <fmt/core.h>

namespace millwright {
namespace {

std::optional<Pos> read_grid_position(const Field& field, const Grid& grid) {
  if (!field) return std::nullopt;
  const std::vector<Field> items = field.is<Array>() ? field.read_items() : std::vector<Field>();
  if (items.size() != 3) {
    field.report_expected("[x, y, z], counted from 0 at the lowest corner");
    return std::nullopt;
  }
  const size_t initial_error_count = field.get_error_count();
  const auto read_coordinate = [&](size_t index) {
    return int32_t(items[index].read_integer(INT32_MIN, INT32_MAX).value_or(-1));
  };
  const Pos pos{read_coordinate(0), read_coordinate(1), read_coordinate(2)};
  if (field.get_error_count() > initial_error_count) return std::nullopt;
  if (grid.box.contains(pos)) return pos;
  field.report_error(fmt::format("the cell {} is outside the shape, which spans 0 0 0 to {}", to_text(pos),
                                 to_text(grid.box.max)));
  return std::nullopt;
}

/// Returns the symbol that `field` holds, or "" if it holds an ingredient.
std::string find_override_symbol(const Field& field, const KeyTable::Symbols& symbols) {
  const std::string_view text = field.is<std::string>() ? *field.read_string() : "";
  return symbols.contains(text) ? std::string(text) : "";
}

/// Whether `selector` names the block of `original`, and none of its properties contradicts it.
bool is_selected_block(const Ingredient& selector, const Ingredient& original) {
  return std::ranges::any_of(selector.get_alternatives(), [&](const Ingredient::Alternative& selected) {
    const std::vector<Id> selected_ids = Ingredient({selected}).get_block_ids();
    return std::ranges::any_of(original.get_alternatives(), [&](const Ingredient::Alternative& option) {
      const auto is_compatible = [&](const auto& property) {
        const auto found = option.properties.find(property.first);
        return found == option.properties.end() || found->second == property.second;
      };
      const bool is_named = option.block ? contains(selected_ids, *option.block)
                                         : option.tag != nullptr && option.tag == selected.tag;
      return is_named && std::ranges::all_of(selected.properties, is_compatible);
    });
  });
}

/// Each block is replaced at most once, by the first entry that names it.
void apply_replacements(const Field& field, KeyTable& key_table, const KeyTable::Symbols& symbols) {
  std::vector<Key>& keys = key_table.get_definition().keys;
  for (const auto& [name, location, value] : field.read_entries()) {
    const auto selector = location.unwrap_or_report(key_table.get_ingredient_reader().parse(trim(name)));
    const Ingredient replacement = key_table.read_ingredient_or_symbol(value, symbols);
    if (!selector) continue;
    bool is_found = false;
    SpellChecker spelling(selector->describe());
    for (KeyTable::ImportedKey& imported : key_table.get_imported_keys()) {
      Key& key = keys[imported.index];
      if (!imported.block_ids.empty()) spelling.add_candidate(imported.block_ids.front().get_text());
      if (!is_selected_block(*selector, key.original.value_or(key.ingredient))) continue;
      is_found = true;
      if (key.original) continue;
      key.original = std::exchange(key.ingredient, replacement);
      key.is_optional = replacement.accepts_any_block();
      imported.symbol = find_override_symbol(value, symbols);
      std::ranges::copy(replacement.get_block_ids(), std::back_inserter(imported.block_ids));
    }
    if (!is_found)
      location.report_error(fmt::format("the shape holds no {}", selector->describe()),
                            spelling.get_suggestion());
  }
}

void apply_cell_overrides(const Field& field, Grid& grid, KeyTable& key_table,
                          const KeyTable::Symbols& symbols) {
  std::map<std::pair<std::string, std::string>, KeyIndex> keys_by_ingredient;
  HashSet<Pos> overridden_cells;
  for (const Field& item : field.read_items()) {
    if (!item.expect_fields(make_names("at", "ingredient"))) continue;
    const auto pos = read_grid_position(item.get_required("at"), grid);
    const Ingredient ingredient =
        key_table.read_ingredient_or_symbol(item.get_required("ingredient"), symbols);
    if (!pos) continue;
    if (!overridden_cells.insert(*pos).second)
      item["at"].report_error(fmt::format("the cell {} is listed twice", to_text(*pos)));
    const std::string symbol = find_override_symbol(item["ingredient"], symbols);
    KeyIndex& key = keys_by_ingredient[{symbol, ingredient.describe()}];
    if (key == 0) key = key_table.add_imported_key(ingredient, symbol);
    grid[*pos] = key;
  }
}

}  // namespace

KeyIndex apply_shape_overrides(const Field& root, Grid& grid, KeyTable& key_table,
                               const KeyTable::Symbols& symbols) {
  apply_replacements(root["replace"], key_table, symbols);
  apply_cell_overrides(root["overrides"], grid, key_table, symbols);
  if (!root["core_at"]) return key_table.find_imported_core(grid);
  const auto pos = read_grid_position(root["core_at"], grid);
  if (!pos) return 0;
  if (grid[*pos] == 0 || !key_table.get_definition().keys[grid[*pos]].requires_block()) {
    root["core_at"].report_error(fmt::format(
        "the cell {} may be empty; the core needs a block that is not air or 'any'", to_text(*pos)));
    return 0;
  }
  return grid[*pos] = key_table.add_core_copy(grid[*pos]);
}

}  // namespace millwright
