#pragma once

#include <utility>

#include "multiblock/instance_lifecycle.hpp"
#include "multiblock/instance_record.hpp"
#include "multiblock/watch_index.hpp"
#include "world/edit.hpp"

namespace millwright {

/// Keeps the multiblock instances of a world consistent with its blocks and definitions.
class Multiblocks {
public:
  using Instances = SmallVector<std::shared_ptr<const Instance>, 2>;

  Multiblocks(const World& world, ChangeSet& changes, size_t watch_capacity = WatchIndex::default_capacity);

  const MultiblockCatalog& get_catalog() const { return *catalog_; }
  /// Returns the formed and dormant instances, by id.
  const InstanceRegistry::ById& get_all() const { return lifecycle_.registry.get_live_instances(); }
  /// Returns null if `id` is unknown.
  std::shared_ptr<const Instance> find(InstanceId id) const;
  /// Returns the instances that contain the block at `pos`, sorted by id.
  Instances find_instances_at(Pos pos) const;
  /// Calls `visit` with the `shared_ptr` of each instance whose bounds overlap `box`, in unspecified order.
  template <class Visit>
  void for_each_overlapping(const Box& box, Visit&& visit) const {
    lifecycle_.registry.for_each_overlapping(box, [&](const auto& instance) {
      if (instance->state != InstanceState::unformed && instance->bounds.overlaps(box)) visit(instance);
    });
  }
  PlacementValidator create_validator() const { return {world_, lifecycle_.registry}; }

  /// If `preferred_placement` matches after `edit`, it forms first, regardless of its formation mode.
  void apply_edit(const Edit& edit, const Placement* preferred_placement = nullptr);
  /// Implements the wrench: forms every structure that can contain the block at `pos`, in any formation mode.
  /// A non-null `definition_filter` restricts it to that definition.
  Instances form_instances(Pos pos, const MultiblockDefinition* definition_filter, std::string_view actor);
  /// Breaks the instances at `pos`, and suppresses their formation until one of their blocks changes.
  Instances unform_instances(Pos pos);

  RevalidationResult set_catalog(std::shared_ptr<const MultiblockCatalog> catalog);
  /// Returns what set_catalog would return, without changing any state.
  RevalidationResult preview_catalog(std::shared_ptr<const MultiblockCatalog> catalog) const;

  bool has_pending_changes() const {
    return !lifecycle_.changes.empty() || !lifecycle_.stale_properties.empty();
  }
  std::span<const InstanceChange> get_pending_changes() const { return lifecycle_.changes; }
  std::vector<InstanceChange> take_changes() { return std::exchange(lifecycle_.changes, {}); }
  std::vector<StaleFormedProperty> take_stale_properties() {
    return std::exchange(lifecycle_.stale_properties, {});
  }

  /// The instances in any state whose frame overlaps `region`.
  std::vector<Instance> copy_instances(const Box& region) const;
  /// Adds `instances` without matching them, for a copy that is only queried.
  void insert_copies(std::span<const Instance> instances);

  const InstanceRegistry& get_registry() const { return lifecycle_.registry; }
  /// Until finish_undo, apply_edit only notes the edited cells.
  void begin_undo() { deferred_edits_.emplace(); }
  /// Restores the instances of `records` that still match, and then forms what else the edits have completed.
  /// Returns whether all of `records` were reversed.
  bool finish_undo(std::span<const InstanceRecord> records, bool has_block_conflicts, std::string_view actor);
  void invalidate_property(StaleFormedProperty stale) {
    lifecycle_.stale_properties.push_back(std::move(stale));
  }

  /// Notes blocks that a rollback has restored.
  void revert_edit(const Edit& edit);
  /// Restores the instances. Returns one change for each that other systems must read again.
  std::vector<InstanceChange> roll_back();
  void reset_state_caches() { watch_index_.set_catalog(*catalog_); }

  void write_all(RowWriter& writer) const { lifecycle_.registry.write_all(writer); }
  void read(RowReader& reader);

private:
  /// An instance that an undo has taken out of the registry, and the one to store in its place.
  struct Replacement {
    const InstanceRecord* record;
    std::shared_ptr<Instance> current;
    std::shared_ptr<Instance> restored;
  };

  std::shared_ptr<Instance> copy_if_restorable(const Instance& instance) const;
  bool replace_instances(std::span<Replacement> replacements);
  PlacementValidator create_wrench_validator() const {
    return {.world = world_, .registry = lifecycle_.registry, .ignores_suppression = true};
  }
  void restore_unformed(Pos pos, const MultiblockDefinition* definition_filter, std::string_view actor,
                        Instances& formed);
  void revalidate_edited(const CellSet& edited, const HashSet<InstanceId>* excluded_ids = nullptr);
  void revalidate_formed_instance(const std::shared_ptr<Instance>& instance, const CellSet& edited);
  void reorient_for_optional_blocks(const Edit* edit, const std::vector<CellSet>& released_cells,
                                    const Instance* excluded);
  void assign_released_cells(const CellSet& released_cells);
  void reactivate_dormant_near(const CellSet& cells);
  void try_rematch(const std::shared_ptr<Instance>& instance);
  void revalidate_instances(const std::vector<std::shared_ptr<Instance>>& invalidated);
  /// Runs formation passes until no more cells are released. Returns all released cells.
  std::vector<CellSet> run_formation_passes(const Edit* edit, std::string_view actor);

  const World& world_;
  std::shared_ptr<const MultiblockCatalog> catalog_;
  InstanceLifecycle lifecycle_;
  WatchIndex watch_index_;
  std::vector<CellSet> reverted_cells_;
  std::optional<std::vector<CellSet>> deferred_edits_;
  /// During apply_edit, the instance that its `preferred_placement` formed, or null.
  const Instance* placed_instance_ = nullptr;
};

}  // namespace millwright
