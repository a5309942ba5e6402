#pragma once

#include "multiblock/block_census.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {

/// The first reason that applies for a placement not to be formed.
enum class FormationObstacle : uint8_t {
  /// It is formed.
  none,
  mismatch,
  missing_core,
  failed_count,
  not_uniform,
  conflict,
  /// Some of its blocks were unformed by command.
  suppressed,
  needs_wrench,
  needs_activation,
  /// It is complete, but no edit has triggered its formation.
  needs_edit
};

/// Why one placement is not formed. Its pointers are valid until the next change.
struct PlacementExplanation {
  Placement placement;
  FormationObstacle obstacle = FormationObstacle::none;
  /// The cells whose blocks are missing or wrong, sorted by position.
  std::vector<Pos> mismatches;
  /// The cells that another instance owns, and that instance.
  std::vector<std::pair<Pos, const Instance*>> conflicts;
  /// The subset of `mismatches` that only violates `uniform`, and the most frequent block of its symbol.
  HashMap<Pos, Id> uniform_mismatches;
  std::vector<CountViolation> failed_counts;
  bool lacks_core = false;
  bool is_suppressed = false;
};

/// Explains the formed instance at `pos`, or else the closest placement. A non-null `definition_filter`
/// restricts it to that definition.
Result<PlacementExplanation> explain_placement(const Multiblocks& multiblocks, Pos pos,
                                               const MultiblockDefinition* definition_filter);

}  // namespace millwright
