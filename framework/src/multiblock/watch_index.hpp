#pragma once

#include "multiblock/catalog.hpp"
#include "multiblock/pattern_search.hpp"

namespace millwright {

/// Tracks which edits can complete a structure, so that most edits are skipped in constant time. Each anchor
/// block outside a structure watches one mismatching position per pattern and pose, as a SAT solver watches a
/// literal. Only a change at that position triggers a recheck. Unwatched definitions are searched around
/// every block that they use: shapeless definitions, those with an activation symbol, and those whose anchor
/// is so common that watching would use too much memory. The index is not saved and does not affect results.
class WatchIndex {
public:
  static constexpr size_t default_capacity = size_t{1} << 19U;

  /// The definitions that a block state affects. Both lists contain only automatic definitions, sorted by
  /// rank.
  struct StateUsage {
    /// Candidates whose `anchor` position is not yet set.
    std::vector<MatchCandidate> anchored_candidates;
    std::vector<const MultiblockDefinition*> unwatched_definitions;
    /// The maximum side length of the rotatable definitions with an optional symbol for this state, or 0.
    int optional_search_radius = 0;
  };

  /// `capacity` is the approximate maximum number of watches.
  WatchIndex(const World& world, size_t capacity) : world_(world), capacity_(capacity) {}

  /// `catalog` must remain valid until the next call. Existing watches are kept.
  void set_catalog(const MultiblockCatalog& catalog);
  /// The reference is valid until the next call of any method other than get_usage and is_anchor.
  const StateUsage& get_usage(StateId state) {
    return state < usage_by_state_.size() && usage_by_state_[state] ? *usage_by_state_[state]
                                                                    : compute_usage(state);
  }
  bool is_anchor(StateId state) { return !get_usage(state).anchored_candidates.empty(); }
  bool is_watched(const MultiblockDefinition& definition) const;

  void add_watch(Pos anchor, Pos cell);
  void remove_watches(Pos anchor);
  /// Copies the watches of `other`, which must have the same world and catalog.
  void copy_from(const WatchIndex& other);
  /// Whether `edit` is known to need no FormationPass. That holds for most placements of one block.
  bool is_unaffected_by_edit(const Edit& edit);
  /// Appends to `anchors` the anchors that watch, or are located at, a position in `cells`.
  void collect_affected_anchors(const CellSet& cells, SmallVector<Pos, 8>& anchors) const;
  /// While over capacity, disables watching for the definitions with the most common anchor.
  void enforce_capacity();
  /// Disables watching in advance for anchor states that occur in `box` more often than the capacity.
  void reserve_for_box(const Box& box);

private:
  const StateUsage& compute_usage(StateId state);
  void disable_watching(StateId anchor);

  const World& world_;
  size_t capacity_;
  const MultiblockCatalog* catalog_ = nullptr;
  std::vector<std::unique_ptr<const StateUsage>> usage_by_state_;
  HashSet<Id> evicted_definitions_;
  HashMap<Pos, SmallVector<Pos, 1>> anchors_by_cell_;
  HashMap<Pos, SmallVector<Pos, 4>> cells_by_anchor_;
  size_t watch_count_ = 0;
};

}  // namespace millwright
