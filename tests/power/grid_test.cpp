#include "millwright/power/grid.hpp"

#include <gmock/gmock.h>

namespace millwright {
namespace {

using testing::ElementsAre;
using enum NodeType;

// Nodes are placed along x in the order in which they are added.
class PowerGridTest : public testing::Test {
protected:
  PowerNode add_node(const NodeSpec& spec, PowerNode neighbour = no_power_node) {
    return nodes.emplace_back(grid.add(spec, {{int(nodes.size()), 0, 0}}, neighbour));
  }
  void add_chain(std::initializer_list<NodeSpec> specs) {
    for (const NodeSpec& spec : specs) add_node(spec, nodes.empty() ? no_power_node : nodes.back());
  }
  std::vector<Milliwatts> tick_and_get_flows(int count = 1) {
    while (count-- > 0) grid.tick();
    std::vector<Milliwatts> flows;
    flows.reserve(nodes.size());
    for (const PowerNode node : nodes) flows.push_back(grid.get_flow(node));
    return flows;
  }

  PowerGrid grid;
  std::vector<PowerNode> nodes;
};

TEST_F(PowerGridTest, TheSmallestConsumersAreServedFirstAndAnAcceptorReceivesTheSurplus) {
  add_chain({{producer, 100}, {consumer, 60}, {consumer, 50}, {consumer, 30}});
  EXPECT_THAT(tick_and_get_flows(), ElementsAre(80, 0, 50, 30));
  add_chain({{acceptor, 500}});
  EXPECT_THAT(tick_and_get_flows(), ElementsAre(100, 0, 50, 30, 20));
}

TEST_F(PowerGridTest, ProducersShareEvenlyUpToTheirWatts) {
  add_chain({{producer, 10}, {producer, 100}, {consumer, 70}});
  EXPECT_THAT(tick_and_get_flows(), ElementsAre(10, 60, 70));
}

TEST_F(PowerGridTest, AConsumerBehindALimitedEdgeIsUnpoweredUntilASecondPathExists) {
  add_chain({{producer, 10}, {producer, 10}});
  const PowerNode lamp = add_node({consumer, 10});
  const PowerEdge limited_edge = grid.connect(nodes[1], lamp, {.limit = 5});
  EXPECT_THAT(tick_and_get_flows(), ElementsAre(0, 0, 0));
  const PowerDiagnosis diagnosis = grid.diagnose_consumer(lamp);
  EXPECT_EQ(diagnosis.obstacle, PowerObstacle::edge_limit);
  EXPECT_TRUE(diagnosis.missing == 5);
  EXPECT_THAT(diagnosis.edges, ElementsAre(limited_edge));

  grid.connect(nodes[0], lamp, {.limit = 5});
  EXPECT_THAT(tick_and_get_flows(), ElementsAre(5, 5, 10));
  EXPECT_EQ(grid.diagnose_consumer(lamp).obstacle, PowerObstacle::none);
}

TEST_F(PowerGridTest, FlowIsReroutedWhereAGreedyRouterFails) {
  add_chain({{consumer, 1}, {producer, 1}});
  grid.connect(nodes[1], add_node({consumer, 1}), {.limit = 1});
  add_chain({{producer, 1}});
  EXPECT_THAT(tick_and_get_flows(), ElementsAre(1, 1, 1, 1));
}

TEST_F(PowerGridTest, DiagnosisDistinguishesEachObstacle) {
  const PowerNode lamp = add_node({consumer, 10});
  const PowerNode middle = add_node({});
  const PowerNode plant = add_node({producer, 8});
  const PowerEdge near_switch = grid.connect(middle, lamp, {.is_switch = true});
  grid.connect(add_node({}), lamp, {.is_switch = true});
  EXPECT_EQ(grid.diagnose_consumer(lamp).obstacle, PowerObstacle::no_source);

  const PowerEdge far_switch = grid.connect(plant, middle, {.is_switch = true});
  EXPECT_EQ(grid.diagnose_consumer(lamp).obstacle, PowerObstacle::open_switch);
  EXPECT_THAT(grid.diagnose_consumer(lamp).switches, ElementsAre(far_switch, near_switch));

  for (const PowerEdge edge : {near_switch, far_switch}) grid.set_switch(edge, true);
  EXPECT_EQ(grid.diagnose_consumer(lamp).obstacle, PowerObstacle::shortfall);
  EXPECT_TRUE(grid.diagnose_consumer(lamp).missing == 2);

  const PowerEdge diode = grid.connect(lamp, add_node({producer, 100}), {.one_way = true});
  EXPECT_EQ(grid.diagnose_consumer(lamp).obstacle, PowerObstacle::one_way);
  EXPECT_THAT(grid.diagnose_consumer(lamp).edges, ElementsAre(diode));
}

TEST_F(PowerGridTest, SumsExceedingInt64AreExactThroughASwitch) {
  const PowerNode producer_bus = add_node({});
  const PowerNode consumer_bus = add_node({});
  for (int count = 0; count < 20'000; ++count) add_node({producer, max_watts}, producer_bus);
  for (int count = 0; count < 20'001; ++count) add_node({consumer, max_watts}, consumer_bus);
  grid.set_switch(grid.connect(producer_bus, consumer_bus, {.is_switch = true}), true);
  const auto flows = tick_and_get_flows();
  EXPECT_EQ(std::ranges::count(flows, max_watts), 40'000);
  EXPECT_EQ(flows.back(), 0);
  EXPECT_TRUE(grid.get_network_report(consumer_bus).delivered == Int128{max_watts} * 20'000);
}

TEST_F(PowerGridTest, SteadyChargingIsSolvedOnlyWhenItStartsAndEnds) {
  add_chain({{producer, 30}, {consumer, 20}, {.type = battery, .capacity = 10'005}});
  EXPECT_THAT(tick_and_get_flows(1000), ElementsAre(30, 20, 10));
  EXPECT_EQ(grid.get_network_report(nodes[0]).solve_count, 1);
  EXPECT_THAT(tick_and_get_flows(), ElementsAre(25, 20, 5));
  EXPECT_THAT(tick_and_get_flows(1000), ElementsAre(20, 20, 0));
  EXPECT_EQ(grid.get_stored(nodes[2]), 10'005);
  EXPECT_EQ(grid.get_network_report(nodes[0]).solve_count, 3);
}

TEST_F(PowerGridTest, DeclinedPowerIsReallocatedAndUnchangedCallbackResultsNeedNoSolve) {
  add_chain({{producer, 90}, {acceptor, 100}, {acceptor, 100}, {acceptor, 100}});
  std::vector<Milliwatts> received_amounts;
  const auto make_capped_callback = [&](Milliwatts max_accepted) {
    return [&received_amounts, max_accepted](Milliwatts offer) {
      return std::min(received_amounts.emplace_back(offer), max_accepted);
    };
  };
  grid.set_callback(nodes[0], make_capped_callback(0));
  grid.set_callback(nodes[1], make_capped_callback(10));
  grid.set_callback(nodes[2], make_capped_callback(1000));
  EXPECT_THAT(tick_and_get_flows(2), ElementsAre(90, 10, 40, 40));
  EXPECT_THAT(received_amounts, ElementsAre(30, 40, 90, 30, 40, 90));
  EXPECT_EQ(grid.get_network_report(nodes[0]).solve_count, 1);
}

TEST_F(PowerGridTest, AnAcceptorWhoseCallbackThrowsReceivesNoPower) {
  add_chain({{producer, 90}, {acceptor, 100}, {acceptor, 100}});
  grid.set_callback(nodes[1], [](Milliwatts) -> Milliwatts { throw std::runtime_error("callback failure"); });
  EXPECT_THAT(tick_and_get_flows(), ElementsAre(90, 0, 90));
  ASSERT_EQ(grid.get_callback_failures().size(), 1);
  EXPECT_EQ(grid.get_callback_failures()[0].message, "callback failure");
}

TEST_F(PowerGridTest, InvalidAmountsThrow) {
  add_chain({{producer, 90}, {consumer, 5}});
  EXPECT_THROW(grid.set_watts(nodes[1], -1), std::out_of_range);
  EXPECT_THROW(grid.connect(nodes[0], nodes[1], {.limit = -1}), std::out_of_range);
  EXPECT_THROW(grid.set_stored(nodes[0], 1), std::invalid_argument);
  EXPECT_THAT(tick_and_get_flows(), ElementsAre(5, 5));
}

}  // namespace
}  // namespace millwright
