#include <climits>

#include "assembly/assemblies.hpp"
#include "assembly/change_batch.hpp"
#include "assembly/formation.hpp"

// Updates assemblies when a command or a reload changes multiblocks.

namespace millwright {
namespace {

/// Erases each value of `map` that satisfies `predicate`, and then passes it to `consume`, which may insert
/// into `map`.
template <class Map, class Predicate, class Consumer>
void consume_if(Map& map, Predicate&& predicate, Consumer&& consume) {
  for (auto entry = map.begin(); entry != map.end();) {
    if (!predicate(entry->second)) {
      ++entry;
      continue;
    }
    const auto value = entry->second;
    entry = map.erase(entry);
    consume(value);
  }
}

}  // namespace

/// Updates the link index, without applying break policies or forming assemblies.
Assemblies::ChangeBatch Assemblies::index_changes(std::span<const InstanceChange> changes) {
  ChangeBatch batch;
  SmallVector<const InstanceChange*, 4> sorted_changes;
  for (const InstanceChange& change : changes) {
    sorted_changes.push_back(&change);
    if (change.kind != InstanceChange::Kind::broken) continue;
    if (Structure* structure = link_index_->find(change.instance->id)) remove_structure(*structure, batch);
  }
  // The last change of each instance comes first.
  const auto precedes = [](const InstanceChange* lhs, const InstanceChange* rhs) {
    return std::pair(lhs->instance->id, rhs) < std::pair(rhs->instance->id, lhs);
  };
  if (sorted_changes.size() > 1) std::ranges::sort(sorted_changes, precedes);
  for (InstanceId previous_id = 0; const InstanceChange* change : sorted_changes) {
    const InstanceId id = change->instance->id;
    if (std::exchange(previous_id, id) == id || change->kind == InstanceChange::Kind::broken) continue;
    if (Structure* structure = link_index_->find(id)) {
      update_multiblock(*structure, batch);
    } else {
      batch.added.emplace(id, ChangeBatch::AddedStructure{&link_index_->add(change->instance)});
    }
  }
  return batch;
}

void Assemblies::remove_structure(Structure& structure, ChangeBatch& batch) {
  if (structure.group != nullptr) {
    batch.mark_affected(*structure.group).lost_member = true;
    remove_member(structure);
  }
  batch.added.erase(structure.id);
  linking::stop_waiting(structure);
  link_index_->erase(structure);
}

void Assemblies::update_multiblock(Structure& structure, ChangeBatch& batch) {
  if (structure.group != nullptr) structure.group->invalidate_parts({&structure.id, 1});
  update_structure(structure, link_index_->compute_footprint_update(structure),
                   structure.instance->state == InstanceState::dormant, batch);
}

/// Applies the changes of `child` to its structure, and so to its parent.
void Assemblies::update_child(AssemblyGroup& child, ChangeBatch& batch) {
  Structure& structure = *child.as_structure;
  const AssemblyCondition condition = child.compute_condition();
  if (condition == AssemblyCondition::unformed) return remove_structure(structure, batch);
  std::vector<InstanceId> stale_parts;
  if (structure.composite) {
    stale_parts = std::exchange(structure.composite->stale_parts, {});
    if (structure.composite->get_parts().empty()) {
      for (const Instance* multiblock : child.get_members()) stale_parts.push_back(multiblock->id);
    }
    sort_unique(stale_parts);
  }
  if (structure.group != nullptr) structure.group->invalidate_parts(stale_parts);
  update_structure(structure, link_index_->compute_footprint_update(structure, stale_parts),
                   condition != AssemblyCondition::formed, batch);
}

void Assemblies::update_structure(Structure& structure, linking::FootprintUpdate update, bool dormant,
                                  ChangeBatch& batch) {
  const bool links_may_differ = !update.empty() || dormant != structure.dormant;
  if (AssemblyGroup* group = structure.group) {
    mark_changed(*group);
    if (links_may_differ) batch.mark_affected(*group);
    group->refresh_member(structure, dormant);
    if (!update.empty()) group->update_member_footprint(structure, std::move(update));
  } else if (links_may_differ) {
    linking::stop_waiting(structure);
    structure.dormant = dormant;
    if (!update.empty()) linking::LinkIndex::update_footprint(structure, std::move(update));
    batch.added.insert_or_assign(structure.id, ChangeBatch::AddedStructure{&structure});
  }
}

void Assemblies::apply_break_policy(AssemblyGroup& group) {
  const BreakPolicy policy =
      group.resolved_definition ? group.resolved_definition->break_policy : BreakPolicy::partial_hold;
  if (policy == BreakPolicy::partial_hold) return;
  if (policy == BreakPolicy::degrade) {
    for (Structure* member : group.find_disconnected_members(*link_index_)) release_member(*member);
    add_waiting_members(group);
    if (group.is_complete()) return;
  }
  for (const StructureId id : group.list_member_ids()) release_member(*link_index_->find(id));
}

/// Applies break policies and adds waiting members, from the lowest level. It creates no assembly.
void Assemblies::update_assemblies(ChangeBatch& batch) {
  while (!batch.affected.empty() || !stale_groups_.empty()) {
    int level = INT_MAX;
    for (const auto& [id, affected] : batch.affected) level = std::min(level, affected.group->get_level());
    for (const auto& [id, group] : stale_groups_) level = std::min(level, group->get_level());
    const auto is_affected_at_level = [&](const auto& affected) {
      return affected.group->get_level() <= level;
    };
    consume_if(batch.affected, is_affected_at_level, [&](const ChangeBatch::AffectedAssembly& affected) {
      if (batch.is_restoring) return;
      // Losing a port or an optional block counts as losing a member if it makes the assembly incomplete.
      AssemblyGroup& group = *affected.group;
      if (batch.changed_definitions == nullptr &&
          (affected.lost_member || (affected.was_complete && !group.is_complete())))
        apply_break_policy(group);
      add_waiting_members(group);
    });
    consume_if(
        stale_groups_, [&](const AssemblyGroup* group) { return group->get_level() <= level; },
        [&](AssemblyGroup* group) { update_child(*group, batch); });
  }
}

/// Updates the affected assemblies, and then finds assemblies for the added structures, from the lowest
/// level.
void Assemblies::process_batch(ChangeBatch& batch) {
  using AddedStructure = ChangeBatch::AddedStructure;
  update_assemblies(batch);
  while (!batch.added.empty()) {
    int level = INT_MAX;
    for (const auto& [id, added] : batch.added) level = std::min(level, added.structure->get_level());
    const auto is_at_level = [&](const AddedStructure& added) {
      return added.structure->get_level() == level;
    };
    consume_if(batch.added, is_at_level, [&](const AddedStructure& added) {
      Structure& structure = *added.structure;
      if (batch.is_restoring) {
        if (added.is_new) linking::start_waiting(structure);
      } else if (added.is_new ? !structure.dormant : structure.waiting) {
        assign_to_assembly(structure, batch.get_options(added));
      }
    });
    update_assemblies(batch);
  }
}

/// Brings the structures of assemblies up to date after a load or a rollback, without changing any
/// membership.
void Assemblies::process_restored_state() {
  ChangeBatch batch{.is_restoring = true};
  process_batch(batch);
  publish_changes();
}

void Assemblies::apply_changes(std::span<const InstanceChange> batch) {
  ChangeBatch indexed = index_changes(batch);
  process_batch(indexed);
  publish_changes();
}

/// Adds `members`, oldest first, under the current definition. Those with no available role start waiting.
void Assemblies::reassign_members(AssemblyGroup& group,
                                  const std::vector<std::pair<Structure*, std::string>>& members) {
  group.set_plan(link_index_->find_plan(group.definition));
  for (const auto& [member, name] : members) {
    if (group.has_free_role(*member, name)) {
      add_member(group, *member, name);
    } else {
      linking::start_waiting(*member);
    }
  }
}

void Assemblies::set_definitions(const AssemblyDefinitions& definitions,
                                 std::span<const InstanceChange> batch) {
  ChangeBatch indexed = index_changes(batch);
  const std::set<Id> changed = link_index_->find_changed_definitions(definitions);

  std::vector<std::pair<AssemblyGroup*, std::vector<std::pair<Structure*, std::string>>>> detached;
  for (auto entry = groups_.begin(); !changed.empty() && entry != groups_.end(); ++entry) {
    AssemblyGroup& group = *entry->second;
    if (!changed.contains(group.definition)) continue;
    indexed.affected.try_emplace(group.id, ChangeBatch::AffectedAssembly{&group});
    mark_changed(group);
    group.set_plan(nullptr);
    auto& members = detached.emplace_back(&group, 0).second;
    for (const StructureId id : group.list_member_ids()) {
      members.emplace_back(link_index_->find(id), group.get_member_role(id));
      remove_member(*members.back().first);
    }
  }

  indexed.changed_definitions = &changed;
  indexed.actor = "";
  for (Structure* structure : link_index_->rebuild_plans(definitions, changed)) {
    indexed.added.emplace(structure->id, ChangeBatch::AddedStructure{structure, false});
    for (const linking::EligibleRoles& eligible : structure->structure_type->eligible_roles) {
      if (structure->waiting && changed.contains(eligible.plan->definition->id))
        linking::register_waiting(*structure, eligible);
    }
  }
  for (auto entry = groups_.begin(); !changed.empty() && entry != groups_.end(); ++entry) {
    // Other assemblies have current footprints, and must not be reported as altered.
    const Structure* structure = entry->second->as_structure;
    if (structure == nullptr || (structure->composite && structure->composite->get_parts().empty()))
      index_if_nestable(*entry->second);
  }
  for (const auto& [group, members] : detached) reassign_members(*group, members);
  process_batch(indexed);
  publish_changes();
}

}  // namespace millwright
