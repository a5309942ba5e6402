#include "multiblock/explanation.hpp"

#include "multiblock/closest_placement.hpp"
#include "multiblock/key_matcher.hpp"
#include "multiblock/matches.hpp"

namespace millwright {
namespace {

/// Whether the wrench would form `definition` at `pos`.
bool would_form(const PlacementValidator& validator, const MultiblockDefinition& definition, Pos pos) {
  return std::ranges::any_of(find_candidates(validator.world, definition, pos),
                             [&](const MatchCandidate& candidate) {
                               return match_candidate(validator, candidate, pos).has_value();
                             });
}

/// Records in `explanation` the instances that own or suppress blocks that `placement` requires.
void collect_conflicts(const PlacementValidator& validator, const Placement& placement, Pos query_pos,
                       PlacementExplanation& explanation) {
  const MultiblockDefinition& definition = *placement.definition;
  std::optional<bool> would_grow;
  for (const auto& other : validator.registry.list_overlapping(placement.get_frame())) {
    if (!validator.is_competitor(*other, definition) || validator.can_replace(placement, *other)) continue;
    if (validator.can_absorb(placement, *other)) {
      if (!would_grow)
        would_grow = !explanation.mismatches.empty() || would_form(validator, definition, query_pos);
      if (*would_grow) continue;
    }
    const bool is_suppressor = other->state == InstanceState::unformed;
    other->cells.any_of_in_box(placement.get_frame(), [&](Pos pos) {
      if (is_suppressor) return explanation.is_suppressed |= placement.get_key_index(pos) != 0;
      if (validator.has_conflict(placement, *other, pos))
        explanation.conflicts.emplace_back(pos, other.get());
      return false;
    });
  }
  if (validator.current_instance != nullptr || !explanation.mismatches.empty() ||
      !explanation.conflicts.empty())
    return;
  // Even with shared walls, two instances of one definition cannot share a core or be nested.
  const auto blocking_pos = validator(placement).blocking_pos;
  if (!blocking_pos) return;
  for (const auto& other : validator.registry.list_overlapping(Box::from_pos(*blocking_pos))) {
    if (other->state == InstanceState::formed && other->cells.contains(*blocking_pos))
      explanation.conflicts.emplace_back(*blocking_pos, other.get());
  }
}

/// Records the blocks of `members` that differ from the most frequent block of a uniform symbol.
void collect_uniform_mismatches(const World& world, const BlockCensus& census, const CellSet& members,
                                PlacementExplanation& explanation) {
  const Placement& placement = explanation.placement;
  for (const CellFilter& cells : placement.definition->uniform) {
    const std::map<Id, int64_t> block_counts = census.count_block_ids(cells);
    if (block_counts.size() <= 1) continue;
    const Id& expected =
        std::ranges::max_element(block_counts, {}, [](const auto& entry) { return entry.second; })->first;
    members.for_each([&](Pos pos) {
      const BlockState& block = world.get_block_state(pos);
      if (world.get(pos) != air && block.block.id != expected &&
          cells.contains_cell(placement.get_key_index(pos), &block, placement.orientation) &&
          explanation.uniform_mismatches.emplace(pos, expected).second)
        explanation.mismatches.push_back(pos);
    });
  }
}

[[gnu::flatten]] PlacementExplanation find_placement_problems(const PlacementValidator& validator,
                                                              const Placement& placement, Pos query_pos) {
  const MultiblockDefinition& definition = *placement.definition;
  PlacementExplanation explanation{placement};
  KeyMatcher matcher(validator.world, definition, placement.orientation);
  const KeyIndex core = definition.shapeless ? definition.shapeless->core : 0;
  explanation.lacks_core = core != 0;
  CellSet matching_cells(placement.get_frame());
  placement.for_each_cell([&](Pos pos, KeyIndex key) {
    const StateId state = matcher.get_state(pos);
    if (explanation.lacks_core && matcher.accepts_state(core, state)) explanation.lacks_core = false;
    if (matcher.accepts_state(key, state)) return matching_cells.insert(pos);
    if (!definition.keys[key].is_optional) explanation.mismatches.push_back(pos);
  });
  if (definition.has_constraints()) {
    const BlockCensus census(validator.world, placement, matching_cells);
    explanation.failed_counts = census.find_count_violations();
    collect_uniform_mismatches(validator.world, census, matching_cells, explanation);
  }
  std::ranges::sort(explanation.mismatches);
  collect_conflicts(validator, placement, query_pos, explanation);
  return explanation;
}

FormationObstacle find_obstacle(const PlacementExplanation& explanation) {
  const MultiblockDefinition& definition = *explanation.placement.definition;
  if (explanation.mismatches.size() > explanation.uniform_mismatches.size())
    return FormationObstacle::mismatch;
  if (!explanation.mismatches.empty()) return FormationObstacle::not_uniform;
  if (explanation.lacks_core) return FormationObstacle::missing_core;
  if (!explanation.failed_counts.empty()) return FormationObstacle::failed_count;
  if (!explanation.conflicts.empty()) return FormationObstacle::conflict;
  if (explanation.is_suppressed) return FormationObstacle::suppressed;
  if (!definition.is_automatic()) return FormationObstacle::needs_wrench;
  return definition.has_activation ? FormationObstacle::needs_activation : FormationObstacle::needs_edit;
}

std::shared_ptr<const Instance> find_formed_instance(const Multiblocks& multiblocks, Pos pos,
                                                     const MultiblockDefinition* definition_filter) {
  for (const auto& instance : multiblocks.find_instances_at(pos)) {
    if (instance->state == InstanceState::formed &&
        (definition_filter == nullptr || instance->definition == definition_filter->id))
      return instance;
  }
  return nullptr;
}

/// A dormant instance at `pos` identifies the definition to explain.
const MultiblockDefinition* find_dormant_definition(const Multiblocks& multiblocks, Pos pos) {
  const auto instances = multiblocks.find_instances_at(pos);
  return instances.empty() ? nullptr : multiblocks.get_catalog().find(instances[0]->definition);
}

}  // namespace

Result<PlacementExplanation> explain_placement(const Multiblocks& multiblocks, Pos pos,
                                               const MultiblockDefinition* definition_filter) {
  PlacementValidator validator = multiblocks.create_validator();
  const auto formed = find_formed_instance(multiblocks, pos, definition_filter);
  validator.current_instance = formed.get();
  const auto placement =
      formed != nullptr
          ? *formed->placement
          : find_closest_placement(
                validator.world, multiblocks.get_catalog(), pos,
                definition_filter != nullptr ? definition_filter : find_dormant_definition(multiblocks, pos));
  if (!placement) return fail<"no_multiblock", "No multiblock uses the block at {0} or those around it">(pos);

  PlacementExplanation explanation = find_placement_problems(validator, *placement, pos);
  if (formed == nullptr) explanation.obstacle = find_obstacle(explanation);
  return explanation;
}

}  // namespace millwright
