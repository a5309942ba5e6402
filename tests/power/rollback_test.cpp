#include <gmock/gmock.h>

#include "power/power_scene.hpp"

namespace millwright {
namespace {

struct PowerRollback : testing::Test, PowerScene {
  /// Returns all that the queries report about the first blocks along x, except network ids and solve counts.
  std::string describe_world() {
    std::string text = get_digest() + to_json(run("area list"));
    for (int x = 0; x < 8; ++x) {
      for (const char* command : {"inspect", "power network", "power explain"}) {
        const auto result = try_run(fmt::format("{} {} 0 0", command, x));
        text += '\n' + (result ? to_json(remove_network_ids(*result)) : result.error().message());
      }
    }
    return text;
  }

  static Value remove_network_ids(Value value) {
    if (auto* items = value.get<Array>()) {
      for (Value& item : *items) item = remove_network_ids(std::move(item));
    } else if (auto* object = value.get<Object>()) {
      std::erase_if(object->members, [](const Member& member) {
        return contains(make_names("network", "id", "solves"), member.key);
      });
      for (Member& member : object->members) member.value = remove_network_ids(std::move(member.value));
    }
    return value;
  }

  /// Runs `lines` in a transaction that fails, and expects no observable difference afterwards.
  void expect_rollback(std::initializer_list<const char*> lines) {
    const std::string expected = describe_world();
    const auto result = get_simulation().apply_change([&]() -> Result<> {
      for (const char* line : lines) EXPECT_EQ(run_for_code(line), "ok") << line;
      return fail<"refused", "{0}">("a test");
    });
    EXPECT_FALSE(result);
    EXPECT_EQ(describe_world(), expected) << "after " << *lines.begin();
  }
};

TEST_F(PowerRollback, RemovedNodesRegainTheResultsOfTheLastTickAndDoNotFlip) {
  place_row({"plant", "cable", "motor", "motor", "heater"});
  step();
  record_events("power");
  expect_rollback({"fill 0 0 0 4 0 0 air"});
  expect_rollback({"setblock 2 0 0 air", "setblock 2 0 0 t:motor"});
  expect_rollback(
      {"setblock 2 0 0 t:plant", "setblock 1 0 0 t:motor", "setblock 0 0 0 t:plant[facing=east]"});
  step();
  EXPECT_EQ(get_row_fields(5, "flow"), "100 0 60 0 40");
  EXPECT_THAT(events, testing::IsEmpty());
}

TEST_F(PowerRollback, SettingsAndSwitchesAreRestored) {
  place_row({"plant", "cable", "motor"});
  run("setblock 1 0 0 t:switch[facing=east]");
  run("power switch 1 0 0 on");
  run("power set 2 0 0 watts=70 priority=3");
  step();
  expect_rollback({"power switch 1 0 0 off", "power reset 2 0 0", "power set 0 0 0 watts=1"});
  expect_rollback({"fill 1 0 0 2 0 0 t:cable"});
  step();
  EXPECT_EQ(get_row_fields(3, "flow"), "70 0 70");
  restart();
}

TEST_F(PowerRollback, ABatteryKeepsItsChargeAndItsRate) {
  place_row({"plant", "battery"});
  step(4);
  expect_rollback({"power set 1 0 0 stored=90"});
  expect_rollback({"setblock 1 0 0 air"});
  expect_rollback({"setblock 1 0 0 t:battery[facing=east]", "setblock 2 0 0 t:battery"});
  step(4);
  EXPECT_EQ(get_node_field(1, "stored"), "40");
  restart();
}

TEST_F(PowerRollback, LinksAreRestoredWithTheirLimits) {
  for (const char* line : {"setblock 0 0 0 t:plant", "setblock 2 0 0 t:heater", "setblock 4 0 0 t:motor",
                           "power link 0 0 0 2 0 0 limit=30"})
    run(line);
  step();
  expect_rollback({"power link 2 0 0 0 0 0", "power link 0 0 0 4 0 0"});
  expect_rollback({"power unlink 0 0 0 2 0 0"});
  expect_rollback({"setblock 0 0 0 air"});
  step();
  EXPECT_EQ(get_node_field(0, "flow"), "30");
  restart();
}

TEST_F(PowerRollback, OnlyPowerThatWasQueuedBeforeTheTransactionIsDelivered) {
  place_row({"cable", "heater"});
  run("power feed 0 0 0 10");
  expect_rollback({"power feed 0 0 0 5", "power drain 1 0 0 3"});
  expect_rollback({"setblock 0 0 0 air"});
  step();
  EXPECT_EQ(get_node_field(1, "flow"), "10");
  step();
  EXPECT_EQ(get_node_field(1, "flow"), "0");
}

TEST_F(PowerRollback, ARemovedNodeRegainsTheFeedAndDrainOfTheLastTick) {
  place_row({"cable", "cable"});
  run("power feed 0 0 0 10");
  run("power drain 1 0 0 4");
  step();
  expect_rollback({"fill 0 0 0 1 0 0 t:motor", "fill 0 0 0 1 0 0 air"});
  EXPECT_EQ(query_field("power network 0 0 0", "delivered"), "4");
  step();
  EXPECT_EQ(query_field("power network 0 0 0", "delivered"), "0");
}

TEST_F(PowerRollback, AreasRegainTheirLoadsModesAndOneTimeEnergy) {
  place_row({"apc", "lamp", "lathe"});
  for (const char* line : {"area create hall 0 0 0 3 0 0", "power set 0 0 0 stored=100",
                           "power mode 1 0 0 active", "area channel hall equipment on"})
    run(line);
  step();
  run("area use hall lighting 6");
  record_events("power");
  expect_rollback({"area remove hall", "area create yard 0 0 0 1 0 0", "area create hall 2 0 0 5 0 0"});
  expect_rollback(
      {"area use hall equipment 20", "area channel hall lighting off", "power mode 2 0 0 active"});
  expect_rollback({"fill 0 0 0 3 0 0 t:vent"});
  step(2);
  // Three ticks at 80 W, and the one-time 6 J.
  EXPECT_EQ(query_field("area info hall", "stored"), "82");
  EXPECT_THAT(events, testing::IsEmpty());
  restart();
}

TEST_F(PowerRollback, WattsFollowTheStatOfTheRestoredMultiblock) {
  define_node_block("core", R"({"type": "producer", "watts": {"stat": "heat"}})");
  define(SourceKind::multiblock, "t:boiler",
         R"({"layers": ["OC"], "stats": {"heat": 75}, "keys": {"O": "t:core", "C": "t:cable"}})");
  reload();
  place_row({"core", "cable", "motor"});
  step();
  expect_rollback({"setblock 1 0 0 air"});
  expect_rollback({"setblock 0 0 0 air"});
  expect_rollback({"multiblock unform 0 0 0"});
  EXPECT_EQ(get_node_field(0, "watts"), "75");
}

TEST_F(PowerRollback, ARestoredSwitchStillFollowsItsSignal) {
  place_row({"plant", "cable", "motor", "cable"});
  for (const char* line : {"setblock 1 0 0 t:switch[facing=east]", "setblock 1 1 0 t:lever",
                           "setblock 3 0 0 t:probe[facing=east]"})
    run(line);
  step();
  expect_rollback({"signal set 1 1 0 on"});
  expect_rollback({"fill 1 0 0 3 0 0 air"});
  run("signal set 1 1 0 on");
  step(2);
  EXPECT_EQ(query_field("signal get 3 0 0", "on"), "true");
}

}  // namespace
}  // namespace millwright
