#pragma once

#include "machine/job_power.hpp"
#include "machine/machine_feed.hpp"
#include "machine/orphaned_jobs.hpp"

namespace millwright {

/// Creates, wakes and removes machines to match the structures, assemblies, recipes and jobs of the world.
class MachineLifecycle {
public:
  MachineLifecycle(MachineData& data, MachineRegistry& registry, JobPower& power, OrphanedJobs& orphans,
                   MachineFeed& feed)
      : data_(data), registry_(registry), power_(power), orphans_(orphans), feed_(feed) {}

  /// Call when instance `id` has formed, changed or broken.
  void rebuild_structure(InstanceId id);
  void apply_assembly_change(const AssemblyChange& change);
  /// Returns whether the definitions of stores have changed.
  bool set_catalog(std::shared_ptr<const MachineCatalog> catalog);
  /// Call when a rollback has restored the jobs or the settings at `core`.
  void handle_restored_core(Pos core);
  /// Restricts `machine` to `recipe`, or to none if that is empty.
  void lock_machine(Machine& machine, const Id& recipe);
  /// Creates the machines of a loaded world.
  void create_all_machines();

private:
  bool may_have_machines() const;
  void rebuild_machines_with_blocks(const HashSet<Id>& changed_blocks);
  void rebuild_machines_if(const std::function<bool(const Id&)>& predicate);
  void rebuild_machine(MachineId id);
  void add_member(const AssemblyChange& change);
  void remove_member(const AssemblyChange& change);
  void invalidate_enclosing_io(AssemblyId id);
  void invalidate_member_feeds(const Assembly& assembly);
  void set_machine_setting(Machine& machine, const MachineSetting& setting);
  void move_lock(const Machine& machine, Pos core, const JobOwner& owner);
  void remove_machine(Machine& machine);
  void rebuild_machines_at(Pos core);

  MachineData& data_;
  MachineRegistry& registry_;
  JobPower& power_;
  OrphanedJobs& orphans_;
  MachineFeed& feed_;
};

}  // namespace millwright
