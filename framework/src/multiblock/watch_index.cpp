#include "multiblock/watch_index.hpp"

namespace millwright {
namespace {

/// Whether placing `block` can trigger formation of `definition`.
bool can_trigger(const MultiblockDefinition& definition, const BlockState& block) {
  if (!definition.has_activation) return true;
  const std::vector<Orientation> orientations = definition.get_orientations();
  return std::ranges::any_of(definition.keys, [&](const Key& key) {
    return key.is_activator && std::ranges::any_of(orientations, [&](const Orientation& orientation) {
             return key.ingredient.accepts(block, orientation);
           });
  });
}

bool can_reorient_for_block(const MultiblockDefinition& definition, const BlockState& block) {
  const auto has_several_poses = [](const Pattern& pattern) { return pattern.poses.size() > 1; };
  const auto accepts_as_optional = [&](const Key& key) {
    return key.is_optional && contains(key.ingredient.get_block_ids(), block.block.id);
  };
  return std::ranges::any_of(definition.patterns, has_several_poses) &&
         std::ranges::any_of(definition.keys, accepts_as_optional);
}

}  // namespace

void WatchIndex::set_catalog(const MultiblockCatalog& catalog) {
  catalog_ = &catalog;
  usage_by_state_.clear();
}

bool WatchIndex::is_watched(const MultiblockDefinition& definition) const {
  return !definition.shapeless && !definition.has_activation && !evicted_definitions_.contains(definition.id);
}

[[gnu::noinline]] const WatchIndex::StateUsage& WatchIndex::compute_usage(StateId state) {
  const BlockState& block = world_.get_states()[state];
  StateUsage usage;
  for (const MultiblockDefinition* definition : catalog_->find_definitions_using(block.block.id)) {
    if (can_reorient_for_block(*definition, block))
      usage.optional_search_radius = std::max(usage.optional_search_radius, definition->max_side_length);
    if (!definition->is_automatic()) continue;
    if (!is_watched(*definition)) {
      if (can_trigger(*definition, block)) usage.unwatched_definitions.push_back(definition);
      continue;
    }
    for (MatchCandidate candidate{definition}; candidate.pattern_index < definition->patterns.size();
         ++candidate.pattern_index) {
      const Ingredient& anchor = definition->keys[candidate.get_pattern().get_anchor_key()].ingredient;
      for (candidate.pose_index = 0; candidate.pose_index < candidate.get_pattern().poses.size();
           ++candidate.pose_index) {
        if (anchor.accepts(block, candidate.get_orientation()))
          usage.anchored_candidates.push_back(candidate);
      }
    }
  }
  usage_by_state_.resize(world_.get_states().size());
  return *(usage_by_state_[state] = std::make_unique<const StateUsage>(std::move(usage)));
}

void WatchIndex::add_watch(Pos anchor, Pos cell) {
  auto& anchors = anchors_by_cell_[cell];
  if (!anchors.empty() && anchors.back() == anchor) return;
  anchors.push_back(anchor);
  cells_by_anchor_[anchor].push_back(cell);
  ++watch_count_;
}

void WatchIndex::remove_watches(Pos anchor) {
  const auto found = cells_by_anchor_.find(anchor);
  if (found == cells_by_anchor_.end()) return;
  for (const Pos cell : found->second) {
    const auto watched = anchors_by_cell_.find(cell);
    auto& anchors = watched->second;
    *std::ranges::find(anchors, anchor) = anchors.back();
    anchors.pop_back();
    if (anchors.empty()) anchors_by_cell_.erase(watched);
  }
  watch_count_ -= found->second.size();
  cells_by_anchor_.erase(found);
}

void WatchIndex::copy_from(const WatchIndex& other) {
  evicted_definitions_ = other.evicted_definitions_;
  anchors_by_cell_ = other.anchors_by_cell_;
  cells_by_anchor_ = other.cells_by_anchor_;
  watch_count_ = other.watch_count_;
}

[[gnu::flatten]] bool WatchIndex::is_unaffected_by_edit(const Edit& edit) {
  const auto& [pos, max] = edit.cells.get_bounds();
  if (pos != max) return false;
  const StateUsage& usage = get_usage(edit.placed_states.front());
  return usage.anchored_candidates.empty() && usage.unwatched_definitions.empty() &&
         usage.optional_search_radius == 0 && !anchors_by_cell_.contains(pos) &&
         !cells_by_anchor_.contains(pos);
}

void WatchIndex::collect_affected_anchors(const CellSet& cells, SmallVector<Pos, 8>& anchors) const {
  for_each_in_box(anchors_by_cell_, cells.get_bounds(), [&](Pos cell, const auto& watchers) {
    if (cells.contains(cell)) anchors.insert(anchors.end(), watchers.begin(), watchers.end());
  });
  for_each_in_box(cells_by_anchor_, cells.get_bounds(), [&](Pos anchor, const auto&) {
    if (cells.contains(anchor)) anchors.push_back(anchor);
  });
}

void WatchIndex::enforce_capacity() {
  while (watch_count_ > capacity_) {
    std::vector<size_t> watch_counts(world_.get_states().size());
    for (const auto& [anchor, cells] : cells_by_anchor_) watch_counts[world_.get(anchor)] += cells.size();
    disable_watching(std::ranges::max_element(watch_counts) - watch_counts.begin());
  }
}

void WatchIndex::reserve_for_box(const Box& box) {
  if (box.get_volume() <= capacity_) return;
  std::map<StateId, size_t> anchor_counts;
  world_.for_each_section(box, [&](Pos, const Section& section) {
    for (const auto& [state, count] : section.get_palette()) {
      if (is_anchor(state)) anchor_counts[state] += count;
    }
  });
  for (const auto& [state, count] : anchor_counts) {
    if (count > capacity_) disable_watching(state);
  }
}

void WatchIndex::disable_watching(StateId anchor) {
  for (const MatchCandidate& candidate : get_usage(anchor).anchored_candidates)
    evicted_definitions_.insert(candidate.definition->id);
  usage_by_state_.clear();
  std::vector<Pos> obsolete_anchors;
  for (const auto& [pos, cells] : cells_by_anchor_) {
    if (!is_anchor(world_.get(pos))) obsolete_anchors.push_back(pos);
  }
  for (const Pos pos : obsolete_anchors) remove_watches(pos);
}

}  // namespace millwright
