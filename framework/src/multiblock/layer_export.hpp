#pragma once

#include "multiblock/definition.hpp"

namespace millwright {

/// Returns whether `key` accepts air and no other block.
bool is_only_air(const Key& key);

/// Adds `layers` (top layer first, as in pack files) and the `keys` that they use to `data`.
void add_layers_and_keys(const MultiblockDefinition& definition, const Grid& grid, Object& data);

/// Returns one character per key of `definition`: its declared symbol, or else an unused one. Key 0 is a
/// space.
std::vector<std::string> assign_symbols(const MultiblockDefinition& definition);

}  // namespace millwright
