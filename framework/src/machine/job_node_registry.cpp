#include "machine/job_node_registry.hpp"

namespace millwright {

void JobNodeRegistry::set_shares(Machine& machine, PowerUse use, const PowerShares& shares) {
  const bool is_unchanged = shares == machine.shares && (use == machine.power_use || shares.empty());
  if (!std::exchange(machine.needs_power_update, false) && is_unchanged) return;
  for (const PowerShare& previous : machine.shares) {
    if (use != machine.power_use || std::ranges::count(shares, previous.pos, &PowerShare::pos) == 0)
      set_watts(previous.pos, machine.power_use, machine.id, std::nullopt);
  }
  for (const PowerShare& share : shares) set_watts(share.pos, use, machine.id, share.watts);
  machine.power_use = use;
  machine.shares = shares;
}

void JobNodeRegistry::set_watts(Pos pos, PowerUse use, MachineId machine, std::optional<Milliwatts> watts) {
  auto& users = users_[use][pos];
  if (users.empty()) environment_.set_supply_watched(pos, true);
  auto it = std::ranges::lower_bound(users, machine, {}, &User::machine);
  if (it != users.end() && it->machine == machine) it = users.erase(it);
  if (watts) users.insert(it, {machine, *watts});
  std::optional<Milliwatts> total_watts;
  for (const User& user : users) total_watts = std::min(max_watts, total_watts.value_or(0) + user.watts);
  environment_.set_watts(pos, use, total_watts);
  if (!users.empty()) return;
  users_[use].erase(pos);
  environment_.set_supply_watched(pos, false);
}

std::span<const JobNodeRegistry::User> JobNodeRegistry::get_users(Pos pos, PowerUse use) const {
  const auto* users = users_[use].find(pos);
  return users != nullptr ? std::span(users->data(), users->size()) : std::span<const User>();
}

Milliwatts JobNodeRegistry::sum_other_watts(Pos pos, PowerUse use, MachineId machine) const {
  Milliwatts total = 0;
  for (const User& user : get_users(pos, use))
    total = std::min(total + (user.machine != machine ? user.watts : 0), max_watts);
  return total;
}

int64_t JobNodeRegistry::read_supply(const Machine& machine) const {
  Milliwatts total = 0;
  for (const auto& [pos, watts] : machine.shares) {
    int64_t supply = environment_.get_supply(pos, machine.power_use);
    if (machine.power_use == PowerUse::consumer) {
      total += supply != 0 ? watts : 0;
      continue;
    }
    for (const User& user : get_users(pos, PowerUse::producer))
      supply -= user.machine < machine.id ? std::min(supply, user.watts) : 0;
    total += std::min(supply, watts);
  }
  return machine.power_use == PowerUse::consumer ? int64_t{total == machine.watts} : total;
}

}  // namespace millwright
