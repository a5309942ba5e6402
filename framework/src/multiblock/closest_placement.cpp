#include "multiblock/closest_placement.hpp"

#include <deque>

#include "millwright/geometry.hpp"
#include "multiblock/key_matcher.hpp"
#include "multiblock/pattern_search.hpp"

namespace millwright {
namespace {

/// Approximate limit on block reads per query, after which the best placement so far is returned.
constexpr size_t max_block_reads = size_t{1} << 21U;
constexpr size_t max_repeat_combinations = 256;

struct ScoredPlacement {
  Placement placement;
  size_t mismatch_count = 0;
  size_t checked_count = 0;
};

/// A resumable scan over the cells of a placement.
struct PlacementScan : ScoredPlacement {
  size_t slab_index = 0;
  int copy_index = 0;
  size_t cell_index = 0;
  Pos slab_offset;

  /// Advances past the next mismatching cell. Returns false at the end of the placement.
  [[gnu::flatten]] bool advance_to_mismatch(KeyMatcher& matcher) {
    for (; slab_index < placement.repeat_counts.size(); ++slab_index, copy_index = 0) {
      const Slab& current = placement.get_pattern().slabs[slab_index];
      for (; copy_index < placement.repeat_counts[slab_index];
           ++copy_index, cell_index = 0, slab_offset.*placement.get_pattern().axis += current.length) {
        while (cell_index < current.cells.size()) {
          const Slab::Cell& next = current.cells[cell_index++];
          ++checked_count;
          const Pos pos = placement.origin + placement.orientation.apply(next.get_pos() + slab_offset);
          if (matcher.is_satisfied(next.key, pos)) continue;
          ++mismatch_count;
          return true;
        }
      }
    }
    return false;
  }
};

/// Returns the combinations of slab repeat counts, longest last, up to max_repeat_combinations.
std::vector<RepeatCounts> list_repeat_combinations(const Pattern& pattern) {
  std::vector<RepeatCounts> combinations(1);
  for (const Slab& slab : pattern.slabs) {
    std::vector<RepeatCounts> extended;
    for (int count = slab.min; count <= slab.max; ++count) {
      for (size_t index = 0; index < combinations.size() && extended.size() < max_repeat_combinations;
           ++index) {
        extended.push_back(combinations[index]);
        extended.back().push_back(count);
      }
    }
    combinations = std::move(extended);
  }
  return combinations;
}

/// Creates at most `limit` scans: for placements with the core at `pos`; else for those with a core nearby;
/// else for any that cover `pos`.
std::vector<PlacementScan> create_placement_scans(const World& world, const MultiblockDefinition& definition,
                                                  Pos pos, size_t limit) {
  std::vector<std::vector<RepeatCounts>> repeat_combinations;
  repeat_combinations.reserve(definition.patterns.size());
  for (const Pattern& pattern : definition.patterns)
    repeat_combinations.push_back(list_repeat_combinations(pattern));
  std::vector<PlacementScan> scans;
  const auto add_candidate = [&](const MatchCandidate& candidate) {
    for (auto repeat_counts = repeat_combinations[candidate.pattern_index].rbegin();
         repeat_counts != repeat_combinations[candidate.pattern_index].rend(); ++repeat_counts) {
      if (scans.size() >= limit) return;
      auto placement = Placement::from_pattern(definition, candidate.pattern_index, candidate.anchor,
                                               candidate.get_orientation(), *repeat_counts);
      if (placement.get_frame().contains(pos)) scans.push_back({{std::move(placement)}});
    }
  };
  const auto add_anchored_at_pos = [&] {
    for (MatchCandidate candidate{&definition, pos}; candidate.pattern_index < definition.patterns.size();
         ++candidate.pattern_index) {
      for (candidate.pose_index = 0; candidate.pose_index < candidate.get_pattern().poses.size();
           ++candidate.pose_index)
        add_candidate(candidate);
    }
  };
  if (is_core_block(definition, world.get_block_state(pos))) {
    add_anchored_at_pos();
    return scans;
  }
  if (definition.has_core) {
    std::vector<MatchCandidate> nearby_candidates;
    for_each_candidate_in_box(world, definition, Box::from_pos(pos).expand(definition.max_side_length - 1),
                              [&](const MatchCandidate& nearby) { nearby_candidates.push_back(nearby); });
    std::ranges::sort(nearby_candidates, std::less<>());
    std::ranges::for_each(nearby_candidates, add_candidate);
  }
  if (!scans.empty()) return scans;
  add_anchored_at_pos();
  // Candidates that pass find_quick_mismatch are added first, in case `limit` is reached.
  const auto accept_any_key = [](const Key&, const Orientation&) { return true; };
  for (const bool likely : {true, false}) {
    for_each_candidate_covering(definition, pos, accept_any_key, [&](const MatchCandidate& candidate) {
      if (scans.size() < limit && find_quick_mismatch(world, candidate).has_value() != likely)
        add_candidate(candidate);
    });
  }
  return scans;
}

/// Advances the scans round-robin by one mismatch each, so the first to finish has the fewest mismatches.
ScoredPlacement find_closest_pattern(const World& world, const MultiblockDefinition& definition, Pos pos,
                                     size_t read_budget) {
  std::vector<PlacementScan> scans =
      create_placement_scans(world, definition, pos, std::max<size_t>(read_budget / 64, 1024));
  std::array<std::optional<KeyMatcher>, Orientation::count> matchers;
  const auto advance_scan = [&](PlacementScan& scan) {
    auto& matcher = matchers.at(scan.placement.orientation.get_index());
    return scan.advance_to_mismatch(matcher ? *matcher
                                            : matcher.emplace(world, definition, scan.placement.orientation));
  };
  for (size_t read_count = 0; read_count < read_budget;) {
    for (PlacementScan& scan : scans) {
      const size_t previous_count = scan.checked_count;
      if (!advance_scan(scan)) return scan;
      read_count += scan.checked_count - previous_count;
    }
  }
  PlacementScan& furthest_scan = *std::ranges::max_element(scans, {}, &PlacementScan::checked_count);
  while (advance_scan(furthest_scan)) {
  }
  return furthest_scan;
}

/// Scores the bounding box of the shell blocks connected or adjacent to `pos`, clamped to the size range.
ScoredPlacement find_closest_box(const World& world, const MultiblockDefinition& definition,
                                 const Orientation& orientation, Pos pos) {
  const ShapelessSpec& shapeless = *definition.shapeless;
  KeyMatcher matcher(world, definition, orientation);
  CellSet visited(Box::from_pos(pos).expand(definition.max_side_length));
  std::optional<Box> shell_bounds;
  std::deque<Pos> queue{pos};
  for (; !queue.empty(); queue.pop_front()) {
    for (const Direction direction : all_directions) {
      const Pos next = queue.front() + to_offset(direction);
      if (!visited.get_bounds().contains(next) || visited.contains(next) ||
          !matcher.is_surface_block(shapeless, next))
        continue;
      visited.insert(next);
      queue.push_back(next);
      shell_bounds = shell_bounds.value_or(Box::from_pos(pos)).unite(Box::from_pos(next));
    }
  }
  const Pos min_extent = rotate_size(shapeless.min_size, orientation) - Pos{1, 1, 1};
  const Pos max_extent = rotate_size(shapeless.max_size, orientation) - Pos{1, 1, 1};
  Box box = shell_bounds.value_or(Box::from_pos(pos));
  box.min = get_componentwise_max(box.min, pos - max_extent);
  box.max = get_componentwise_min(get_componentwise_max(box.max, box.min + min_extent), box.min + max_extent);
  ScoredPlacement scored{Placement::from_box(definition, box, orientation)};
  scored.placement.for_each_cell([&](Pos cell, KeyIndex key) {
    ++scored.checked_count;
    if (!matcher.is_satisfied(key, cell)) ++scored.mismatch_count;
  });
  return scored;
}

std::vector<const MultiblockDefinition*> find_nearby_definitions(const World& world,
                                                                 const MultiblockCatalog& catalog, Pos pos) {
  std::vector<StateId> states{world.get(pos)};
  if (states[0] == air || catalog.find_definitions_using(world.get_block_state(pos).block.id).empty()) {
    Box::from_pos(pos).expand(1).for_each([&](Pos neighbour) { states.push_back(world.get(neighbour)); });
  }
  sort_unique(states);
  std::erase(states, air);
  std::vector<const MultiblockDefinition*> definitions;
  for (const StateId state : states) {
    for (const auto* definition : catalog.find_definitions_using(world.get_states()[state].block.id))
      definitions.push_back(definition);
  }
  sort_unique(definitions);
  std::ranges::sort(definitions, {}, &MultiblockDefinition::rank);
  return definitions;
}

}  // namespace

std::optional<Placement> find_closest_placement(const World& world, const MultiblockCatalog& catalog, Pos pos,
                                                const MultiblockDefinition* definition_filter) {
  auto definitions = definition_filter != nullptr ? std::vector{definition_filter}
                                                  : find_nearby_definitions(world, catalog, pos);
  const auto has_core_at_pos = [&](const MultiblockDefinition* entry) {
    return is_core_block(*entry, world.get_block_state(pos));
  };
  const bool at_core = std::ranges::any_of(definitions, has_core_at_pos);
  if (at_core) std::erase_if(definitions, std::not_fn(has_core_at_pos));

  std::optional<ScoredPlacement> best;
  // Away from a core, compare mismatch ratios, so that a small definition that shares a block does not
  // outrank a large, nearly complete one.
  const auto update_best = [&](ScoredPlacement scored) {
    const bool is_closer = !best || (at_core ? scored.mismatch_count < best->mismatch_count
                                             : scored.mismatch_count * best->checked_count <
                                                   best->mismatch_count * scored.checked_count);
    if (is_closer) best = std::move(scored);
  };
  for (const MultiblockDefinition* definition : definitions) {
    if (!definition->shapeless) {
      update_best(find_closest_pattern(world, *definition, pos, max_block_reads / definitions.size()));
      continue;
    }
    for (const Orientation& orientation : definition->shapeless->orientations) {
      update_best(find_closest_box(world, *definition, orientation, pos));
    }
  }
  return best ? std::optional(std::move(best->placement)) : std::nullopt;
}

}  // namespace millwright
