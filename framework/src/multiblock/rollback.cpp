// The methods of Multiblocks that undo a failed transaction.

#include "multiblock/formation_pass.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {

void Multiblocks::revert_edit(const Edit& edit) {
  reverted_cells_.push_back(edit.cells);
}

std::vector<InstanceChange> Multiblocks::roll_back() {
  using enum InstanceChange::Kind;
  InstanceRegistry& registry = lifecycle_.registry;
  std::vector<CellSet> changed_cells = std::exchange(reverted_cells_, {});
  std::map<InstanceId, InstanceChange> changes;
  // Swapping a block changes what other systems find in an instance, even if its record stays the same.
  for (const CellSet& cells : changed_cells) {
    for_each_overlapping(cells.get_bounds(), [&](const auto& instance) {
      if (instance->cells.overlaps(cells))
        changes.insert({instance->id, {altered, instance, instance->bounds}});
    });
  }
  for (const auto& [id, old_instance] : registry.get_old_values()) {
    std::shared_ptr<Instance> instance = registry.find(id);
    const bool was_live = instance != nullptr && instance->state != InstanceState::unformed;
    const bool is_live = old_instance && (*old_instance)->state != InstanceState::unformed;
    if (instance != nullptr) changed_cells.push_back(instance->cells);
    if (old_instance) changed_cells.push_back((*old_instance)->cells);
    if (was_live) changes[id] = {is_live ? altered : broken, instance, instance->bounds};

    if (was_live && is_live) {
      // Other systems point to the object.
      registry.update(instance, [&restored = **old_instance](Instance& target) { target = restored; });
      continue;
    }
    if (instance != nullptr) registry.remove(*instance);
    if (old_instance) instance = registry.insert(std::make_shared<Instance>(**old_instance));
    if (is_live) changes[id] = {formed, instance, instance->bounds};
  }
  // With no edit and no released cells, the pass only renews watches.
  FormationPass pass(world_, lifecycle_, watch_index_);
  for (const CellSet& cells : changed_cells) pass.add_anchors_for_cells(cells);
  pass.run();

  std::vector<InstanceChange> batch;
  batch.reserve(changes.size());
  for (const auto& [id, change] : changes) batch.push_back(change);
  return batch;
}

}  // namespace millwright
