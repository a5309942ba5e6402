#pragma once

// Multiblocks and assemblies, as callbacks and controllers present them.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millwright/geometry.hpp"
#include "millwright/types.hpp"

namespace millwright {

struct AssemblyDefinition;
struct MultiblockDefinition;
struct Placement;

/// A multiblock in the world.
struct Instance {
  InstanceId id = 0;
  Id definition;
  InstanceState state = InstanceState::formed;
  /// The member blocks. Never includes air.
  CellSet cells;
  /// The bounding box of `cells`.
  Box bounds;
  /// The controller position, or the lowest block position if there is no controller.
  Pos core;
  Stats stats;
  /// The actor that formed it, or empty.
  std::string formed_by;

  /// Opaque to a game. The placement of the latest match. Copies of the instance share it.
  std::shared_ptr<const Placement> placement;
  /// Opaque to a game. The definition at the latest match, or null while dormant. A reload that leaves a
  /// definition unchanged does not replace this pointer, so compare definitions by id.
  std::shared_ptr<const MultiblockDefinition> resolved_definition;
};

/// The part of an assembly's state that is derived only from its members and definition.
enum class AssemblyCondition : uint8_t { formed, partial, dormant, unformed };
constexpr auto get_enum_names(AssemblyCondition) {
  return make_names("formed", "partial", "dormant", "unformed");
}

/// Formed multiblocks that work as one machine. It owns no blocks. A member may itself be an assembly, which
/// is then a child of this one.
class Assembly {
public:
  using Members = std::map<InstanceId, std::shared_ptr<const Instance>>;
  using Children = std::map<AssemblyId, std::shared_ptr<const Assembly>>;

  AssemblyId id = 0;
  Id definition;
  /// Opaque to a game. Null while the definition is missing.
  std::shared_ptr<const AssemblyDefinition> resolved_definition;
  AssemblyCondition condition = AssemblyCondition::formed;
  /// The value set by `assembly state`, or empty.
  std::string custom_state;
  /// Whether it has a running job.
  bool working = false;
  /// The actor that formed it, or empty.
  std::string formed_by;

  /// Returns the condition, or `running` or the custom state if the condition is `formed` and one of them
  /// applies.
  std::string_view get_state() const;
  /// Whether it is formed, and has a running job or was set to `running` by command.
  bool is_running() const;
  /// Returns the roles that have multiblocks as members. A broken assembly retains the members that it had
  /// before it broke.
  const std::map<std::string, Members, std::less<>>& get_roles() const { return roles_; }
  /// Returns the roles that have assemblies as members.
  const std::map<std::string, Children, std::less<>>& get_child_roles() const { return child_roles_; }
  /// Returns the assembly of which this one is a member, or null.
  const Assembly* get_parent() const { return parent_; }
  /// Returns the number of members. A child counts as one.
  size_t size() const;
  /// Returns all multiblocks, or those in `role`, sorted from the oldest. A child contributes the multiblocks
  /// that it contains at any depth.
  std::vector<const Instance*> get_members(std::optional<std::string_view> role = {}) const;
  /// Returns the role of `member`, or of the child that contains it. Returns "" if there is neither.
  std::string_view get_role(InstanceId member) const;
  /// Returns the oldest member in the master role, or else the oldest member. If that is a child, returns its
  /// master. A multiblock counts as older than any child.
  const Instance& get_master() const { return *find_master(); }
  /// Returns each entry of `aggregate_stats` that at least one formed member has.
  Stats get_stats() const;
  /// Returns one entry of get_stats, if there is one for `key`.
  std::optional<Decimal> find_stat(std::string_view key) const;

protected:
  void insert_member(std::string_view role, std::shared_ptr<const Instance> member);
  /// Does nothing if `member` is not in this assembly.
  void erase_member(InstanceId member);
  void insert_child(std::string_view role, std::shared_ptr<const Assembly> child);
  void erase_child(AssemblyId child);
  void set_parent(const Assembly* parent) { parent_ = parent; }
  /// Returns the member that provides the master, if it is a child. Otherwise returns null.
  const Assembly* find_master_child() const;
  const std::shared_ptr<const Instance>& find_master() const;
  /// Adds the stats of one member to the totals (`sign` 1), or subtracts stats added earlier (`sign` -1).
  /// Precondition for adding: `aggregate_stats` has every key of `member_stats`.
  void accumulate_stats(const Stats& member_stats, int sign);

private:
  struct StatAccumulator {
    /// In units of 1/Decimal::scale_factor.
    Int128 sum = 0;
    int64_t count = 0;
    /// The number of members with each value.
    std::map<Decimal, int64_t> value_counts;
  };

  Decimal aggregate_stat(const std::string& key, const StatAccumulator& total) const;
  void append_members(std::optional<std::string_view> role, std::vector<const Instance*>& output) const;

  std::map<std::string, Members, std::less<>> roles_;
  std::map<std::string, Children, std::less<>> child_roles_;
  const Assembly* parent_ = nullptr;
  std::map<std::string, StatAccumulator, std::less<>> totals_;
};

/// A change to an assembly. `assembly` is the live object, so it may reflect later changes.
struct AssemblyChange {
  enum class Kind : uint8_t {
    formed,
    broken,
    member_joined,
    member_left,
    state_changed,
    /// Its stats or master may have changed. Emitted last for each changed assembly that survives a batch.
    altered
  };

  Kind kind;
  std::shared_ptr<const Assembly> assembly;
  /// The member that joined or left, and its role. If the member is `child`, this is its master.
  std::shared_ptr<const Instance> member;
  std::string role;
  /// The states before and after a `state_changed`.
  std::string previous_state;
  std::string state;
  /// The conditions before and after a `state_changed`. They are equal if only the job or custom state
  /// changed.
  AssemblyCondition previous_condition = AssemblyCondition::formed;
  AssemblyCondition condition = AssemblyCondition::formed;
  /// Whether a `state_changed` has changed the result of Assembly::is_running.
  bool has_running_changed = false;
  /// The member that joined or left, if it is an assembly.
  std::shared_ptr<const Assembly> child;

  /// Returns the structure at which the change is reported.
  const Instance& get_subject() const { return member ? *member : assembly->get_master(); }
  /// Returns the multiblocks that joined or left: `member`, or all those of `child`.
  std::vector<const Instance*> list_moved_multiblocks() const;
};
constexpr auto get_enum_names(AssemblyChange::Kind) {
  return make_names("formed", "broken", "member_joined", "member_left", "state_changed", "altered");
}

}  // namespace millwright
