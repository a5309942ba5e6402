#pragma once

#include "multiblock/pattern_search.hpp"

namespace millwright {

/// Positions of which at least one must change before a candidate can have a better result.
using MismatchPositions = SmallVector<Pos, 4>;

/// Returns the placement to validate for `candidate`. With repeating slices, it is the longest that matches
/// and satisfies `counts` and `uniform`, or nullopt if none does.
std::optional<Placement> resolve_placement(const PlacementValidator& validator,
                                           const MatchCandidate& candidate, MismatchPositions& mismatches);

}  // namespace millwright
