#include <numeric>
#include <set>

#include <gtest/gtest.h>

#include "millwright/power/grid.hpp"
#include "power/power_model.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

using enum NodeType;

// Applies the same random edits to a PowerGrid and a PowerModel, and compares their results.
class GridModelComparison {
public:
  /// `hub_percent` is the percentage of edges that start at the first node.
  GridModelComparison(uint64_t seed, int node_count, int hub_percent)
      : random_(seed),
        initial_node_count_(node_count),
        hub_percent_(hub_percent),
        plain_percent_(random_.choose({0, 20, 60})) {
    grid_.set_watch_all(true);
    for (int count = 0; count < node_count; ++count) add_node();
    for (int count = random_.next_int(node_count / 2, 2 * node_count); count > 0; --count) add_edge();
  }

  void apply_random_edit() {
    const size_t node_index = pick_random_node();
    PowerModel::Node& node = model_.nodes[node_index];
    const NodeType type = node.spec.type;
    switch (random_.next_int(0, 10)) {
      case 0: return add_node();
      case 1: return remove_nodes();
      case 2:
      case 3: return add_edge();
      case 4: return remove_edge();
      case 5: return toggle_random_switches();
      case 6:
        node.feed = random_.choose({0, 3, 11});
        node.drain = random_.choose({0, 2, 9});
        return grid_.set_queued(nodes_[node_index], node.feed, node.drain, node.location.rank);
      case 7:
        if (type == acceptor) node.max_accepted = random_.next_int(0, 4);
        return set_callback(node_index);
      case 8:
        if (type == producer || type == consumer) node.spec.priority = random_.next_int(-1, 1);
        if (type != connector) grid_.set_priority(nodes_[node_index], node.spec.priority);
        return;
      default:
        if (type == battery)
          return grid_.set_stored(nodes_[node_index], node.stored = random_.next_int(0, 50));
        if (type != connector) grid_.set_watts(nodes_[node_index], node.spec.watts = random_.next_int(0, 12));
    }
  }

  void tick_and_compare() {
    const std::vector<PowerModel::Node> before = model_.nodes;
    for (size_t node_index = 0; node_index < nodes_.size(); ++node_index)
      ASSERT_EQ(grid_.get_flow(nodes_[node_index]), before[node_index].flow) << "node " << node_index;
    grid_.tick();
    model_.tick();
    std::set<PowerNode> flipped;
    for (const auto& notification : grid_.get_notifications()) {
      if (notification.flipped) flipped.insert(notification.node);
    }
    Milliwatts surplus = 0;
    for (size_t node_index = 0; node_index < nodes_.size(); ++node_index) {
      const PowerModel::Node& node = model_.nodes[node_index];
      ASSERT_EQ(grid_.get_flow(nodes_[node_index]), node.flow) << "node " << node_index;
      ASSERT_EQ(grid_.is_powered(nodes_[node_index]), node.powered) << "node " << node_index;
      if (node.spec.type == battery) {
        ASSERT_EQ(grid_.get_stored(nodes_[node_index]), node.stored) << "node " << node_index;
      }
      ASSERT_EQ(flipped.contains(nodes_[node_index]),
                node.spec.type == consumer && node.powered != before[node_index].powered);
      surplus += node.fed - node.drained +
                 (node.spec.type == producer ? 1 : -1) * grid_.get_flow(nodes_[node_index]);
    }
    ASSERT_EQ(surplus, 0);
    compare_networks();
  }

private:
  size_t pick_random_node() { return random_.next_int(0, int(nodes_.size()) - 1); }

  void add_node() {
    PowerModel::Node node{
        .spec = {random_.choose({connector, producer, consumer, consumer, acceptor, battery})},
        .location = {random_.next_pos({{-20, 0, 0}, {20, 0, 1}}), next_rank_++}};
    NodeSpec& spec = node.spec;
    if (spec.type == battery) {
      spec = {battery, 0, 0, random_.next_int(0, 40), random_.next_int(0, 8), random_.choose({0, 2, 7, 100})};
    } else if (spec.type != connector) {
      spec.watts = random_.next_int(0, spec.type == producer ? 16 : 9);
      if (spec.type != acceptor) spec.priority = random_.choose({0, 0, 1});
    }
    node.powered = spec.type == consumer && spec.watts == 0;
    nodes_.push_back(grid_.add(spec, node.location));
    if (spec.type == battery) grid_.set_stored(nodes_.back(), node.stored = random_.next_int(0, 30));
    model_.nodes.push_back(node);
  }

  void set_callback(size_t node_index) {
    const auto max_accepted = model_.nodes[node_index].max_accepted;
    if (max_accepted)
      grid_.set_callback(nodes_[node_index],
                         [max_accepted](Milliwatts offer) { return std::min(offer, *max_accepted); });
  }

  void remove_nodes() {
    std::vector<PowerNode> removed;
    for (int count = random_.next_int(1, 3); count > 0 && int(nodes_.size()) > initial_node_count_ / 2 + 1;
         --count) {
      const size_t node_index = pick_random_node();
      for (size_t edge_index = edges_.size(); edge_index-- > 0;) {
        PowerModel::Edge& edge = model_.edges[edge_index];
        if (edge.from == node_index || edge.to == node_index) {
          erase_edge_record(edge_index);
          continue;
        }
        edge.from -= edge.from > node_index ? 1 : 0;
        edge.to -= edge.to > node_index ? 1 : 0;
      }
      removed.push_back(nodes_[node_index]);
      nodes_.erase(nodes_.begin() + node_index);
      model_.nodes.erase(model_.nodes.begin() + node_index);
    }
    grid_.remove(removed);
  }

  void add_edge() {
    PowerModel::Edge edge{pick_random_node(), pick_random_node()};
    if (hub_percent_ > 0 && random_.next_bool(hub_percent_)) edge.from = 0;
    if (!random_.next_bool(plain_percent_)) {
      edge.spec = {.one_way = random_.next_bool(20), .is_switch = random_.next_bool(20)};
      if (random_.next_bool(80)) edge.spec.limit = random_.next_int(0, 9);
    }
    if (edge.spec.is_plain()) grid_.join(nodes_[edge.from], nodes_[edge.to]);
    edges_.push_back(edge.spec.is_plain() ? 0 : grid_.connect(nodes_[edge.from], nodes_[edge.to], edge.spec));
    model_.edges.push_back(edge);
  }

  void remove_edge() {
    if (edges_.empty()) return;
    const size_t edge_index = random_.next_int(0, int(edges_.size()) - 1);
    const PowerModel::Edge& edge = model_.edges[edge_index];
    if (edge.spec.is_plain()) {
      grid_.unjoin(nodes_[edge.from], nodes_[edge.to]);
    } else {
      grid_.disconnect(edges_[edge_index]);
    }
    erase_edge_record(edge_index);
  }

  void erase_edge_record(size_t edge_index) {
    edges_.erase(edges_.begin() + edge_index);
    model_.edges.erase(model_.edges.begin() + edge_index);
  }

  void toggle_random_switches() {
    for (size_t edge_index = 0; edge_index < edges_.size(); ++edge_index) {
      PowerModel::Edge& edge = model_.edges[edge_index];
      if (edge.spec.is_switch && random_.next_bool(50))
        grid_.set_switch(edges_[edge_index], edge.on = !edge.on);
    }
  }

  void compare_networks() {
    std::vector<size_t> component_ids(nodes_.size());
    std::iota(component_ids.begin(), component_ids.end(), 0);
    for (const PowerModel::Edge& edge : model_.edges) {
      if (!edge.spec.is_switch || edge.on)
        std::ranges::replace(component_ids, +component_ids[edge.from], +component_ids[edge.to]);
    }
    ASSERT_EQ(grid_.list_networks().size(), std::set(component_ids.begin(), component_ids.end()).size());
    const size_t node_index = pick_random_node();
    ASSERT_EQ(grid_.get_network_report(nodes_[node_index]).node_count,
              std::ranges::count(component_ids, component_ids[node_index]));
    ASSERT_EQ(grid_.get_network_id(nodes_[node_index]),
              grid_.get_network_id(nodes_[component_ids[node_index]]));
  }

  Random random_;
  int initial_node_count_;
  int hub_percent_;
  int plain_percent_;
  uint16_t next_rank_ = 0;
  PowerGrid grid_;
  PowerModel model_;
  std::vector<PowerNode> nodes_;
  std::vector<PowerEdge> edges_;
};

void compare_with_model(uint64_t seed_count, int min_node_count, int max_node_count, int hub_percent = 0) {
  for (uint64_t seed = 0; seed < seed_count; ++seed) {
    Random random(seed);
    GridModelComparison comparison(seed, random.next_int(min_node_count, max_node_count), hub_percent);
    for (int tick = 0; tick < 12; ++tick) {
      for (int edits = random.choose({0, 0, 1, 3}); edits > 0; --edits) comparison.apply_random_edit();
      ASSERT_NO_FATAL_FAILURE(comparison.tick_and_compare()) << "seed " << seed << ", tick " << tick;
    }
  }
}

TEST(GridModel, SmallNetworksMatchUnderRandomEdits) {
  compare_with_model(3000, 2, 12);
}

TEST(GridModel, LargerNetworksMatchUnderRandomEdits) {
  compare_with_model(60, 20, 60);
}

TEST(GridModel, NetworksWithAHubMatchUnderRandomEdits) {
  compare_with_model(40, 30, 50, 70);
}

TEST(GridModel, ManyConsumersInOneSubNetworkAreServedInOrderAsDemandsChange) {
  Random random(1);
  PowerGrid grid;
  const PowerNode plant = grid.add({producer, 9000});
  std::vector<PowerNode> consumers;
  for (int tick = 0; tick < 1500; ++tick) {
    const NodeSpec spec{consumer, random.next_int(0, 40), random.choose({0, 0, 0, 1, -1})};
    for (int count = tick < 1000 ? 2 : 0; count > 0; --count) {
      consumers.push_back(grid.add(spec, {{tick, count, 0}}, plant));
    }
    grid.set_watts(random.choose(consumers), random.next_int(0, 40));
    if (random.next_bool(10)) grid.set_watts(plant, random.choose({0, 300, 9000, 9100, 100'000}));
    if (random.next_bool(70)) {
      std::swap(consumers[random.next_int(0, int(consumers.size()) - 1)], consumers.back());
      grid.remove({&consumers.back(), 1});
      consumers.pop_back();
    }
    grid.tick();
    std::ranges::sort(consumers, {}, [&](PowerNode node) {
      return std::tuple(-grid.get_spec(node).priority, grid.get_spec(node).watts, grid.get_pos(node));
    });
    Milliwatts remaining_supply = grid.get_spec(plant).watts;
    for (const PowerNode node : consumers) {
      ASSERT_EQ(grid.is_powered(node), grid.get_spec(node).watts <= remaining_supply) << "tick " << tick;
      remaining_supply -= grid.get_flow(node);
    }
    ASSERT_EQ(grid.get_flow(plant), grid.get_spec(plant).watts - remaining_supply);
  }
}

// Too large for PowerModel, and large enough to exercise every optimization in the search.
TEST(GridModel, IncrementalMeshFlowsMatchARebuildWithShuffledEdges) {
  constexpr int side_length = 36;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const int max_limit = random.choose({20, 100, 600});
    std::vector<NodeSpec> specs(side_length * side_length);
    std::vector<std::tuple<int, int, EdgeSpec>> edges;
    for (int node_index = 0; node_index < side_length * side_length; ++node_index) {
      if (random.next_bool(20)) specs[node_index] = {consumer, random.next_int(1, 60), random.next_int(0, 1)};
      if (random.next_bool(2))
        specs[node_index] = {producer, random.next_int(100, 600), random.choose({0, 0, 1})};
      if (random.next_bool(1)) specs[node_index] = {acceptor, random.next_int(0, 200)};
      for (const int other : {node_index % side_length > 0 ? node_index - 1 : -1, node_index - side_length}) {
        if (other >= 0)
          edges.emplace_back(node_index, other, EdgeSpec{random.next_int(0, max_limit), random.next_bool(3)});
      }
    }
    const auto build_grid = [&] {
      PowerGrid grid;
      for (int node_index = 0; node_index < side_length * side_length; ++node_index)
        grid.add(specs[node_index], {{node_index % side_length, 0, node_index / side_length}});
      random.shuffle(edges);
      for (const auto& [from, to, spec] : edges) grid.connect(from, to, spec);
      grid.tick();
      return grid;
    };
    PowerGrid changed = build_grid();
    for (int change = 0; change < 60; ++change) {
      const int node_index = random.next_int(0, side_length * side_length - 1);
      if (specs[node_index].type != connector)
        changed.set_watts(node_index, specs[node_index].watts = random.next_int(0, 300));
      changed.tick();
    }
    const PowerGrid rebuilt = build_grid();
    for (PowerNode node_index = 0; node_index < specs.size(); ++node_index)
      ASSERT_EQ(changed.get_flow(node_index), rebuilt.get_flow(node_index)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace millwright
