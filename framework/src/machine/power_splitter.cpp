#include "machine/power_splitter.hpp"

namespace millwright {
namespace {

Milliwatts sum_shares(std::span<const PowerShare> shares) {
  Milliwatts total = 0;
  for (const PowerShare& share : shares) total = std::min(total + share.watts, max_watts + 1);
  return total;
}

void add_share(PowerShares& shares, Pos pos, Milliwatts watts) {
  if (watts == 0) return;
  const auto share = std::ranges::find(shares, pos, &PowerShare::pos);
  (share != shares.end() ? *share : shares.emplace_back(PowerShare{pos})).watts += watts;
}

}  // namespace

PowerShares PowerSplitter::select_shares(const Machine& machine, const Job& job, const PowerNodeList& nodes,
                                         Milliwatts watts) {
  if (nodes.size() == 1) return {{nodes.front(), watts}};
  machines_.insert(machine.id);
  pending_machines_.insert(machine.id);
  const auto is_at_node = [&](const PowerShare& share) { return contains(nodes, share.pos); };
  if (job.shares.empty() || !std::ranges::all_of(job.shares, is_at_node))
    return {{list_connected_nodes(nodes, job.recipe->power->use).front(), watts}};
  const Milliwatts total = sum_shares(job.shares);
  if (total == watts || (total == 0 && !job.recipe->is_generator()))
    return {job.shares.begin(), job.shares.end()};
  return {{job.shares.front().pos, watts}};
}

/// Returns the first of `nodes` in each sub-network that has a source or a sink for `use`, or else the first
/// of all.
PowerNodeList PowerSplitter::list_connected_nodes(const PowerNodeList& nodes, PowerUse use) const {
  PowerNodeList connected;
  HashSet<uint32_t> subnetworks;
  for (const Pos pos : nodes) {
    const auto connection = data_.environment.find_connection(pos, use);
    if (connection && subnetworks.insert(connection->subnetwork).second) connected.push_back(pos);
  }
  return connected.empty() ? PowerNodeList{nodes.front()} : connected;
}

Milliwatts PowerSplitter::get_spare_power(const Machine& machine, Pos node, Milliwatts limit,
                                          int64_t ticks) const {
  const Milliwatts other_watts = job_nodes_.sum_other_watts(node, PowerUse::consumer, machine.id);
  const Milliwatts spare =
      data_.environment.get_spare_power(node, std::min(limit + other_watts, max_watts), ticks);
  return std::max<Milliwatts>(spare - other_watts, 0);
}

/// Makes the shares of `machine` the spare power of each node in turn, up to `limit` in all, and returns
/// their total. Each is set before the next is measured, because two nodes may depend on the same source.
Milliwatts PowerSplitter::claim_spare_power(Machine& machine, const PowerNodeList& nodes, Milliwatts limit,
                                            int64_t ticks) {
  PowerShares shares;
  Milliwatts total = 0;
  job_nodes_.set_shares(machine, PowerUse::consumer, shares);
  for (auto node = nodes.begin(); node != nodes.end() && total < limit; ++node) {
    const Milliwatts spare = get_spare_power(machine, *node, limit - total, ticks);
    total += spare;
    add_share(shares, *node, spare);
    job_nodes_.set_shares(machine, PowerUse::consumer, shares);
  }
  return total;
}

Milliwatts PowerSplitter::sum_spare_power(Machine& machine, const PowerNodeList& nodes, Milliwatts limit,
                                          int64_t ticks) {
  if (nodes.size() == 1) return get_spare_power(machine, nodes.front(), limit, ticks);
  const auto [use, shares] = std::pair(machine.power_use, machine.shares);
  const Milliwatts total =
      claim_spare_power(machine, list_connected_nodes(nodes, PowerUse::consumer), limit, ticks);
  job_nodes_.set_shares(machine, use, shares);
  return total;
}

void PowerSplitter::save_shares(Machine& machine, PowerUse use, const PowerShares& shares) {
  job_nodes_.set_shares(machine, use, shares);
  const Job& job = *data_.find_job(machine);
  if (!std::ranges::equal(job.shares, shares))
    data_.jobs.modify_job(machine.core, job).shares.assign(shares.begin(), shares.end());
}

/// Gives each pending machine that has one usable node that node, and returns the others with their shares
/// withdrawn.
std::vector<PowerSplitter::Split> PowerSplitter::take_contested_machines() {
  const uint64_t revision = data_.environment.get_topology_revision();
  if (std::exchange(topology_revision_, revision) != revision) pending_machines_ = machines_;
  std::vector<Split> splits;
  for (const MachineId id : std::exchange(pending_machines_, {})) {
    Machine* machine = registry_.find_machine(id);
    const Job* job = machine != nullptr ? data_.find_job(*machine) : nullptr;
    if (job == nullptr || job->shares.empty()) {
      machines_.erase(id);
      continue;
    }
    const PowerUse use = job->recipe->power->use;
    PowerNodeList nodes =
        list_connected_nodes(data_.create_context(id, *machine->master).list_power_nodes(use), use);
    if (nodes.size() == 1) {
      save_shares(*machine, use, {{nodes.front(), machine->watts}});
      continue;
    }
    pending_machines_.insert(id);
    job_nodes_.set_shares(*machine, use, {});
    splits.push_back({machine, use, std::move(nodes)});
  }
  return splits;
}

void PowerSplitter::split_power() {
  if (machines_.empty()) return;
  std::vector<Split> splits = take_contested_machines();
  // Generators must see the demand of the consumers that are still to be split, so those first ask at their
  // first node.
  const auto generators = std::ranges::stable_partition(
      splits, [](const Split& split) { return split.use == PowerUse::consumer; });
  const std::span consumers(splits.begin(), generators.begin());
  for (const Split& split : generators.empty() ? consumers.first(0) : consumers)
    job_nodes_.set_shares(*split.machine, split.use, {{split.nodes.front(), split.machine->watts}});
  for (Split& split : generators) split_offer(split);
  for (const Split& split : consumers) job_nodes_.set_shares(*split.machine, split.use, {});
  split_demands(consumers);
  for (const Split& split : splits) save_shares(*split.machine, split.use, split.shares);
}

/// A consumer draws all of its watts or none, so the networks that the offer can serve in full come first.
void PowerSplitter::split_offer(Split& split) {
  struct Pass {
    BatteryRole batteries;
    bool must_serve_all;
  };
  Milliwatts remaining = split.machine->watts;
  for (const auto [batteries, must_serve_all] :
       {Pass{BatteryRole::source, true}, Pass{BatteryRole::none, true}, Pass{BatteryRole::none, false},
        Pass{BatteryRole::sink, false}}) {
    for (auto node = split.nodes.begin(); node != split.nodes.end() && remaining > 0; ++node) {
      const auto share = std::ranges::find(split.shares, *node, &PowerShare::pos);
      const Milliwatts offered = job_nodes_.sum_other_watts(*node, split.use, split.machine->id) +
                                 (share != split.shares.end() ? share->watts : 0);
      const Milliwatts demand =
          data_.environment.get_unserved_demand(*node, offered + remaining + 1, batteries) - offered;
      if (demand <= 0 || (must_serve_all && demand > remaining)) continue;
      add_share(split.shares, *node, std::min(demand, remaining));
      remaining -= std::min(demand, remaining);
      job_nodes_.set_shares(*split.machine, split.use, split.shares);
    }
  }
  add_share(split.shares, split.nodes.front(), remaining);
  job_nodes_.set_shares(*split.machine, split.use, split.shares);
}

void PowerSplitter::split_demands(std::span<Split> splits) {
  const auto get_network = [&](Pos node) {
    return data_.environment.find_connection(node, PowerUse::consumer)->network;
  };
  // The networks that supply part of a job. If that part failed, the job would pay for the rest and make no
  // progress.
  HashSet<uint64_t> reserved_networks;
  for (Split& split : splits) {
    Machine& machine = *split.machine;
    if (claim_spare_power(machine, split.nodes, machine.watts, 1) == machine.watts) {
      split.shares = machine.shares;
      for (size_t index = 0; split.shares.size() > 1 && index < split.shares.size(); ++index)
        reserved_networks.insert(get_network(split.shares[index].pos));
      continue;
    }
    // The node with the most spare power comes first.
    if (!machine.shares.empty())
      std::iter_swap(
          split.nodes.begin(),
          std::ranges::find(split.nodes, std::ranges::max(machine.shares, {}, &PowerShare::watts).pos));
    job_nodes_.set_shares(machine, split.use, {});
  }
  // A job that lacks spare power competes by priority at one node.
  for (Split& split : splits) {
    if (!split.shares.empty()) continue;
    const auto node = std::ranges::find_if(
        split.nodes, [&](Pos pos) { return !reserved_networks.contains(get_network(pos)); });
    split.shares = {node != split.nodes.end() ? PowerShare{*node, split.machine->watts}
                                              : PowerShare{split.nodes.front(), 0}};
  }
}

}  // namespace millwright
