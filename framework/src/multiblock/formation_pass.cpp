#include "multiblock/formation_pass.hpp"

#include "multiblock/box_search.hpp"
#include "multiblock/matches.hpp"
#include "multiblock/repeat_solver.hpp"

namespace millwright {

std::shared_ptr<Instance> form_best_orientation(InstanceLifecycle& lifecycle,
                                                const PlacementValidator& validator, StructureMatch&& match,
                                                std::string_view actor) {
  if (match.absorbed.empty()) lifecycle.destroy_replaced_instances(match);
  maximize_optional_blocks(validator, match);
  return lifecycle.form_instance(std::move(match), actor);
}

void FormationPass::add_edit(const Edit& edit) {
  edit_ = &edit;
  const auto is_anchor_state = [&](StateId state) { return watch_index_.is_anchor(state); };
  if (std::ranges::none_of(edit.placed_states, is_anchor_state))
    return watch_index_.collect_affected_anchors(edit.cells, anchors_);
  add_anchors_for_cells(edit.cells);
}

void FormationPass::add_released_cells(const CellSet& cells) {
  released_cells_.push_back(&cells);
  add_anchors_for_cells(cells);
}

void FormationPass::add_anchors_for_cells(const CellSet& cells) {
  watch_index_.collect_affected_anchors(cells, anchors_);
  if (cells.get_bounds().min == cells.get_bounds().max) return anchors_.push_back(cells.get_bounds().min);
  watch_index_.reserve_for_box(cells.get_bounds());
  world_.for_each_matching_block(
      cells.get_bounds(), [&](StateId state) { return watch_index_.is_anchor(state); },
      [&](Pos pos, StateId) {
        if (cells.contains(pos)) anchors_.push_back(pos);
      });
}

void FormationPass::add_new_definitions(HashSet<const MultiblockDefinition*> definitions) {
  new_definitions_ = std::move(definitions);
  if (new_definitions_.empty()) return;
  watch_index_.reserve_for_box(world_bounds);
  HashMap<StateId, bool> cache;
  const auto anchors_new_definition = [&](StateId state) {
    const auto is_new_definition = [&](const MatchCandidate& candidate) {
      return new_definitions_.contains(candidate.definition);
    };
    const auto [entry, inserted] = cache.try_emplace(state);
    if (inserted)
      entry->second =
          std::ranges::any_of(watch_index_.get_usage(state).anchored_candidates, is_new_definition);
    return entry->second;
  };
  world_.for_each_matching_block(world_bounds, anchors_new_definition,
                                 [&](Pos pos, StateId) { anchors_.push_back(pos); });
}

void FormationPass::add_all_anchors() {
  watch_index_.reserve_for_box(world_bounds);
  world_.for_each_matching_block(
      world_bounds, [&](StateId state) { return watch_index_.is_anchor(state); },
      [&](Pos pos, StateId) { anchors_.push_back(pos); });
}

void FormationPass::run() {
  if (anchors_.size() > 1) sort_unique(anchors_);
  for (const Pos anchor : anchors_) evaluate_anchor(anchor);
  search_unwatched();
  if (candidates_.size() > 1) sort_unique(candidates_);
  for (const MatchCandidate& candidate : candidates_) {
    if (candidate.definition->shapeless) {
      form_shapeless(*candidate.definition);
    } else {
      try_form_candidate(candidate);
    }
  }
}

void FormationPass::evaluate_anchor(Pos anchor) {
  watch_index_.remove_watches(anchor);
  const std::vector<MatchCandidate>& anchored_candidates =
      watch_index_.get_usage(world_.get(anchor)).anchored_candidates;
  if (anchored_candidates.empty()) return;
  const Instance* owner = find_exclusive_owner(anchor);
  for (MatchCandidate candidate : anchored_candidates) {
    if (is_excluded_by_owner(candidate, owner)) continue;
    candidate.anchor = anchor;
    const auto mismatch = find_quick_mismatch(world_, candidate);
    if (mismatch) {
      watch_index_.add_watch(anchor, *mismatch);
    } else {
      candidates_.push_back(candidate);
    }
  }
  watch_index_.enforce_capacity();
}

/// Whether `instance` owns `anchor`, and neither shares it nor grows by its watches.
bool FormationPass::is_exclusive_owner(const Instance& instance, Pos anchor) const {
  return instance.state == InstanceState::formed && instance.cells.contains(anchor) &&
         !PlacementValidator{world_, lifecycle_.registry}.is_shareable(instance, anchor) &&
         (instance.resolved_definition->shapeless || !instance.resolved_definition->can_grow());
}

/// Returns null if `anchor` has none.
[[gnu::flatten]] const Instance* FormationPass::find_exclusive_owner(Pos anchor) const {
  if (last_formed_ != nullptr && is_exclusive_owner(*last_formed_, anchor)) return last_formed_.get();
  const Instance* owner = nullptr;
  lifecycle_.registry.for_each_overlapping(Box::from_pos(anchor), [&](const auto& instance) {
    if (is_exclusive_owner(*instance, anchor)) owner = instance.get();
  });
  return owner;
}

/// Unless it is an upgrade, a candidate cannot match until `owner` releases its anchor, so it needs no
/// watches.
bool FormationPass::is_excluded_by_owner(const MatchCandidate& candidate, const Instance* owner) const {
  return owner != nullptr &&
         !PlacementValidator{world_, lifecycle_.registry}.can_upgrade(*candidate.definition, *owner);
}

/// Returns whether `candidate` is excluded. If every candidate at its anchor is, removes their watches.
bool FormationPass::remove_watches_if_excluded(const MatchCandidate& candidate) {
  const Instance* owner = find_exclusive_owner(candidate.anchor);
  const auto is_excluded = [&](const MatchCandidate& other) { return is_excluded_by_owner(other, owner); };
  if (!is_excluded(candidate)) return false;
  if (std::ranges::all_of(watch_index_.get_usage(world_.get(candidate.anchor)).anchored_candidates,
                          is_excluded))
    watch_index_.remove_watches(candidate.anchor);
  return true;
}

void FormationPass::search_unwatched() {
  SmallVector<const MultiblockDefinition*, 4> definitions;
  const auto collect_definitions = [&](StateId state) {
    const auto& unwatched = watch_index_.get_usage(state).unwatched_definitions;
    definitions.insert(definitions.end(), unwatched.begin(), unwatched.end());
    return false;
  };
  const auto search_collected = [&](const Box& box, const auto& filter) {
    sort_unique(definitions);
    for (const MultiblockDefinition* definition : definitions) {
      if (filter(definition)) search_unwatched(*definition, box);
    }
    definitions.clear();
  };
  if (edit_ != nullptr) {
    std::ranges::for_each(edit_->placed_states, collect_definitions);
    if (!definitions.empty()) search_collected(edit_->cells.get_bounds(), [](const auto*) { return true; });
  }
  for (const CellSet* cells : released_cells_) {
    collect_definitions(air);
    world_.for_each_matching_block(cells->get_bounds(), collect_definitions, [](Pos, StateId) {});
    search_collected(cells->get_bounds(), [](const auto* definition) { return !definition->has_activation; });
  }
  if (new_definitions_.empty()) return;
  for (StateId state = 0; state < world_.get_states().size(); ++state) collect_definitions(state);
  search_collected(world_bounds,
                   [&](const auto* definition) { return new_definitions_.contains(definition); });
}

void FormationPass::search_unwatched(const MultiblockDefinition& definition, const Box& box) {
  if (definition.shapeless) {
    shapeless_regions_.emplace(&definition, box);
    return candidates_.push_back({&definition});
  }
  const auto add_if_plausible = [&](const MatchCandidate& candidate) {
    if (!find_quick_mismatch(world_, candidate)) candidates_.push_back(candidate);
  };
  if (box.min != box.max)
    return for_each_candidate_in_box(world_, definition, box.expand(definition.max_side_length - 1),
                                     add_if_plausible);
  const auto can_key_trigger = [&](const Key& key, const Orientation& orientation) {
    return (key.is_activator || !definition.has_activation) && definition.depends_on_key(key) &&
           (key.is_optional || key.ingredient.accepts(world_.get_block_state(box.min), orientation));
  };
  for_each_candidate_covering(definition, box.min, can_key_trigger, add_if_plausible);
}

void FormationPass::try_form_candidate(const MatchCandidate& candidate) {
  // evaluate_anchor has already tested a watched candidate against the instances that existed then.
  const bool is_watched = watch_index_.is_watched(*candidate.definition);
  if ((last_formed_ != nullptr || !is_watched) && remove_watches_if_excluded(candidate)) return;
  const PlacementValidator validator{world_, lifecycle_.registry};
  MismatchPositions mismatches;
  if (const auto placement = resolve_placement(validator, candidate, mismatches)) {
    MatchResult result = validator(*placement);
    const bool already_formed = result.match && !result.match->absorbed.empty() &&
                                result.match->absorbed[0]->cells == result.match->cells;
    const bool is_other_variant =
        already_formed && result.match->absorbed[0]->placement->pattern_index != candidate.pattern_index;
    const bool is_ready = result.match && is_triggered(*placement);
    if (result.blocking_pos) mismatches.push_back(*result.blocking_pos);
    if (is_ready) {
      if (auto formed = form_best_orientation(lifecycle_, validator, std::move(*result.match), actor_))
        last_formed_ = std::move(formed);
      if (remove_watches_if_excluded(candidate)) return;
      mismatches.push_back(candidate.anchor);
    }
    // Another variant on the same blocks can still become the larger one, when the formed one loses an
    // optional block.
    const bool has_formed = (already_formed || is_ready) && !is_other_variant;
    const bool depends_on_every_cell = !result.blocking_pos || result.depends_on_optional_blocks;
    if (depends_on_every_cell && !has_formed)
      placement->for_each_cell([&](Pos pos, KeyIndex) { mismatches.push_back(pos); });
  }
  if (!is_watched) return;
  for (const Pos mismatch : mismatches) watch_index_.add_watch(candidate.anchor, mismatch);
}

void FormationPass::form_shapeless(const MultiblockDefinition& definition) {
  const PlacementValidator validator{world_, lifecycle_.registry};
  BoxSearch search(validator, definition,
                   [&](const Placement& placement) { return is_triggered(placement); });
  // A seed inside a formed box is searched once, because a larger box may enclose it.
  HashSet<InstanceId> searched;
  const auto is_exhausted_seed = [&](Pos seed, bool may_grow) {
    bool exhausted = false;
    lifecycle_.registry.for_each_overlapping(Box::from_pos(seed), [&](const auto& other) {
      if (!validator.is_competitor(*other, definition)) return;
      const bool in_interior = other->definition == definition.id && definition.shapeless->interior != 0 &&
                               !definition.has_constraints() && other->bounds.expand(-1).contains(seed);
      if (!in_interior && (!other->cells.contains(seed) || validator.is_shareable(*other, seed))) return;
      if (validator.can_outrank(definition, *other)) {
        exhausted |= may_grow && !definition.has_core && !searched.insert(other->id).second;
        return;
      }
      exhausted |= !may_grow || other->definition != definition.id || !searched.insert(other->id).second;
    });
    return exhausted;
  };
  const auto form_from_seed = [&](Pos seed, bool is_bulk_edit) {
    while (!is_exhausted_seed(seed, is_bulk_edit)) {
      auto match = is_bulk_edit ? search.find_by_hill_climbing(seed) : search.find_containing(seed);
      const auto formed = match ? lifecycle_.form_instance(std::move(*match), actor_) : nullptr;
      if (formed == nullptr) break;
      last_formed_ = formed;
      searched.insert(formed->id);
    }
  };
  const auto [first, end] = shapeless_regions_.equal_range(&definition);
  std::vector<Pos> seeds;
  for (auto region = first; region != end; ++region) {
    const Box& box = region->second;
    const auto found = box.min == box.max ? std::vector<Pos>()
                                          : search.find_seeds(box.expand(definition.max_side_length - 1));
    seeds.insert(seeds.end(), found.begin(), found.end());
  }
  sort_unique(seeds);
  for (const Pos seed : seeds) form_from_seed(seed, true);
  for (auto region = first; region != end; ++region) {
    if (region->second.min == region->second.max) form_from_seed(region->second.min, false);
  }
}

[[gnu::flatten]] bool FormationPass::is_triggered(const Placement& placement) const {
  const MultiblockDefinition& definition = *placement.definition;
  if (placed_instance_ != nullptr &&
      PlacementValidator{world_, lifecycle_.registry}.can_replace(placement, *placed_instance_))
    return false;
  if (new_definitions_.contains(&definition)) return true;
  const Box frame = placement.get_frame();
  const auto can_cell_trigger = [&](Pos pos) {
    const KeyIndex key = placement.get_key_index(pos);
    if (key == 0) return false;
    return definition.has_activation ? placement.get_block_key(pos, world_.get_block_state(pos)).is_activator
                                     : definition.depends_on_key(definition.keys[key]);
  };
  bool triggered = edit_ != nullptr && edit_->cells.any_of_in_box(frame, can_cell_trigger);
  if (triggered || definition.has_activation) return triggered;
  if (released_index_.empty()) {
    for (const CellSet* cells : released_cells_) released_index_.insert(cells->get_bounds(), cells);
  }
  released_index_.for_each_overlapping(frame, [&](const CellSet* cells) {
    triggered = triggered || cells->any_of_in_box(frame, can_cell_trigger);
  });
  return triggered;
}

}  // namespace millwright
