#include <gmock/gmock.h>

#include "simulation/signal_system.hpp"

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct SignalCommands : testing::Test, SimulationFixture {
  SignalCommands() {
    define(SourceKind::block, "t:wire", R"({"signal":{"type":"wire","color":"red"}})");
    define(SourceKind::block, "t:lever", R"({"signal":{"type":"switch"}})");
    define(SourceKind::block, "t:button", R"({"signal":{"type":"button"}})");
    define(SourceKind::block, "t:not", R"({"signal":{"type":"gate","op":"not"}})");
    define(SourceKind::block, "t:lamp", R"({"signal":{"type":"device"}})");
    reload();
    run("setblock 0 0 0 t:lever");
    run("fill 1 0 0 9 0 0 t:wire");
  }

  bool is_on(const std::string& pos) { return query_field("signal get " + pos, "on") == "true"; }
};

TEST_F(SignalCommands, NetUpdatesImmediatelyAndEachDeviceEmitsOneEvent) {
  run("setblock 10 0 0 t:lamp");
  record_events("signal");
  EXPECT_EQ(run_for_reply("signal set 0 0 0 on"), "The switch is on\n\n");
  EXPECT_TRUE(is_on("9 0 0"));
  run("signal set 0 0 0 on");
  run("tick step 5");
  run("setblock 5 0 0 air");
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(get_field(events[0], ""),
            R"({"event":"signal.changed","tick":0,"pos":[10,0,0],"on":true,"block":"t:lamp"})");
  EXPECT_EQ(get_field(events[1], "on"), "false");
  EXPECT_EQ(query_field("signal lit 3 0 0 20 0 0", "lit"), "[[3,0,0],[4,0,0]]");
}

TEST_F(SignalCommands, DeviceHooksRunAtDevicePositionButNotOnLoad) {
  define(SourceKind::function, "t:open", "say open").define(SourceKind::function, "t:shut", "say shut");
  define(SourceKind::block, "t:door",
         R"({"signal":{"type":"device"},"hooks":{"on_signal":"t:open","off_signal":"t:shut"}})");
  reload();
  std::vector<std::string> calls;
  const auto record_call = [&](const HookCall& call) {
    calls.push_back(call.function.get_text() + ' ' + to_text(call.origin));
  };
  get_simulation().hook_runners.front().second = record_call;
  run("signal press 0 0 0");
  run("setblock 4 1 0 t:door");
  restart();
  get_simulation().hook_runners.front().second = record_call;
  run("tick step");
  run("signal press 0 0 0");
  EXPECT_THAT(calls, ElementsAre("t:open 4 1 0", "t:shut 4 1 0"));
  EXPECT_THAT(log, testing::IsEmpty());
}

TEST_F(SignalCommands, HooksOnNonDeviceBlockProduceWarning) {
  define(SourceKind::function, "t:open", "say open")
      .define(SourceKind::block, "t:door", R"({"hooks":{"on_signal":"t:open"}})");
  EXPECT_THAT(check_definitions(), HasSubstr("warning: these hooks never run"));
}

TEST_F(SignalCommands, PulseAndLinkPersistAcrossRestartAndLinkIsRemovedWithWire) {
  run("setblock 1 1 0 t:button");
  run("setblock 900000 7 -5 t:wire");
  run("signal link 900000 7 -5 9 0 0");
  run("signal press 1 1 0");
  run("tick step 12");
  const std::string digest = query_field("digest", "digest");
  restart();
  EXPECT_EQ(query_field("digest", "digest"), digest);
  run("tick step 7");
  EXPECT_TRUE(is_on("900000 7 -5"));
  run("tick step");
  EXPECT_FALSE(is_on("900000 7 -5"));
  EXPECT_EQ(query_field("inspect 9 0 0", "signal.links"), "[[900000,7,-5]]");
  run("setblock 900000 7 -5 air");
  EXPECT_EQ(run_for_code("signal unlink 900000 7 -5 9 0 0"), "no_link");
}

TEST_F(SignalCommands, RestoringDefinitionRestoresStateOfInertBlock) {
  run("signal set 0 0 0 on");
  const std::string digest = query_field("digest", "digest");
  define(SourceKind::block, "t:lever", "").reload();
  EXPECT_FALSE(is_on("9 0 0"));
  EXPECT_EQ(run_for_code("signal press 0 0 0"), "no_signal");
  restart();
  define(SourceKind::block, "t:lever", R"({"signal":{"type":"switch"}})").reload();
  EXPECT_TRUE(is_on("9 0 0"));
  EXPECT_EQ(query_field("digest", "digest"), digest);
}

TEST_F(SignalCommands, InspectShowsGateFacesAndInputOfPlainBlock) {
  run("setblock 10 0 0 t:not[facing=east]");
  run("tick step");
  EXPECT_EQ(query_field("inspect 10 0 0", "signal"),
            R"({"on":true,"type":"gate","op":"not","delay":1,"inputs":["west"],"output":"east"})");
  EXPECT_EQ(query_field("inspect 11 0 0", "signal_input"), "on");
  EXPECT_EQ(query_field("inspect 10 0 1", "signal_input"), "(absent)");
}

TEST_F(SignalCommands, SensorIsSampledOnlyWhenInvalidatedAndDrivesAllFacesExceptBack) {
  define(SourceKind::block, "t:sensor", R"({"signal":{"type":"sensor","reads":"running"}})").reload();
  Sensors& sensors = get_simulation().get_system<SignalSystem>().sensors;
  std::vector<std::string> reads;
  sensors.add_evaluator(SensorQuantity::running, [&](const Sensor& sensor) {
    reads.push_back(to_text(sensor.target));
    return true;
  });
  run("setblock 10 0 0 t:sensor[facing=east]");
  EXPECT_FALSE(is_on("9 0 0"));
  run("setblock 10 0 0 t:sensor[facing=west]");
  EXPECT_TRUE(is_on("9 0 0"));
  sensors.invalidate_region({{0, 0, 0}, {10, 5, 5}});
  run("tick step 10");
  run("setblock 11 0 0 stone");
  EXPECT_THAT(reads, ElementsAre("9 0 0", "11 0 0", "11 0 0"));
}

/// Adjacent posts, each a multiblock of two blocks, that form one assembly.
struct StructureSensors : SignalCommands {
  StructureSensors() {
    define(SourceKind::block, "t:formed", R"({"signal":{"type":"sensor","reads":"formed"}})");
    define(SourceKind::block, "t:running", R"({"signal":{"type":"sensor","reads":"running"}})");
    define(SourceKind::multiblock, "t:post", post_json);
    define(SourceKind::assembly, "t:fence", R"({"roles":{"post":{"definition":"t:post","min":2,"max":3}}})");
    reload();
    run("setblock 0 5 -1 t:formed");
    run("setblock 1 5 -1 t:running");
    run("fill 0 5 0 2 5 0 stone");
  }

  std::string post_json = R"({"layers":[["G"],["S"]],"keys":{"G":"glass","S":"stone"}})";
};

TEST_F(StructureSensors, FormedSensorTracksFormationBreakingAndDormancy) {
  EXPECT_FALSE(is_on("0 5 -1"));
  run("setblock 0 6 0 glass");
  EXPECT_TRUE(is_on("0 5 -1"));
  define(SourceKind::multiblock, "t:post", "").define(SourceKind::assembly, "t:fence", "").reload();
  EXPECT_FALSE(is_on("0 5 -1"));
  define(SourceKind::multiblock, "t:post", post_json).reload();
  restart();
  EXPECT_TRUE(is_on("0 5 -1"));
  run("setblock 0 6 0 air");
  EXPECT_FALSE(is_on("0 5 -1"));
}

TEST_F(StructureSensors, RunningSensorTracksAssemblyStateAndMembership) {
  run("fill 0 6 0 1 6 0 glass");
  EXPECT_FALSE(is_on("1 5 -1"));
  run("assembly state 0 5 0 running");
  EXPECT_TRUE(is_on("1 5 -1"));
  run("setblock 2 5 -1 t:running");
  EXPECT_FALSE(is_on("2 5 -1"));
  run("setblock 2 6 0 glass");
  restart();
  EXPECT_TRUE(is_on("2 5 -1"));
  run("setblock 2 6 0 air");
  EXPECT_FALSE(is_on("2 5 -1"));
  run("setblock 0 6 0 air");
  EXPECT_FALSE(is_on("1 5 -1"));
}

}  // namespace
}  // namespace millwright
