#include "multiblock/instance_lifecycle.hpp"

namespace millwright {
namespace {

using Kind = InstanceChange::Kind;

void assign_match(Instance& instance, StructureMatch&& match) {
  instance.state = InstanceState::formed;
  instance.resolved_definition = match.placement.definition->shared_from_this();
  instance.placement = std::make_shared<const Placement>(std::move(match.placement));
  instance.cells = std::move(match.cells);
  instance.bounds = match.bounds;
  instance.core = match.core;
  instance.stats = std::move(match.stats);
}

void detach_definition(Instance& instance, InstanceState state) {
  instance.state = state;
  instance.placement = instance.placement->copy_with_definition(nullptr);
  instance.resolved_definition = nullptr;
}

}  // namespace

std::shared_ptr<Instance> InstanceLifecycle::form_instance(StructureMatch&& match, std::string_view actor) {
  const Id& definition = match.placement.definition->id;
  std::shared_ptr<Instance> successor = match.absorbed.empty() ? nullptr : match.absorbed[0];
  if (successor != nullptr && is_subset(match.cells, successor->cells)) return nullptr;
  destroy_replaced_instances(match);
  for (const auto& other :
       registry.are_all_formed() ? match.absorbed : registry.list_overlapping(match.bounds)) {
    if (other == successor || (other->state == InstanceState::formed && !contains(match.absorbed, other)))
      continue;
    const bool same_definition = other->definition == definition;
    const bool nested = same_definition && are_nested(other->cells, match.cells);
    // Without a core to fix its position, an edit and its reversal can leave a structure translated.
    const bool shifted =
        same_definition && !match.placement.definition->has_core && other->cells.overlaps(match.cells);
    if (successor == nullptr && (nested || shifted) && other->state == InstanceState::dormant) {
      successor = other;
    } else if (other->state == InstanceState::unformed ? nested : other->cells.overlaps(match.cells)) {
      destroy_instance(other);
    }
  }
  if (successor != nullptr) {
    apply_match(successor, std::move(match));
    return successor;
  }
  Instance new_instance{.definition = definition, .formed_by = std::string(actor)};
  assign_match(new_instance, std::move(match));
  const auto& instance = registry.add(std::move(new_instance));
  changes.push_back({Kind::formed, instance, instance->bounds});
  invalidate_formed_property(*instance);
  return instance;
}

void InstanceLifecycle::destroy_replaced_instances(StructureMatch& match) {
  for (const auto& replaced : match.replaced) destroy_instance(replaced);
  match.replaced.clear();
}

void InstanceLifecycle::apply_match(const std::shared_ptr<Instance>& instance, StructureMatch&& match) {
  // A pending `formed` change already reports the live instance.
  if (changes.empty() || changes.back().kind != Kind::formed || changes.back().instance != instance) {
    changes.push_back({instance->state == InstanceState::dormant ? Kind::reactivated : Kind::altered,
                       instance, instance->bounds});
  }
  if (CellSet removed_cells = instance->cells.compute_difference(match.cells); !removed_cells.empty()) {
    invalidate_formed_property(*instance);
    released_cells.push_back(removed_cells.copy_with_minimal_bounds());
  }
  registry.update(instance, [&](Instance& target) { assign_match(target, std::move(match)); });
  invalidate_formed_property(*instance);
}

void InstanceLifecycle::record_block_replacement(const std::shared_ptr<Instance>& instance,
                                                 const CellSet& edited) {
  changes.push_back({Kind::altered, instance, instance->bounds});
  if (instance->resolved_definition->formed_property.empty()) return;
  CellSet replaced_cells(edited.get_bounds().intersect(instance->bounds));
  replaced_cells.get_bounds().for_each([&](Pos pos) {
    if (edited.contains(pos) && instance->cells.contains(pos)) replaced_cells.insert(pos);
  });
  stale_properties.push_back({std::move(replaced_cells), instance->resolved_definition->formed_property});
}

void InstanceLifecycle::make_dormant(const std::shared_ptr<Instance>& instance) {
  release_cells(*instance);
  registry.update(instance, [](Instance& target) { detach_definition(target, InstanceState::dormant); });
  changes.push_back({Kind::became_dormant, instance, instance->bounds});
}

void InstanceLifecycle::destroy_instance(const std::shared_ptr<Instance>& instance) {
  if (instance->state != InstanceState::unformed)
    changes.push_back({Kind::broken, instance, instance->bounds});
  release_cells(*instance);
  registry.remove(*instance);
}

void InstanceLifecycle::unform_instance(const std::shared_ptr<Instance>& instance) {
  destroy_instance(instance);
  const auto suppressor = std::make_shared<Instance>(*instance);
  detach_definition(*suppressor, InstanceState::unformed);
  registry.insert(suppressor);
}

std::shared_ptr<Instance> InstanceLifecycle::replace_instance(const std::shared_ptr<Instance>& detached,
                                                              std::shared_ptr<Instance> restored) {
  const bool was_live = detached != nullptr && detached->state != InstanceState::unformed;
  const bool is_live = restored != nullptr && restored->state != InstanceState::unformed;
  if (detached != nullptr) release_cells(*detached);
  if (was_live && is_live) {
    Kind kind = Kind::altered;
    if (restored->state != detached->state)
      kind = restored->state == InstanceState::dormant ? Kind::became_dormant : Kind::reactivated;
    changes.push_back({kind, detached, detached->bounds});
    // Other systems point to the object.
    *detached = std::move(*restored);
    restored = detached;
  } else if (was_live) {
    changes.push_back({Kind::broken, detached, detached->bounds});
  } else if (is_live) {
    changes.push_back({Kind::formed, restored, restored->bounds});
  }
  if (restored == nullptr) return nullptr;
  invalidate_formed_property(*restored);
  return registry.insert(std::move(restored));
}

void InstanceLifecycle::invalidate_formed_property(const Instance& instance) {
  if (instance.resolved_definition == nullptr || instance.resolved_definition->formed_property.empty())
    return;
  stale_properties.push_back({instance.cells, instance.resolved_definition->formed_property});
}

void InstanceLifecycle::release_cells(const Instance& instance) {
  invalidate_formed_property(instance);
  released_cells.push_back(instance.cells);
}

}  // namespace millwright
