#pragma once

#include <functional>

#include "multiblock/placement_validator.hpp"

namespace millwright {

/// A pattern in one pose with its anchor at one position. Candidates sort in formation order.
struct MatchCandidate {
  const MultiblockDefinition* definition;
  Pos anchor;
  uint32_t pattern_index = 0;
  uint8_t pose_index = 0;

  const Pattern& get_pattern() const { return definition->patterns[pattern_index]; }
  const Orientation& get_orientation() const { return get_pattern().poses[pose_index].orientation; }
  friend bool operator==(const MatchCandidate&, const MatchCandidate&) = default;
  friend bool operator<(const MatchCandidate& a, const MatchCandidate& b);
};

using CandidateVisitor = std::function<void(const MatchCandidate&)>;

/// Visits the candidates that have a key accepted by `key_filter` at `pos`, regardless of the other blocks.
void for_each_candidate_covering(const MultiblockDefinition& definition, Pos pos,
                                 const std::function<bool(const Key&, const Orientation&)>& key_filter,
                                 const CandidateVisitor& visit);
/// Visits the candidates whose anchor is in `box` and matches the block there.
void for_each_candidate_in_box(const World& world, const MultiblockDefinition& definition, const Box& box,
                               const CandidateVisitor& visit);

/// Checks a few cells of `candidate`, and returns a mismatching position if it finds one.
std::optional<Pos> find_quick_mismatch(const World& world, const MatchCandidate& candidate);

}  // namespace millwright
