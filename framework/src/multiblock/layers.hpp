#pragma once

#include "multiblock/key_table.hpp"

namespace millwright {

/// Reads a `layers` field. Reports an error and returns nullopt if its size is invalid.
std::optional<Grid> read_layers(const Field& layers, KeyTable& key_table, const KeyTable::Symbols& symbols);

/// Reads a `repeat` field for a grid of `size`.
Repeats read_repeats(const Field& repeat, Pos size);

}  // namespace millwright
