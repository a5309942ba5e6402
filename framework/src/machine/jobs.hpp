#pragma once

#include <span>

#include "core/pool.hpp"
#include "core/pos_map.hpp"
#include "machine/job.hpp"
#include "machine/machine_observer.hpp"
#include "state/record_table.hpp"
#include "world/edit.hpp"
#include "world/world.hpp"

namespace millwright {

/// The jobs of a world. Each is stored on a core block, whether or not its machine is formed. A reference to
/// a job is valid until a job is added or removed.
class Jobs {
public:
  /// It applies the flows of each job to `stores` while that job exists.
  Jobs(const World& world, ChangeSet& changes, StoreContents& stores, MachineObserver& observer);

  const Job* find(Pos core, const JobOwner& owner) const;
  /// The same, and faster if `hint` is from an earlier call for `core`.
  const Job* find(Pos core, const JobOwner& owner, JobHint& hint) const;
  void prefetch_jobs(JobHint hint) const {
    if (hint < entries_.get_index_limit()) prefetch_object(&entries_[hint]);
  }
  /// A core has several jobs if it is also the core of an assembly, or previously belonged to another
  /// machine.
  std::span<const Job> get_jobs_at(Pos core) const;
  size_t size() const { return job_count_; }
  void for_each(const std::function<void(Pos core, const Job&)>& visitor) const;

  /// Records `job`, which is at `core`, in the change set, and returns it for immediate modification.
  Job& modify_job(Pos core, const Job& job);
  void set_flows(Pos core, const Job& job, std::vector<StoreFlow> flows, bool is_flowing);
  /// Replaces any job of the same machine at `core`.
  const Job& put_job(Pos core, Job&& job);
  void erase(Pos core, const Job& job);
  /// Gives `job` to the machine whose core is `to`, and whose Job::master is `master`.
  const Job& move_job(Pos from, const Job& job, Pos to, const Id& master);
  /// Ends the jobs of the blocks that were removed, and adds their refunds at tick `now` to `dropped`.
  /// Calls `before_erase` with each of those jobs, and returns those blocks.
  std::vector<Pos> apply_edit(const Edit& edit, int64_t now, Drops& dropped,
                              const std::function<void(Pos core, const Job&)>& before_erase);

  /// Returns the cores whose jobs it has restored.
  std::vector<Pos> roll_back();
  void write_all(RowWriter& writer) const;
  /// Loads a save written after tick `now`. Precondition: the world's blocks are loaded.
  void read(RowReader& reader, int64_t now);

private:
  /// Sorted by row key, so that the order is the same after a restart.
  using JobList = SmallVector<Job, 1>;

  struct CoreEntry {
    Pos core;
    /// The id of the block that the jobs belong to.
    Id block;
    Epoch stamp = 0;
    /// Empty only in an unused entry.
    JobList jobs;

    bool has_jobs_at(Pos pos) const { return core == pos && !jobs.empty(); }
  };

  CoreEntry* find_core_entry(Pos core) const;
  static std::optional<JobList> copy_jobs(const CoreEntry* entry);
  JobList& record_jobs(Pos core, CoreEntry& entry);
  void adjust_flows(Pos core, const Job& job, int sign);
  void erase_jobs_at(Pos core);
  static void write_jobs(RowWriter& writer, const Pos& core, const JobList& jobs);

  const World& world_;
  StoreContents& stores_;
  MachineObserver& observer_;
  /// Mutable because find_core_entry also serves the calls that modify an entry.
  mutable Pool<CoreEntry> entries_;
  /// Indices into `entries_`.
  PosMap<uint32_t> cores_;
  /// The result of the last lookup, which is usually for the same core as the next.
  mutable JobHint recent_index_ = 0;
  size_t job_count_ = 0;
  RecordTable<Pos, JobList, CoreEntry> records_;
};

}  // namespace millwright
