#pragma once

#include "multiblock/placement_validator.hpp"

namespace millwright {

/// Blocks whose `formed_property` may have to be set or cleared.
struct StaleFormedProperty {
  CellSet cells;
  std::string property;
};

/// Performs the state transitions of instances (formed, altered, dormant, broken) and records their effects.
class InstanceLifecycle {
public:
  explicit InstanceLifecycle(ChangeSet& change_set) : registry(change_set) {}

  InstanceRegistry registry;
  std::vector<InstanceChange> changes;
  /// Cells that instances have released.
  std::vector<CellSet> released_cells;
  std::vector<StaleFormedProperty> stale_properties;

  /// Creates an instance from `match` and breaks the replaced and dormant instances on its cells. An absorbed
  /// instance, or a dormant one of the same definition that differs only in extent, is reused instead.
  /// Returns null if nothing changed.
  std::shared_ptr<Instance> form_instance(StructureMatch&& match, std::string_view actor);
  /// Breaks the instances that `match` replaces, and removes them from it.
  void destroy_replaced_instances(StructureMatch& match);
  /// Applies a new `match` to a formed or dormant `instance`.
  void apply_match(const std::shared_ptr<Instance>& instance, StructureMatch&& match);
  /// Records that blocks of the formed `instance` in `edited` were replaced by other matching blocks.
  void record_block_replacement(const std::shared_ptr<Instance>& instance, const CellSet& edited);
  void make_dormant(const std::shared_ptr<Instance>& instance);
  void destroy_instance(const std::shared_ptr<Instance>& instance);
  /// Breaks `instance` and suppresses re-formation on its cells.
  void unform_instance(const std::shared_ptr<Instance>& instance);
  /// For an undo: stores `restored` in place of `detached`, which has left the registry. Either may be null.
  /// Returns the stored instance, or null.
  std::shared_ptr<Instance> replace_instance(const std::shared_ptr<Instance>& detached,
                                             std::shared_ptr<Instance> restored);

private:
  void invalidate_formed_property(const Instance& instance);
  void release_cells(const Instance& instance);
};

}  // namespace millwright
