#include "multiblock/repeat_solver.hpp"

#include "multiblock/key_matcher.hpp"

namespace millwright {
namespace {

/// Limits on the shorter stacks that are tried when the longest violates a constraint.
constexpr size_t max_stack_combinations = 4096;
constexpr uint64_t max_retried_cells = uint64_t{1} << 24U;

/// Finds the repeat counts that extend a pattern as far as possible on both sides of its anchor. Offsets are
/// relative to the start of the slab copy that contains the anchor.
class RepeatSolver {
public:
  RepeatSolver(const PlacementValidator& validator, const MatchCandidate& candidate,
               MismatchPositions& mismatches)
      : validator_(validator),
        candidate_(candidate),
        slabs_(candidate.get_pattern().slabs),
        matcher_(validator.world, *candidate.definition, candidate.get_orientation()),
        mismatches_(mismatches) {}

  std::optional<RepeatCounts> solve() {
    const int anchor_slab = static_cast<int>(candidate_.get_pattern().anchor_slab);
    RepeatCounts repeat_counts(slabs_.size(), 0);
    const int anchor_end = slabs_[anchor_slab].length;
    if (find_longest_stack(anchor_slab, anchor_end, -1).length < 0 ||
        find_longest_stack(anchor_slab + 1, anchor_end, 1).length < 0)
      return std::nullopt;
    for (const int direction : {-1, 1}) {
      int start = anchor_end;
      for (int slab = anchor_slab + (direction > 0 ? 1 : 0); slab >= 0 && slab < std::ssize(slabs_);
           slab += direction) {
        repeat_counts[slab] = find_longest_stack(slab, start, direction).repeat_count;
        start += direction * repeat_counts[slab] * slabs_[slab].length;
      }
    }
    return repeat_counts;
  }

  /// Returns the repeat counts of the stacks that match, longest first. Precondition: solve succeeded.
  std::vector<RepeatCounts> list_combinations() {
    std::vector<RepeatCounts> combinations;
    RepeatCounts repeat_counts(slabs_.size(), 0);
    const int anchor_slab = static_cast<int>(candidate_.get_pattern().anchor_slab);
    extend_combination(anchor_slab, slabs_[anchor_slab].length, -1, repeat_counts, combinations);
    std::ranges::stable_sort(combinations, std::greater<>(), [&](const RepeatCounts& counts) {
      int length = 0;
      for (size_t index = 0; index < counts.size(); ++index) length += counts[index] * slabs_[index].length;
      return length;
    });
    return combinations;
  }

private:
  struct Stack {
    /// Negative if no stack matches.
    int length = -1;
    uint8_t repeat_count = 0;
  };

  /// Returns the longest stack of `slab` and the slabs beyond it, from the offset `start` in `direction` (1
  /// or -1).
  Stack find_longest_stack(int slab, int start, int direction) {
    if (slab < 0 || slab == std::ssize(slabs_)) return {0};
    if (const Stack* cached = find_or_null(stack_cache_, std::pair(slab, start))) return *cached;
    const int length = slabs_[slab].length;
    Stack longest;
    for (int repeat_count = 0; repeat_count <= slabs_[slab].max; ++repeat_count) {
      const int end = start + direction * repeat_count * length;
      if (repeat_count > 0 && !matches_slab(slab, direction > 0 ? end - length : end)) break;
      const int remaining_length =
          repeat_count >= slabs_[slab].min ? find_longest_stack(slab + direction, end, direction).length : -1;
      if (remaining_length >= 0 && remaining_length + repeat_count * length >= longest.length)
        longest = {remaining_length + repeat_count * length, uint8_t(repeat_count)};
    }
    return stack_cache_[{slab, start}] = longest;
  }

  /// Appends every completion of `repeat_counts` from `slab` on: first in direction -1, then in direction 1.
  void extend_combination(int slab, int start, int direction, RepeatCounts& repeat_counts,
                          std::vector<RepeatCounts>& combinations) {
    const int anchor_slab = static_cast<int>(candidate_.get_pattern().anchor_slab);
    if (slab < 0)
      return extend_combination(anchor_slab + 1, slabs_[anchor_slab].length, 1, repeat_counts, combinations);
    if (slab == std::ssize(slabs_)) return combinations.push_back(repeat_counts);
    const int length = slabs_[slab].length;
    int count = 0;
    while (count < slabs_[slab].max &&
           matches_slab(slab, direction > 0 ? start + count * length : start - (count + 1) * length))
      ++count;
    for (; count >= slabs_[slab].min && combinations.size() < max_stack_combinations; --count) {
      const int end = start + direction * count * length;
      if (find_longest_stack(slab + direction, end, direction).length < 0) continue;
      repeat_counts[slab] = uint8_t(count);
      extend_combination(slab + direction, end, direction, repeat_counts, combinations);
    }
  }

  bool matches_slab(int slab, int start) {
    const auto [cached, inserted] = match_cache_.try_emplace(std::pair(slab, start), true);
    if (!inserted) return cached->second;
    const Pos offset = candidate_.get_pattern().get_offset(start) - candidate_.get_pattern().anchor;
    for (const Slab::Cell& cell : slabs_[slab].cells) {
      const Pos pos = candidate_.anchor + candidate_.get_orientation().apply(cell.get_pos() + offset);
      if (matcher_.is_satisfied(cell.key, pos) &&
          !is_owned_by_competitor(candidate_.definition->keys[cell.key], pos))
        continue;
      mismatches_.push_back(pos);
      return cached->second = false;
    }
    return true;
  }

  /// Whether the stack must stop because another instance owns `pos`. Absorption and replacement are left to
  /// the validator.
  bool is_owned_by_competitor(const Key& key, Pos pos) const {
    const MultiblockDefinition& definition = *candidate_.definition;
    bool is_owned = false;
    validator_.registry.for_each_overlapping(Box::from_pos(pos), [&](const auto& other) {
      const bool is_same_structure =
          other->definition == definition.id && (!definition.has_core || other->core == candidate_.anchor);
      const bool may_be_replaced = validator_.can_outrank(definition, *other) &&
                                   (!definition.has_core || other->core == candidate_.anchor);
      is_owned |= !is_same_structure && !may_be_replaced && validator_.is_competitor(*other, definition) &&
                  other->cells.contains(pos) && !(key.is_shareable && validator_.is_shareable(*other, pos));
    });
    return is_owned && !key.is_optional;
  }

  const PlacementValidator& validator_;
  const MatchCandidate& candidate_;
  const std::vector<Slab>& slabs_;
  KeyMatcher matcher_;
  MismatchPositions& mismatches_;
  HashMap<std::pair<int, int>, Stack> stack_cache_;
  HashMap<std::pair<int, int>, bool> match_cache_;
};

}  // namespace

std::optional<Placement> resolve_placement(const PlacementValidator& validator,
                                           const MatchCandidate& candidate, MismatchPositions& mismatches) {
  const auto create_placement = [&](const RepeatCounts& repeat_counts) {
    return Placement::from_pattern(*candidate.definition, candidate.pattern_index, candidate.anchor,
                                   candidate.get_orientation(), repeat_counts);
  };
  if (!candidate.get_pattern().has_repeats()) return create_placement({});
  RepeatSolver solver(validator, candidate, mismatches);
  const auto repeat_counts = solver.solve();
  if (!repeat_counts) return std::nullopt;
  Placement longest = create_placement(*repeat_counts);
  if (!candidate.definition->has_constraints() || !validator(longest).violates_constraint) return longest;

  // Every shorter stack lies within the frame of the longest.
  longest.get_frame().for_each([&](Pos pos) { mismatches.push_back(pos); });
  uint64_t retried_cell_count = 0;
  for (const RepeatCounts& combination : solver.list_combinations()) {
    Placement placement = create_placement(combination);
    if (validator(placement).match) return placement;
    retried_cell_count += placement.get_frame().get_volume();
    if (retried_cell_count > max_retried_cells) break;
  }
  return std::nullopt;
}

}  // namespace millwright
