#pragma once

#include "assembly/definition.hpp"
#include "assembly/link_index.hpp"
#include "multiblock/instance.hpp"

namespace millwright::linking {

enum class JoinResult : uint8_t { allowed, unlinked, role_full, makes_incomplete };

/// An assembly with counters that make adding or removing a member cost time proportional to that member's
/// link count.
class AssemblyGroup : public Assembly, public std::enable_shared_from_this<AssemblyGroup> {
public:
  /// The role of each member that was not in the save. Cleared when the assembly next changes.
  std::map<StructureId, std::string> missing_members;
  /// This assembly as a member or a candidate. Null if no role has accepted its definition.
  Structure* as_structure = nullptr;

  /// Null while the definition is missing.
  const AssemblyPlan* get_plan() const { return plan_; }
  const AssemblyCounts& get_counts() const { return counts_; }
  /// Returns the nesting level, which is higher than that of any child unless both are dormant.
  int get_level() const;
  /// Returns the direct members, oldest first.
  std::vector<StructureId> list_member_ids() const;
  /// Returns "" if `member_id` is not a direct member.
  std::string_view get_member_role(StructureId member_id) const;
  /// Returns the direct member that is or contains the master.
  StructureId get_master_id() const;
  /// Precondition: the group has no members, or `plan` is null and the old plan is about to be erased.
  void set_plan(AssemblyPlan* plan);

  /// Whether `role` accepts `structure` and is not full. Always true while the assembly is dormant.
  bool has_free_role(const Structure& structure, std::string_view role) const;
  /// Preconditions: `structure` is neither waiting nor a member; if there is a plan, `role` accepts it and is
  /// not full.
  void add_member(Structure& structure, std::string_view role);
  void remove_member(Structure& structure);
  /// Call when the stats or dormancy of `member` may have changed.
  void refresh_member(Structure& member, bool dormant);
  /// Applies `update` to the footprint of `member` and updates the link counts.
  void update_member_footprint(Structure& member, FootprintUpdate update);
  /// Notes that the multiblocks `ids` may have joined, left or changed shape, at any depth.
  void invalidate_parts(std::span<const InstanceId> ids) const;

  /// Returns the condition that the current members imply. A group with no members is unformed.
  AssemblyCondition compute_condition() const;
  bool is_complete() const;
  /// Returns the members with no path of links to the master, oldest first.
  std::vector<Structure*> find_disconnected_members(const LinkIndex& link_index) const;
  /// Checks whether the waiting `structure` can join in `role`. `counts_after_join` receives the resulting
  /// counts.
  JoinResult check_join(const Structure& structure, size_t role, AssemblyCounts& counts_after_join) const;
  /// Returns the role in which the waiting `structure` can join, if any.
  std::optional<size_t> find_join_role(const Structure& structure) const;

  /// Records whether the waiting `structure` would be linked to a member if it joined in `role`.
  void set_waiting_neighbour(const Structure& structure, size_t role, bool is_waiting);
  /// Returns the oldest waiting structure that can join, or null.
  Structure* find_next_joiner(const LinkIndex& link_index);

  /// Takes a snapshot of the state, unless one was taken since the last publish_changes. Returns whether it
  /// took one.
  bool begin_change(bool is_new = false);
  /// Stores the current condition. An unformed group gets back the members that it had at begin_change.
  void update_condition();
  /// Appends the differences since begin_change to `changes`. Precondition: update_condition has been called
  /// on every changed group.
  void publish_changes(std::vector<AssemblyChange>& changes);

private:
  struct Snapshot {
    struct Membership {
      /// One of these is null.
      std::shared_ptr<const Instance> instance;
      std::shared_ptr<const AssemblyGroup> child;
      /// Empty if it was not a member.
      std::string role;
      /// Empty if it is not a member now.
      std::string current_role;
    };
    bool is_new;
    std::string state;
    AssemblyCondition condition;
    bool is_running;
    /// The structures that have joined or left since the snapshot.
    std::map<StructureId, Membership> previous_memberships;
  };

  /// Pairs of a role and an id.
  using WaitingNeighbours = std::set<std::pair<size_t, StructureId>>;

  LinkedMembers count_links(const Structure& structure, size_t role, AssemblyCounts& counts, int sign,
                            WaitingNeighbours* waiting = nullptr) const;
  LinkedMembers find_linked_members(const Structure& member) const;
  void add_links(Structure& member);
  void remove_links(Structure& member);
  Stats select_aggregated_stats(const Stats& member_stats) const;
  void update_contributed_stats(Structure& structure);
  void accumulate_retained_stats(const Snapshot& snapshot);
  void invalidate_parts_of(const Structure& member) const;
  void record_membership(const Structure& structure, std::string_view new_role);
  void publish_membership_changes(const Snapshot& snapshot, std::vector<AssemblyChange>& changes);

  AssemblyPlan* plan_ = nullptr;
  AssemblyCounts counts_;
  size_t dormant_member_count_ = 0;
  MemberGraph::Components components_;
  /// Every waiting structure that is linked to a member. May include stale entries.
  WaitingNeighbours waiting_neighbours_;
  std::unique_ptr<Snapshot> snapshot_;
};

/// Returns the first of `roles` that satisfies `is_allowed` and is below its minimum, else the first that
/// satisfies `is_allowed`.
template <class Roles, class Predicate>
std::optional<size_t> select_role(const AssemblyDefinition& definition, const AssemblyCounts& counts,
                                  const Roles& roles, Predicate&& is_allowed) {
  for (const bool below_minimum : {true, false}) {
    for (const size_t role : roles) {
      if (counts.is_below_minimum(definition, role) == below_minimum && is_allowed(role)) return role;
    }
  }
  return std::nullopt;
}

}  // namespace millwright::linking
