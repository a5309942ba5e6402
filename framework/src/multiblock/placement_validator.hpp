#pragma once

#include "multiblock/instance_registry.hpp"
#include "world/world.hpp"

namespace millwright {

/// The data that an instance would have at a matching placement.
struct StructureMatch {
  Placement placement;
  CellSet cells;
  Box bounds;
  Pos core;
  Stats stats;
  /// The smaller instances of the same definition that it absorbs, sorted by id.
  SmallVector<std::shared_ptr<Instance>, 2> absorbed;
  /// The instances of lower priority that it replaces, sorted by id.
  SmallVector<std::shared_ptr<Instance>, 1> replaced;
};

struct MatchResult {
  std::optional<StructureMatch> match;
  /// If `match` is empty: a position that must change or be released before a match is possible. Empty if any
  /// block could change the result, as when a count constraint fails.
  std::optional<Pos> blocking_pos;
  /// Whether the only failure is that of `counts` or `uniform`, or a shapeless box without a core.
  bool violates_constraint = false;
  /// Whether an optional block could lift the failure too, by distinguishing the match from an instance with
  /// which it shares all its other blocks.
  bool depends_on_optional_blocks = false;
};

/// Checks that a placement matches the world and does not conflict with other instances.
struct PlacementValidator {
  const World& world;
  const InstanceRegistry& registry;
  /// The instance being rematched, or null. If null, a match may absorb or replace other instances.
  const Instance* current_instance = nullptr;
  /// Whether the cells of unformed instances count as available, as they do for the wrench.
  bool ignores_suppression = false;

  MatchResult operator()(const Placement& placement) const;

  /// Whether `other` can block `definition`: it is formed, or it is unformed and suppresses that definition.
  bool is_competitor(const Instance& other, const MultiblockDefinition& definition) const;
  /// Whether `placement` contains `competitor`, and is a larger size or another variant of its definition.
  bool can_absorb(const Placement& placement, const Instance& competitor) const;
  /// Whether a match of `definition` may replace `competitor`, given a suitable placement.
  bool can_outrank(const MultiblockDefinition& definition, const Instance& competitor) const;
  /// Whether `placement` outranks `competitor` and has the same core or, if it has none, contains it.
  bool can_replace(const Placement& placement, const Instance& competitor) const;
  /// Whether a match of `definition` may take over the blocks of `competitor` by priority or as a variant.
  bool can_upgrade(const MultiblockDefinition& definition, const Instance& competitor) const;
  /// Whether `competitor` allows another structure to share its block at `pos`.
  bool is_shareable(const Instance& competitor, Pos pos) const;
  /// Whether both `placement` and `competitor` allow sharing the block at `pos`.
  bool can_share_block(const Placement& placement, const Instance& competitor, Pos pos) const;
  /// Whether `placement` requires the block of `competitor` at `pos` and cannot share it.
  bool has_conflict(const Placement& placement, const Instance& competitor, Pos pos) const;
  /// Returns a conflicting position, preferably the one nearest to `hint`.
  std::optional<Pos> find_conflict(const Placement& placement, const Instance& competitor, Pos hint) const;

private:
  using Competitors = SmallVector<const Instance*, 8>;

  std::optional<MatchResult> classify_competitors(StructureMatch& match, Competitors& competitors) const;
  std::optional<Pos> collect_cells(StructureMatch& match, const Competitors& competitors) const;
};

/// Returns a cell of `placement` whose block does not satisfy its key.
std::optional<Pos> find_first_mismatch(const World& world, const Placement& placement);

/// Whether every cell of `subset` is in `superset`.
bool is_subset(const CellSet& subset, const CellSet& superset);
inline bool is_proper_subset(const CellSet& subset, const CellSet& superset) {
  return subset.size() < superset.size() && is_subset(subset, superset);
}
/// Whether either set is a subset of the other.
bool are_nested(const CellSet& a, const CellSet& b);

}  // namespace millwright
