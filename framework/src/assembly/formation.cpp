#include "assembly/formation.hpp"

#include <cassert>

namespace millwright::linking {
namespace {

bool is_member_at(const Structure& structure, const AssemblyPlan& plan, const ConnectionEndpoint& endpoint) {
  return structure.group != nullptr && structure.group->get_plan() == &plan &&
         structure.role == endpoint.role;
}

/// Calls `visit(group, role)` for each link to a member that `structure` would have in an eligible role.
template <class Visit>
void for_each_linked_group(const Structure& structure, const EligibleRoles& eligible, Visit&& visit) {
  if (eligible.plan->member_graph.empty()) return;
  const auto is_member = [&](const Structure& other, const ConnectionEndpoint& endpoint) {
    return is_member_at(other, *eligible.plan, endpoint);
  };
  for (const size_t role : eligible.roles) {
    LinkIndex::for_each_link(
        *eligible.plan, structure, role, is_member,
        [&](const Structure& other, const ConnectionEndpoint&) { visit(*other.group, role); });
  }
}

class CandidateSearch {
public:
  CandidateSearch(const AssemblyPlan& plan, const Structure& start, size_t role)
      : plan_(plan), definition_(*plan.definition) {
    candidates.counts = AssemblyCounts(definition_);
    add_member(start, role);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read.
    for (size_t next = 0; next < candidates.members.size(); ++next) {
      const auto [member, member_role] = candidates.members[next];
      visit_neighbours(*member, member_role);
    }
  }

  CandidateAssembly candidates;

private:
  struct Link {
    StructureId target_id;
    size_t role;
    const Structure* target;

    friend auto operator<=>(const Link&, const Link&) = default;
  };

  void add_member(const Structure& structure, size_t role) {
    candidates.members.emplace_back(&structure, role);
    roles_.emplace(&structure, role);
    ++candidates.counts.member_counts[role];
  }

  /// Counts the links from `member` to structures already added, and adds its other neighbours. Every pair is
  /// counted at least once, when the later of the two is visited.
  void visit_neighbours(const Structure& member, size_t role) {
    AssemblyCounts& counts = candidates.counts;
    SmallVector<Link, 8> links;
    const auto is_relevant = [&](const Structure& other, const ConnectionEndpoint& endpoint) {
      const size_t* assigned_role = find_or_null(roles_, &other);
      if (assigned_role == nullptr) return other.waiting && counts.has_capacity(definition_, endpoint.role);
      return *assigned_role == endpoint.role && endpoint.connection &&
             counts.link_counts[*endpoint.connection] == 0;
    };
    LinkIndex::for_each_link(plan_, member, role, is_relevant,
                             [&](const Structure& other, const ConnectionEndpoint& endpoint) {
                               if (roles_.contains(&other)) {
                                 ++counts.link_counts[*endpoint.connection];
                                 return;
                               }
                               links.push_back({other.id, endpoint.role, &other});
                             });
    sort_unique(links);
    for (auto link = links.begin(); link != links.end();) {
      const Structure& neighbour = *link->target;
      SmallVector<size_t, 4> roles;
      for (; link != links.end() && link->target == &neighbour; ++link) roles.push_back(link->role);
      const auto has_capacity = [&](size_t open_role) { return counts.has_capacity(definition_, open_role); };
      if (const auto open_role = select_role(definition_, counts, roles, has_capacity))
        add_member(neighbour, *open_role);
    }
  }

  const AssemblyPlan& plan_;
  const AssemblyDefinition& definition_;
  HashMap<const Structure*, size_t> roles_;
};

}  // namespace

void register_waiting(const Structure& structure, const EligibleRoles& eligible) {
  AssemblyPlan& plan = *eligible.plan;
  plan.clusters.add(structure.id, eligible.as_span(), *plan.definition);
  const auto is_relevant = [&](const Structure& other, const ConnectionEndpoint& endpoint) {
    return other.waiting || is_member_at(other, plan, endpoint);
  };
  for (const size_t role : eligible.roles) {
    LinkIndex::for_each_link(plan, structure, role, is_relevant,
                             [&](const Structure& other, const ConnectionEndpoint&) {
                               if (other.waiting) {
                                 plan.clusters.merge_clusters(structure.id, other.id);
                               } else {
                                 other.group->set_waiting_neighbour(structure, role, true);
                               }
                             });
  }
}

void start_waiting(Structure& structure) {
  if (structure.dormant) return;
  assert(structure.group == nullptr);
  structure.waiting = true;
  for (const EligibleRoles& eligible : structure.structure_type->eligible_roles)
    register_waiting(structure, eligible);
}

void stop_waiting(Structure& structure) {
  if (!std::exchange(structure.waiting, false)) return;
  for (const EligibleRoles& eligible : structure.structure_type->eligible_roles) {
    eligible.plan->clusters.remove(structure.id, eligible.as_span());
    for_each_linked_group(structure, eligible, [&](AssemblyGroup& group, size_t role) {
      group.set_waiting_neighbour(structure, role, false);
    });
  }
}

[[gnu::flatten]] SmallVector<AssemblyGroup*, 2> find_linked_groups(const Structure& structure,
                                                                   const EligibleRoles& eligible) {
  SmallVector<AssemblyGroup*, 2> groups;
  for_each_linked_group(structure, eligible, [&](AssemblyGroup& group, size_t) {
    if (groups.empty() || groups.back() != &group) groups.push_back(&group);
  });
  if (groups.size() < 2) return groups;
  sort_unique(groups);
  std::ranges::sort(groups, {}, &AssemblyGroup::id);
  return groups;
}

CandidateAssembly collect_candidates(const Structure& structure, const EligibleRoles& eligible) {
  const AssemblyDefinition& definition = *eligible.plan->definition;
  CandidateAssembly best{.counts = AssemblyCounts(definition)};
  const AssemblyCounts empty_counts(definition);
  select_role(definition, empty_counts, eligible.roles, [&](size_t role) {
    if (!empty_counts.has_capacity(definition, role)) return false;
    CandidateAssembly candidates = CandidateSearch(*eligible.plan, structure, role).candidates;
    const bool is_complete = candidates.counts.satisfies_definition(definition);
    if (is_complete || candidates.members.size() > best.members.size()) best = std::move(candidates);
    return is_complete;
  });
  return best;
}

}  // namespace millwright::linking
