#pragma once

#include "multiblock/key_table.hpp"

namespace millwright {

/// Applies `replace`, then `overrides`, then `core_at` or `core` to `grid`, whose keys KeyTable::import_shape
/// has added. Returns the core key, or 0.
KeyIndex apply_shape_overrides(const Field& root, Grid& grid, KeyTable& key_table,
                               const KeyTable::Symbols& symbols);

}  // namespace millwright
