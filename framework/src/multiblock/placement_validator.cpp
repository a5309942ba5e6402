#include "multiblock/placement_validator.hpp"

#include "multiblock/block_census.hpp"
#include "multiblock/key_matcher.hpp"

namespace millwright {
namespace {

/// Returns the core of a shapeless box: that of `previous_instance` if still valid, else the lowest position.
std::optional<Pos> find_core(const World& world, const StructureMatch& match,
                             const Instance* previous_instance) {
  const Placement& placement = match.placement;
  const Ingredient& core = placement.definition->keys[placement.definition->shapeless->core].ingredient;
  const auto is_core = [&](StateId state) {
    return core.accepts(world.get_states()[state], placement.orientation);
  };
  if (previous_instance != nullptr && match.cells.contains(previous_instance->core) &&
      is_core(world.get(previous_instance->core)))
    return previous_instance->core;
  std::optional<Pos> first;
  world.for_each_matching_block(match.bounds, is_core, [&](Pos pos, StateId) {
    if (match.cells.contains(pos) && (!first || pos < *first)) first = pos;
  });
  return first;
}

/// Whether `placement` has a key for every block of `instance`.
bool covers_instance(const Placement& placement, const Instance& instance) {
  const Box frame = placement.get_frame();
  if (!frame.contains(instance.bounds)) return false;
  const auto& shapeless = placement.definition->shapeless;
  if (shapeless && shapeless->interior != 0) return true;
  return !instance.cells.any_of_in_box(shapeless ? frame.expand(-1) : instance.bounds,
                                       [&](Pos pos) { return placement.get_key_index(pos) == 0; });
}

/// Sets the stats of `match`. Returns false if it violates a constraint.
bool evaluate_cell_rules(const World& world, StructureMatch& match) {
  const MultiblockDefinition& definition = *match.placement.definition;
  const BlockCensus census = definition.has_constraints() || definition.has_block_stats()
                                 ? BlockCensus(world, match.placement, match.cells)
                                 : BlockCensus(world.get_states(), match.placement);
  if (!census.satisfies_constraints()) return false;
  match.stats = census.compute_stats(match.bounds);
  return true;
}

}  // namespace

std::optional<Pos> find_first_mismatch(const World& world, const Placement& placement) {
  KeyMatcher matcher(world, *placement.definition, placement.orientation);
  Pos mismatch;
  const bool is_found = placement.any_cell_satisfies(
      [&](Pos pos, KeyIndex key) { return !matcher.is_satisfied(key, mismatch = pos); });
  return is_found ? std::optional(mismatch) : std::nullopt;
}

bool is_subset(const CellSet& subset, const CellSet& superset) {
  return !subset.any_of_in_box(subset.get_bounds(), [&](Pos pos) { return !superset.contains(pos); });
}

bool are_nested(const CellSet& a, const CellSet& b) {
  return is_subset(a, b) || is_subset(b, a);
}

bool PlacementValidator::is_competitor(const Instance& other, const MultiblockDefinition& definition) const {
  if (other.state == InstanceState::unformed)
    return !ignores_suppression && current_instance == nullptr && other.definition == definition.id;
  return other.state == InstanceState::formed && &other != current_instance;
}

bool PlacementValidator::can_absorb(const Placement& placement, const Instance& competitor) const {
  const MultiblockDefinition& definition = *placement.definition;
  if (current_instance != nullptr || competitor.state != InstanceState::formed ||
      competitor.definition != definition.id)
    return false;
  const auto is_other_variant = [&] {
    return placement.pattern_index != competitor.placement->pattern_index &&
           (!definition.has_core || placement.get_anchor() == competitor.core);
  };
  return (definition.shapeless || placement.get_pattern().has_repeats() || is_other_variant()) &&
         covers_instance(placement, competitor);
}

bool PlacementValidator::can_outrank(const MultiblockDefinition& definition,
                                     const Instance& competitor) const {
  return current_instance == nullptr && competitor.state == InstanceState::formed &&
         definition.priority > competitor.resolved_definition->priority;
}

bool PlacementValidator::can_replace(const Placement& placement, const Instance& competitor) const {
  const MultiblockDefinition& definition = *placement.definition;
  if (!can_outrank(definition, competitor) || !placement.requires_cell(competitor.core)) return false;
  if (!definition.has_core) return covers_instance(placement, competitor);
  if (!definition.shapeless) return placement.get_anchor() == competitor.core;
  return definition.keys[definition.shapeless->core].ingredient.accepts(
      world.get_block_state(competitor.core), placement.orientation);
}

bool PlacementValidator::can_upgrade(const MultiblockDefinition& definition,
                                     const Instance& competitor) const {
  return can_outrank(definition, competitor) ||
         (competitor.state == InstanceState::formed && competitor.definition == definition.id &&
          definition.patterns.size() > 1);
}

bool PlacementValidator::is_shareable(const Instance& competitor, Pos pos) const {
  // An unformed instance has no resolved definition. It competes only with its own definition, whose sharing
  // rule the caller checks anyway.
  if (competitor.resolved_definition == nullptr) return true;
  return competitor.resolved_definition->has_shareable_keys &&
         !(competitor.resolved_definition->has_core && pos == competitor.core) &&
         competitor.placement->get_block_key(pos, world.get_block_state(pos)).is_shareable;
}

bool PlacementValidator::can_share_block(const Placement& placement, const Instance& competitor,
                                         Pos pos) const {
  const MultiblockDefinition& definition = *placement.definition;
  if (!definition.has_shareable_keys) return false;
  const Key& key = placement.get_block_key(pos, world.get_block_state(pos));
  const bool is_core = definition.shapeless ? &key == &definition.keys[definition.shapeless->core]
                                            : definition.has_core && pos == placement.get_anchor();
  return key.is_shareable && !is_core && is_shareable(competitor, pos);
}

bool PlacementValidator::has_conflict(const Placement& placement, const Instance& competitor, Pos pos) const {
  return placement.requires_cell(pos) && !can_share_block(placement, competitor, pos);
}

std::optional<Pos> PlacementValidator::find_conflict(const Placement& placement, const Instance& competitor,
                                                     Pos hint) const {
  const Box overlap = placement.get_frame().intersect(competitor.bounds);
  if (overlap.empty()) return std::nullopt;
  const auto& shapeless = placement.definition->shapeless;
  if (shapeless && shapeless->interior == 0 && placement.get_frame().expand(-1).contains(overlap))
    return std::nullopt;
  Pos conflict = get_componentwise_max(overlap.min, get_componentwise_min(overlap.max, hint));
  const auto is_conflict = [&](Pos pos) { return has_conflict(placement, competitor, conflict = pos); };
  if (competitor.cells.any_of_in_box(Box::from_pos(conflict), is_conflict) ||
      competitor.cells.any_of_in_box(overlap, is_conflict))
    return conflict;
  return std::nullopt;
}

/// Sets `match.cells`, `match.bounds` and the default core, or returns a mismatching position.
[[gnu::flatten]] std::optional<Pos> PlacementValidator::collect_cells(StructureMatch& match,
                                                                      const Competitors& competitors) const {
  const Placement& placement = match.placement;
  const Key* keys = placement.definition->keys.data();
  const bool has_core = placement.definition->has_core;
  KeyMatcher matcher(world, *placement.definition, placement.orientation);
  const Box frame = placement.get_frame();
  match.cells = CellSet(frame);
  Box bounds{frame.max, frame.min};
  Pos first = frame.max;
  std::optional<Pos> mismatch;
  const auto is_owned_exclusively = [&](Pos pos) {
    return std::ranges::any_of(competitors, [&](const Instance* competitor) {
      return competitor->state == InstanceState::formed && competitor->cells.contains(pos) &&
             !can_share_block(placement, *competitor, pos);
    });
  };
  placement.any_cell_satisfies([&](Pos pos, KeyIndex key) {
    const StateId state = matcher.get_state(pos);
    const bool is_optional = keys[key].is_optional;
    if (!matcher.accepts_state(key, state)) {
      if (!is_optional) mismatch = pos;
      return !is_optional;
    }
    if (state == air || (is_optional && is_owned_exclusively(pos))) return false;
    match.cells.insert(pos);
    bounds = bounds.unite(Box::from_pos(pos));
    if (!has_core && !is_optional && pos < first) first = pos;
    return false;
  });
  match.bounds = bounds;
  match.core = first;
  return mismatch;
}

/// Sorts the overlapping instances into `match.absorbed`, `match.replaced` and `competitors`. Returns a
/// failure if one of them blocks the match.
std::optional<MatchResult> PlacementValidator::classify_competitors(StructureMatch& match,
                                                                    Competitors& competitors) const {
  const Placement& placement = match.placement;
  for (auto& other : registry.list_overlapping(placement.get_frame())) {
    if (!is_competitor(*other, *placement.definition)) continue;
    if (can_absorb(placement, *other)) {
      match.absorbed.push_back(std::move(other));
      continue;
    }
    const auto conflict = find_conflict(placement, *other, other->core);
    if (!conflict) {
      competitors.push_back(other.get());
    } else if (can_replace(placement, *other)) {
      match.replaced.push_back(std::move(other));
    } else if (can_upgrade(*placement.definition, *other)) {
      // `other` can become eligible for an upgrade without releasing `conflict`.
      return MatchResult{.blocking_pos = find_first_mismatch(world, placement)};
    } else {
      return MatchResult{.blocking_pos = conflict};
    }
  }
  return std::nullopt;
}

MatchResult PlacementValidator::operator()(const Placement& placement) const {
  const MultiblockDefinition& definition = *placement.definition;
  StructureMatch match{placement};
  Competitors competitors;
  if (auto failure = classify_competitors(match, competitors)) return std::move(*failure);
  if (const auto mismatch = collect_cells(match, competitors)) return {.blocking_pos = mismatch};

  // Growth must never release a block, or two shapes could replace each other indefinitely.
  for (const auto& smaller : match.absorbed) {
    Pos excluded_pos;
    if (smaller->cells.any_of_in_box(smaller->bounds,
                                     [&](Pos pos) { return !match.cells.contains(excluded_pos = pos); }))
      return {.blocking_pos = excluded_pos};
  }
  if (definition.has_core) {
    const Instance* previous_instance = !match.absorbed.empty()   ? match.absorbed[0].get()
                                        : !match.replaced.empty() ? match.replaced[0].get()
                                                                  : current_instance;
    const auto core =
        definition.shapeless ? find_core(world, match, previous_instance) : placement.get_anchor();
    if (!core) return {.violates_constraint = true};
    match.core = *core;
  }
  // Shared walls must not let one structure match twice, or two instances share a core, which keys their
  // jobs.
  for (const Instance* competitor : competitors) {
    if (competitor->definition != definition.id) continue;
    if (competitor->core == match.core || are_nested(match.cells, competitor->cells))
      return {.blocking_pos = competitor->core, .depends_on_optional_blocks = definition.has_optional};
  }
  if (!evaluate_cell_rules(world, match)) return {.violates_constraint = true};
  return {std::move(match)};
}

}  // namespace millwright
