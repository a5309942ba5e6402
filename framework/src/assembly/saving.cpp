#include "assembly/assemblies.hpp"
#include "assembly/formation.hpp"

namespace millwright {
namespace {

constexpr Table assemblies_table{"assemblies", "id", "definition, state, custom_state, formed_by"};
constexpr Table members_table{"assembly_members", "instance", "assembly, role"};
constexpr Table children_table{"assembly_children", "child", "assembly, role"};

/// Dormant assemblies keep their members, so successive reloads can nest them deeper than max_level. This
/// bounds the recursion over a damaged save.
constexpr int max_saved_depth = 1024;

/// Whether the chain of `parents` that starts at `child` ends within max_saved_depth steps.
bool has_outermost_parent(const HashMap<AssemblyId, AssemblyId>& parents, AssemblyId child) {
  const AssemblyId* ancestor = &child;
  for (int depth = 0; ancestor != nullptr && depth < max_saved_depth; ++depth)
    ancestor = find_or_null(parents, *ancestor);
  return ancestor == nullptr;
}

}  // namespace

std::optional<Assemblies::AssemblyRecord> Assemblies::get_assembly_record(AssemblyId id) const {
  const auto* entry = find_or_null(groups_, id);
  if (entry == nullptr) return std::nullopt;
  const AssemblyGroup& group = **entry;
  return AssemblyRecord{group.definition, group.condition, group.custom_state, group.formed_by,
                        group.missing_members};
}

std::optional<Assemblies::Membership> Assemblies::get_membership(StructureId member) const {
  const Structure* structure = link_index_->find(member);
  if (structure == nullptr || structure->group == nullptr) return std::nullopt;
  return Membership{structure->group->id, std::string(structure->group->get_member_role(member))};
}

void Assemblies::write_assembly(RowWriter& writer, const AssemblyId& id, const AssemblyRecord& record) {
  writer.put(assemblies_table, Row::from_values(id, record.definition, record.condition, record.custom_state,
                                                record.formed_by));
  for (const auto& [member, role] : record.missing_members) write_membership(writer, member, {id, role});
}

void Assemblies::write_membership(RowWriter& writer, const StructureId& member,
                                  const Membership& membership) {
  const bool is_child = is_assembly_id(member);
  writer.put(
      is_child ? children_table : members_table,
      Row::from_values(is_child ? to_assembly_id(member) : member, membership.assembly, membership.role));
}

void Assemblies::write_all(RowWriter& writer) const {
  next_id_.write_all(writer);
  for (const auto& [id, group] : groups_) {
    write_assembly(writer, id, *get_assembly_record(id));
    for (const auto& [role, members] : group->get_roles()) {
      for (const auto& [member, instance] : members) write_membership(writer, member, {id, role});
    }
    for (const auto& [role, children] : group->get_child_roles()) {
      for (const auto& [child_id, child] : children)
        write_membership(writer, to_structure_id(child_id), {id, role});
    }
  }
}

void Assemblies::read(RowReader& reader, std::span<const std::shared_ptr<const Instance>> instances) {
  next_id_.read(reader);
  std::vector<Structure*> structures;
  for (const auto& instance : instances) {
    if (instance->state != InstanceState::unformed) structures.push_back(&link_index_->add(instance));
  }
  reader.for_each_row(assemblies_table, [&](RowCursor& row) {
    const AssemblyId id = row.read_integer(1, std::min(next_id_.get() - 1, max_object_id));
    AssemblyGroup& group = create_group(id, row.read_id());
    group.condition = row.read_enum<AssemblyCondition>();
    group.custom_state = row.read_text();
    group.formed_by = row.read_text();
  });
  HashMap<AssemblyId, std::vector<std::pair<Structure*, std::string>>> members;
  // Returns the assembly that the row names.
  const auto read_membership = [&](RowCursor& row, StructureId member_id) {
    const AssemblyId id = row.read_integer();
    const std::string role = row.read_text();
    if (role.empty()) row.throw_corrupt_save();
    if (!groups_.contains(id)) return id;
    if (Structure* member = link_index_->find(member_id)) {
      members[id].emplace_back(member, role);
    } else {
      groups_.at(id)->missing_members.emplace(member_id, role);
    }
    return id;
  };
  reader.for_each_row(members_table, [&](RowCursor& row) {
    read_membership(row, row.read_integer(-max_object_id, max_object_id));
  });
  HashMap<AssemblyId, AssemblyId> parents;
  reader.for_each_row(children_table, [&](RowCursor& row) {
    const AssemblyId child = row.read_integer(-max_object_id, max_object_id);
    if (const auto* group = find_or_null(groups_, child)) get_or_add_structure(**group);
    parents.emplace(child, read_membership(row, to_structure_id(child)));
  });
  reader.for_each_row(children_table, [&](RowCursor& row) {
    if (!has_outermost_parent(parents, row.read_integer())) row.throw_corrupt_save();
  });
  for (const auto& [id, group] : groups_) reassign_members(*group, members[id]);
  for (Structure* structure : structures) {
    if (structure->group == nullptr && !structure->waiting) linking::start_waiting(*structure);
  }
  process_restored_state();
  changes_ = std::vector<AssemblyChange>();
}

}  // namespace millwright
