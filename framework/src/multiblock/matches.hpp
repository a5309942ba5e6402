#pragma once

#include "multiblock/pattern_search.hpp"

namespace millwright {

/// Returns the sorted candidates that could include the block at `pos`. A shapeless definition has exactly
/// one.
std::vector<MatchCandidate> find_candidates(const World& world, const MultiblockDefinition& definition,
                                            Pos pos);

/// Evaluates a `candidate` from find_candidates. Returns nullopt unless the match contains `pos`.
std::optional<StructureMatch> match_candidate(const PlacementValidator& validator,
                                              const MatchCandidate& candidate, Pos pos);

/// Matches `definition` at the last placement of `instance`.
std::optional<StructureMatch> match_previous_placement(const PlacementValidator& validator,
                                                       const Instance& instance,
                                                       const MultiblockDefinition& definition);
/// Matches `validator.current_instance` against `definition`: at its last placement if possible, else at any
/// placement that contains its core.
std::optional<StructureMatch> rematch_instance(const PlacementValidator& validator,
                                               const MultiblockDefinition& definition);
/// Matches `validator.current_instance` at its placement. Precondition: it matched before `edited` changed.
std::optional<StructureMatch> rematch_after_edit(const PlacementValidator& validator, const CellSet& edited);
/// Finds another variant or orientation in which `validator.current_instance` has exactly the same blocks, or
/// else the same required blocks.
std::optional<StructureMatch> rematch_same_blocks(const PlacementValidator& validator);

/// Finds an orientation of `placement` with the same required blocks and more optional blocks than `cells`.
std::optional<StructureMatch> find_match_with_more_optionals(const PlacementValidator& validator,
                                                             const Placement& placement, const CellSet& cells,
                                                             Pos core);
/// Replaces `match` with its orientation that has the most optional blocks.
void maximize_optional_blocks(const PlacementValidator& validator, StructureMatch& match);
/// For the formed `validator.current_instance`, finds an earlier variant, a larger shape, or more optional
/// blocks.
std::optional<StructureMatch> find_better_match(const PlacementValidator& validator);

}  // namespace millwright
