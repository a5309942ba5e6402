#pragma once

#include "multiblock/instance_lifecycle.hpp"
#include "multiblock/watch_index.hpp"
#include "world/edit.hpp"

namespace millwright {

/// Forms `match` in the orientation that has the most optional blocks once the instances that it replaces are
/// gone. Returns the result of InstanceLifecycle::form_instance.
std::shared_ptr<Instance> form_best_orientation(InstanceLifecycle& lifecycle,
                                                const PlacementValidator& validator, StructureMatch&& match,
                                                std::string_view actor);

/// Forms the structures that one change has made possible, in order of priority, id, position and
/// orientation. A match forms only if it is triggered: one of its blocks was changed or released, or its
/// definition is new. An untriggered match stays unformed, so a restart or a reload alone never forms a
/// structure.
class FormationPass {
public:
  /// No match replaces `placed_instance`, which may be null.
  FormationPass(const World& world, InstanceLifecycle& lifecycle, WatchIndex& watch_index,
                std::string_view actor = {}, const Instance* placed_instance = nullptr)
      : world_(world),
        lifecycle_(lifecycle),
        watch_index_(watch_index),
        actor_(actor),
        placed_instance_(placed_instance) {}

  /// The arguments must outlive the pass.
  void add_edit(const Edit& edit);
  void add_released_cells(const CellSet& cells);
  /// Re-evaluates the anchors that are in or watch `cells`, without triggering formation.
  void add_anchors_for_cells(const CellSet& cells);
  /// Triggers `definitions` everywhere in the world.
  void add_new_definitions(HashSet<const MultiblockDefinition*> definitions);
  /// Evaluates every anchor in the world, without triggering formation.
  void add_all_anchors();

  void run();

private:
  void evaluate_anchor(Pos anchor);
  bool is_exclusive_owner(const Instance& instance, Pos anchor) const;
  const Instance* find_exclusive_owner(Pos anchor) const;
  bool is_excluded_by_owner(const MatchCandidate& candidate, const Instance* owner) const;
  bool remove_watches_if_excluded(const MatchCandidate& candidate);
  void search_unwatched();
  void search_unwatched(const MultiblockDefinition& definition, const Box& box);
  void try_form_candidate(const MatchCandidate& candidate);
  void form_shapeless(const MultiblockDefinition& definition);
  bool is_triggered(const Placement& placement) const;

  const World& world_;
  InstanceLifecycle& lifecycle_;
  WatchIndex& watch_index_;
  std::string_view actor_;
  const Instance* placed_instance_;

  /// The last instance that this pass has formed, or null. Only forming another can break it.
  std::shared_ptr<const Instance> last_formed_;

  const Edit* edit_ = nullptr;
  std::vector<const CellSet*> released_cells_;
  /// Built on first use, because most passes find no match.
  mutable BoxIndex<const CellSet*> released_index_{4};
  HashSet<const MultiblockDefinition*> new_definitions_;

  SmallVector<Pos, 8> anchors_;
  SmallVector<MatchCandidate, 4> candidates_;
  std::multimap<const MultiblockDefinition*, Box> shapeless_regions_;
};

}  // namespace millwright
