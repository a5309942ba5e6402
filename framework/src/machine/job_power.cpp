#include "machine/job_power.hpp"

#include <cassert>

#include "machine/machine_activity.hpp"

namespace millwright {

void JobPower::update_job_power(Machine& machine, const MachineContext& context, const Job& job,
                                bool is_held) {
  const Recipe& recipe = *job.recipe;
  const int64_t now = data_.get_current_tick();
  machine.recipe = job.recipe;
  if (!job.watts)
    data_.jobs.modify_job(machine.core, job).watts =
        recipe.is_generator() ? 0 : context.compute_watts(recipe, job.batch);
  machine.has_variable_watts =
      recipe.uses_stat_watts() ||
      (recipe.power && !recipe.is_generator() && *job.watts != Int128{recipe.power->watts.fixed} * job.batch);
  data_.may_have_variable_watts |= machine.has_variable_watts;
  const bool is_stalled = is_held || job.is_complete(now);
  machine.rated_watts = recipe.is_generator() && !is_stalled ? context.compute_rated_watts(job) : 0;
  machine.watts = is_stalled              ? 0
                  : recipe.is_generator() ? std::min(machine.rated_watts, job.get_remaining_work(now))
                                          : *job.watts;
  connect_job(
      machine, job,
      machine.watts > 0 && recipe.power ? context.list_power_nodes(recipe.power->use) : PowerNodeList());
  const bool needs_grid = machine.watts > 0 || recipe.is_generator();
  const int64_t supplied = machine.shares.empty() ? 0 : std::min(job.supply, machine.watts);
  set_job_rate(machine, &job, is_stalled ? 0 : needs_grid ? supplied : 1);
}

void JobPower::connect_job(Machine& machine, const Job& job, const PowerNodeList& nodes) {
  const PowerUse use = nodes.empty() ? machine.power_use : job.recipe->power->use;
  const PowerShares shares =
      nodes.empty() ? PowerShares() : splitter_.select_shares(machine, job, nodes, machine.watts);
  const bool has_same_nodes =
      use == machine.power_use &&
      std::ranges::equal(shares, machine.shares, {}, &PowerShare::pos, &PowerShare::pos);
  if (!shares.empty() && !data_.is_restoring && (!has_same_nodes || machine.is_supply_unknown)) {
    assume_supply(machine, job, shares);
  } else if (!has_same_nodes) {
    // The job is recorded although it may not change. A rollback then reconnects it with its `supply` intact.
    data_.jobs.modify_job(machine.core, job);
  }
  const std::span saved_shares(shares.data(), nodes.size() > 1 ? shares.size() : 0);
  if (!std::ranges::equal(job.shares, saved_shares))
    data_.jobs.modify_job(machine.core, job).shares.assign(saved_shares.begin(), saved_shares.end());
  job_nodes_.set_shares(machine, use, shares);
}

/// Sets the `supply` of a newly connected job. It holds until the grid's next tick, which is before any
/// progress is made: a consumer that could have power has it, and nothing is drawn from a generator.
void JobPower::assume_supply(Machine& machine, const Job& job, const PowerShares& shares) {
  const int64_t now = data_.get_current_tick();
  // A batch with no progress is assumed to be powered even if disconnected, so that the next tick resizes it.
  const bool is_resizable = job.batch > 1 && !job.has_progress(now);
  const bool is_powered =
      !job.recipe->is_generator() &&
      (is_resizable || data_.environment.find_connection(shares.front().pos, PowerUse::consumer));
  Job& modified = data_.jobs.modify_job(machine.core, job);
  modified.supply = is_powered ? 1 : 0;
  // Invariant: a connected job with rate 0 and `base_tick` before now was refused by the grid.
  if (job.rate == 0) modified.base_tick = now;
  machine.needs_power_update = true;
}

void JobPower::release_connections(Machine& machine, const Job* job) {
  machine.recipe = nullptr;
  machine.watts = machine.rated_watts = 0;
  machine.has_variable_watts = false;
  job_nodes_.set_shares(machine, machine.power_use, {});
  if (job != nullptr && !job->flows.empty()) data_.jobs.set_flows(machine.core, *job, {}, false);
  if (job != nullptr && !job->shares.empty()) data_.jobs.modify_job(machine.core, *job).shares.clear();
  set_job_rate(machine, job, 0);
}

void JobPower::handle_supply_changes(std::span<const Pos> positions) {
  SmallVector<MachineId, 8> machines;
  for (const Pos pos : positions) {
    for (const PowerUse use : {PowerUse::consumer, PowerUse::producer}) {
      for (const JobNodeRegistry::User& user : job_nodes_.get_users(pos, use))
        machines.push_back(user.machine);
    }
  }
  for (std::span<const MachineId> upcoming(machines.data(), machines.size()); !upcoming.empty();
       upcoming = upcoming.subspan(1)) {
    prefetch_upcoming(
        upcoming,
        [&](MachineId id) {
          prefetch_object(registry_.find_machine(id));
          data_.observer.prefetch_machine(id);
        },
        [&](MachineId id) { data_.jobs.prefetch_jobs(registry_.find_machine(id)->job_hint); });
    apply_supply(*registry_.find_machine(upcoming.front()));
  }
}

void JobPower::apply_supply(Machine& machine) {
  const Job* job = data_.find_job(machine);
  const int64_t supply = job_nodes_.read_supply(machine);
  if (job == nullptr || job->supply == supply) return;
  data_.jobs.modify_job(machine.core, *job).supply = supply;
  // The grid has already moved this tick's energy, so the rate applies whatever the machine does next.
  set_job_rate(machine, job, supply);
  data_.observer.set_activity(machine.id, classify_connected_job(*job));
  if (machine.power_use == PowerUse::consumer && supply == 0 && job->batch > 1 &&
      !job->has_progress(data_.get_current_tick())) {
    machine.has_lost_power = true;
    registry_.wake_machine(machine);
  }
}

int64_t JobPower::limit_batch_to_power(Machine& machine, const MachineContext& context, const Job& job) {
  const Milliwatts unit_watts = job.watts.value_or(0) / job.batch;
  if (job.batch == 1 || unit_watts == 0 || !context.has_power_node(PowerUse::consumer)) return job.batch;
  const Milliwatts spare =
      splitter_.sum_spare_power(machine, context.list_power_nodes(PowerUse::consumer), *job.watts, job.ticks);
  return std::clamp<int64_t>(spare / unit_watts, 1, job.batch);
}

void JobPower::set_job_rate(Machine& machine, const Job* job, int64_t rate) {
  assert(job != nullptr || rate == 0);
  if (job != nullptr && job->rate != rate)
    data_.jobs.modify_job(machine.core, *job).set_rate(rate, data_.get_current_tick());
  registry_.schedule_completion(
      machine, job != nullptr ? std::min(get_due_tick(machine, *job), update_flow_activity(machine, *job))
                              : never_tick);
  if (std::exchange(machine.is_running, rate > 0) != (rate > 0))
    data_.changes.running_changed.push_back(machine.id);
}

/// Makes the flows of `job` apply on the next tick if a tick of progress begins then. Returns the tick after
/// which that must be decided again. Only a generator under a partial load needs that before it ends.
int64_t JobPower::update_flow_activity(const Machine& machine, const Job& job) {
  if (job.flows.empty()) return never_tick;
  const int64_t now = data_.get_current_tick();
  const int64_t flow_tick = job.find_next_flow_tick(now);
  if (job.is_flowing != (flow_tick == now + 1))
    data_.jobs.set_flows(machine.core, job, job.flows, !job.is_flowing);
  if (!job.is_flowing) return flow_tick == never_tick ? never_tick : flow_tick - 1;
  return job.rate == job.get_work_per_tick() ? now + job.ticks - job.count_begun_ticks(now) : now + 1;
}

/// The next tick after which the machine must act, if the rate of `job` stays. A generator acts when it has
/// less than one tick of energy left, and then on each tick that lowers its offer.
int64_t JobPower::get_due_tick(const Machine& machine, const Job& job) const {
  if (machine.rated_watts == 0 || machine.shares.empty()) return job.get_due_tick();
  const int64_t now = data_.get_current_tick();
  if (job.get_remaining_work(now) < machine.rated_watts)
    return job.rate > 0 || job.base_tick == now ? now + 1 : never_tick;
  return job.rate == 0
             ? never_tick
             : job.base_tick + (job.total_work - machine.rated_watts - job.completed_work) / job.rate + 1;
}

}  // namespace millwright
