#pragma once

// The rules of a definition that depend on several cells at once.

#include <optional>

#include "millwright/types.hpp"
#include "millwright/value.hpp"
#include "multiblock/grid.hpp"
#include "world/ingredient.hpp"

namespace millwright {

/// The cells of a structure that a symbol names. By default, all of them.
struct CellFilter {
  std::string symbol;
  /// If not empty, only the cells with one of these keys.
  std::vector<KeyIndex> keys;
  /// If set, only the cells whose block it accepts. This selects the cells of a symbol that no layer uses.
  std::optional<Ingredient> ingredient;

  /// `block` is null if the block of the cell is not part of the structure.
  bool contains_cell(KeyIndex key, const BlockState* block, const Orientation& orientation) const {
    return (keys.empty() || contains(keys, key)) &&
           (!ingredient || (block != nullptr && ingredient->accepts(*block, orientation)));
  }
};

/// Bounds on the number of blocks in `cells` that match `ingredient`.
struct CountConstraint {
  Ingredient ingredient;
  int64_t min = 0;
  int64_t max = INT32_MAX;
  CellFilter cells;
  /// Whether the bounds apply separately to each layer that has any of `cells`.
  bool is_per_layer = false;

  bool applies_to_whole_structure() const { return cells.symbol.empty() && !is_per_layer; }
  bool is_satisfied_by(int64_t block_count) const { return block_count >= min && block_count <= max; }
};

struct Tier {
  std::string name;
  Ingredient ingredient;
  Stats stats;
};

/// The lowest tier among the blocks in `cells` adds its stats.
struct TierRule {
  CellFilter cells;
  /// Sorted from the lowest tier.
  std::vector<Tier> tiers;
};

/// A stat that is the sum of a multiple of the number of blocks that match `ingredient`, and a multiple of
/// the volume of the bounding box.
struct StatFormula {
  std::string name;
  std::optional<Decimal> per_block;
  Ingredient ingredient;
  std::optional<Decimal> per_volume;
};

}  // namespace millwright
