#include "assembly/assemblies.hpp"

#include <cassert>

#include "assembly/change_batch.hpp"
#include "assembly/formation.hpp"

// Joining, forming and leaving. The triggers for these operations are in batch.cpp.

namespace millwright {

using linking::EligibleRoles;

Assemblies::Assemblies(ChangeSet& changes, std::function<bool(Pos)> is_port)
    : link_index_(std::make_unique<linking::LinkIndex>(std::move(is_port))),
      next_id_(changes, "next_assembly", 1),
      assembly_records_(
          changes, [this](AssemblyId id) { return get_assembly_record(id); }, write_assembly),
      membership_records_(
          changes, [this](StructureId member) { return get_membership(member); }, write_membership) {}

Assemblies::~Assemblies() = default;

int Assemblies::get_level(const Id& definition) const {
  return link_index_->find_plan(definition)->level;
}

const InnerDefinitions* Assemblies::find_inner_definitions(const Id& definition) const {
  const linking::AssemblyPlan* plan = link_index_->find_plan(definition);
  return plan != nullptr ? &plan->inner_definitions : nullptr;
}

const Assembly* Assemblies::find(AssemblyId id) const {
  const auto* group = find_or_null(groups_, id);
  return group != nullptr ? group->get() : nullptr;
}

const Assembly* Assemblies::find_by_member(InstanceId member) const {
  const Structure* structure = groups_.empty() ? nullptr : link_index_->find(member);
  return structure != nullptr ? structure->group : nullptr;
}

const Assembly* Assemblies::find_by_member(InstanceId member, const Id& definition) const {
  const Assembly* assembly = find_by_member(member);
  while (assembly != nullptr && assembly->definition != definition) assembly = assembly->get_parent();
  return assembly;
}

std::vector<const Assembly*> Assemblies::list_all() const {
  std::vector<const Assembly*> result;
  result.reserve(groups_.size());
  for (const auto& [id, group] : groups_) result.push_back(group.get());
  return result;
}

void Assemblies::try_form(InstanceId structure, std::string_view actor) {
  for (Structure* target = link_index_->find(structure); target != nullptr;
       target = target->group != nullptr ? target->group->as_structure : nullptr) {
    if (target->group != nullptr) add_waiting_members(*target->group);
    if (target->waiting) assign_to_assembly(*target, {actor});
    ChangeBatch batch{.actor = actor};
    process_batch(batch);
  }
  publish_changes();
}

const Assembly* Assemblies::link_candidates(const Id& definition, std::span<const InstanceId> candidates,
                                            std::span<const InstanceChange> batch, std::string_view actor) {
  const std::set<Id>& inner_definitions = find_inner_definitions(definition)->assemblies;
  ChangeBatch inner_batch = index_changes(batch);
  inner_batch.actor = actor;
  inner_batch.forced_definitions = &inner_definitions;
  for (const InstanceId id : candidates) {
    if (inner_batch.added.erase(id) != 0) linking::start_waiting(*link_index_->find(id));
  }
  update_assemblies(inner_batch);
  const auto find_outermost = [&](InstanceId id) {
    Structure* structure = link_index_->find(id);
    while (structure->group != nullptr && inner_definitions.contains(structure->group->definition))
      structure = structure->group->as_structure;
    return structure;
  };
  for (const InstanceId id : candidates) {
    Structure& outermost = *find_outermost(id);
    if (outermost.waiting) assign_to_assembly(outermost, {actor, &inner_definitions, true});
  }
  process_batch(inner_batch);

  Structure& start = *find_outermost(candidates.front());
  const std::set<Id> outer_definition{definition};
  if (start.waiting) assign_to_assembly(start, {actor, &outer_definition, true});
  AssemblyGroup* group =
      start.group != nullptr && start.group->definition == definition ? start.group : nullptr;
  if (group != nullptr) add_waiting_members(*group);
  ChangeBatch outer_batch{.actor = actor};
  process_batch(outer_batch);
  publish_changes();
  return group;
}

Result<> Assemblies::set_state(AssemblyId id, std::string_view state) {
  std::string name = to_lowercase(state);
  const auto condition = parse_enum<AssemblyCondition>(name);
  if (!Id::parse(name) || (condition && condition != AssemblyCondition::formed)) {
    return fail<"invalid_state", "'{0}' cannot be set; use formed, running or an id such as demo:overheated">(
        state);
  }
  AssemblyGroup& group = *groups_.at(id);
  mark_changed(group);
  group.custom_state = condition ? "" : std::move(name);
  ChangeBatch batch;
  process_batch(batch);
  publish_changes();
  return {};
}

void Assemblies::set_working(AssemblyId id, bool working) {
  const auto& group = groups_.at(id);
  const std::string previous(group->get_state());
  const bool was_running = group->is_running();
  group->working = working;
  if (group->is_running() == was_running) return;
  changes_.push_back({AssemblyChange::Kind::state_changed, group, nullptr, "", previous,
                      std::string(group->get_state()), group->condition, group->condition, true});
}

/// Finds an assembly for `structure`, which is neither dormant nor a member, or else leaves it waiting. A new
/// one usually joins at once, so it starts to wait only when that has failed.
void Assemblies::assign_to_assembly(Structure& structure, const FormationOptions& options) {
  for (const EligibleRoles& eligible : structure.structure_type->eligible_roles) {
    const AssemblyDefinition& definition = *eligible.plan->definition;
    if (options.definition_filter != nullptr && !options.definition_filter->contains(definition.id)) continue;
    const bool may_create = options.creates_atomic || definition.formation_policy != FormationPolicy::atomic;
    if (try_join_assembly(structure, eligible)) return add_waiting_members(*structure.group);
    if (!structure.waiting) linking::start_waiting(structure);
    if (may_create && try_create_assembly(structure, eligible, options.actor))
      return add_waiting_members(*structure.group);
  }
  if (!structure.waiting) linking::start_waiting(structure);
}

bool Assemblies::try_join_assembly(Structure& structure, const EligibleRoles& eligible) {
  for (AssemblyGroup* group : linking::find_linked_groups(structure, eligible)) {
    if (const auto role = group->find_join_role(structure)) {
      add_member(*group, structure, group->resolved_definition->roles[*role].name);
      return true;
    }
  }
  return false;
}

bool Assemblies::try_create_assembly(Structure& structure, const EligibleRoles& eligible,
                                     std::string_view actor) {
  const AssemblyDefinition& definition = *eligible.plan->definition;
  if (!eligible.plan->clusters.has_enough_candidates(structure.id, definition)) return false;
  const linking::CandidateAssembly candidates = linking::collect_candidates(structure, eligible);
  if (!candidates.counts.satisfies_definition(definition)) return false;

  AssemblyGroup& group = create_group(next_id_.increment(), definition.id);
  // Otherwise a neighbour could become the owner by running `assembly form`, and link it to their own parent.
  group.formed_by = definition.same_owner && !structure.get_owner().empty() ? structure.get_owner() : actor;
  group.set_plan(eligible.plan);
  // All members stop waiting first, so that the group never records its own members as waiting neighbours.
  for (const auto& [member, role] : candidates.members) linking::stop_waiting(*link_index_->find(member->id));
  for (const auto& [member, role] : candidates.members)
    add_member(group, *link_index_->find(member->id), definition.roles[role].name);
  return true;
}

/// The final step of every change to an assembly.
void Assemblies::add_waiting_members(AssemblyGroup& group) {
  mark_changed(group);
  group.missing_members.clear();
  while (Structure* structure = group.find_next_joiner(*link_index_)) {
    add_member(group, *structure, group.resolved_definition->roles[*group.find_join_role(*structure)].name);
  }
}

Assemblies::AssemblyGroup& Assemblies::create_group(AssemblyId id, const Id& definition) {
  assembly_records_.record(id, [] { return std::nullopt; });
  AssemblyGroup& group = *groups_.emplace_hint(groups_.end(), id, std::make_shared<AssemblyGroup>())->second;
  group.id = id;
  group.definition = definition;
  group.begin_change(true);
  changed_groups_.push_back(&group);
  index_if_nestable(group);
  return group;
}

Assemblies::Structure& Assemblies::get_or_add_structure(AssemblyGroup& group) {
  stale_groups_.emplace(group.id, &group);
  return group.as_structure != nullptr ? *group.as_structure : link_index_->add(group);
}

void Assemblies::index_if_nestable(AssemblyGroup& group) {
  if (link_index_->is_nestable(group.definition)) get_or_add_structure(group);
}

void Assemblies::mark_changed(AssemblyGroup& group) {
  if (group.as_structure != nullptr) stale_groups_.emplace(group.id, &group);
  if (!group.begin_change()) return;
  assembly_records_.record(group.id);
  changed_groups_.push_back(&group);
}

void Assemblies::add_member(AssemblyGroup& group, Structure& structure, std::string_view role) {
  mark_changed(group);
  membership_records_.record(structure.id);
  linking::stop_waiting(structure);
  group.add_member(structure, role);
}

void Assemblies::remove_member(Structure& member) {
  mark_changed(*member.group);
  membership_records_.record(member.id);
  member.group->remove_member(member);
}

void Assemblies::release_member(Structure& member) {
  remove_member(member);
  linking::start_waiting(member);
}

void Assemblies::publish_changes() {
  assert(stale_groups_.empty());
  if (!std::ranges::is_sorted(changed_groups_, {}, &AssemblyGroup::get_level))
    std::ranges::stable_sort(changed_groups_, {}, &AssemblyGroup::get_level);
  for (AssemblyGroup* group : changed_groups_) group->update_condition();
  if (changes_.empty()) changes_.reserve(2 * changed_groups_.size());
  for (AssemblyGroup* group : changed_groups_) {
    const AssemblyId id = group->id;
    group->publish_changes(changes_);
    if (group->condition == AssemblyCondition::unformed) groups_.erase(id);
  }
  changed_groups_.clear();
}

}  // namespace millwright
