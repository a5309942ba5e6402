#include "multiblock/pattern_search.hpp"

#include <tuple>

#include "world/block_reader.hpp"

namespace millwright {
namespace {

/// Returns the minimum and maximum offset at which a copy of slab `index` can start, relative to the start of
/// the anchor's copy.
std::pair<int, int> compute_slab_offset_range(const Pattern& pattern, size_t index) {
  const size_t anchor_slab = pattern.anchor_slab;
  const Slab& slab = pattern.slabs[index];
  int min_distance = 0;
  int max_distance = (slab.max - 1) * slab.length;
  for (size_t between = std::min(index, anchor_slab) + 1;
       between < (index > anchor_slab ? index : anchor_slab + 1); ++between) {
    min_distance += pattern.slabs[between].min * pattern.slabs[between].length;
    max_distance += pattern.slabs[between].max * pattern.slabs[between].length;
  }
  const int anchor_end = pattern.slabs[anchor_slab].length;
  if (index > anchor_slab) return {anchor_end + min_distance, anchor_end + max_distance};
  return {anchor_end - max_distance - slab.length, anchor_end - min_distance - slab.length};
}

}  // namespace

bool operator<(const MatchCandidate& a, const MatchCandidate& b) {
  if (a.definition != b.definition) return a.definition->rank < b.definition->rank;
  if (a.definition->shapeless) return false;
  const auto get_sort_key = [](const MatchCandidate& candidate) {
    return std::tuple(candidate.anchor + candidate.get_pattern().poses[candidate.pose_index].sort_offset,
                      candidate.pattern_index, candidate.pose_index);
  };
  return get_sort_key(a) < get_sort_key(b);
}

void for_each_candidate_covering(const MultiblockDefinition& definition, Pos pos,
                                 const std::function<bool(const Key&, const Orientation&)>& key_filter,
                                 const CandidateVisitor& visit) {
  SmallVector<bool, 16> accepted_keys(definition.keys.size());
  for (MatchCandidate candidate{&definition}; candidate.pattern_index < definition.patterns.size();
       ++candidate.pattern_index) {
    const Pattern& pattern = candidate.get_pattern();
    for (candidate.pose_index = 0; candidate.pose_index < pattern.poses.size(); ++candidate.pose_index) {
      for (size_t key = 1; key < accepted_keys.size(); ++key)
        accepted_keys[key] = key_filter(definition.keys[key], candidate.get_orientation());
      for (size_t slab = 0; slab < pattern.slabs.size(); ++slab) {
        const auto [low, high] = compute_slab_offset_range(pattern, slab);
        for (const Slab::Cell& cell : pattern.slabs[slab].cells) {
          for (int offset = low; offset <= high && accepted_keys[cell.key]; ++offset) {
            candidate.anchor = pos - candidate.get_orientation().apply(
                                         cell.get_pos() + pattern.get_offset(offset) - pattern.anchor);
            visit(candidate);
          }
        }
      }
    }
  }
}

void for_each_candidate_in_box(const World& world, const MultiblockDefinition& definition, const Box& box,
                               const CandidateVisitor& visit) {
  for (MatchCandidate candidate{&definition}; candidate.pattern_index < definition.patterns.size();
       ++candidate.pattern_index) {
    const Ingredient& anchor = definition.keys[candidate.get_pattern().get_anchor_key()].ingredient;
    for (candidate.pose_index = 0; candidate.pose_index < candidate.get_pattern().poses.size();
         ++candidate.pose_index) {
      world.for_each_matching_block(
          box,
          [&](StateId state) {
            return anchor.accepts(world.get_states()[state], candidate.get_orientation());
          },
          [&](Pos pos, StateId) {
            candidate.anchor = pos;
            visit(candidate);
          });
    }
  }
}

[[gnu::flatten]] std::optional<Pos> find_quick_mismatch(const World& world, const MatchCandidate& candidate) {
  constexpr size_t max_checked_cells = 8;
  const Pattern& pattern = candidate.get_pattern();
  const Orientation& orientation = candidate.get_orientation();
  const Orientation::Axes axes = orientation.get_axes();
  BlockReader blocks(world);
  const auto is_mismatch = [&](KeyIndex index, Pos pos) {
    const Key& key = candidate.definition->keys[index];
    return !key.is_optional &&
           !key.ingredient.accepts(world.get_states()[blocks.get_state(pos)], orientation);
  };
  const auto& cells = pattern.slabs[pattern.anchor_slab].cells;
  for (const Slab::Cell& cell : std::span(cells).first(std::min(max_checked_cells, cells.size()))) {
    const Pos pos = candidate.anchor + axes.apply(cell.get_pos() - pattern.anchor);
    if (is_mismatch(cell.key, pos)) return pos;
  }
  return is_mismatch(pattern.get_anchor_key(), candidate.anchor) ? std::optional(candidate.anchor)
                                                                 : std::nullopt;
}

}  // namespace millwright
