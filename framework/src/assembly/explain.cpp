#include "assembly/assemblies.hpp"
#include "assembly/formation.hpp"

namespace millwright {
namespace {

using namespace linking;

/// The distance beyond a connection's radius within which to search for a structure that was probably meant
/// to link.
constexpr int32_t near_miss_margin = 32;

Failure make_dormant_error(const Structure& structure) {
  if (structure.assembly != nullptr && structure.assembly->condition == AssemblyCondition::partial)
    return fail<"member_partial", "The {0} at {1} is partial">(structure.get_definition(),
                                                               structure.get_core());
  return fail<"member_dormant", "The {0} at {1} is dormant">(structure.get_definition(),
                                                             structure.get_core());
}

Failure make_owner_error(const Structure& other, const Structure& structure) {
  return fail<"other_owner", "The {0} at {1} was formed by '{2}'; same_owner requires '{3}'">(
      other.get_definition(), other.get_core(), other.get_owner(), structure.get_owner());
}

class FormationErrorCollector {
public:
  explicit FormationErrorCollector(const LinkIndex& link_index) : link_index_(link_index) {}

  std::vector<FormationError> errors;

  void add_error(Failure failure) { errors.push_back({definition_, std::move(failure.value())}); }

  void explain_member(const AssemblyGroup& group) {
    definition_ = group.definition;
    if (!group.resolved_definition) {
      return add_error(fail<"definition_gone", "No pack defines {0} any more">(group.definition));
    }
    for (const auto& [id, role] : group.missing_members) {
      add_error(fail<"member_missing", "Member {0} in role '{1}' is missing from the save">(
          is_assembly_id(id) ? to_assembly_id(id) : id, role));
    }
    for (const StructureId id : group.list_member_ids()) {
      const Structure& member = *link_index_.find(id);
      if (member.dormant) add_error(make_dormant_error(member));
    }
    add_constraint_errors(*group.resolved_definition, group.get_counts());
    const Structure& master = *link_index_.find(group.get_master_id());
    for (const Structure* member : group.find_disconnected_members(link_index_)) {
      add_error(fail<"cut_off", "No links join the {0} at {1} to the {2} at {3}">(
          member->get_definition(), member->get_core(), master.get_definition(), master.get_core()));
      if (group.resolved_definition->same_owner && member->get_owner() != master.get_owner())
        add_error(make_owner_error(*member, master));
    }
  }

  void explain_waiting(const Structure& structure, const EligibleRoles& eligible) {
    const AssemblyDefinition& definition = *eligible.plan->definition;
    definition_ = definition.id;
    for (const AssemblyGroup* group : find_linked_groups(structure, eligible)) {
      for (const size_t role : eligible.roles) add_join_errors(structure, *group, role);
    }
    const CandidateAssembly candidates = collect_candidates(structure, eligible);
    if (candidates.counts.satisfies_definition(definition)) {
      return add_error(fail<"ready.form", "It can form {0} now; run 'assembly form'">(definition.id));
    }
    if (candidates.members.empty()) {
      return add_error(fail<"role_full.closed", "Its role in {0} has a max of 0">(definition.id));
    }
    add_constraint_errors(definition, candidates.counts);
    const size_t role = candidates.members.front().second;
    for (const ConnectionEndpoint& endpoint : eligible.plan->endpoints[role]) {
      if (candidates.counts.is_below_minimum(definition, endpoint.role))
        add_near_miss(structure, *eligible.plan, endpoint, candidates);
    }
    if (definition.formation_policy == FormationPolicy::atomic) {
      add_error(fail<"atomic", "{0} is atomic; 'assembly form' also counts members that have not formed">(
          definition.id));
    }
  }

private:
  void add_constraint_errors(const AssemblyDefinition& definition, const AssemblyCounts& counts) {
    for (size_t index = 0; index < definition.roles.size(); ++index) {
      const Role& role = definition.roles[index];
      if (!counts.is_below_minimum(definition, index)) continue;
      add_error(fail<"role_short", "Role '{0}' needs {1} linked {2} and has {3}">(
          role.name, role.min, role.definition, counts.member_counts[index]));
    }
    for (size_t index = 0; index < definition.connections.size(); ++index) {
      const RoleConnection& connection = definition.connections[index];
      if (!counts.is_connection_unmet(definition, index)) continue;
      add_error(fail<"connection_unmet", "The required {0} connection from '{1}' to '{2}' holds for no pair">(
          connection.type, definition.roles[connection.from].name, definition.roles[connection.to].name));
    }
  }

  void add_join_errors(const Structure& structure, const AssemblyGroup& group, size_t index) {
    const Role& role = group.resolved_definition->roles[index];
    AssemblyCounts counts_after_join;
    switch (group.check_join(structure, index, counts_after_join)) {
      case JoinResult::allowed:
        return add_error(fail<"ready.join", "It can join assembly {0} now; run 'assembly form'">(group.id));
      case JoinResult::role_full:
        return add_error(
            fail<"role_full", "Role '{0}' of assembly {1} is full, at {2}">(role.name, group.id, role.max));
      case JoinResult::makes_incomplete:
        add_error(
            fail<"would_spoil", "Assembly {0} would become incomplete if the structure joined in role '{1}'">(
                group.id, role.name));
        return add_constraint_errors(*group.resolved_definition, counts_after_join);
      case JoinResult::unlinked: return;
    }
  }

  /// Reports why the nearest structure that could match `endpoint` is not in `candidates`.
  void add_near_miss(const Structure& structure, const AssemblyPlan& plan, const ConnectionEndpoint& endpoint,
                     const CandidateAssembly& candidates) {
    const auto get_sort_key = [&](const Structure* other) {
      return std::pair(compute_box_distance(structure.get_bounds(), other->get_bounds()), other->id);
    };
    HashSet<const Structure*> collected;
    for (const auto& [member, role] : candidates.members) collected.insert(member);
    const Structure* nearest = nullptr;
    const auto& index = plan.structure_types[endpoint.role]->indexes.rbegin()->second;
    const Box search_box = structure.get_bounds().expand(endpoint.radius + near_miss_margin);
    for (const Structure* other : index.list_overlapping(search_box)) {
      if (!collected.contains(other) && (nearest == nullptr || get_sort_key(other) < get_sort_key(nearest)))
        nearest = other;
    }
    if (nearest == nullptr) return;

    const Structure& other = *nearest;
    const int32_t gap = get_sort_key(nearest).first;
    if (gap > endpoint.radius) {
      add_error(fail<"too_far", "The {0} at {1} is {2} blocks away; {3} reaches {4}">(
          other.get_definition(), other.get_core(), gap, endpoint.type, endpoint.radius));
    } else if (!are_connected(endpoint.type, structure, other)) {
      add_error(fail<"not_linked", "The {0} at {1} is in range, but not linked by {2}">(
          other.get_definition(), other.get_core(), endpoint.type));
    } else if (plan.definition->same_owner && other.get_owner() != structure.get_owner()) {
      add_error(make_owner_error(other, structure));
    } else if (nearest->group != nullptr) {
      add_error(fail<"claimed", "The {0} at {1} belongs to assembly {2}">(
          other.get_definition(), other.get_core(), nearest->group->id));
    } else if (nearest->dormant) {
      add_error(make_dormant_error(other));
    }
  }

  const LinkIndex& link_index_;
  std::optional<Id> definition_;
};

}  // namespace

std::vector<FormationError> Assemblies::explain_structure(InstanceId structure) const {
  const Structure& multiblock = *link_index_->find(structure);
  FormationErrorCollector collector(*link_index_);
  if (multiblock.group == nullptr && multiblock.dormant) {
    collector.add_error(make_dormant_error(multiblock));
  } else if (multiblock.group == nullptr && multiblock.structure_type->eligible_roles.empty()) {
    collector.add_error(fail<"no_role", "No assembly has a role for {0}">(multiblock.get_definition()));
  }
  const Structure* outermost = &multiblock;
  for (; outermost != nullptr && outermost->group != nullptr; outermost = outermost->group->as_structure)
    collector.explain_member(*outermost->group);
  if (outermost != nullptr && outermost->waiting) {
    for (const EligibleRoles& eligible : outermost->structure_type->eligible_roles)
      collector.explain_waiting(*outermost, eligible);
  }
  return std::move(collector.errors);
}

}  // namespace millwright
