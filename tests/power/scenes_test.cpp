#include "power/power_scene.hpp"

namespace millwright {
namespace {

struct PowerAreas : testing::Test, PowerScene {
  PowerAreas() {
    place_row({"apc", "lathe", "lamp", "vent"});
    run("area create shop 0 0 0 9 9 9");
  }
  std::string format_powered_loads() {
    return get_node_field(1, "powered").substr(0, 1) + get_node_field(2, "powered")[0] +
           get_node_field(3, "powered")[0];
  }
  /// Runs `tick_count` ticks and returns each change of the powered loads, with the cell's charge after it.
  std::string trace_transitions(int tick_count) {
    std::string text;
    for (std::string previous = format_powered_loads(); tick_count-- > 0;) {
      step();
      if (std::exchange(previous, format_powered_loads()) != previous)
        text += previous + "@" + query_field("area info shop", "stored") + " ";
    }
    return text;
  }
};

TEST_F(PowerAreas, ChannelsShedAtTheirThresholdsAndRecoverFivePercentagePointsHigher) {
  run("power set 0 0 0 stored=36");
  EXPECT_EQ(trace_transitions(40), "ttt@33 ftt@25 fft@12 fff@0 ");
  EXPECT_EQ(query_field("power explain 2 0 0", "reason"), "cell_empty");
  run("setblock -1 0 0 t:plant");
  run("power set -1 0 0 watts=20");
  EXPECT_EQ(trace_transitions(10), "fft@4 ");
  run("power mode 3 0 0 off");
  run("power mode 2 0 0 off");
  run("power mode 1 0 0 active");
  EXPECT_EQ(trace_transitions(31), "ftt@20 ttt@15 ");
}

TEST_F(PowerAreas, GridSupplyRestoresEveryChannelThatIsNotOff) {
  step();
  run("area channel shop lighting off");
  run("setblock -1 0 0 t:plant");
  step();
  EXPECT_EQ(format_powered_loads(), "tft");
  EXPECT_EQ(get_node_field(-1, "flow"), "60");
  run("area use shop equipment 2");
  step();
  EXPECT_EQ(get_node_field(0, "flow"), "80");
  step();
  EXPECT_EQ(get_node_field(0, "flow"), "40");
}

TEST_F(PowerAreas, AChannelSetOnIsNotShed) {
  run("power set 0 0 0 stored=10");
  run("area channel shop equipment on");
  EXPECT_EQ(trace_transitions(10), "tft@8 fff@0 ");
}

TEST_F(PowerAreas, LoadsAreUnpoweredWithoutAControllerOrAnArea) {
  run("power set 0 0 0 stored=100");
  step();
  EXPECT_EQ(run_for_code("area create annex 9 9 9 20 20 20"), "area_overlaps");
  run("area remove shop");
  EXPECT_EQ(format_powered_loads(), "fff");
  run("area create shop 1 0 0 30000000 0 0");
  step();
  EXPECT_EQ(query_field("power explain 1 0 0", "reason"), "no_controller");
  EXPECT_EQ(get_node_field(0, "stored"), "97");
}

// Scenarios that caused bugs in other products.

struct PowerKnownFailureModes : testing::Test, PowerScene {};

TEST_F(PowerKnownFailureModes, DisconnectingAndReconnectingALoopOfBatteriesConservesEnergy) {
  run("fill 0 0 0 2 0 2 t:battery");
  run("setblock 1 0 1 air");
  run("fill 0 0 1 2 0 1 t:cable replace t:battery");
  run("power set 0 0 0 stored=77.7");
  run("power set 2 0 2 stored=0.00005");
  for (int round = 0; round < 40; ++round) {
    run(fmt::format("setblock {} 0 1 {}", round % 2 * 2, round % 4 < 2 ? "air" : "t:cable"));
    step();
  }
  EXPECT_EQ(query_field("power network 0 0 0", "stored"), "77.70005");
  EXPECT_EQ(get_node_field(0, "stored"), "77.7");
}

TEST_F(PowerKnownFailureModes, TwoLinkedBatteriesFullyDischargeUnderLoad) {
  place_row({"battery", "battery", "motor"});
  run("power link 0 0 0 1 0 0");
  run("power set 0 0 0 stored=100");
  run("power set 1 0 0 stored=20");
  step(40);
  EXPECT_EQ(get_row_fields(3, "flow") + " " + get_row_fields(2, "stored"), "-60 0 60 0 0");
  step();
  EXPECT_EQ(get_node_field(2, "powered"), "false");
}

TEST_F(PowerKnownFailureModes, RemovingTheNodeThatBridgesTwoHalvesLeavesTwoNetworks) {
  place_row({"plant", "cable", "cable", "cable", "motor"});
  run("setblock 2 0 0 air");
  EXPECT_EQ(query_field("power networks", "total"), "2");
  EXPECT_EQ(query_field("power network 4 0 0", "nodes"), "2");
}

TEST_F(PowerKnownFailureModes, RemovingOneOfTwoAdjacentMachinesLeavesTheOtherConnected) {
  run("fill 0 0 1 2 0 1 t:cable");
  place_row({"plant", "motor", "motor"});
  run("setblock 1 0 0 air");
  step();
  EXPECT_EQ(get_node_field(2, "powered"), "true");
}

TEST_F(PowerKnownFailureModes, NoConsumerFlipsWhenAFullBatteryStartsToDischarge) {
  place_row({"plant", "battery", "motor"});
  step(60);
  EXPECT_EQ(get_node_field(1, "stored"), "100");
  record_events("power");
  run("power set 0 0 0 watts=10");
  step(40);
  EXPECT_TRUE(events.empty());
  EXPECT_EQ(get_node_field(1, "stored"), "0");
}

TEST_F(PowerKnownFailureModes, TwoProducersCannotPushTenWattsThroughAFiveWattEdge) {
  place_row({"plant", "plant", "thin", "motor"});
  for (const int x : {0, 1, 3}) run(fmt::format("power set {} 0 0 watts=10", x));
  step();
  EXPECT_EQ(get_row_fields(4, "flow"), "0 0 0 0");
  EXPECT_EQ(query_field("power explain 3 0 0", "reason"), "edge_limit");
}

}  // namespace
}  // namespace millwright
