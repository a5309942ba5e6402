#include "power/power_model.hpp"

#include <functional>
#include <map>
#include <numeric>

namespace millwright {
namespace {

using Amounts = std::vector<Milliwatts>;

Milliwatts sum_amounts(const Amounts& amounts) {
  return std::accumulate(amounts.begin(), amounts.end(), Milliwatts{0});
}

Amounts operator+(Amounts a, const Amounts& b) {
  for (size_t node = 0; node < a.size(); ++node) a[node] += b[node];
  return a;
}

class ReferenceTick {
public:
  explicit ReferenceTick(PowerModel& model)
      : nodes_(model.nodes), node_count_(nodes_.size()), order_(node_count_) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](size_t node_index) {
      return std::pair(nodes_[node_index].location.pos, nodes_[node_index].location.rank);
    });
    for (const PowerModel::Edge& edge : model.edges) {
      if (edge.spec.is_switch && !edge.on) continue;
      const Milliwatts limit = edge.spec.limit.value_or(1'000'000);
      arcs_[edge.from].push_back(heads_.size());
      heads_.push_back(edge.to);
      arcs_[edge.to].push_back(heads_.size());
      heads_.push_back(edge.from);
      limits_.insert(limits_.end(), {limit, edge.spec.one_way ? 0 : limit});
    }
  }

  void run() {
    const Amounts feeds = map_nodes([](const auto& node) { return node.feed; });
    const Amounts production = feeds + get_watts_by_type(NodeType::producer);
    const Amounts supply =
        production + map_nodes([](const auto& node) { return std::min(node.stored, node.spec.max_output); });

    Amounts drained(node_count_);
    for (const size_t node_index : order_) {
      while (drained[node_index] < nodes_[node_index].drain &&
             compute_max_flow(supply, add_amount(drained, node_index)) > sum_amounts(drained))
        ++drained[node_index];
    }
    const Amounts demands = admit_consumers(supply, drained);
    const Amounts battery_output = allocate_battery_output(production, demands);
    const Amounts surplus_shares = allocate_surplus(production + battery_output, demands, battery_output);

    const auto is_fully_absorbed = [&](const Amounts& sources) {
      return compute_max_flow(sources, demands + surplus_shares) == sum_amounts(sources);
    };
    const Amounts fed = allocate_evenly(
        feeds, [&](const Amounts& shares) { return is_fully_absorbed(battery_output + shares); });
    Amounts produced(node_count_);
    std::map<int32_t, Amounts, std::greater<>> tiers;
    for (size_t node_index = 0; node_index < node_count_; ++node_index) {
      if (nodes_[node_index].spec.type != NodeType::producer) continue;
      tiers.try_emplace(nodes_[node_index].spec.priority, node_count_).first->second[node_index] =
          nodes_[node_index].spec.watts;
    }
    for (const auto& [priority, limits] : tiers) {
      produced = produced + allocate_evenly(limits, [&](const Amounts& shares) {
                   return is_fully_absorbed(battery_output + fed + produced + shares);
                 });
    }

    for (size_t node_index = 0; node_index < node_count_; ++node_index) {
      PowerModel::Node& node = nodes_[node_index];
      node.flow = demands[node_index] - drained[node_index] + surplus_shares[node_index] +
                  produced[node_index] - battery_output[node_index];
      if (node.spec.type == NodeType::battery) node.stored += node.flow;
      if (node.spec.type != NodeType::consumer) node.powered = node.flow != 0;
      node.fed = fed[node_index];
      node.drained = drained[node_index];
      node.feed = node.drain = 0;
    }
  }

private:
  Amounts map_nodes(const std::function<Milliwatts(const PowerModel::Node&)>& get_amount) const {
    Amounts amounts;
    for (const auto& node : nodes_) amounts.push_back(get_amount(node));
    return amounts;
  }
  Amounts get_watts_by_type(NodeType type) const {
    return map_nodes([&](const auto& node) { return node.spec.type == type ? node.spec.watts : 0; });
  }
  static Amounts add_amount(Amounts amounts, size_t node, Milliwatts delta = 1) {
    amounts[node] += delta;
    return amounts;
  }

  Amounts admit_consumers(const Amounts& supply, Amounts demands) {
    std::vector<size_t> queue = order_;
    std::ranges::stable_sort(queue, {}, [&](size_t node_index) {
      return std::pair(-int64_t{nodes_[node_index].spec.priority}, nodes_[node_index].spec.watts);
    });
    for (const size_t node_index : queue) {
      if (nodes_[node_index].spec.type != NodeType::consumer) continue;
      const Amounts candidate_demands = add_amount(demands, node_index, nodes_[node_index].spec.watts);
      nodes_[node_index].powered =
          compute_max_flow(supply, candidate_demands) == sum_amounts(candidate_demands);
      if (nodes_[node_index].powered) demands = candidate_demands;
    }
    return demands;
  }

  // A battery supplies a milliwatt only if that increases the maximum flow by one.
  Amounts allocate_battery_output(const Amounts& production, const Amounts& demands) {
    const Milliwatts flow_without_batteries = compute_max_flow(production, demands);
    return allocate_evenly(
        map_nodes([](const auto& node) { return std::min(node.stored, node.spec.max_output); }),
        [&](const Amounts& shares) {
          return compute_max_flow(production + shares, demands) ==
                 flow_without_batteries + sum_amounts(shares);
        });
  }

  Amounts allocate_surplus(const Amounts& sources, const Amounts& demands, const Amounts& battery_output) {
    Amounts limits = get_watts_by_type(NodeType::acceptor);
    for (size_t node_index = 0; node_index < node_count_; ++node_index) {
      const auto& [spec, stored] = std::tie(nodes_[node_index].spec, nodes_[node_index].stored);
      if (spec.type != NodeType::battery || battery_output[node_index] > 0) continue;
      limits[node_index] = std::clamp<Milliwatts>(spec.capacity - stored, 0, spec.max_input);
    }
    const auto compute_shares = [&] {
      return allocate_evenly(limits, [&](const Amounts& shares) {
        return compute_max_flow(sources, demands + shares) == sum_amounts(demands + shares);
      });
    };
    for (const size_t node_index : order_) {
      if (nodes_[node_index].max_accepted)
        limits[node_index] = std::min(compute_shares()[node_index], *nodes_[node_index].max_accepted);
    }
    return compute_shares();
  }

  Amounts allocate_evenly(Amounts limits, const std::function<bool(const Amounts&)>& is_feasible) const {
    Amounts shares(node_count_);
    while (shares != limits) {
      for (const size_t node_index : order_) {
        if (shares[node_index] == limits[node_index]) continue;
        if (is_feasible(add_amount(shares, node_index))) {
          ++shares[node_index];
        } else {
          limits[node_index] = shares[node_index];
        }
      }
    }
    return shares;
  }

  // Ford-Fulkerson.
  Milliwatts compute_max_flow(Amounts sources, Amounts sinks) {
    Amounts residual_capacities = limits_;
    std::vector<bool> visited;
    const std::function<Milliwatts(size_t, Milliwatts)> augment = [&](size_t node,
                                                                      Milliwatts max_amount) -> Milliwatts {
      visited[node] = true;
      if (const Milliwatts sent = std::min(max_amount, sinks[node]); sent > 0) {
        sinks[node] -= sent;
        return sent;
      }
      for (const size_t arc : arcs_[node]) {
        if (visited[heads_[arc]] || residual_capacities[arc] == 0) continue;
        const Milliwatts sent = augment(heads_[arc], std::min(max_amount, residual_capacities[arc]));
        residual_capacities[arc] -= sent;
        residual_capacities[arc ^ 1U] += sent;
        if (sent > 0) return sent;
      }
      return 0;
    };
    Milliwatts total = 0;
    for (size_t node = 0; node < node_count_; ++node) {
      for (Milliwatts sent = 1; sent > 0 && sources[node] > 0; sources[node] -= sent, total += sent) {
        visited.assign(node_count_, false);
        sent = augment(node, sources[node]);
      }
    }
    return total;
  }

  std::vector<PowerModel::Node>& nodes_;
  size_t node_count_;
  std::vector<size_t> order_;
  std::vector<std::vector<size_t>> arcs_{node_count_};
  std::vector<size_t> heads_;
  Amounts limits_;
};

}  // namespace

void PowerModel::tick() {
  ReferenceTick(*this).run();
}

}  // namespace millwright
