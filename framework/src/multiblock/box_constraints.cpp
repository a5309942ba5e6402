#include "multiblock/box_constraints.hpp"

#include "multiblock/key_matcher.hpp"

namespace millwright {
namespace {

/// Finds evidence of a violation that also holds for the boxes within a box. A cell can move from the
/// interior to a face, or from a face to an edge, as a box shrinks, so only rules that ignore those parts
/// yield any.
class ViolationFinder {
public:
  ViolationFinder(const World& world, const Placement& placement, Pos seed)
      : world_(world),
        placement_(placement),
        matcher_(world, *placement.definition, placement.orientation),
        frame_(placement.get_frame()),
        seed_(seed) {}

  /// Returns a layer that has too few blocks for `count`, even in an interior without a key.
  std::optional<BoxExclusion> find_deficient_layer(const CountConstraint& count) const {
    if (!count.is_per_layer || !count.cells.symbol.empty() || count.ingredient.accepts_air())
      return std::nullopt;
    std::vector<int64_t> block_counts(placement_.size.y);
    world_.for_each_matching_block(
        frame_,
        [&](StateId state) {
          return count.ingredient.accepts(world_.get_states()[state], placement_.orientation);
        },
        [&](Pos pos, StateId) { ++block_counts[placement_.get_layer(pos)]; });
    const auto deficient =
        std::ranges::find_if(block_counts, [&](int64_t total) { return total < count.min; });
    if (deficient == block_counts.end()) return std::nullopt;
    const Pos up = placement_.orientation.get_axes().y;
    const Pos pos = placement_.origin + up * int32_t(block_counts.end() - deficient - 1);
    return BoxExclusion{.region = Box::from_pos(pos),
                        .only_axis = up.x != 0   ? &Pos::x
                                     : up.y != 0 ? &Pos::y
                                                 : &Pos::z};
  }

  /// Returns the bounds of one block more than `count` allows.
  std::optional<Box> find_excess(const CountConstraint& count) {
    if (!count.cells.keys.empty() || count.max == CountConstraint().max) return std::nullopt;
    std::map<int, std::pair<int64_t, Box>> totals_by_layer;
    std::optional<Box> excess;
    scan_outward(count.cells, count.ingredient, [&](Pos pos, StateId) {
      const int layer = count.is_per_layer ? placement_.get_layer(pos) : 0;
      auto& [block_count, bounds] = totals_by_layer.try_emplace(layer, 0, Box::from_pos(pos)).first->second;
      bounds = bounds.unite(Box::from_pos(pos));
      if (++block_count > count.max) excess = bounds;
      return excess.has_value();
    });
    return excess;
  }

  /// Returns the bounds of two different blocks in `cells`.
  std::optional<Box> find_differing_pair(const CellFilter& cells) {
    std::optional<PlacedBlock> first;
    std::optional<Box> pair;
    scan_outward(cells, *cells.ingredient, [&](Pos pos, StateId state) {
      if (state == air || !remains_in_filter(cells, state)) return false;
      if (!first) first = {pos, state};
      const BlockStates& states = world_.get_states();
      if (states[state].block.id != states[first->state].block.id) pair = Box::from_corners(first->pos, pos);
      return pair.has_value();
    });
    return pair;
  }

private:
  /// Whether a block of `state` is in `cells` in every part of a box that accepts it.
  bool remains_in_filter(const CellFilter& cells, StateId state) {
    const ShapelessSpec& shapeless = *placement_.definition->shapeless;
    return cells.keys.empty() ||
           std::ranges::all_of(std::array{shapeless.shell, shapeless.edges}, [&](KeyIndex key) {
             return contains(cells.keys, key) || !matcher_.accepts_state(key, state);
           });
  }

  /// Calls `visit(pos, state)` for the blocks in `cells` that match `ingredient`, roughly in order of
  /// distance from the seed, until it returns true.
  template <class Visit>
  void scan_outward(const CellFilter& cells, const Ingredient& ingredient, Visit&& visit) {
    Box scanned{{}, {-1, -1, -1}};
    std::optional<std::pair<KeyIndex, StateId>> last_rejected;
    const auto visit_cell = [&](Pos pos, KeyIndex key) {
      if (scanned.contains(pos)) return false;
      const StateId state = matcher_.get_state(pos);
      if (last_rejected == std::pair(key, state)) return false;
      const BlockState& block = world_.get_states()[state];
      if (ingredient.accepts(block, placement_.orientation) &&
          cells.contains_cell(key, &block, placement_.orientation))
        return visit(pos, state);
      last_rejected = {key, state};
      return false;
    };
    for (int radius = 1; scanned != frame_; radius *= 2) {
      const Box region = Box::from_pos(seed_).expand(radius).intersect(frame_);
      if (placement_.definition->shapeless->any_cell_satisfies(frame_, region, visit_cell)) return;
      scanned = region;
    }
  }

  const World& world_;
  const Placement& placement_;
  KeyMatcher matcher_;
  Box frame_;
  Pos seed_;
};

}  // namespace

BoxExclusion find_violating_region(const World& world, const Placement& box, Pos seed) {
  const MultiblockDefinition& definition = *box.definition;
  ViolationFinder finder(world, box, seed);
  for (const CountConstraint& count : definition.counts) {
    if (const auto layer = finder.find_deficient_layer(count)) return *layer;
  }
  for (const CountConstraint& count : definition.counts) {
    if (const auto excess = finder.find_excess(count)) return {*excess};
  }
  for (const CellFilter& cells : definition.uniform) {
    if (const auto pair = finder.find_differing_pair(cells)) return {*pair};
  }
  return {box.get_frame()};
}

}  // namespace millwright
