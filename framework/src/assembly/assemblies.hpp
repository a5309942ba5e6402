#pragma once

#include <functional>
#include <span>
#include <utility>

#include "assembly/definition.hpp"
#include "assembly/footprint.hpp"
#include "assembly/nesting.hpp"
#include "assembly/structure_id.hpp"
#include "multiblock/instance.hpp"
#include "state/record_table.hpp"
#include "state/rows.hpp"
#include "state/saved_value.hpp"

namespace millwright {
namespace linking {
class AssemblyGroup;
class LinkIndex;
struct EligibleRoles;
struct Structure;
}  // namespace linking
struct AssemblyUndo;

/// One reason why a structure is waiting, or why its assembly is not formed.
struct FormationError {
  /// The related assembly definition, if any.
  std::optional<Id> definition;
  Error reason;
};

/// Links formed multiblocks into assemblies, and maintains the links as members are added and removed. It
/// observes instances only through the changes passed to it. The cost of a change is proportional to the link
/// count of the changed structures, not to the size of the world or of their assemblies.
///
/// An assembly that a role accepts is a structure too. Changes are applied one nesting level at a time, from
/// the innermost, so that a parent sees only the final state of its children.
class Assemblies {
public:
  /// `is_port` returns whether the block at a position is currently a port.
  Assemblies(ChangeSet& changes, std::function<bool(Pos)> is_port);
  ~Assemblies();

  /// Applies the multiblock changes of one command: removals first, then additions from the oldest.
  void apply_changes(std::span<const InstanceChange> batch);
  /// Replaces the definitions. `batch` holds the multiblock changes of the same reload. No break policy
  /// applies.
  void set_definitions(const AssemblyDefinitions& definitions, std::span<const InstanceChange> batch);

  /// If `structure` is waiting, retries finding an assembly for it. If it is a member, retries adding members
  /// to its assembly. Then does the same for each enclosing assembly. It creates no atomic assembly.
  void try_form(InstanceId structure, std::string_view actor = {});
  /// Links the multiblocks `candidates` into an assembly of `definition` that contains the first of them,
  /// regardless of formation policies. Returns that assembly, or null. The inner assemblies
  /// that it creates on the way remain in either case. `batch` holds the multiblock changes not yet applied;
  /// passing them to apply_changes later has no further effect.
  const Assembly* link_candidates(const Id& definition, std::span<const InstanceId> candidates,
                                  std::span<const InstanceChange> batch, std::string_view actor);
  /// `state` is `running` or a custom id; `formed` clears the custom state.
  Result<> set_state(AssemblyId id, std::string_view state);
  /// Sets whether the assembly has a running job. The flag is not saved; the owner of the job sets it again
  /// on load.
  void set_working(AssemblyId id, bool working);

  /// Returns the nesting level of `definition`. Precondition: it is defined.
  int get_level(const Id& definition) const;
  /// Returns null if `definition` is not defined.
  const InnerDefinitions* find_inner_definitions(const Id& definition) const;
  size_t size() const { return groups_.size(); }
  const Assembly* find(AssemblyId id) const;
  /// Returns the innermost assembly that contains `member`, or null.
  const Assembly* find_by_member(InstanceId member) const;
  /// Returns the assembly of `definition` that contains `member` at any depth, or null.
  const Assembly* find_by_member(InstanceId member, const Id& definition) const;
  /// Returns the assemblies that contain `member`, from the innermost.
  SmallVector<const Assembly*, 2> list_enclosing(InstanceId member) const {
    SmallVector<const Assembly*, 2> enclosing;
    for (const Assembly* level = find_by_member(member); level != nullptr; level = level->get_parent())
      enclosing.push_back(level);
    return enclosing;
  }
  /// Sorted from the oldest.
  std::vector<const Assembly*> list_all() const;
  /// Covers `structure` and then each enclosing assembly. Returns an empty list if all of those are formed
  /// and no role accepts the outermost.
  std::vector<FormationError> explain_structure(InstanceId structure) const;

  /// Restores the assemblies and memberships of `undo` as far as later changes permit. `instance_changes` is
  /// as the `batch` of link_candidates.
  void undo_entry(const AssemblyUndo& undo, std::span<const InstanceChange> instance_changes);

  bool has_changes() const { return !changes_.empty(); }
  std::vector<AssemblyChange> take_changes() { return std::exchange(changes_, {}); }

  /// Restores the assemblies. `batch` has one change for each instance that the rollback has affected.
  void roll_back(std::span<const InstanceChange> batch);

  void write_all(RowWriter& writer) const;
  /// Loads the saved assemblies. `instances` is every instance of the save. Precondition: only definitions
  /// have been set.
  void read(RowReader& reader, std::span<const std::shared_ptr<const Instance>> instances);

private:
  using AssemblyGroup = linking::AssemblyGroup;
  using Structure = linking::Structure;
  struct ChangeBatch;
  struct FormationOptions;

  struct AssemblyRecord {
    Id definition;
    AssemblyCondition condition;
    std::string custom_state;
    std::string formed_by;
    std::map<StructureId, std::string> missing_members;
  };
  struct Membership {
    AssemblyId assembly;
    std::string role;
  };

  std::optional<AssemblyRecord> get_assembly_record(AssemblyId id) const;
  std::optional<Membership> get_membership(StructureId member) const;
  static void write_assembly(RowWriter& writer, const AssemblyId& id, const AssemblyRecord& record);
  static void write_membership(RowWriter& writer, const StructureId& member, const Membership& membership);
  void restore_assembly(AssemblyId id, const AssemblyRecord& record);
  bool restore_member(StructureId id, AssemblyId assembly, std::string_view role);

  ChangeBatch index_changes(std::span<const InstanceChange> changes);
  void remove_structure(Structure& structure, ChangeBatch& batch);
  void update_multiblock(Structure& structure, ChangeBatch& batch);
  void update_child(AssemblyGroup& child, ChangeBatch& batch);
  void update_structure(Structure& structure, linking::FootprintUpdate update, bool dormant,
                        ChangeBatch& batch);
  void update_assemblies(ChangeBatch& batch);
  void process_batch(ChangeBatch& batch);
  void process_restored_state();
  void apply_break_policy(AssemblyGroup& group);
  void reassign_members(AssemblyGroup& group, const std::vector<std::pair<Structure*, std::string>>& members);

  void assign_to_assembly(Structure& structure, const FormationOptions& options);
  bool try_join_assembly(Structure& structure, const linking::EligibleRoles& eligible);
  bool try_create_assembly(Structure& structure, const linking::EligibleRoles& eligible,
                           std::string_view actor);
  void add_waiting_members(AssemblyGroup& group);

  AssemblyGroup& create_group(AssemblyId id, const Id& definition);
  Structure& get_or_add_structure(AssemblyGroup& group);
  void index_if_nestable(AssemblyGroup& group);
  void mark_changed(AssemblyGroup& group);
  void add_member(AssemblyGroup& group, Structure& structure, std::string_view role);
  void remove_member(Structure& member);
  void release_member(Structure& member);
  void publish_changes();

  std::unique_ptr<linking::LinkIndex> link_index_;
  std::map<AssemblyId, std::shared_ptr<AssemblyGroup>> groups_;
  Counter next_id_;
  /// The groups changed since the last publish_changes, in order of first change.
  std::vector<AssemblyGroup*> changed_groups_;
  /// The groups that have changed since their structure was last updated.
  std::map<AssemblyId, AssemblyGroup*> stale_groups_;
  std::vector<AssemblyChange> changes_;
  RecordTable<AssemblyId, AssemblyRecord> assembly_records_;
  RecordTable<StructureId, Membership> membership_records_;
};

}  // namespace millwright
