#include "multiblock/layer_export.hpp"

namespace millwright {

bool is_only_air(const Key& key) {
  return key.ingredient.get_block_ids() == std::vector{Id("minecraft:air")};
}

void add_layers_and_keys(const MultiblockDefinition& definition, const Grid& grid, Object& data) {
  const std::vector<std::string> symbols = assign_symbols(definition);
  Array layers;
  for (int y = grid.box.max.y; y >= 0; --y) {
    std::vector<std::string> rows(grid.box.size().z);
    Box{{0, y, 0}, {grid.box.max.x, y, grid.box.max.z}}.for_each(
        [&](Pos pos) { rows[pos.z] += symbols[grid[pos]]; });
    layers.emplace_back(to_array(rows));
  }
  std::vector<KeyIndex> used_keys = grid.cells;
  sort_unique(used_keys);
  Object keys;
  for (const KeyIndex key : used_keys) {
    if (key != 0) keys[symbols[key]] = definition.keys[key].ingredient.describe();
  }
  data.add("layers", std::move(layers)).add("keys", std::move(keys));
}

std::vector<std::string> assign_symbols(const MultiblockDefinition& definition) {
  HashSet<std::string> used_symbols;
  for (const Key& key : definition.keys) used_symbols.insert(key.symbol);
  // Letters and digits, then the 20,992 ideographs from U+4E00, which are three bytes each.
  constexpr std::string_view ascii_symbols =
      "#ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  const auto get_candidate = [&](size_t index) {
    if (index < ascii_symbols.size()) return std::string(1, ascii_symbols[index]);
    const size_t code_point = 0x4e00 + (index - ascii_symbols.size()) % 20'992;
    return std::string{char(0xe0U | code_point >> 12U), char(0x80U | (code_point >> 6U & 0x3fU)),
                       char(0x80U | (code_point & 0x3fU))};
  };
  std::vector<std::string> symbols{" "};
  size_t next_index = 0;
  for (const Key& key : std::span(definition.keys).subspan(1)) {
    std::string symbol =
        key.symbol.empty() && is_only_air(key) && !used_symbols.contains(".") ? "." : key.symbol;
    for (; symbol.empty(); ++next_index) {
      if (next_index > UINT16_MAX || !used_symbols.contains(get_candidate(next_index)))
        symbol = get_candidate(next_index);
    }
    symbols.push_back(std::move(symbol));
  }
  return symbols;
}

}  // namespace millwright
