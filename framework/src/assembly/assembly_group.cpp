#include "assembly/assembly_group.hpp"

#include "world/section.hpp"

namespace millwright::linking {

void AssemblyGroup::set_plan(AssemblyPlan* plan) {
  plan_ = plan;
  resolved_definition = plan != nullptr ? plan->definition : nullptr;
  counts_ = plan != nullptr ? AssemblyCounts(*resolved_definition) : AssemblyCounts();
  components_.clear();
  waiting_neighbours_.clear();
}

int AssemblyGroup::get_level() const {
  if (plan_ != nullptr) return plan_->level;
  return get_child_roles().empty() ? 1 : AssemblyDefinition::max_level + 1;
}

std::vector<StructureId> AssemblyGroup::list_member_ids() const {
  std::vector<StructureId> ids;
  ids.reserve(size());
  for (const auto& [role, members] : get_roles()) {
    for (const auto& [member_id, instance] : members) ids.push_back(member_id);
  }
  for (const auto& [role, children] : get_child_roles()) {
    for (const auto& [child_id, child] : children) ids.push_back(to_structure_id(child_id));
  }
  std::ranges::sort(ids);
  return ids;
}

std::string_view AssemblyGroup::get_member_role(StructureId member_id) const {
  const auto find_role = [](const auto& roles, int64_t key) -> std::string_view {
    for (const auto& [role, members] : roles) {
      if (members.contains(key)) return role;
    }
    return {};
  };
  return is_assembly_id(member_id) ? find_role(get_child_roles(), to_assembly_id(member_id))
                                   : find_role(get_roles(), member_id);
}

StructureId AssemblyGroup::get_master_id() const {
  const Assembly* child = find_master_child();
  return child != nullptr ? to_structure_id(child->id) : get_master().id;
}

/// Adds `structure` to `counts` (`sign` 1) or subtracts it (`sign` -1). Returns the members linked to it, and
/// adds the waiting structures that are to `waiting` unless that is null.
[[gnu::flatten]] LinkedMembers AssemblyGroup::count_links(const Structure& structure, size_t role,
                                                          AssemblyCounts& counts, int sign,
                                                          WaitingNeighbours* waiting) const {
  LinkedMembers neighbours;
  counts.member_counts[role] += sign;
  const auto is_relevant = [&](const Structure& other, const ConnectionEndpoint& endpoint) {
    return other.waiting ? waiting != nullptr : other.group == this && other.role == endpoint.role;
  };
  LinkIndex::for_each_link(*plan_, structure, role, is_relevant,
                           [&](Structure& other, const ConnectionEndpoint& endpoint) {
                             if (other.waiting) {
                               waiting->emplace(endpoint.role, other.id);
                               return;
                             }
                             if (endpoint.connection) counts.link_counts[*endpoint.connection] += sign;
                             neighbours.push_back(&other);
                           });
  return neighbours;
}

LinkedMembers AssemblyGroup::find_linked_members(const Structure& member) const {
  AssemblyCounts unused_counts = counts_;
  return count_links(member, member.role, unused_counts, 1);
}

void AssemblyGroup::add_links(Structure& member) {
  plan_->member_graph.add_member(member, Section::get_key(member.get_bounds().min),
                                 count_links(member, member.role, counts_, 1, &waiting_neighbours_),
                                 components_);
}

void AssemblyGroup::remove_links(Structure& member) {
  count_links(member, member.role, counts_, -1);
  plan_->member_graph.remove_member(
      member, [this](const Structure& other) { return find_linked_members(other); }, components_);
}

bool AssemblyGroup::has_free_role(const Structure& structure, std::string_view role) const {
  if (plan_ == nullptr) return true;
  const auto index = resolved_definition->find_role(role);
  return index && plan_->structure_types[*index] == structure.structure_type &&
         counts_.has_capacity(*resolved_definition, *index);
}

void AssemblyGroup::add_member(Structure& structure, std::string_view role) {
  record_membership(structure, role);
  invalidate_parts_of(structure);
  if (structure.assembly != nullptr) {
    insert_child(role, structure.assembly->shared_from_this());
    structure.assembly->set_parent(this);
  } else {
    insert_member(role, structure.instance);
  }
  structure.group = this;
  dormant_member_count_ += size_t{structure.dormant};
  update_contributed_stats(structure);
  if (plan_ == nullptr) return;
  structure.role = *resolved_definition->find_role(role);
  add_links(structure);
}

void AssemblyGroup::remove_member(Structure& structure) {
  record_membership(structure, {});
  if (plan_ != nullptr) remove_links(structure);
  dormant_member_count_ -= size_t{structure.dormant};
  structure.group = nullptr;
  update_contributed_stats(structure);
  invalidate_parts_of(structure);
  if (structure.assembly != nullptr) {
    structure.assembly->set_parent(nullptr);
    erase_child(structure.assembly->id);
  } else {
    erase_member(structure.id);
  }
}

void AssemblyGroup::invalidate_parts(std::span<const InstanceId> ids) const {
  if (as_structure == nullptr || !as_structure->composite) return;
  std::vector<InstanceId>& stale_parts = as_structure->composite->stale_parts;
  stale_parts.insert(stale_parts.end(), ids.begin(), ids.end());
}

/// A child passes on its own stale parts when its footprint is updated.
void AssemblyGroup::invalidate_parts_of(const Structure& member) const {
  if (as_structure == nullptr) return;
  if (member.instance) return invalidate_parts({&member.id, 1});
  if (!member.composite) return;
  for (const auto& [part_id, part] : member.composite->get_parts()) invalidate_parts({&part_id, 1});
}

void AssemblyGroup::refresh_member(Structure& member, bool dormant) {
  dormant_member_count_ -= size_t{member.dormant};
  member.dormant = dormant;
  dormant_member_count_ += size_t{member.dormant};
  update_contributed_stats(member);
}

/// Returns the entries of `member_stats` that the definition aggregates.
Stats AssemblyGroup::select_aggregated_stats(const Stats& member_stats) const {
  Stats selected;
  for (const auto& entry : member_stats) {
    if (resolved_definition && resolved_definition->aggregate_stats.contains(entry.first))
      selected.insert(entry);
  }
  return selected;
}

/// `structure` contributes nothing if it is dormant or has left.
void AssemblyGroup::update_contributed_stats(Structure& structure) {
  accumulate_stats(std::exchange(structure.contributed_stats, {}), -1);
  if (structure.group != this || structure.dormant) return;
  structure.contributed_stats = structure.instance ? select_aggregated_stats(structure.instance->stats)
                                                   : select_aggregated_stats(structure.assembly->get_stats());
  accumulate_stats(structure.contributed_stats, 1);
}

void AssemblyGroup::update_member_footprint(Structure& member, FootprintUpdate update) {
  if (plan_ != nullptr) remove_links(member);
  LinkIndex::update_footprint(member, std::move(update));
  if (plan_ != nullptr) add_links(member);
}

bool AssemblyGroup::is_complete() const {
  return plan_ != nullptr && components_.size() <= 1 && counts_.satisfies_definition(*resolved_definition);
}

std::vector<Structure*> AssemblyGroup::find_disconnected_members(const LinkIndex& link_index) const {
  if (components_.size() <= 1) return {};
  return plan_->member_graph.list_unreachable_members(*link_index.find(get_master_id()), components_);
}

JoinResult AssemblyGroup::check_join(const Structure& structure, size_t role,
                                     AssemblyCounts& counts_after_join) const {
  counts_after_join = counts_;
  if (count_links(structure, role, counts_after_join, 1).empty()) return JoinResult::unlinked;
  if (!counts_.has_capacity(*resolved_definition, role)) return JoinResult::role_full;
  return counts_after_join.satisfies_definition(*resolved_definition) || !is_complete()
             ? JoinResult::allowed
             : JoinResult::makes_incomplete;
}

std::optional<size_t> AssemblyGroup::find_join_role(const Structure& structure) const {
  const EligibleRoles& eligible =
      *std::ranges::find(structure.structure_type->eligible_roles, plan_, &EligibleRoles::plan);
  AssemblyCounts counts_after_join;
  return select_role(*resolved_definition, counts_, eligible.roles, [&](size_t role) {
    return counts_.has_capacity(*resolved_definition, role) &&
           check_join(structure, role, counts_after_join) == JoinResult::allowed;
  });
}

void AssemblyGroup::set_waiting_neighbour(const Structure& structure, size_t role, bool is_waiting) {
  if (is_waiting) {
    waiting_neighbours_.emplace(role, structure.id);
  } else {
    waiting_neighbours_.erase({role, structure.id});
  }
}

Structure* AssemblyGroup::find_next_joiner(const LinkIndex& link_index) {
  Structure* oldest = nullptr;
  AssemblyCounts counts_after_join;
  for (size_t role = 0; role < counts_.member_counts.size(); ++role) {
    if (!counts_.has_capacity(*resolved_definition, role)) continue;
    for (auto entry = waiting_neighbours_.lower_bound({role, 0});
         entry != waiting_neighbours_.end() && entry->first == role;) {
      if (oldest != nullptr && oldest->id <= entry->second) break;
      Structure* structure = link_index.find(entry->second);
      // After a rollback, the id of a stale entry may belong to a structure of another type.
      const bool is_candidate = structure != nullptr && structure->waiting &&
                                structure->structure_type == plan_->structure_types[role];
      const JoinResult result =
          is_candidate ? check_join(*structure, role, counts_after_join) : JoinResult::unlinked;
      if (result == JoinResult::allowed) oldest = structure;
      entry = result == JoinResult::unlinked ? waiting_neighbours_.erase(entry) : std::next(entry);
    }
  }
  return oldest;
}

bool AssemblyGroup::begin_change(bool is_new) {
  if (snapshot_) return false;
  snapshot_ = std::make_unique<Snapshot>(Snapshot{is_new, std::string(get_state()), condition, is_running()});
  return true;
}

void AssemblyGroup::record_membership(const Structure& structure, std::string_view new_role) {
  if (snapshot_->is_new) return;
  const auto [entry, is_first] = snapshot_->previous_memberships.try_emplace(structure.id);
  Snapshot::Membership& membership = entry->second;
  membership.current_role = new_role;
  if (!is_first) return;
  membership.instance = structure.instance;
  if (structure.assembly != nullptr) membership.child = structure.assembly->shared_from_this();
  if (structure.group == this) membership.role = get_member_role(structure.id);
}

void AssemblyGroup::publish_membership_changes(const Snapshot& snapshot,
                                               std::vector<AssemblyChange>& changes) {
  for (const auto kind : {AssemblyChange::Kind::member_left, AssemblyChange::Kind::member_joined}) {
    for (const auto& [member, previous] : snapshot.previous_memberships) {
      const std::string_view current_role = previous.current_role;
      const std::string_view role = kind == AssemblyChange::Kind::member_left ? previous.role : current_role;
      if (current_role == previous.role || role.empty()) continue;
      changes.push_back({.kind = kind,
                         .assembly = shared_from_this(),
                         .member = previous.child ? previous.child->find_master() : previous.instance,
                         .role = std::string(role),
                         .child = previous.child});
    }
  }
}

AssemblyCondition AssemblyGroup::compute_condition() const {
  if (get_roles().empty() && get_child_roles().empty()) return AssemblyCondition::unformed;
  if (plan_ == nullptr) return AssemblyCondition::dormant;
  const bool is_formed = dormant_member_count_ == 0 && missing_members.empty() && is_complete();
  return is_formed ? AssemblyCondition::formed : AssemblyCondition::partial;
}

void AssemblyGroup::update_condition() {
  condition = compute_condition();
  if (condition != AssemblyCondition::unformed) return;
  for (const auto& [member, previous] : snapshot_->previous_memberships) {
    if (previous.role.empty()) continue;
    if (previous.child) {
      insert_child(previous.role, previous.child);
    } else {
      insert_member(previous.role, previous.instance);
    }
  }
}

/// Gives an unformed group the stats of the members that it retains.
void AssemblyGroup::accumulate_retained_stats(const Snapshot& snapshot) {
  for (const auto& [member, previous] : snapshot.previous_memberships) {
    if (previous.role.empty()) continue;
    if (previous.child && previous.child->condition == AssemblyCondition::formed)
      accumulate_stats(select_aggregated_stats(previous.child->get_stats()), 1);
    if (previous.instance && previous.instance->state == InstanceState::formed)
      accumulate_stats(select_aggregated_stats(previous.instance->stats), 1);
  }
}

void AssemblyGroup::publish_changes(std::vector<AssemblyChange>& changes) {
  using enum AssemblyChange::Kind;
  const auto snapshot = std::move(snapshot_);
  if (condition == AssemblyCondition::unformed) {
    accumulate_retained_stats(*snapshot);
    // An undo may fail to restore an assembly that it has created.
    if (!snapshot->is_new) changes.push_back({broken, shared_from_this()});
    return;
  }
  if (snapshot->is_new) {
    changes.push_back({formed, shared_from_this()});
    return;
  }
  publish_membership_changes(*snapshot, changes);
  if (get_state() != snapshot->state) {
    changes.push_back({state_changed, shared_from_this(), nullptr, "", snapshot->state,
                       std::string(get_state()), snapshot->condition, condition,
                       snapshot->is_running != is_running()});
  }
  changes.push_back({altered, shared_from_this()});
}

}  // namespace millwright::linking
