#include "multiblock/multiblocks.hpp"

#include "core/scoped_value.hpp"
#include "multiblock/formation_pass.hpp"
#include "multiblock/key_matcher.hpp"
#include "multiblock/matches.hpp"

namespace millwright {

Multiblocks::Multiblocks(const World& world, ChangeSet& changes, size_t watch_capacity)
    : world_(world),
      catalog_(std::make_shared<MultiblockCatalog>()),
      lifecycle_(changes),
      watch_index_(world, watch_capacity) {
  watch_index_.set_catalog(*catalog_);
}

std::shared_ptr<const Instance> Multiblocks::find(InstanceId id) const {
  const auto* found = lifecycle_.registry.find_live(id);
  return found != nullptr ? *found : nullptr;
}

Multiblocks::Instances Multiblocks::find_instances_at(Pos pos) const {
  Instances found;
  for_each_overlapping(Box::from_pos(pos), [&](const auto& instance) {
    if (instance->cells.contains(pos)) found.emplace_back(instance);
  });
  std::ranges::sort(found, {}, &Instance::id);
  return found;
}

std::vector<Instance> Multiblocks::copy_instances(const Box& region) const {
  std::vector<Instance> copies;
  lifecycle_.registry.for_each_overlapping(region,
                                           [&](const auto& instance) { copies.push_back(*instance); });
  return copies;
}

void Multiblocks::insert_copies(std::span<const Instance> instances) {
  for (const Instance& instance : instances) lifecycle_.registry.insert(std::make_shared<Instance>(instance));
}

void Multiblocks::apply_edit(const Edit& edit, const Placement* preferred_placement) {
  if (deferred_edits_) return deferred_edits_->push_back(edit.cells);
  if (!lifecycle_.registry.is_unaffected_by_edit(edit.cells.get_bounds())) revalidate_edited(edit.cells);
  if (preferred_placement == nullptr && lifecycle_.released_cells.empty() &&
      watch_index_.is_unaffected_by_edit(edit))
    return;
  std::shared_ptr<Instance> placed_instance;
  if (preferred_placement != nullptr) {
    auto match = create_wrench_validator()(*preferred_placement).match;
    if (match) placed_instance = lifecycle_.form_instance(std::move(*match), edit.actor);
  }
  const ScopedValue placed(placed_instance_, placed_instance.get());
  reorient_for_optional_blocks(&edit, run_formation_passes(&edit, edit.actor), placed_instance.get());
}

/// An optional block may be placed or released at a position that only another orientation of a structure
/// includes.
void Multiblocks::reorient_for_optional_blocks(const Edit* edit, const std::vector<CellSet>& released_cells,
                                               const Instance* excluded) {
  std::vector<std::pair<std::shared_ptr<Instance>, const CellSet*>> reorient_candidates;
  int search_radius = 0;
  const auto update_radius = [&](StateId state) {
    search_radius = std::max(search_radius, watch_index_.get_usage(state).optional_search_radius);
    return false;
  };
  const auto collect_nearby = [&](const CellSet& cells) {
    if (search_radius == 0) return;
    for (const auto& instance :
         lifecycle_.registry.list_overlapping(cells.get_bounds().expand(std::exchange(search_radius, 0)))) {
      reorient_candidates.emplace_back(instance, &cells);
    }
  };
  if (edit != nullptr) {
    std::ranges::for_each(edit->placed_states, update_radius);
    collect_nearby(edit->cells);
  }
  for (const CellSet& cells : released_cells) {
    world_.for_each_matching_block(cells.get_bounds(), update_radius, [](Pos, StateId) {});
    collect_nearby(cells);
  }
  if (reorient_candidates.empty()) return;
  std::ranges::stable_sort(reorient_candidates, {}, [](const auto& entry) { return entry.first->id; });
  for (const auto& entry : reorient_candidates) {
    const Instance& instance = *entry.first;
    if (instance.state != InstanceState::formed || &instance == excluded) continue;
    auto match = find_match_with_more_optionals({world_, lifecycle_.registry, &instance}, *instance.placement,
                                                instance.cells, instance.core);
    const auto is_new_cell = [&](Pos pos) {
      return match->cells.contains(pos) && !instance.cells.contains(pos);
    };
    if (match && entry.second->any_of_in_box(match->bounds, is_new_cell))
      lifecycle_.apply_match(entry.first, std::move(*match));
  }
  run_formation_passes(nullptr, edit != nullptr ? edit->actor : std::string_view());
}

Multiblocks::Instances Multiblocks::form_instances(Pos pos, const MultiblockDefinition* definition_filter,
                                                   std::string_view actor) {
  Instances formed;
  for (const auto* definition : definition_filter != nullptr ? std::vector{definition_filter}
                                                             : catalog_->find_definitions_using(
                                                                   world_.get_block_state(pos).block.id)) {
    for (const MatchCandidate& candidate : find_candidates(world_, *definition, pos)) {
      auto match = match_candidate(create_wrench_validator(), candidate, pos);
      const auto instance =
          match ? form_best_orientation(lifecycle_, create_wrench_validator(), std::move(*match), actor)
                : nullptr;
      if (instance != nullptr && !contains(formed, instance)) formed.emplace_back(instance);
    }
  }
  restore_unformed(pos, definition_filter, actor, formed);
  run_formation_passes(nullptr, actor);
  return formed;
}

/// An unformed box may since have become part of a larger box that violates its count constraints.
void Multiblocks::restore_unformed(Pos pos, const MultiblockDefinition* definition_filter,
                                   std::string_view actor, Instances& formed) {
  for (const auto& unformed : lifecycle_.registry.list_overlapping(Box::from_pos(pos))) {
    if (unformed->state != InstanceState::unformed || !unformed->cells.contains(pos)) continue;
    const MultiblockDefinition* definition = catalog_->find(unformed->definition);
    if (definition == nullptr || (definition_filter != nullptr && definition_filter != definition)) continue;
    auto match = match_previous_placement(create_wrench_validator(), *unformed, *definition);
    if (const auto instance = match ? lifecycle_.form_instance(std::move(*match), actor) : nullptr)
      formed.emplace_back(instance);
  }
}

Multiblocks::Instances Multiblocks::unform_instances(Pos pos) {
  Instances broken = find_instances_at(pos);
  for (const auto& instance : broken) lifecycle_.unform_instance(std::shared_ptr(get_all().at(instance->id)));
  reorient_for_optional_blocks(nullptr, run_formation_passes(nullptr, {}), nullptr);
  return broken;
}

/// Formed instances are processed first, so that a dormant one can reactivate on the cells that they release.
void Multiblocks::revalidate_edited(const CellSet& edited, const HashSet<InstanceId>* excluded_ids) {
  auto nearby = lifecycle_.registry.list_overlapping(edited.get_bounds());
  if (excluded_ids != nullptr) {
    const auto is_excluded = [&](const auto& instance) { return excluded_ids->contains(instance->id); };
    nearby.erase(std::remove_if(nearby.begin(), nearby.end(), is_excluded), nearby.end());
  }
  for (const auto& instance : nearby) {
    if (instance->state == InstanceState::formed) revalidate_formed_instance(instance, edited);
  }
  reactivate_dormant_near(edited);
  for (const auto& instance : nearby) {
    if (instance->state != InstanceState::formed && instance->cells.overlaps(edited))
      lifecycle_.destroy_instance(instance);
  }
}

void Multiblocks::revalidate_formed_instance(const std::shared_ptr<Instance>& instance,
                                             const CellSet& edited) {
  const Placement& placement = *instance->placement;
  const MultiblockDefinition& definition = *instance->resolved_definition;
  KeyMatcher matcher(world_, definition, placement.orientation);
  bool replaced = false;
  bool needs_rematch = false;
  // No other variant or orientation on the same blocks can compensate for a removed block.
  const bool lost_required_block = edited.any_of_in_box(placement.get_frame(), [&](Pos pos) {
    const KeyIndex key = placement.get_key_index(pos);
    if (key == 0) return false;
    const StateId state = matcher.get_state(pos);
    const bool was_member = instance->cells.contains(pos);
    const bool allowed = matcher.is_satisfied(key, pos);
    replaced |= was_member;
    needs_rematch |= !allowed || was_member != (state != air && matcher.accepts_state(key, state)) ||
                     definition.has_constraints() || definition.has_block_stats() ||
                     (was_member && pos == instance->core);
    return !allowed && was_member && state == air;
  });
  if (!needs_rematch) {
    if (replaced) lifecycle_.record_block_replacement(instance, edited);
    return;
  }

  const PlacementValidator validator{world_, lifecycle_.registry, instance.get()};
  auto match = lost_required_block ? std::nullopt : rematch_after_edit(validator, edited);
  if (match && !replaced && match->cells == instance->cells && match->stats == instance->stats) return;
  if (!match && !lost_required_block) match = rematch_same_blocks(validator);
  if (match) {
    lifecycle_.apply_match(instance, std::move(*match));
  } else {
    lifecycle_.destroy_instance(instance);
  }
}

/// Lets formed instances claim `released_cells` for their optional symbols.
void Multiblocks::assign_released_cells(const CellSet& released_cells) {
  for (const auto& instance : lifecycle_.registry.list_overlapping(released_cells.get_bounds())) {
    if (instance->state != InstanceState::formed) continue;
    const Placement& placement = *instance->placement;
    const auto can_join = [&](Pos pos) {
      return placement.get_key_index(pos) != 0 && !instance->cells.contains(pos);
    };
    if (!released_cells.any_of_in_box(placement.get_frame(), can_join)) continue;
    auto match = PlacementValidator{world_, lifecycle_.registry, instance.get()}(placement).match;
    if (match && match->cells != instance->cells) lifecycle_.apply_match(instance, std::move(*match));
  }
}

void Multiblocks::reactivate_dormant_near(const CellSet& cells) {
  for (const auto& instance :
       lifecycle_.registry.list_dormant(cells.get_bounds().expand(catalog_->get_max_side_length()))) {
    const MultiblockDefinition* definition = catalog_->find(instance->definition);
    if (definition != nullptr &&
        cells.get_bounds().expand(definition->max_side_length).contains(instance->core))
      try_rematch(instance);
  }
}

void Multiblocks::try_rematch(const std::shared_ptr<Instance>& instance) {
  const MultiblockDefinition* definition = catalog_->find(instance->definition);
  auto match = definition != nullptr
                   ? rematch_instance({world_, lifecycle_.registry, instance.get()}, *definition)
                   : std::nullopt;
  if (match) lifecycle_.apply_match(instance, std::move(*match));
}

std::vector<CellSet> Multiblocks::run_formation_passes(const Edit* edit, std::string_view actor) {
  std::vector<CellSet> all_released;
  while (edit != nullptr || !lifecycle_.released_cells.empty()) {
    std::vector<CellSet> released_cells = std::exchange(lifecycle_.released_cells, {});
    FormationPass pass(world_, lifecycle_, watch_index_, actor, placed_instance_);
    if (edit != nullptr) pass.add_edit(*std::exchange(edit, nullptr));
    for (const CellSet& cells : released_cells) {
      assign_released_cells(cells);
      reactivate_dormant_near(cells);
      pass.add_released_cells(cells);
    }
    pass.run();
    std::ranges::move(released_cells, std::back_inserter(all_released));
  }
  return all_released;
}

}  // namespace millwright
