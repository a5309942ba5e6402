#include "multiblock/box_search.hpp"

#include <utility>

#include "multiblock/box_constraints.hpp"
#include "multiblock/box_face.hpp"
#include "multiblock/key_matcher.hpp"

namespace millwright {

/// Branch and bound in one orientation. A node represents every box that contains `inner` and lies within
/// `outer`. If `outer` does not match, a region that no match contains is found, usually one cell, and each
/// branch excludes it by moving a different face.
class BoxSearch::BranchAndBound {
public:
  BranchAndBound(BoxSearch& search, const Orientation& orientation, Pos seed)
      : search_(search),
        validator_(search.validator_),
        definition_(search.definition_),
        shapeless_(*definition_.shapeless),
        orientation_(orientation),
        matcher_(validator_.world, definition_, orientation),
        min_size_(rotate_size(shapeless_.min_size, orientation)),
        max_size_(rotate_size(shapeless_.max_size, orientation)),
        seed_(seed),
        requirement_bounds_(search.requirements_.size()) {}

  void run() {
    Box outer = Box::from_pos(seed_);
    for (const BoxFace face : box_faces) {
      Pos pos = seed_;
      for (int length = 0; length < max_size_.*face.axis; ++length, pos.*face.axis += face.sign) {
        if (matcher_.is_surface_block(shapeless_, pos)) {
          face.get_coordinate(outer) = pos.*face.axis;
        } else if (!matcher_.is_satisfied(shapeless_.interior, pos)) {
          break;
        }
      }
    }
    search_.budget_.charge_read_at(seed_);
    search_node(Box::from_pos(seed_), outer);
  }

private:
  static constexpr int near_radius = 2;
  static constexpr size_t max_distant_mismatches = 8;
  /// Approximate costs, in block reads.
  static constexpr uint64_t node_cost = 64;
  static constexpr uint64_t instance_query_cost = 8;

  bool requires_interior() const {
    return shapeless_.interior != 0 && !definition_.keys[shapeless_.interior].is_optional;
  }

  void search_node(Box inner, Box outer) {
    if (search_.budget_.is_exhausted()) return;
    search_.budget_.charge_reads(node_cost);
    if (!tighten_bounds(inner, outer) || !can_improve_best(outer)) return;
    const Placement placement = Placement::from_box(definition_, outer, orientation_);
    if (const auto exclusion = find_mismatch(placement)) return branch_on_exclusion(*exclusion, inner, outer);
    for (const Coordinate axis : all_coordinates) {
      if (outer.size().*axis <= max_size_.*axis) continue;
      // `outer` exceeds the maximum size on this axis: branch on whether the box starts at `outer.min`.
      Box pinned = inner;
      pinned.min.*axis = outer.min.*axis;
      search_node(pinned, outer);
      ++(outer.min.*axis);
      return search_node(inner, outer);
    }
    if (!search_.filter_(placement)) {
      // A seed in an interior without a key is a member only of a box with a face that reaches it.
      if (shapeless_.get_key_index(outer, seed_) == 0 && matcher_.is_surface_block(shapeless_, seed_))
        branch_on_exclusion({Box::from_pos(seed_), true}, inner, outer);
      return;
    }
    search_.budget_.charge_reads(count_keyed_cells(outer));
    MatchResult result = validator_(placement);
    if (result.match) search_.best_match_ = std::move(result.match);
    if (!result.violates_constraint) return;
    search_.budget_.charge_reads(4 * count_keyed_cells(outer));
    branch_on_exclusion(find_violating_region(validator_.world, placement, seed_), inner, outer);
  }

  uint64_t count_keyed_cells(const Box& box) const {
    return box.get_volume() - (shapeless_.interior == 0 ? box.expand(-1).get_volume() : 0);
  }

  /// Applies the size limits, extends `inner` over the instances that it must absorb, and moves each face of
  /// `outer` inward until its cells opposite `inner` are all available. Returns false if no box remains.
  bool tighten_bounds(Box& inner, Box& outer) {
    for (std::optional<std::pair<Box, Box>> previous_bounds; previous_bounds != std::pair(inner, outer);) {
      previous_bounds = {inner, outer};
      for (const BoxFace face : box_faces) {
        const int32_t farthest =
            face.get_opposite().get_coordinate(inner) + face.sign * (max_size_.*face.axis - 1);
        if (face.is_beyond(face.get_coordinate(outer), farthest)) face.get_coordinate(outer) = farthest;
        const int32_t nearest =
            face.get_opposite().get_coordinate(outer) + face.sign * (min_size_.*face.axis - 1);
        if (face.is_beyond(nearest, face.get_coordinate(inner))) face.get_coordinate(inner) = nearest;
      }
      if (!outer.contains(inner) || (requires_interior() && !extend_over_instances(inner, outer)))
        return false;
      for (const BoxFace face : box_faces) {
        for (Box face_cells = inner;; face.get_coordinate(outer) -= face.sign) {
          if (face.is_beyond(face.get_coordinate(inner), face.get_coordinate(outer))) return false;
          face_cells.min.*face.axis = face_cells.max.*face.axis = face.get_coordinate(outer);
          if (is_available_surface(face_cells, outer)) break;
        }
      }
    }
    return true;
  }

  /// Whether a box within `outer` could absorb or replace `other`.
  bool may_take_over(const Instance& other, const Box& outer) const {
    if (validator_.can_outrank(definition_, other))
      return outer.contains(definition_.has_core ? Box::from_pos(other.core) : other.bounds);
    // The surface of a box with an interior lies in the surface of no other box.
    return validator_.current_instance == nullptr && other.state == InstanceState::formed &&
           other.definition == definition_.id && outer.contains(other.bounds) &&
           (shapeless_.interior != 0 || other.bounds.expand(-1).empty());
  }

  /// Calls `visit` for each competitor that has a block in `region` that it cannot share.
  template <class Visit>
  void for_each_owner(const Box& region, Visit&& visit) {
    search_.budget_.charge_reads(instance_query_cost * (region >> 3).get_volume());
    const Placement placement = Placement::from_box(definition_, region, orientation_);
    validator_.registry.for_each_overlapping(region, [&](const auto& other) {
      const auto is_exclusive = [&](Pos pos) { return !validator_.can_share_block(placement, *other, pos); };
      if (validator_.is_competitor(*other, definition_) && other->cells.any_of_in_box(region, is_exclusive))
        visit(*other);
    });
  }

  /// Precondition: a match requires every cell of `inner`. Returns false if there can be no match.
  bool extend_over_instances(Box& inner, const Box& outer) {
    bool is_feasible = true;
    Box extended = inner;
    for_each_owner(inner, [&](const Instance& other) {
      is_feasible = is_feasible && may_take_over(other, outer);
      if (other.definition == definition_.id) extended = extended.unite(other.bounds);
    });
    inner = extended;
    return is_feasible && std::ranges::none_of(search_.distant_mismatches_, [&](Pos pos) {
             return inner.contains(pos) && !matcher_.is_surface_block(shapeless_, pos) &&
                    !matcher_.is_satisfied(shapeless_.interior, pos);
           });
  }

  bool is_available_surface(const Box& cells, const Box& outer) {
    const auto is_invalid = [&](Pos pos) {
      search_.budget_.charge_reads(1);
      return !matcher_.is_surface_block(shapeless_, pos);
    };
    return !is_invalid(cells.min) && is_available(cells, outer) && !cells.any_of(is_invalid);
  }

  /// Whether no other instance prevents a box within `outer` from having the blocks in `cells`.
  bool is_available(const Box& cells, const Box& outer) {
    bool is_blocked = false;
    for_each_owner(cells,
                   [&](const Instance& other) { is_blocked = is_blocked || !may_take_over(other, outer); });
    return !is_blocked;
  }

  bool can_improve_best(const Box& outer) {
    if (const auto& best = search_.best_match_) {
      const uint64_t max_volume = Box{{1, 1, 1}, get_componentwise_min(outer.size(), max_size_)}.get_volume();
      const uint64_t volume = best->bounds.get_volume();
      if (max_volume < volume || (max_volume == volume && outer.min >= best->bounds.min)) return false;
    }
    for (size_t index = 0; index < requirement_bounds_.size(); ++index) {
      std::optional<Box>& bounds = requirement_bounds_[index];
      if (!bounds || !outer.contains(*bounds))
        bounds = find_required_blocks(search_.requirements_[index], outer);
      if (!bounds) return false;
    }
    return true;
  }

  /// Returns the bounds of available blocks in `outer` that satisfy `requirement`.
  std::optional<Box> find_required_blocks(const Requirement& requirement, const Box& outer) {
    const World& world = validator_.world;
    int64_t missing_count = requirement.min_count;
    const auto is_required = [&](StateId state) {
      return missing_count > 0 && requirement.ingredient->accepts(world.get_states()[state], orientation_);
    };
    if (missing_count == 1 && is_required(world.get(seed_))) return Box::from_pos(seed_);
    Box bounds{outer.max, outer.min};
    world.for_each_matching_block(outer, is_required, [&](Pos pos, StateId) {
      if (missing_count == 0 || !is_available(Box::from_pos(pos), outer)) return;
      bounds = bounds.unite(Box::from_pos(pos));
      --missing_count;
    });
    return missing_count == 0 ? std::optional(bounds) : std::nullopt;
  }

  /// A mismatch near the seed prunes the most boxes, so the scan radius doubles outward from the seed.
  std::optional<BoxExclusion> find_mismatch(const Placement& placement) {
    const Box outer = placement.get_frame();
    Pos mismatch;
    const auto is_mismatch = [&](Pos pos, KeyIndex key) {
      search_.budget_.charge_read_at(pos);
      return !matcher_.is_satisfied(key, mismatch = pos);
    };
    auto& distant_mismatches = search_.distant_mismatches_;
    for (int radius = 1;; radius *= 2) {
      const Box scanned = Box::from_pos(seed_).expand(radius).intersect(outer);
      if (const auto conflict = find_conflict(placement, scanned)) return conflict;
      if (shapeless_.any_cell_satisfies(outer, scanned, is_mismatch)) {
        if (radius > near_radius) distant_mismatches.insert(distant_mismatches.begin(), mismatch);
        if (distant_mismatches.size() > max_distant_mismatches) distant_mismatches.pop_back();
        return create_exclusion(mismatch, outer);
      }
      if (scanned == outer) return std::nullopt;
      for (size_t index = 0; radius == near_radius && index < distant_mismatches.size(); ++index) {
        const Pos pos = distant_mismatches[index];
        if (outer.contains(pos) && is_mismatch(pos, shapeless_.get_key_index(outer, pos)))
          return create_exclusion(pos, outer);
      }
    }
  }

  BoxExclusion create_exclusion(Pos mismatch, const Box& outer) {
    const bool may_be_on_face = outer.is_on_surface(mismatch)
                                    ? matcher_.is_satisfied(shapeless_.edges, mismatch)
                                    : matcher_.is_surface_block(shapeless_, mismatch);
    return {Box::from_pos(mismatch), may_be_on_face};
  }

  /// Finds a block of `placement` that one of the instances that overlap `region` owns.
  std::optional<BoxExclusion> find_conflict(const Placement& placement, const Box& region) {
    search_.budget_.charge_reads(instance_query_cost * (region >> 3).get_volume());
    for (const auto& other : validator_.registry.list_overlapping(region)) {
      search_.budget_.charge_reads(instance_query_cost);
      if (!validator_.is_competitor(*other, definition_) || validator_.can_absorb(placement, *other) ||
          validator_.can_replace(placement, *other))
        continue;
      if (const auto conflict = validator_.find_conflict(placement, *other, seed_))
        return BoxExclusion{Box::from_pos(*conflict)};
    }
    return std::nullopt;
  }

  /// Each branch moves one face inward, and later branches exclude that range, so no box is visited twice.
  /// Faces that touch the region are processed last, because they move only one cell per step until `inner`
  /// has grown.
  void branch_on_exclusion(const BoxExclusion& exclusion, Box inner, const Box& outer) {
    for (const bool is_touching : {false, true}) {
      for (const BoxFace face : box_faces) {
        if (exclusion.only_axis != nullptr && exclusion.only_axis != face.axis) continue;
        const int32_t coordinate = face.get_coordinate(exclusion.region);
        const int32_t limit = coordinate - (exclusion.may_be_on_face && !is_touching ? 0 : face.sign);
        if ((coordinate == face.get_coordinate(outer)) != is_touching ||
            face.is_beyond(face.get_coordinate(inner), limit))
          continue;
        Box reduced = outer;
        face.get_coordinate(reduced) = limit;
        search_node(inner, reduced);
        face.get_coordinate(inner) = limit + face.sign;
      }
    }
  }

  BoxSearch& search_;
  const PlacementValidator& validator_;
  const MultiblockDefinition& definition_;
  const ShapelessSpec& shapeless_;
  const Orientation& orientation_;
  KeyMatcher matcher_;
  Pos min_size_;
  Pos max_size_;
  Pos seed_;
  /// For each requirement, the bounds of the blocks that last satisfied it.
  SmallVector<std::optional<Box>, 2> requirement_bounds_;
};

BoxSearch::BoxSearch(const PlacementValidator& validator, const MultiblockDefinition& definition,
                     std::function<bool(const Placement&)> filter)
    : validator_(validator), definition_(definition), filter_(std::move(filter)) {
  if (definition.has_core)
    requirements_.push_back({&definition.keys[definition.shapeless->core].ingredient, 1});
  for (const CountConstraint& count : definition.counts) {
    if (count.min > 0 && !count.ingredient.accepts_air() &&
        (!count.is_per_layer || count.cells.symbol.empty()))
      requirements_.push_back({&count.ingredient, count.min});
  }
}

void BoxSearch::update_best_match(Pos seed) {
  for (const Orientation& orientation : definition_.shapeless->orientations)
    BranchAndBound(*this, orientation, seed).run();
}

std::optional<StructureMatch> BoxSearch::find_containing(Pos seed) {
  update_best_match(seed);
  return std::exchange(best_match_, std::nullopt);
}

std::optional<StructureMatch> BoxSearch::find_by_hill_climbing(Pos seed) {
  update_best_match(seed);
  for (std::optional<Box> previous_bounds; best_match_ && previous_bounds != best_match_->bounds;) {
    const Box box = previous_bounds.emplace(best_match_->bounds);
    update_best_match((box.min + box.max) >> 1);
    Box{{}, {1, 1, 1}}.for_each([&](Pos corner) {
      update_best_match({corner.x == 1 ? box.max.x : box.min.x, corner.y == 1 ? box.max.y : box.min.y,
                         corner.z == 1 ? box.max.z : box.min.z});
    });
  }
  return std::exchange(best_match_, std::nullopt);
}

std::vector<Pos> BoxSearch::find_seeds(const Box& region) const {
  const World& world = validator_.world;
  const ShapelessSpec& shapeless = *definition_.shapeless;
  const Ingredient* required_ingredient = requirements_.empty() ? nullptr : requirements_[0].ingredient;
  const Ingredient& seed_ingredient =
      required_ingredient != nullptr ? *required_ingredient : definition_.keys[shapeless.edges].ingredient;
  std::vector<Pos> seeds;
  for (const Orientation& orientation : shapeless.orientations) {
    KeyMatcher matcher(world, definition_, orientation);
    const Pos min_size = rotate_size(shapeless.min_size, orientation);
    const auto can_be_min_corner = [&](Pos corner) {
      if (std::min({min_size.x, min_size.y, min_size.z}) > 2 &&
          !matcher.is_satisfied(shapeless.interior, corner + Pos{1, 1, 1}))
        return false;
      const bool has_mismatch =
          Box{{}, get_componentwise_min({1, 1, 1}, min_size - Pos{1, 1, 1})}.any_of([&](Pos offset) {
            return offset != Pos{1, 1, 1} && !matcher.is_surface_block(shapeless, corner + offset);
          });
      return !has_mismatch && std::ranges::all_of(all_coordinates, [&](Coordinate axis) {
        Pos end = corner;
        end.*axis += min_size.*axis - 1;
        return matcher.is_satisfied(shapeless.edges, end);
      });
    };
    world.for_each_matching_block(
        region,
        [&](StateId state) { return seed_ingredient.accepts(world.get_states()[state], orientation); },
        [&](Pos pos, StateId) {
          if (required_ingredient != nullptr || can_be_min_corner(pos)) seeds.push_back(pos);
        });
  }
  sort_unique(seeds);
  return seeds;
}

}  // namespace millwright
