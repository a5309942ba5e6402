#pragma once

#include "multiblock/key_table.hpp"

namespace millwright {

/// Reads the sizes, the shell and the interior of a shapeless definition.
ShapelessSpec read_shapeless(const Field& root, KeyTable& key_table, const KeyTable::Symbols& symbols);

}  // namespace millwright
