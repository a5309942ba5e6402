#include <gmock/gmock.h>

#include "power/power_scene.hpp"
#include "simulation/power_system.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

struct PowerBlocks : testing::Test, PowerScene {
  Power& get_power() { return get_simulation().get_system<PowerSystem>().power; }
};

TEST_F(PowerBlocks, FlowReflectsTheLastTickAndIsRecomputedAfterARestart) {
  place_row({"plant", "cable", "motor", "motor", "heater"});
  EXPECT_EQ(get_row_fields(5, "flow"), "0 0 0 0 0");
  step();
  run("power set 3 0 0 watts=30.001");
  EXPECT_EQ(get_row_fields(5, "flow"), "100 0 60 0 40");
  step(10);
  EXPECT_EQ(query_field("power network 1 0 0", "solves"), "2");
  EXPECT_EQ(query_field("power network 1 0 0", "demand"), "90.001");
  restart();
  EXPECT_EQ(get_row_fields(5, "flow"), "100 0 60 30.001 9.999");
  run("power reset 3 0 0");
  EXPECT_EQ(get_node_field(3, "watts"), "60");
}

TEST_F(PowerBlocks, ListedNodesAreNumberedByTypeAndACommandSelectsTheFirstMatch) {
  define_node_block(
      "unit",
      R"({"type": "producer", "watts": 1}, {"type": "battery", "capacity": 9}, {"type": "producer"})");
  reload();
  place_row({"unit", "motor"});
  EXPECT_EQ(query_field("power set 0 0 0 stored=2", "node"), "battery_0");
  EXPECT_EQ(query_field("power set 0 0 0 node=producer_1 watts=59", "watts"), "59");
  step();
  EXPECT_EQ(get_row_fields(2, "flow"), "1 60");
  EXPECT_EQ(query_field("inspect 0 0 0", "power.nodes.2.flow"), "59");
}

TEST_F(PowerBlocks, PortsRotateWithTheBlockAndASwitchKeepsItsStateWhenRotated) {
  place_row({"plant", "switch", "motor"});
  run("power switch 1 0 0 on");
  step();
  EXPECT_EQ(query_field("power explain 2 0 0", "reason"), "no_source");
  run("setblock 1 0 0 t:switch[facing=east]");
  EXPECT_EQ(query_field("power node 1 0 0 node=out", "ports"), R"(["east"])");
  step();
  EXPECT_EQ(get_node_field(2, "powered"), "true");
  EXPECT_EQ(query_field("power network 0 0 0", "subnetworks"), "2");
  run("power switch 1 0 0 off");
  EXPECT_NE(get_node_field(0, "network"), get_node_field(2, "network"));
  EXPECT_EQ(query_field("power explain 2 0 0", "switches.0.from"), "[1,0,0]");
}

TEST_F(PowerBlocks, AWiredSwitchFollowsItsSignalAndRejectsManualControl) {
  place_row({"plant", "switch[facing=east]", "motor"});
  run("power switch 1 0 0 on");
  run("setblock 1 1 0 t:wire");
  run("setblock 1 2 0 t:lever");
  EXPECT_EQ(get_node_field(1, "switch"), "off");
  restart();
  EXPECT_EQ(run_for_code("power switch 1 0 0 on"), "switch_wired");
  record_events("power");
  run("signal set 1 2 0 on");
  step(5);
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(get_field(events[0], "pos") + get_field(events[0], "powered"), "[2,0,0]true");
  run("setblock 1 1 0 air");
  EXPECT_EQ(run_for_code("power switch 1 0 0 off"), "ok");
}

TEST_F(PowerBlocks, ALinkSpansAnyDistanceAndIsRemovedWithEitherBlock) {
  place_row({"motor"});
  const std::string initial_digest = get_digest();
  run("setblock 29000000 0 0 t:plant");
  run("power link 0 0 0 29000000 0 0 one_way=true");
  EXPECT_EQ(query_field("power explain 0 0 0", "reason"), "one_way");
  run("power link 0 0 0 29000000 0 0 limit=59.999");
  restart();
  EXPECT_EQ(query_field("power explain 0 0 0", "missing"), "0.001");
  EXPECT_EQ(get_node_field(0, "links.0.limit"), "59.999");
  run("setblock 29000000 0 0 air");
  EXPECT_EQ(get_node_field(0, "links"), "[]");
  restart();
  EXPECT_EQ(get_digest(), initial_digest);
}

TEST_F(PowerBlocks, QueuedProductionAndDemandLastOneTick) {
  place_row({"plant", "motor"});
  run("power feed 0 0 0 10");
  run("power feed 0 0 0 15");
  restart();
  EXPECT_EQ(query_field("power network 0 0 0", "queued_production"), "25");
  step();
  EXPECT_EQ(get_row_fields(2, "flow"), "35 60");
  run("power drain 1 0 0 500");
  step();
  EXPECT_EQ(get_row_fields(2, "flow"), "100 0");
  step();
  EXPECT_EQ(get_row_fields(2, "flow"), "60 60");
}

TEST_F(PowerBlocks, InvalidValuesAreRejectedWithoutChangingState) {
  place_row({"plant", "battery", "switch", "lamp"});
  const std::string before = get_digest();
  for (const auto& [line, expected] :
       std::map<std::string, std::string>{{"power set 0 0 0 watts=-1", "invalid_value"},
                                          {"power set 0 0 0 watts=0.0001", "invalid_value"},
                                          {"power set 0 0 0 watts=1000000000000.001", "invalid_value"},
                                          {"power set 0 0 0 watts=5 idle=1", "no_load"},
                                          {"power set 0 0 0 watts=5 stored=1", "no_node"},
                                          {"power set 3 0 0 watts=5 idle=1", "no_node"},
                                          {"power set 1 0 0 stored=100.00005", "invalid_value"},
                                          {"power link 0 0 0 9 9 9", "no_node"},
                                          {"power link 0 0 0 0 0 0", "invalid_link"},
                                          {"power link 0 0 0 2 0 0", "ambiguous_node"},
                                          {"power link 0 0 0 2 0 0 to=inn", "no_node"},
                                          {"power link 0 0 0 1 0 0 limit=-5", "invalid_value"},
                                          {"power unlink 0 0 0 1 0 0", "no_link"},
                                          {"power switch 0 0 0 on", "no_switch"},
                                          {"power feed 0 0 0 -1", "invalid_value"},
                                          {"area info nowhere", "unknown_area"}}) {
    EXPECT_EQ(run_for_code(line), expected) << line;
  }
  for (const char* value : {"nan", "inf", "1e999", "0x10"}) {
    EXPECT_NE(run_for_code(fmt::format("power set 0 0 0 watts={}", value)), "ok");
  }
  EXPECT_EQ(get_digest(), before);
}

TEST_F(PowerBlocks, EveryErrorInADefinitionIsReported) {
  define_block("bad", R"({"power": {"nodes": {"a": {"type": "producer", "watts": -1, "faces": ["top"]},
                                       "b": {"type": "battery"}, "c": {"type": "consumer", "wats": 1}},
                             "edges": [{"from": "a", "to": "d"}]}, "load": {"channel": "lightning"}})");
  const std::string report = check_definitions();
  for (const char* expected : {"-1 W is negative", "not 'top'", "'capacity' is missing",
                               "did you mean 'watts'", "no node 'd'", "did you mean 'lighting'"}) {
    EXPECT_THAT(report, HasSubstr(expected));
  }
}

TEST_F(PowerBlocks, AReloadAppliesInPlaceAndPreservesChargeAndLinks) {
  place_row({"plant", "battery"});
  run("setblock 9 0 0 t:motor");
  run("power link 1 0 0 9 0 0");
  step(25);
  EXPECT_EQ(get_node_field(1, "stored"), "50");
  define_node_block("battery", R"({"type": "battery", "capacity": 10})").reload();
  step(5);
  EXPECT_EQ(get_node_field(1, "stored"), "50");
  define_block("battery", "").reload();
  step(5);
  restart();
  EXPECT_EQ(get_node_field(9, "powered"), "false");
  define_node_block("battery", R"({"type": "battery", "capacity": 100})").reload();
  step();
  EXPECT_EQ(get_node_field(1, "stored") + get_node_field(9, "powered"), "52true");

  define_block("battery", "").reload();
  run("setblock 1 0 0 air");
  define_node_block("battery", R"({"type": "battery", "capacity": 100})").reload();
  run("setblock 1 0 0 t:battery");
  EXPECT_EQ(get_node_field(1, "stored") + get_node_field(9, "links"), "0[]");
}

TEST_F(PowerBlocks, RestoringAControllerDefinitionPreservesShedChannelsAndSensorOutput) {
  run("area create shop 0 0 0 5 0 0");
  place_row({"apc", "lathe"});
  for (const char* line :
       {"setblock 0 0 -1 t:gauge", "power set 0 0 0 stored=29", "tick step", "power set 0 0 0 stored=33"})
    run(line);
  define_block("apc", "").reload();
  restart();
  define_block("apc", R"({"apc": {"capacity": 100, "max_input": 20}})").reload();
  step();
  EXPECT_EQ(get_node_field(1, "powered"), "false");
  EXPECT_EQ(query_field("signal get 0 0 -1", "on"), "true");
}

TEST_F(PowerBlocks, TheOrderOfNamedNodesIsPartOfTheirDefinition) {
  define_block("twin", R"({"power": {"nodes": {"a": {"type": "consumer"}, "b": {"type": "consumer"}}}})")
      .reload();
  const auto before = get_simulation().get_definitions();
  define_block("twin", R"({"power": {"nodes": {"b": {"type": "consumer"}, "a": {"type": "consumer"}}}})")
      .reload();
  EXPECT_EQ(compare_definitions(*before, *get_simulation().get_definitions()).changed,
            std::vector{Id("t:twin")});
}

TEST_F(PowerBlocks, ARebuiltConsumerFlipsOnlyIfTheNextTickDiffers) {
  place_row({"plant", "motor"});
  step();
  record_events("power");
  define_node_block("motor", R"({"type": "consumer", "watts": 70})").reload();
  EXPECT_EQ(get_node_field(1, "watts") + " " + get_node_field(1, "flow"), "70 60");
  step();
  EXPECT_TRUE(events.empty());
  define_node_block("motor", R"({"type": "consumer", "watts": 700})").reload();
  step();
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(get_field(events[0], "powered"), "false");
}

TEST_F(PowerBlocks, SteadyChargingWritesNoRows) {
  place_row({"plant", "motor", "battery"});
  run("area create shed 5 0 0 6 0 0");
  run("setblock 5 0 0 t:apc");
  run("setblock 6 0 0 t:lamp");
  run("power set 5 0 0 stored=100");
  step(4);
  commit();
  const std::string solve_count = query_field("power networks", "networks.1.solves");
  step(40);
  EXPECT_EQ(commit(), 1) << "only the tick";
  EXPECT_EQ(query_field("power networks", "networks.1.solves"), solve_count);
  EXPECT_EQ(get_node_field(2, "stored") + " " + get_node_field(5, "stored"), "88 56");
}

TEST_F(PowerBlocks, AChargeSensorStartsAndStopsABackupPlant) {
  place_row({"plant", "switch[facing=east]", "battery", "motor"});
  run("setblock 2 1 0 t:gauge[facing=up]");
  run("setblock 1 1 0 t:wire");
  std::string transitions;
  for (std::string state = "on"; get_simulation().get_current_tick() < 120; step()) {
    if (get_simulation().get_current_tick() % 7 == 0) restart();
    if (std::exchange(state, get_node_field(1, "switch")) != state)
      transitions += state + "@" + get_node_field(2, "stored") + " ";
  }
  EXPECT_EQ(transitions, "off@82 on@19 off@81 on@18 ");
}

TEST_F(PowerBlocks, ThresholdsOfZeroAndOneMeanEmptyAndFull) {
  define_block("gauge", R"({"signal": {"type": "sensor", "reads": "charge", "on_below": 0, "off_above": 1}})")
      .reload();
  place_row({"battery", "gauge[facing=east]"});
  std::string outputs;
  for (const std::string stored : {"0", "99.999", "100", "0.001", "0"}) {
    run("power set 0 0 0 stored=" + stored);
    outputs += query_field("signal get 1 0 0", "state") + ' ';
  }
  EXPECT_EQ(outputs, "on on off off on ");
}

TEST_F(PowerBlocks, APoweredSensorFollowsItsConsumer) {
  place_row({"plant", "motor"});
  step();
  run("setblock 2 0 0 t:probe[facing=east]");
  EXPECT_EQ(query_field("signal get 2 0 0", "on"), "true");
  run("setblock 0 0 0 air");
  restart();
  EXPECT_EQ(query_field("signal get 2 0 0", "on"), "true");
  step();
  EXPECT_EQ(query_field("signal get 2 0 0", "on"), "false");
}

TEST_F(PowerBlocks, JobWattsOverrideTheDefinitionAndWatchersAreNotifiedOnlyOfChanges) {
  place_row({"plant", "motor"});
  std::vector<int> notified_xs;
  get_simulation().get_system<PowerSystem>().ticked.subscribe([&](std::span<const Pos> positions) {
    for (const Pos pos : positions) notified_xs.push_back(pos.x);
  });
  for (const int x : {0, 1}) get_power().notifier.watch({x, 0, 0});
  step(3);
  get_power().settings.set_job_watts({1, 0, 0}, NodeType::consumer, 101'000);
  step(3);
  EXPECT_FALSE(get_power().queries.is_powered({1, 0, 0}));
  run("power set 0 0 0 watts=200");
  step(3);
  EXPECT_EQ(get_power().queries.get_flow({0, 0, 0}, NodeType::producer), 101'000);
  EXPECT_THAT(notified_xs, testing::ElementsAre(0, 1, 0, 1, 0, 1));
  get_power().settings.set_job_watts({1, 0, 0}, NodeType::consumer, std::nullopt);
  EXPECT_EQ(get_node_field(1, "watts"), "60");
}

TEST_F(PowerBlocks, CallbacksAttachToExistingAndNewBlocksOfTheirId) {
  place_row({"plant", "heater"});
  ASSERT_TRUE(get_power().callbacks.set_callback(
      Id("t:heater"), NodeType::acceptor, CallbackOwner::host,
      [](Pos pos, std::string_view, Milliwatts) { return pos.x * 10'000; }));
  place_row({"plant", "heater", "heater"});
  ASSERT_TRUE(
      get_power().callbacks.set_callback(Id("t:plant"), NodeType::producer, CallbackOwner::host,
                                         [](Pos, std::string_view node, Milliwatts taken) -> Milliwatts {
                                           throw std::runtime_error(fmt::format("{} gave {}", node, taken));
                                         }));
  step();
  EXPECT_EQ(get_row_fields(3, "flow"), "30 10 20");
  EXPECT_THAT(log, testing::ElementsAre(HasSubstr("producer_0 gave 30000")));
}

// Structures.

// A boiler is a core with a casing to its east. A tank is one battery on a casing.
struct PowerStructures : PowerBlocks {
  PowerStructures() {
    define_node_block("core", R"({"type": "producer", "watts": {"stat": "heat"}},
                    {"type": "consumer", "watts": {"assembly_stat": "pumps"}})");
    for (const char* block_name : {"casing", "lagging"}) define_block(block_name, "{}");
    define(SourceKind::multiblock, "t:boiler",
           R"({"layers": ["OC"], "rotations": "none", "stats": {"heat": 7.5},
        "keys": {"O": "t:core", "C": {"any_of": ["t:casing", "t:lagging"]}},
        "tiers": {"C": [{"name": "bare", "ingredient": "t:casing"},
                        {"name": "lagged", "ingredient": "t:lagging", "stats": {"heat": 2}}]}})");
    define(SourceKind::multiblock, "t:tank", R"({"layers": [["B"], ["C"]], "stats": {"pumps": 3},
                                           "keys": {"B": "t:battery", "C": "t:casing"}})");
    define(SourceKind::assembly, "t:plant", R"({"aggregate_stats": {"pumps": "sum"},
        "roles": {"boiler": {"definition": "t:boiler"}, "tank": {"definition": "t:tank", "max": 3}},
        "connections": [{"from": "boiler", "to": "tank", "type": "proximity", "radius": 20}]})");
    reload();
  }
  void add_tank(int x) {
    run(fmt::format("setblock {} -1 0 t:casing", x));
    run(fmt::format("setblock {} 0 0 t:battery", x));
  }
  std::string format_core_watts() {
    return get_node_field(0, "watts") + " " + query_field("power node 0 0 0 node=consumer_0", "watts");
  }
};

TEST_F(PowerStructures, WattsFollowTheStatsOfTheStructureAndItsAssembly) {
  place_row({"core"});
  EXPECT_EQ(format_core_watts(), "0 0");
  place_row({"core", "casing"});
  EXPECT_EQ(format_core_watts(), "7.5 0");
  add_tank(5);
  EXPECT_EQ(format_core_watts(), "7.5 3");
  add_tank(7);
  place_row({"core", "lagging"});
  EXPECT_EQ(format_core_watts(), "9.5 6");
  restart();
  run("setblock 7 0 0 air");
  EXPECT_EQ(format_core_watts(), "9.5 3");
  run("multiblock unform 0 0 0");
  EXPECT_EQ(format_core_watts(), "0 0");
  run("multiblock form 0 0 0");
  define(SourceKind::assembly, "t:plant", "").reload();
  EXPECT_EQ(format_core_watts(), "9.5 0");
  define(SourceKind::multiblock, "t:boiler", "").reload();
  EXPECT_EQ(format_core_watts(), "0 0");
}

TEST_F(PowerStructures, AssemblyEnergyUsesMemberBatteriesOldestFirst) {
  place_row({"core", "casing"});
  add_tank(7);
  add_tank(5);
  EXPECT_EQ(query_field("assembly energy 0 0 0 insert 130.5", ""),
            R"({"stored":130.5,"capacity":200,"moved":130.5})");
  EXPECT_EQ(get_node_field(7, "stored") + " " + get_node_field(5, "stored"), "100 30.5");
  EXPECT_EQ(query_field("assembly energy 0 0 0 extract 10", "moved"), "10");
  EXPECT_EQ(get_node_field(7, "stored"), "90");
  EXPECT_EQ(query_field("assembly energy 0 0 0 insert 1000", "moved"), "79.5");
  EXPECT_EQ(run_for_code("assembly energy 0 0 0 extract -1"), "invalid_value");
  restart();
  EXPECT_EQ(query_field("assembly energy 5 0 0", "stored"), "200");
}

}  // namespace
}  // namespace millwright
