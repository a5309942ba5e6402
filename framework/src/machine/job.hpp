#pragma once

#include "machine/recipe.hpp"
#include "millwright/types.hpp"
#include "power/units.hpp"
#include "store/store_contents.hpp"

namespace millwright {

/// Distinguishes the machines, and so the jobs, on one core block.
struct JobOwner {
  MachineScope scope;
  Id machine;
  /// See Job::master.
  Id master;

  friend auto operator<=>(const JobOwner&, const JobOwner&) = default;
};

/// Reads the columns `scope`, `machine` and `master`.
JobOwner read_job_owner(RowCursor& row);

/// Where the jobs of a core were last found. A wrong value only costs a lookup.
using JobHint = uint32_t;

/// An amount that a job took for one input of its recipe.
struct TakenStack {
  /// An index into Recipe::inputs.
  uint32_t entry = 0;
  Id resource;
  int64_t amount = 0;
};
/// In order of entry.
using TakenStacks = SmallVector<TakenStack, 2>;

Contents sum_stacks(const TakenStacks& stacks);
/// Removes the first `amount` of `entry` from `stacks`, and appends it to `removed`.
void move_stacks(TakenStacks& stacks, uint32_t entry, int64_t amount, TakenStacks& removed);

/// The part of a job's power that passes through the node of one block.
struct PowerShare {
  Pos pos;
  Milliwatts watts = 0;

  friend bool operator==(PowerShare, PowerShare) = default;
};

/// A recipe in progress. Its inputs have been removed from the stores and its outputs are not yet produced.
/// Progress is stored as a base tick and a rate, so a job at a constant rate needs no updates or writes until
/// it is due.
struct Job {
  /// The recipe as defined when the job started.
  RecipePtr recipe;
  MachineScope scope = MachineScope::multiblock;
  /// Whether `flows` apply on each tick. If not, they are only a claim on the next tick of progress.
  bool is_flowing = false;
  /// For an assembly's job, the definition of the master: coreless multiblocks of different definitions can
  /// have the same core. Empty for a multiblock's job, and for one that was saved in format 1.
  Id master;
  int64_t batch = 1;
  /// The power that the batch draws, fixed at the start. 0 for a generator. Unset in a job that was saved in
  /// format 1, until its machine is formed.
  std::optional<Milliwatts> watts;
  /// Duration at full power.
  int64_t ticks = 1;
  /// In ticks, or in energy for a generator.
  int64_t total_work = 1;
  /// The work completed at `base_tick`; each later tick adds `rate`. A generator starts below 0 by the
  /// energy that it carries over from the previous job.
  int64_t completed_work = 0;
  int64_t base_tick = 0;
  int64_t rate = 0;
  /// Last value reported by the grid: 1 or 0 for a powered or unpowered consumer; the power drawn from a
  /// generator.
  int64_t supply = 0;
  /// What it took at the start. Empty if that follows from the recipe.
  std::vector<TakenStack> variable_inputs;
  /// Empty while it is held. Only Jobs::set_flows modifies it.
  std::vector<StoreFlow> flows;
  /// Empty unless it is connected, and its machine has several nodes.
  std::vector<PowerShare> shares;

  JobOwner get_owner() const { return {scope, recipe->machine, master}; }

  bool has_owner(MachineScope owner_scope, const Id& machine, const Id& owner_master) const {
    return scope == owner_scope && recipe->machine == machine && master == owner_master;
  }
  TakenStacks get_taken_inputs() const;
  void set_taken_inputs(const TakenStacks& stacks);
  /// The inputs to return if it ends early: all that it took at the start, or none once it has delivered
  /// energy or a per-tick output.
  TakenStacks get_refund(int64_t tick) const;
  /// What it gives at the end, if every chance succeeds.
  Contents get_max_outputs() const;

  bool has_progress(int64_t tick) const { return get_completed_work(tick) > 0; }
  int64_t get_remaining_work(int64_t tick) const {
    return static_cast<int64_t>(std::max<Int128>(total_work - get_completed_work(tick), 0));
  }
  Int128 get_completed_work(int64_t tick) const { return completed_work + Int128{rate} * (tick - base_tick); }
  bool is_complete(int64_t tick) const { return get_completed_work(tick) >= total_work; }
  /// The tick at which the job completes if `rate` stays constant.
  int64_t get_due_tick() const {
    return rate == 0 ? never_tick : base_tick + (total_work - completed_work + rate - 1) / rate;
  }
  /// Rebases the progress on tick `now`.
  void set_rate(int64_t new_rate, int64_t now);

  /// The work of one tick of progress. A generator under a partial load spreads it over several ticks.
  int64_t get_work_per_tick() const { return std::max<int64_t>(total_work / ticks, 1); }
  /// The number of ticks of progress that have begun. The per-tick entries apply when one begins.
  int64_t count_begun_ticks(int64_t tick) const;
  /// Whether its next tick of progress after `now` has per-tick entries, and it has no claim on them.
  bool lacks_flow_claim(int64_t now) const {
    return recipe->has_flows && flows.empty() && count_begun_ticks(now) < ticks;
  }
  /// The first tick after `now` on which a tick of progress begins if `rate` stays constant, or never_tick.
  int64_t find_next_flow_tick(int64_t now) const;
};

}  // namespace millwright
