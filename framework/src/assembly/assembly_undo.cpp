// The methods of Assemblies that undo an entry of the history.

#include "assembly/assembly_undo.hpp"

#include "assembly/assemblies.hpp"
#include "assembly/change_batch.hpp"
#include "assembly/formation.hpp"

namespace millwright {

void Assemblies::undo_entry(const AssemblyUndo& undo, std::span<const InstanceChange> instance_changes) {
  // The members that the entry added leave first, so that their removal applies no break policy.
  std::set<AssemblyId> affected_ids;
  for (const auto& [id, change] : undo.memberships) {
    Structure* member = link_index_->find(id);
    if (!undo.is_exact || member == nullptr || member->group == nullptr ||
        member->group->id != change.assembly_after)
      continue;
    affected_ids.insert(change.assembly_after);
    release_member(*member);
  }
  ChangeBatch batch = index_changes(instance_changes);
  for (const auto& [id, old] : undo.assemblies) {
    if (!old.custom_state_after && !groups_.contains(id)) {
      restore_assembly(id, {old.definition, AssemblyCondition::formed, old.custom_state, old.formed_by});
    } else if (groups_.contains(id) && groups_.at(id)->custom_state == old.custom_state_after) {
      mark_changed(*groups_.at(id));
      groups_.at(id)->custom_state = old.custom_state;
    }
    affected_ids.insert(id);
  }
  bool has_all_members = true;
  for (const auto& [id, change] : undo.memberships) {
    if (change.assembly_before == 0) continue;
    affected_ids.insert(change.assembly_before);
    if (restore_member(id, change.assembly_before, change.role_before)) {
      batch.added.erase(id);
    } else {
      has_all_members = false;
      // The entry applied the policy to an assembly that it did not break.
      const auto* old = find_or_null(undo.assemblies, change.assembly_before);
      if (old != nullptr && !old->custom_state_after)
        batch.mark_affected(*groups_.at(change.assembly_before)).lost_member = true;
    }
  }
  for (const AssemblyId id : affected_ids) {
    if (!groups_.contains(id)) continue;
    AssemblyGroup& group = *groups_.at(id);
    const auto* old = find_or_null(undo.assemblies, id);
    batch.mark_affected(group).was_complete =
        old != nullptr ? old->was_formed : group.condition == AssemblyCondition::formed;
  }
  // Structures that waited before the entry, although they could have been linked, then wait again.
  batch.is_restoring = undo.is_exact && undo.is_newest && has_all_members;
  process_batch(batch);
  publish_changes();
}

/// Returns false if the member or the assembly is gone, or if the member or its role has been taken since.
bool Assemblies::restore_member(StructureId id, AssemblyId assembly, std::string_view role) {
  if (!groups_.contains(assembly)) return false;
  AssemblyGroup& group = *groups_.at(assembly);
  Structure* member = link_index_->find(id);
  if (is_assembly_id(id)) {
    const auto* child = find_or_null(groups_, to_assembly_id(id));
    // A dormant assembly has no definition that rules out a cycle.
    for (const Assembly* outer = &group; child != nullptr && outer != nullptr; outer = outer->get_parent()) {
      if (outer == child->get()) return false;
    }
    member = child != nullptr ? &get_or_add_structure(**child) : nullptr;
  }
  if (member == nullptr || member->group != nullptr || !group.has_free_role(*member, role)) return false;
  add_member(group, *member, role);
  return true;
}

}  // namespace millwright
