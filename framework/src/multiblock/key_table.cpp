#include "multiblock/key_table.hpp"

#include <fmt/core.h>

namespace millwright {
namespace {

Ingredient remove_property(const Ingredient& ingredient, const std::string& property) {
  auto options = ingredient.get_alternatives();
  for (Ingredient::Alternative& option : options) {
    option.properties.erase(property);
    option.placement_properties.erase(property);
  }
  return Ingredient(std::move(options));
}

std::string format_missing_key_error(std::string_view symbol) {
  return fmt::format("the symbol '{}' has no key; add it to 'keys'", symbol);
}

}  // namespace

KeyTable::Symbols KeyTable::read_keys(const Field& keys, Symbols symbols) {
  for (const auto& [symbol, key, value] : keys.read_entries()) {
    if (count_characters(symbol) != 1) {
      key.report_error(fmt::format("the symbol '{}' must be one character", symbol));
    } else if (symbol == " ") {
      key.report_error(
          "a space cannot have a key; for air, set 'require_air_in_empty_positions' or use a symbol");
    } else {
      unused_keys_.emplace(
          symbols[std::string(symbol)] = add_key(ingredients_.read(value), std::string(symbol)), key);
    }
  }
  return symbols;
}

KeyIndex KeyTable::add_key(Ingredient ingredient, std::string symbol) {
  if (definition_.keys.size() > UINT16_MAX) {
    root_.report_error(fmt::format("a multiblock may have at most {} keys", UINT16_MAX));
    return UINT16_MAX;
  }
  const bool is_optional = ingredient.accepts_any_block();
  definition_.keys.push_back({std::move(symbol), std::move(ingredient), is_optional});
  return static_cast<KeyIndex>(definition_.keys.size() - 1);
}

KeyIndex KeyTable::get_space_key() {
  if (!space_key_) {
    const bool requires_air = root_["require_air_in_empty_positions"].read_boolean().value_or(false);
    space_key_ = requires_air ? add_key(*ingredients_.parse("minecraft:air")) : 0;
  }
  return *space_key_;
}

KeyIndex KeyTable::resolve_symbol(std::string_view symbol, const Symbols& symbols, const Field& location) {
  const KeyIndex* key = find_or_null(symbols, symbol);
  if (key == nullptr) {
    location.report_error(format_missing_key_error(symbol));
    return 0;
  }
  unused_keys_.erase(*key);
  placed_keys_.insert(*key);
  return *key;
}

KeyIndex KeyTable::resolve_core_key(const Symbols& symbols) {
  const auto symbol = root_["core"].read_string();
  const KeyIndex key = symbol ? resolve_symbol(*symbol, symbols, root_["core"]) : 0;
  if (key != 0) core_keys_.insert(key);
  return key;
}

void KeyTable::mark_symbol_used(std::string_view symbol) {
  const auto has_symbol = [&](KeyIndex key) { return definition_.keys[key].symbol == symbol; };
  // If a layer uses the symbol, an unused key for it is one that every variant overrides.
  if (std::ranges::none_of(placed_keys_, has_symbol))
    std::erase_if(unused_keys_, [&](const auto& entry) { return has_symbol(entry.first); });
}

Ingredient KeyTable::read_ingredient_or_symbol(const Field& field, const Symbols& symbols) {
  const KeyIndex* key = field.is<std::string>() ? find_or_null(symbols, *field.read_string()) : nullptr;
  if (key == nullptr) return ingredients_.read(field);
  unused_keys_.erase(*key);
  return definition_.keys[*key].ingredient;
}

Ingredient KeyTable::read_rule_ingredient(const Field& field, const Symbols& symbols) {
  return remove_property(read_ingredient_or_symbol(field, symbols), definition_.formed_property);
}

CellFilter KeyTable::create_cell_filter(std::string_view symbol, const Field& location) {
  CellFilter filter{std::string(symbol)};
  const std::vector<Key*> keys = find_keys(symbol, location);
  for (const Key* key : keys) {
    if (!imported_keys_.empty() || (!definition_.shapeless && placed_keys_.contains(get_index(key))))
      filter.keys.push_back(get_index(key));
  }
  if (keys.empty() || !filter.keys.empty()) return filter;
  filter.ingredient = remove_property(keys.front()->ingredient, definition_.formed_property);
  if (const auto* part_keys = find_or_null(box_parts_, symbol)) filter.keys = *part_keys;
  return filter;
}

void KeyTable::import_shape(ImportedShape& imported_shape, const Symbols& symbols) {
  imported_symbols_ = symbols;
  const KeyIndex space_key = get_space_key();
  for (Ingredient& ingredient : imported_shape.ingredients) add_imported_key(std::move(ingredient));
  for (KeyIndex& key : imported_shape.grid.cells) key = key == 0 ? space_key : imported_keys_[key - 1].index;
}

KeyIndex KeyTable::add_imported_key(Ingredient ingredient, std::string symbol) {
  std::vector<Id> block_ids = ingredient.get_block_ids();
  imported_keys_.push_back({add_key(std::move(ingredient)), std::move(block_ids), std::move(symbol)});
  return imported_keys_.back().index;
}

KeyIndex KeyTable::find_imported_core(const Grid& grid) {
  std::vector<bool> named(definition_.keys.size());
  for (const Key* key : find_keys(root_["core"])) named[get_index(key)] = true;
  // As with `layers`, the core is the first occurrence from the top.
  KeyIndex core = 0;
  grid.box.any_of([&](Pos pos) {
    const KeyIndex key = grid[{pos.x, grid.box.max.y - pos.y, pos.z}];
    if (named[key]) core_keys_.insert(core = key);
    return core != 0;
  });
  if (core == 0 && contains(named, true))
    root_["core"].report_error("'overrides' leaves no block for the core");
  return core;
}

KeyIndex KeyTable::add_core_copy(KeyIndex source) {
  const std::vector<Key*> named_keys = find_keys(root_["core"]);
  if (!named_keys.empty() && !contains(named_keys, &definition_.keys[source])) {
    root_["core"].report_error(fmt::format("'core' does not name the block at 'core_at', which is {}",
                                           definition_.keys[source].ingredient.describe()));
  }
  ImportedKey copy = *std::ranges::find(imported_keys_, source, &ImportedKey::index);
  core_copy_ = copy.index = add_key({});
  definition_.keys[copy.index] = definition_.keys[source];
  imported_keys_.push_back(std::move(copy));
  return *core_copy_;
}

std::vector<Key*> KeyTable::find_imported_keys(std::string_view name, const Field& location) {
  const KeyIndex* symbol = find_or_null(imported_symbols_, name);
  if (symbol != nullptr) unused_keys_.erase(*symbol);
  const auto expected = symbol != nullptr ? definition_.keys[*symbol].ingredient
                                          : location.unwrap_or_report(ingredients_.parse(trim(name)));
  if (!expected) return {};
  const std::vector<Id> blocks = expected->get_block_ids();
  std::vector<Key*> keys;
  for (const ImportedKey& imported : imported_keys_) {
    if (symbol != nullptr && imported.symbol == name) keys.push_back(&definition_.keys[imported.index]);
  }
  if (!keys.empty()) return keys;
  SpellChecker spelling(expected->describe());
  for (const ImportedKey& imported : imported_keys_) {
    Key& key = definition_.keys[imported.index];
    const std::vector<Id>& key_blocks = imported.block_ids;
    if (std::ranges::find_first_of(key_blocks, blocks) != key_blocks.end()) keys.push_back(&key);
    if (!key_blocks.empty()) spelling.add_candidate(key_blocks.front().get_text());
  }
  if (keys.empty())
    location.report_error(fmt::format("the shape holds no {}", expected->describe()),
                          spelling.get_suggestion());
  return keys;
}

std::vector<Key*> KeyTable::find_keys(std::string_view symbol, const Field& location) {
  if (!imported_keys_.empty()) return find_imported_keys(symbol, location);
  std::vector<Key*> keys;
  for (Key& key : definition_.keys) {
    if (!symbol.empty() && key.symbol == symbol) keys.push_back(&key);
  }
  if (keys.empty()) location.report_error(format_missing_key_error(symbol));
  return keys;
}

std::vector<Key*> KeyTable::find_keys(const Field& symbol) {
  const auto text = symbol.read_string();
  return text ? find_keys(*text, symbol) : std::vector<Key*>();
}

void KeyTable::finalize_keys() {
  const bool wall_sharing = root_["wall_sharing"].read_boolean().value_or(false);
  for (Key& key : definition_.keys) {
    key.is_shareable = wall_sharing;
    key.ingredient = remove_property(key.ingredient, definition_.formed_property);
    if (key.original) key.original = remove_property(*key.original, definition_.formed_property);
  }
  definition_.has_shareable_keys = wall_sharing;
  for (const Field& symbol : root_["no_wall_sharing"].read_items()) {
    for (Key* key : find_keys(symbol)) key->is_shareable = false;
  }
  for (const Field& symbol : root_["optional"].read_items()) {
    for (Key* key : find_keys(symbol)) {
      if (get_index(key) != core_copy_) key->is_optional = definition_.has_optional = true;
    }
  }
  for (Key* key : find_keys(root_["activation"])) {
    if (key->is_optional)
      root_["activation"].report_expected("a symbol that is not optional and names its blocks");
    key->is_activator = definition_.has_activation = true;
  }
  for (const KeyIndex core : core_keys_) {
    if (!definition_.keys[core].requires_block())
      root_["core"].report_expected("a block that is not air, optional or 'any'");
  }
  for (const auto& [key, location] : unused_keys_) {
    location.report_warning(fmt::format("the key '{}' is not used", definition_.keys[key].symbol));
  }
}

}  // namespace millwright
