#include "multiblock/blueprint.hpp"

#include <utility>

#include "multiblock/block_census.hpp"

namespace millwright {
namespace {

/// Returns the block states that `ingredient` lists, rotated by `orientation`, in declaration order.
std::vector<StateId> list_candidate_states(const Ingredient& ingredient, const Orientation& orientation,
                                           BlockStates& states) {
  std::vector<StateId> candidates;
  for (const Ingredient::Alternative& option : ingredient.get_alternatives()) {
    for (const Id& id : Ingredient({option}).get_block_ids()) {
      Block block = option.create_block(id, orientation, states.get_types());
      if (states.get_types().validate(block))
        candidates.push_back(states.intern_with_defaults(std::move(block)));
    }
  }
  return candidates;
}

/// Greedily selects a block for each cell, subject to `counts` and `uniform`.
class BlockSelector {
public:
  BlockSelector(const Placement& placement, BlockStates& states)
      : placement_(placement),
        definition_(*placement.definition),
        orientation_(placement.orientation),
        states_(states),
        block_counts_(definition_.counts.size(), std::vector<int64_t>(placement.size.y)),
        uniform_ids_(definition_.uniform.size()) {
    std::vector<StateId> counted_states;
    for (const CountConstraint& count : definition_.counts) {
      for (const StateId state : list_candidate_states(count.ingredient, orientation_, states))
        counted_states.push_back(state);
    }
    for (const Key& key : definition_.keys) {
      auto& candidates = candidates_.emplace_back();
      const auto append_accepted = [&](const std::vector<StateId>& additional) {
        std::ranges::copy_if(additional, std::back_inserter(candidates), [&](StateId state) {
          return key.ingredient.accepts(states[state], orientation_);
        });
      };
      if (key.original) append_accepted(list_candidate_states(*key.original, orientation_, states));
      std::ranges::copy(list_candidate_states(key.ingredient, orientation_, states),
                        std::back_inserter(candidates));
      explicit_candidate_counts_.push_back(candidates.size());
      append_accepted(counted_states);
    }
  }

  /// Whether `key` has exactly one candidate. Such cells are filled first, because the other cells must
  /// compensate for them.
  bool is_forced(KeyIndex key) const {
    return explicit_candidate_counts_[key] == 1 && !definition_.keys[key].is_optional;
  }

  /// Selects a block of `key` for the cell at `pos`. Returns nullopt to leave the cell unchanged.
  std::optional<StateId> select_state(Pos pos, KeyIndex key) {
    const Cell cell{placement_.get_key_index(pos), placement_.get_layer(pos)};
    std::optional<StateId> best;
    int best_score = definition_.keys[key].is_optional ? -1 : INT32_MIN;
    for (size_t index = 0; index < candidates_[key].size(); ++index) {
      const int score = compute_score(cell, states_[candidates_[key][index]]);
      if (score <= best_score || (index >= explicit_candidate_counts_[key] && score <= 0)) continue;
      best = candidates_[key][index];
      best_score = score;
    }
    if (best) record_block(cell, states_[*best]);
    return best;
  }

private:
  struct Cell {
    KeyIndex key;
    int layer;
  };

  /// Returns the total of count constraint `index` to which `block` in `cell` adds, or null.
  int64_t* find_counter(size_t index, Cell cell, const BlockState& block) {
    const CountConstraint& count = definition_.counts[index];
    if (!count.cells.contains_cell(cell.key, &block, orientation_) ||
        !count.ingredient.accepts(block, orientation_))
      return nullptr;
    return &block_counts_[index][count.is_per_layer ? cell.layer : 0];
  }

  bool must_be_uniform(size_t index, Cell cell, const BlockState& block) const {
    return &block != &states_[air] &&
           definition_.uniform[index].contains_cell(cell.key, &block, orientation_);
  }

  /// Positive if `block` raises a count that is below its `min`, more so one of a single layer or symbol;
  /// negative if it would violate a constraint.
  int compute_score(Cell cell, const BlockState& block) {
    for (size_t index = 0; index < uniform_ids_.size(); ++index) {
      if (uniform_ids_[index] && *uniform_ids_[index] != block.block.id &&
          must_be_uniform(index, cell, block))
        return -1;
    }
    int score = 0;
    for (size_t index = 0; index < block_counts_.size(); ++index) {
      const CountConstraint& count = definition_.counts[index];
      const int64_t* counter = find_counter(index, cell, block);
      if (counter == nullptr) continue;
      if (*counter >= count.max) return -1;
      if (*counter < count.min) score += count.applies_to_whole_structure() ? 1 : 2;
    }
    return score;
  }

  void record_block(Cell cell, const BlockState& block) {
    for (size_t index = 0; index < block_counts_.size(); ++index) {
      if (int64_t* counter = find_counter(index, cell, block)) ++*counter;
    }
    for (size_t index = 0; index < uniform_ids_.size(); ++index) {
      if (must_be_uniform(index, cell, block)) uniform_ids_[index] = block.block.id;
    }
  }

  const Placement& placement_;
  const MultiblockDefinition& definition_;
  Orientation orientation_;
  const BlockStates& states_;
  /// Indexed by key: the states that the key lists, then the states of the count constraints that it accepts.
  std::vector<std::vector<StateId>> candidates_;
  std::vector<size_t> explicit_candidate_counts_;
  /// Indexed by count constraint, then by layer.
  std::vector<std::vector<int64_t>> block_counts_;
  std::vector<std::optional<Id>> uniform_ids_;
};

Result<Blueprint> create_blueprint_for_placement(const Placement& placement, BlockStates& states, Pos pos) {
  const MultiblockDefinition& definition = *placement.definition;
  Blueprint blueprint{placement};
  blueprint.core = definition.shapeless ? get_front_center(blueprint.placement) : Pos{};
  const KeyIndex core_key = definition.shapeless ? definition.shapeless->core : 0;

  BlockSelector selector(blueprint.placement, states);
  BlockCensus census(states, placement);
  std::optional<KeyIndex> unbuildable_key;
  std::optional<Pos> min_corner;
  for (const bool forced : {true, false}) {
    blueprint.placement.for_each_cell([&](Pos cell, KeyIndex key) {
      if (core_key != 0 && cell == blueprint.core) key = core_key;
      if (selector.is_forced(key) != forced) return;
      const auto state = selector.select_state(cell, key);
      census.add_cell(cell, placement.get_key_index(cell), state.value_or(air));
      if (!state && !definition.keys[key].is_optional) unbuildable_key = key;
      if (state) blueprint.blocks.push_back({cell, *state});
      if (state && *state != air) min_corner = get_componentwise_min(min_corner.value_or(cell), cell);
    });
  }
  if (unbuildable_key) {
    return fail<"unbuildable", "No block matches the ingredient {0}">(
        definition.keys[*unbuildable_key].ingredient.describe(placement.orientation));
  }
  if (const auto violations = census.find_count_violations(); !violations.empty()) {
    return fail<"unbuildable.count", "Cannot build {0} so that it satisfies its 'counts' entry for {1}">(
        definition.id, violations.front().constraint->ingredient.describe(placement.orientation));
  }
  if (!census.satisfies_constraints())
    return fail<"unbuildable.uniform", "Cannot build {0} so that it satisfies 'uniform'">(definition.id);
  const Pos offset = pos - (definition.has_core ? blueprint.core : min_corner.value_or(Pos{}));
  for (PlacedBlock& block : blueprint.blocks) block.pos = block.pos + offset;
  blueprint.placement.origin = blueprint.placement.origin + offset;
  blueprint.core = blueprint.core + offset;
  return blueprint;
}

}  // namespace

Pos get_front_center(const Placement& placement) {
  return placement.origin + placement.orientation.apply(Pos{placement.size.x / 2, placement.size.y / 2, 0});
}

Placement create_grown_placement(const MultiblockDefinition& definition, uint32_t pattern_index,
                                 const Orientation& orientation, int growth) {
  if (const auto& rules = definition.shapeless) {
    const Pos size = get_componentwise_min(rules->min_size + Pos{growth, growth, growth}, rules->max_size);
    const Box box = orientation.apply(Box{{1, 1, 1}, size});
    return Placement::from_box(definition, box.translate(Pos{} - box.min), orientation);
  }
  RepeatCounts copies;
  for (const Slab& slab : definition.patterns[pattern_index].slabs)
    copies.push_back(static_cast<uint8_t>(std::min<int>(slab.min + growth, slab.max)));
  return Placement::from_pattern(definition, pattern_index, {}, orientation, std::move(copies));
}

Placement create_smallest_placement(const MultiblockDefinition& definition, uint32_t pattern_index,
                                    const Orientation& orientation) {
  return create_grown_placement(definition, pattern_index, orientation, 0);
}

Result<Blueprint> create_blueprint(const MultiblockDefinition& definition, BlockStates& states, Pos pos,
                                   Direction facing) {
  const Orientation orientation = Orientation::from_facing(facing);
  if (!definition.allows_orientation(orientation)) {
    return fail<"invalid_facing", "{0} cannot face {1}: its rotations are '{2}'">(definition.id, facing,
                                                                                  definition.rotations);
  }
  std::optional<Failure> first_failure;
  for (uint32_t pattern_index = 0; pattern_index < std::max<size_t>(1, definition.patterns.size());
       ++pattern_index) {
    Pos previous_size;
    for (int growth = 0;; growth += 1 + growth / 4) {
      const Placement placement = create_grown_placement(definition, pattern_index, orientation, growth);
      if (std::exchange(previous_size, placement.size) == placement.size) break;
      auto blueprint = create_blueprint_for_placement(placement, states, pos);
      if (blueprint) return blueprint;
      if (!first_failure) first_failure = fail(blueprint);
      if (!definition.has_constraints()) break;
    }
  }
  return *first_failure;
}

}  // namespace millwright
