#pragma once

#include "machine/machine_registry.hpp"

namespace millwright {

/// Tracks the jobs that are stored on a block which is no longer their machine's core.
///
/// A core moves when an assembly's master changes, a shapeless structure without a core grows, or a reload
/// selects another core symbol. The machine adopts the orphaned job as soon as it has no other job.
class OrphanedJobs {
public:
  OrphanedJobs(MachineData& data, const MachineRegistry& registry) : data_(data), registry_(registry) {}

  bool has_candidates() const { return !candidates_.empty(); }
  bool is_candidate(Pos core) const { return candidates_.contains(core); }
  void add_candidate(Pos core) { candidates_.emplace(core, true); }
  /// Precondition: no job at `core` is orphaned.
  void remove_candidate(Pos core) { candidates_.erase(core); }
  /// Makes `core` a candidate if it has a job that belongs to no existing Machine, and otherwise removes it.
  void update_candidate(Pos core);

  /// Returns the lowest position among the blocks of machine `id` that has a job which it may adopt.
  std::optional<Pos> find_orphaned_job_position(MachineId id, const Instance& master,
                                                const Id& definition) const;
  /// Moves that job to the core of `machine`, replacing any job that it has. Returns null if there is none.
  const Job* adopt_orphaned_job(const Machine& machine, const MachineContext& context);
  /// Whether `machine` has replaced the machine of `job`, which is on the same core.
  bool is_orphaned_by(const Machine& machine, const Job& job) const;

private:
  bool is_orphaned(Pos pos, const Job& job) const;
  const Job* find_adoptable_job(Pos pos, MachineScope scope, const Id& definition,
                                const Instance& master) const;

  MachineData& data_;
  const MachineRegistry& registry_;
  /// Every position that has an orphaned job. May also contain stale entries.
  HashMap<Pos, bool> candidates_;
};

}  // namespace millwright
