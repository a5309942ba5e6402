#pragma once

#include <set>

#include "multiblock/imported_shape.hpp"

namespace millwright {

/// The keys of a definition during parsing: maps symbols to keys and tracks which keys are used.
class KeyTable {
public:
  using Symbols = std::map<std::string, KeyIndex, std::less<>>;

  /// A key of a procedural pattern or a structure file, and the names that refer to it.
  struct ImportedKey {
    KeyIndex index;
    std::vector<Id> block_ids;
    /// The symbol that `replace` or `overrides` assigned, or empty.
    std::string symbol;
  };

  KeyTable(const Field& root, MultiblockDefinition& definition, IngredientReader& ingredients)
      : root_(root), definition_(definition), ingredients_(ingredients) {}

  /// Adds the symbols of the `keys` object to `symbols`, replacing existing entries.
  Symbols read_keys(const Field& keys, Symbols symbols = {});
  /// Adds a key; `symbol` may be empty. The key is optional if `ingredient` accepts any block.
  KeyIndex add_key(Ingredient ingredient, std::string symbol = {});
  /// Returns the key for spaces in a layer: air if `require_air_in_empty_positions` is set, else 0.
  KeyIndex get_space_key();
  /// Returns the key of `symbol` and marks it as used. If it has no key, reports an error at `location` and
  /// returns 0.
  KeyIndex resolve_symbol(std::string_view symbol, const Symbols& symbols, const Field& location);
  /// Returns the key of the symbol in the `core` field, or 0.
  KeyIndex resolve_core_key(const Symbols& symbols);

  void mark_symbol_used(std::string_view symbol);
  /// Reads an ingredient, or one of `symbols`, which it marks as used.
  Ingredient read_ingredient_or_symbol(const Field& field, const Symbols& symbols);
  /// Like read_ingredient_or_symbol, but drops the `formed_property`.
  Ingredient read_rule_ingredient(const Field& field, const Symbols& symbols);
  /// Returns the cells of `symbol`. If it is unknown, reports an error at `location`.
  CellFilter create_cell_filter(std::string_view symbol, const Field& location);
  /// Records that `symbol` names the shell, the edges or the interior of a shapeless box, which has `key`.
  void add_box_part(std::string_view symbol, KeyIndex key) { box_parts_[std::string(symbol)].push_back(key); }

  /// Adds a key for each ingredient of `imported_shape` and renumbers its grid. Afterwards, fields that take
  /// symbols accept block ids, or symbols that map to blocks.
  void import_shape(ImportedShape& imported_shape, const Symbols& symbols);
  KeyIndex add_imported_key(Ingredient ingredient, std::string symbol = {});
  std::span<ImportedKey> get_imported_keys() { return imported_keys_; }
  /// Returns the key of the first cell of `grid` that the `core` field names, or 0.
  KeyIndex find_imported_core(const Grid& grid);
  /// Returns a new key that equals the imported key `source`, for the one cell that `core_at` names.
  KeyIndex add_core_copy(KeyIndex source);

  /// Applies the fields that refer to symbols, such as `optional` and `activation`, and warns about unused
  /// keys. Call it once, after all keys are added and before any Pattern is created.
  void finalize_keys();

  MultiblockDefinition& get_definition() { return definition_; }
  IngredientReader& get_ingredient_reader() { return ingredients_; }

private:
  std::vector<Key*> find_keys(std::string_view symbol, const Field& location);
  std::vector<Key*> find_keys(const Field& symbol);
  std::vector<Key*> find_imported_keys(std::string_view name, const Field& location);
  KeyIndex get_index(const Key* key) const { return KeyIndex(key - definition_.keys.data()); }

  const Field& root_;
  MultiblockDefinition& definition_;
  IngredientReader& ingredients_;
  std::map<KeyIndex, Field> unused_keys_;
  std::set<KeyIndex> core_keys_;
  std::optional<KeyIndex> space_key_;
  std::optional<KeyIndex> core_copy_;
  /// The keys that a layer uses.
  HashSet<KeyIndex> placed_keys_;
  std::map<std::string, std::vector<KeyIndex>, std::less<>> box_parts_;
  std::vector<ImportedKey> imported_keys_;
  Symbols imported_symbols_;
};

}  // namespace millwright
