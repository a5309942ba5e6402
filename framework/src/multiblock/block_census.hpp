#pragma once

#include <tuple>

#include "multiblock/placement.hpp"
#include "world/world.hpp"

namespace millwright {

struct CountViolation {
  const CountConstraint* constraint;
  int64_t block_count;
  /// Counted from 0 at the top. Always 0 unless the constraint is per layer.
  int layer = 0;
};

/// The number of cells of a placement by key, layer and block state. Counts, uniformity, tiers and stats are
/// all evaluated on it. It refers to the arguments of its constructor.
class BlockCensus {
public:
  BlockCensus(const BlockStates& states, const Placement& placement);
  /// Counts the cells of `placement` in `world`. A block that is not in `members` matches no ingredient.
  BlockCensus(const World& world, const Placement& placement, const CellSet& members);

  void add_cell(Pos pos, KeyIndex key, StateId state);

  /// Returns the violations in the order of the constraints, then of the layers.
  std::vector<CountViolation> find_count_violations() const;
  /// Returns the number of non-air blocks in `cells` by id.
  std::map<Id, int64_t> count_block_ids(const CellFilter& cells) const;
  /// Whether `counts` and `uniform` hold.
  bool satisfies_constraints() const;
  /// Returns the constant stats, plus those of the formulas and of the lowest tier of each symbol.
  Stats compute_stats(const Box& bounds) const;

private:
  static constexpr StateId non_member = UINT32_MAX;

  /// Calls `visit(block, layer, cell_count)` for the entries in `cells`. `block` is null for a non-member.
  template <class Visit>
  void for_each_entry(const CellFilter& cells, Visit&& visit) const;
  bool is_accepted(const Ingredient& ingredient, const BlockState* block) const {
    return block != nullptr && ingredient.accepts(*block, placement_.orientation);
  }

  const BlockStates& states_;
  const Placement& placement_;
  bool has_layer_counts_;
  HashMap<std::tuple<KeyIndex, int, StateId>, int64_t> cell_counts_;
};

}  // namespace millwright
