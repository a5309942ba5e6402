#include "multiblock/matches.hpp"

#include "multiblock/box_search.hpp"
#include "multiblock/key_matcher.hpp"
#include "multiblock/repeat_solver.hpp"

namespace millwright {
namespace {

/// Whether every cell of `cells` that `placement` requires is in `other_cells` and required by `other`.
bool preserves_required_cells(const Placement& placement, const CellSet& cells, const Placement& other,
                              const CellSet& other_cells) {
  return !cells.any_of_in_box(cells.get_bounds(), [&](Pos pos) {
    return placement.requires_cell(pos) && !(other.requires_cell(pos) && other_cells.contains(pos));
  });
}

bool has_same_required_cells(const StructureMatch& match, const Instance& instance) {
  return preserves_required_cells(match.placement, match.cells, *instance.placement, instance.cells) &&
         preserves_required_cells(*instance.placement, instance.cells, match.placement, match.cells);
}

}  // namespace

std::vector<MatchCandidate> find_candidates(const World& world, const MultiblockDefinition& definition,
                                            Pos pos) {
  if (definition.shapeless) return {{&definition, pos}};
  std::vector<MatchCandidate> candidates;
  const BlockState& block = world.get_block_state(pos);
  for_each_candidate_covering(
      definition, pos,
      [&](const Key& key, const Orientation& orientation) {
        return key.ingredient.accepts(block, orientation);
      },
      [&](const MatchCandidate& candidate) {
        if (!find_quick_mismatch(world, candidate)) candidates.push_back(candidate);
      });
  sort_unique(candidates);
  return candidates;
}

std::optional<StructureMatch> match_candidate(const PlacementValidator& validator,
                                              const MatchCandidate& candidate, Pos pos) {
  std::optional<StructureMatch> match;
  MismatchPositions mismatches;
  if (candidate.definition->shapeless) {
    match = BoxSearch(validator, *candidate.definition, [&](const Placement& box) {
              return box.get_key_index(pos) != 0;
            }).find_containing(pos);
  } else if (const auto placement = resolve_placement(validator, candidate, mismatches)) {
    match = validator(*placement).match;
  }
  return match && match->cells.contains(pos) ? std::move(match) : std::nullopt;
}

std::optional<StructureMatch> find_match_with_more_optionals(const PlacementValidator& validator,
                                                             const Placement& placement, const CellSet& cells,
                                                             Pos core) {
  const MultiblockDefinition& definition = *placement.definition;
  if (!definition.has_optional || definition.shapeless) return std::nullopt;
  std::optional<StructureMatch> best;
  for (const MatchCandidate& candidate : find_candidates(validator.world, definition, core)) {
    if (candidate.pattern_index != placement.pattern_index) continue;
    auto match = match_candidate(validator, candidate, core);
    if (!match || match->core != core || !match->absorbed.empty()) continue;
    if (match->cells.size() > (best ? best->cells : cells).size() &&
        preserves_required_cells(placement, cells, match->placement, match->cells))
      best = std::move(match);
  }
  return best;
}

void maximize_optional_blocks(const PlacementValidator& validator, StructureMatch& match) {
  if (!match.absorbed.empty()) return;
  if (auto improved = find_match_with_more_optionals(validator, match.placement, match.cells, match.core))
    match = std::move(*improved);
}

std::optional<StructureMatch> find_better_match(const PlacementValidator& validator) {
  const Instance& instance = *validator.current_instance;
  const MultiblockDefinition& definition = *instance.resolved_definition;
  std::optional<StructureMatch> best;
  if (definition.patterns.size() > 1 || definition.can_grow()) {
    for (const MatchCandidate& candidate : find_candidates(validator.world, definition, instance.core)) {
      auto match = match_candidate(validator, candidate, instance.core);
      if (!match || (definition.has_core && match->core != instance.core)) continue;
      const bool is_preferred_variant = !best &&
                                        candidate.pattern_index < instance.placement->pattern_index &&
                                        !is_proper_subset(match->cells, instance.cells);
      if (is_preferred_variant || is_proper_subset(best ? best->cells : instance.cells, match->cells))
        best = std::move(match);
    }
  }
  if (!best)
    return find_match_with_more_optionals(validator, *instance.placement, instance.cells, instance.core);
  maximize_optional_blocks(validator, *best);
  return best;
}

std::optional<StructureMatch> match_previous_placement(const PlacementValidator& validator,
                                                       const Instance& instance,
                                                       const MultiblockDefinition& definition) {
  Placement previous_placement = *instance.placement;
  previous_placement.definition = &definition;
  return previous_placement.is_valid() ? validator(previous_placement).match : std::nullopt;
}

std::optional<StructureMatch> rematch_instance(const PlacementValidator& validator,
                                               const MultiblockDefinition& definition) {
  const Instance& instance = *validator.current_instance;
  std::optional<StructureMatch> fallback = match_previous_placement(validator, instance, definition);
  if (fallback && fallback->cells.overlaps(instance.cells)) return fallback;
  fallback.reset();
  for (const MatchCandidate& candidate : find_candidates(validator.world, definition, instance.core)) {
    auto match = match_candidate(validator, candidate, instance.core);
    if (match && match->core == instance.core) return match;
    if (!fallback) fallback = std::move(match);
  }
  return fallback;
}

// Edits to the interior of a tank are frequent, so they must not cause a scan of the entire structure.
std::optional<StructureMatch> rematch_after_edit(const PlacementValidator& validator, const CellSet& edited) {
  const Instance& instance = *validator.current_instance;
  const Placement& placement = *instance.placement;
  const MultiblockDefinition& definition = *instance.resolved_definition;
  const bool is_local = definition.shapeless && !definition.has_constraints() &&
                        !definition.has_block_stats() && !edited.contains(instance.core) &&
                        instance.bounds.expand(-1).contains(edited.get_bounds()) &&
                        validator.registry.list_overlapping(edited.get_bounds()).size() == 1;
  if (!is_local) return validator(placement).match;
  StructureMatch match{placement, instance.cells, instance.bounds, instance.core, instance.stats};
  KeyMatcher matcher(validator.world, definition, placement.orientation);
  const bool has_mismatch = edited.any_of_in_box(edited.get_bounds(), [&](Pos pos) {
    if (matcher.get_state(pos) != air) {
      match.cells.insert(pos);
    } else {
      match.cells.erase(pos);
    }
    return !matcher.is_satisfied(definition.shapeless->interior, pos);
  });
  return has_mismatch ? std::nullopt : std::optional(std::move(match));
}

std::optional<StructureMatch> rematch_same_blocks(const PlacementValidator& validator) {
  const Instance& instance = *validator.current_instance;
  std::optional<StructureMatch> equivalent_match;
  for (const MatchCandidate& candidate :
       find_candidates(validator.world, *instance.resolved_definition, instance.core)) {
    auto match = match_candidate(validator, candidate, instance.core);
    if (match && is_subset(match->cells, instance.cells) && is_subset(instance.cells, match->cells))
      return match;
    if (match && !equivalent_match && has_same_required_cells(*match, instance))
      maximize_optional_blocks(validator, equivalent_match.emplace(std::move(*match)));
  }
  return equivalent_match;
}

}  // namespace millwright
