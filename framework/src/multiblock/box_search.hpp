#pragma once

#include <functional>

#include "multiblock/placement_validator.hpp"
#include "multiblock/search_budget.hpp"

namespace millwright {

/// Finds the largest available box that matches a shapeless definition. Ties go to the lowest minimum corner.
/// The world must not change during its lifetime. If its SearchBudget runs out, it returns the best box so
/// far.
class BoxSearch {
public:
  /// Only boxes for which `filter` returns true are considered.
  BoxSearch(const PlacementValidator& validator, const MultiblockDefinition& definition,
            std::function<bool(const Placement&)> filter);

  /// Returns the best match among the boxes that contain `seed`.
  std::optional<StructureMatch> find_containing(Pos seed);
  /// Like find_containing, but repeats the search from the corners and the centre of the best box until no
  /// larger box is found.
  std::optional<StructureMatch> find_by_hill_climbing(Pos seed);

  /// Returns sorted positions such that every matching box inside `region` contains at least one of them.
  std::vector<Pos> find_seeds(const Box& region) const;

private:
  class BranchAndBound;

  /// Every match contains at least `min_count` blocks of `ingredient`.
  struct Requirement {
    const Ingredient* ingredient;
    int64_t min_count;
  };

  void update_best_match(Pos seed);

  const PlacementValidator& validator_;
  const MultiblockDefinition& definition_;
  std::function<bool(const Placement&)> filter_;
  /// The core, if any, is first.
  SmallVector<Requirement, 2> requirements_;
  std::optional<StructureMatch> best_match_;
  SearchBudget budget_;
  /// The latest mismatches that a scan found far from its seed. Other seeds probably fail on them too.
  SmallVector<Pos, 8> distant_mismatches_;
};

}  // namespace millwright
