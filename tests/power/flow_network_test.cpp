#include "power/flow_network.hpp"

#include <set>

#include <gtest/gtest.h>

#include "support/random.hpp"

namespace millwright::power {
namespace {

using enum FlowDirection;

/// Checks by the max-flow min-cut theorem that `flow` is maximal, given the result `blocked` of routing it
/// downstream.
void expect_maximum_flow(const FlowNetwork& flow, const std::vector<FlowNetwork::Edge>& edges,
                         std::vector<Int128> supplies, const std::set<Vertex>& blocked) {
  for (size_t index = 0; const FlowNetwork::Edge& edge : edges) {
    const Int128 amount = edge.limit - flow.get_residual_capacity(index++);
    const Int128 min_amount = edge.one_way ? 0 : -edge.limit;
    ASSERT_TRUE(amount >= min_amount && amount <= edge.limit);
    const bool is_cut = blocked.contains(edge.from) != blocked.contains(edge.to);
    ASSERT_TRUE(!is_cut || amount == (blocked.contains(edge.from) ? edge.limit : min_amount));
    supplies[edge.from] -= amount;
    supplies[edge.to] += amount;
  }
  for (Vertex vertex = 0; vertex < supplies.size(); ++vertex) {
    ASSERT_TRUE(flow.get_surplus(vertex) == supplies[vertex]) << "vertex " << vertex;
    ASSERT_TRUE(blocked.contains(vertex) ? supplies[vertex] >= 0 : supplies[vertex] <= 0)
        << "vertex " << vertex;
  }
}

// The mesh is large enough, and each change small and widespread enough, for the routing tree.
TEST(FlowNetwork, TheFlowIsMaximalAfterEachSmallChangeThatManyVerticesShare) {
  constexpr Vertex side_length = 40;
  constexpr Vertex vertex_count = side_length * side_length;
  for (uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    std::vector<FlowNetwork::Edge> edges;
    for (Vertex vertex = 0; vertex < vertex_count; ++vertex) {
      if (vertex % side_length > 0)
        edges.push_back({vertex - 1, vertex, random.next_int(0, 999), 0, random.next_bool(5)});
      if (vertex >= side_length)
        edges.push_back({vertex - side_length, vertex, random.next_int(0, 999), 0, false});
    }
    FlowNetwork flow(vertex_count, edges);
    std::vector<Int128> supplies(vertex_count);
    for (int change = 0; change < 150; ++change) {
      const Vertex consumer = random.next_int(0, 9) * 151;
      const int sign = random.next_bool(80) ? 1 : -1;
      for (Vertex producer = 7; producer < vertex_count; producer += 37) {
        const int amount = sign * random.next_int(0, 9);
        supplies[producer] += amount;
        supplies[consumer] -= amount;
      }
      for (Vertex vertex = 0; vertex < vertex_count; ++vertex) flow.set_supply(vertex, supplies[vertex]);
      const std::span<const Vertex> blocked = flow.route_flow(flow.get_full_region(), downstream);
      ASSERT_NO_FATAL_FAILURE(expect_maximum_flow(flow, edges, supplies, {blocked.begin(), blocked.end()}))
          << "seed " << seed << ", change " << change;
    }
  }
}

TEST(FlowNetwork, AnUnlimitedOneWayEdgeCarriesAndReturnsMoreThan64Bits) {
  constexpr Int128 amount = (Int128{1} << 70U) + 5;
  const FlowNetwork::Edge edge{0, 1, -1, 0, true};
  FlowNetwork flow(2, {&edge, 1});
  flow.set_supply(0, amount);
  flow.set_supply(1, -amount);
  EXPECT_TRUE(flow.route_flow(flow.get_full_region(), downstream).empty());
  EXPECT_TRUE(flow.get_residual_capacity(0) == FlowNetwork::unlimited - amount);

  flow.set_supply(0, -3);
  flow.set_supply(1, 3);
  EXPECT_EQ(flow.route_flow(flow.get_full_region(), downstream).size(), 1U);
  EXPECT_TRUE(flow.get_surplus(1) == 3);
  EXPECT_TRUE(flow.get_residual_capacity(0) == FlowNetwork::unlimited);
}

}  // namespace
}  // namespace millwright::power
