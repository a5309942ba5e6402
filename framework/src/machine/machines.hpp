#pragma once

#include "machine/job_runner.hpp"
#include "machine/machine_inspector.hpp"
#include "machine/machine_lifecycle.hpp"
#include "store/store_view.hpp"

namespace millwright {

/// Runs recipes on formed multiblocks and assemblies, using their stores. Any change that could affect a
/// machine wakes it, and `update_pending_machines` updates woken machines, in turn, until none is left.
/// A spurious wakeup has no effect, so a restart, which wakes every machine, changes nothing.
class Machines {
  /// `stores` refers to it, so it is initialized first.
  MachineFeed feed_{data_, registry_};

public:
  /// All arguments must outlive this object.
  Machines(const World& world, ChangeSet& changes, const Multiblocks& multiblocks,
           const Assemblies& assemblies, MachineEnvironment& environment, MachineObserver& observer);

  Stores stores;

  /// Returns the contents of the removed blocks, with the refunds of the jobs that were stored on them.
  Drops apply_edit(const Edit& edit);
  void apply_instance_change(const InstanceChange& change);
  void apply_assembly_change(const AssemblyChange& change) { lifecycle_.apply_assembly_change(change); }
  /// Jobs with progress keep the recipes that they began with. The others restart if their recipe or
  /// watts changed. Returns whether the definitions of stores have changed.
  bool set_catalog(std::shared_ptr<const MachineCatalog> catalog) {
    return lifecycle_.set_catalog(std::move(catalog));
  }
  /// Call before each tick of the grid.
  void split_power() { power_.split_power(); }
  /// Call when a grid tick reports on the watched blocks at `positions`. The new supply applies from the next
  /// call to `tick`.
  void handle_supply_changes(std::span<const Pos> positions) { power_.handle_supply_changes(positions); }
  /// Call when the signal at the watched block `pos` changes.
  void handle_signal_change(Pos pos);

  /// Ends the first job that `get_machine_infos(pos)` lists, or the first of the machine `definition`, and
  /// refunds it. Returns nothing if there is no such job.
  std::optional<Cancellation> cancel_job(Pos pos, const std::optional<Id>& definition);

  /// Restricts the first machine at `pos` that has `recipe` to it. A running job continues.
  Result<MachineInfo> lock_machine(Pos pos, const Id& recipe);
  /// Removes the locks of the machines at `pos`, and returns how many there were.
  size_t unlock_machines(Pos pos);

  // For an undo. No resource is taken or refunded, and the machine need not be formed.
  const Job* find_job(Pos core, const JobOwner& owner) const { return data_.jobs.find(core, owner); }
  /// Precondition: that job exists.
  void erase_job(Pos core, const JobOwner& owner);
  /// Precondition: `job` is held, and its owner has no job at `core`.
  void insert_job(Pos core, Job job);
  /// An empty `recipe` removes the lock.
  void restore_lock(Pos core, const JobOwner& owner, const Id& recipe);
  GeneratorRemainders& get_remainders() { return data_.remainders; }
  RecipeRolls& get_rolls() { return data_.rolls; }
  /// `observer` receives the core of each machine whose lock changes.
  void set_lock_observer(std::function<void(Pos)> observer) {
    data_.settings.lock_observer = std::move(observer);
  }

  /// Runs the links and extractors, and wakes the machines whose jobs are due.
  void tick();
  /// Finishes, starts, pauses and resumes jobs. Call it after the other systems have processed a change.
  void update_pending_machines();

  bool is_running(MachineId machine) const { return registry_.is_running(machine); }
  /// Returns the machines that contain `pos`, multiblocks first, followed by any other jobs stored at `pos`.
  std::vector<MachineInfo> get_machine_infos(Pos pos) const { return inspector_.get_machine_infos(pos); }
  const MachineInspector& get_inspector() const { return inspector_; }
  /// Returns the stores of those `structures` that are formed: in their order, then by position.
  StoreView get_store_view(const std::vector<const Instance*>& structures);
  size_t get_job_count() const { return data_.jobs.size(); }

  bool has_pending_changes() const {
    return store_changes_.has_pending_changes() || feed_.has_stale_structures() ||
           !data_.changes.stores.empty() || registry_.has_woken_machines() ||
           !data_.changes.running_changed.empty() || !data_.changes.jobs.empty();
  }
  MachineChanges take_changes() { return std::exchange(data_.changes, {}); }

  /// Restores stores, links and jobs, and updates the affected machines, which changes no saved value.
  /// Precondition: the restored blocks, structures and assemblies have been reported as changes.
  void roll_back();
  /// Call when every StateId has been renumbered.
  void reset_state_caches();

  void write_all(RowWriter& writer) const;
  /// Loads a save written after tick `now`. Precondition: blocks, multiblocks and assemblies are loaded.
  void read(RowReader& reader, int64_t now);

private:
  void erase_stores(const Edit& edit, Drops& dropped);
  void set_lock(const MachineInfo& info, const Id& recipe);

  MachineData data_;
  MachineRegistry registry_{data_};
  StoreChangeHandler store_changes_{data_, registry_};
  JobPower power_{data_, registry_};
  OrphanedJobs orphans_{data_, registry_};
  JobCanceller canceller_{data_, registry_, store_changes_, orphans_};
  JobRunner runner_{data_, registry_, store_changes_, power_, orphans_, canceller_};
  MachineLifecycle lifecycle_{data_, registry_, power_, orphans_, feed_};
  MachineInspector inspector_{data_, registry_};
};

}  // namespace millwright
