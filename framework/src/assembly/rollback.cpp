// Restores the assemblies and memberships that a failed transaction has changed.

#include "assembly/assemblies.hpp"
#include "assembly/assembly_group.hpp"
#include "assembly/formation.hpp"

namespace millwright {

void Assemblies::roll_back(std::span<const InstanceChange> batch) {
  // A member whose instance was restored is added again too, with its new footprint.
  for (const InstanceChange& change : batch) membership_records_.record(change.instance->id);
  const auto old_memberships = membership_records_.get_old_values();
  const auto old_assemblies = assembly_records_.get_old_values();

  for (const auto& [id, membership] : old_memberships) {
    Structure* structure = link_index_->find(id);
    if (structure == nullptr) continue;
    if (structure->group != nullptr) remove_member(*structure);
    linking::stop_waiting(*structure);
  }
  for (const InstanceChange& change : batch) {
    if (Structure* structure = link_index_->find(change.instance->id)) link_index_->erase(*structure);
    if (change.kind != InstanceChange::Kind::broken) link_index_->add(change.instance);
  }
  // One that did not exist has no members by now, and so breaks.
  for (const auto& [id, assembly] : old_assemblies) {
    if (assembly) restore_assembly(id, *assembly);
  }
  for (const auto& [id, membership] : old_memberships) {
    if (!membership) continue;
    Structure* structure =
        is_assembly_id(id) ? &get_or_add_structure(*groups_.at(to_assembly_id(id))) : link_index_->find(id);
    if (structure != nullptr) add_member(*groups_.at(membership->assembly), *structure, membership->role);
  }
  for (const auto& [id, membership] : old_memberships) {
    Structure* structure = link_index_->find(id);
    if (structure != nullptr && !membership) linking::start_waiting(*structure);
  }
  process_restored_state();
}

void Assemblies::restore_assembly(AssemblyId id, const AssemblyRecord& record) {
  const bool is_new = !groups_.contains(id);
  AssemblyGroup& group = is_new ? create_group(id, record.definition) : *groups_.at(id);
  mark_changed(group);
  if (is_new) group.set_plan(link_index_->find_plan(record.definition));
  group.custom_state = record.custom_state;
  group.formed_by = record.formed_by;
  group.missing_members = record.missing_members;
}

}  // namespace millwright
