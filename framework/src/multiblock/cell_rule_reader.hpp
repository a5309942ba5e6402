#pragma once

#include "multiblock/key_table.hpp"

namespace millwright {

/// Reads `counts`, `uniform` and `tiers` into the definition of `key_table`. Precondition: the shape has been
/// read, so that all keys exist. `symbols` are those of the top-level `keys`.
void read_cell_rules(const Field& root, KeyTable& key_table, const KeyTable::Symbols& symbols);

/// Reads the `stats` of a multiblock whose bounding box has at most `max_volume` cells.
void read_definition_stats(const Field& field, KeyTable& key_table, const KeyTable::Symbols& symbols,
                           uint64_t max_volume);

}  // namespace millwright
