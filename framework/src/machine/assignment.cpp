#include "machine/assignment.hpp"

#include <algorithm>

namespace millwright {

void Assignment::connect_last_demand(size_t supply) {
  supplies_[supply].connections.push_back(connections_.size());
  demands_.back().connections.push_back(connections_.size());
  connections_.push_back({demands_.size() - 1, supply});
}

bool Assignment::solve() {
  for (Connection& connection : connections_) {
    connection.amount =
        std::min(demands_[connection.demand].remaining, supplies_[connection.supply].remaining);
    demands_[connection.demand].remaining -= connection.amount;
    supplies_[connection.supply].remaining -= connection.amount;
  }
  bool is_complete = true;
  for (size_t demand = 0; demand < demands_.size(); ++demand) {
    while (demands_[demand].remaining > 0 && augment_path(demand)) {
    }
    is_complete &= demands_[demand].remaining == 0;
  }
  return is_complete;
}

/// Searches breadth-first for a chain of demands, each of which can pass a supply to the previous one, that
/// ends at an unused supply.
bool Assignment::augment_path(size_t start_demand) {
  struct Step {
    size_t demand;
    /// The index in `steps` of the previous demand, which gains on one connection what this one loses on
    /// another.
    size_t previous = 0;
    size_t gained_connection = 0;
    size_t lost_connection = 0;
    int64_t bottleneck = 0;
  };
  std::vector<Step> steps{{.demand = start_demand, .bottleneck = demands_[start_demand].remaining}};
  std::vector<bool> is_demand_seen(demands_.size());
  std::vector<bool> is_supply_seen(supplies_.size());
  is_demand_seen[start_demand] = true;
  for (size_t index = 0; index < steps.size(); ++index) {
    for (const size_t gained : demands_[steps[index].demand].connections) {
      Node& supply = supplies_[connections_[gained].supply];
      if (const int64_t amount = std::min(steps[index].bottleneck, supply.remaining); amount > 0) {
        supply.remaining -= amount;
        demands_[start_demand].remaining -= amount;
        connections_[gained].amount += amount;
        for (size_t step = index; step != 0; step = steps[step].previous) {
          connections_[steps[step].lost_connection].amount -= amount;
          connections_[steps[step].gained_connection].amount += amount;
        }
        return true;
      }
      if (is_supply_seen[connections_[gained].supply]) continue;
      is_supply_seen[connections_[gained].supply] = true;
      for (const size_t lost : supply.connections) {
        const Connection& other = connections_[lost];
        if (other.amount == 0 || is_demand_seen[other.demand]) continue;
        is_demand_seen[other.demand] = true;
        steps.push_back({other.demand, index, gained, lost, std::min(steps[index].bottleneck, other.amount)});
      }
    }
  }
  return false;
}

}  // namespace millwright
