#include "command/function.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void run_hook(SimulationFixture& fixture, const std::string& function, Pos origin, Object arguments = {}) {
  Simulation& simulation = fixture.get_simulation();
  EXPECT_TRUE(simulation.apply_change([&]() -> Result<> {
    simulation.queue_callback(CallbackPhase::before_commit, {}, [&] {
      simulation.hook_runners.front().second({Id(function), origin, arguments});
    });
    return {};
  }));
}

std::string collect_function_diagnostics(SimulationFixture& fixture) {
  fixture.reload();
  Diagnostics diagnostics;
  check_functions(fixture.get_simulation().get_definitions()->sources,
                  fixture.get_simulation().get_definitions().get(), fixture.get_commands(), diagnostics);
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics.get_sorted()) text += to_text(diagnostic) + '\n';
  return text;
}

TEST(Functions, StopAtFirstFailureAndReportLocation) {
  SimulationFixture fixture;
  fixture.define(SourceKind::function, "t:outer",
                 "setblock 0 0 0 dirt\nfunction t:inner\nsetblock 2 0 0 dirt");
  fixture.define(SourceKind::function, "t:inner",
                 "# note\r\n\r\n/setblock 1 0 \\\r\n  0 dirt\r\nsetblock 1 x 0 dirt");
  fixture.reload();
  EXPECT_EQ(fixture.run_for_reply("function t:outer"),
            "Error: In t:inner, line 5: A coordinate is a whole number, not 'x'\n\n");
  EXPECT_EQ(fixture.query_field("status", "blocks"), "2");
  EXPECT_THAT(fixture.run_for_reply("function t:iner"), HasSubstr("did you mean 't:inner'?"));
}

TEST(Functions, TagsAndBlocksUsedByTestsMustResolve) {
  SimulationFixture fixture;
  fixture.define(SourceKind::block, "t:casing", "{}")
      .define(SourceKind::tag, "t:loop", R"({"values": ["#t:loop"]})");
  fixture.define(SourceKind::function, "t:unused", "setblock 0 0 0 air if=#t:loop");
  EXPECT_EQ(collect_function_diagnostics(fixture), "");
  fixture.define(SourceKind::function, "t:test/a", "function t:unused\nsetblock 0 0 0 t:casng");
  EXPECT_THAT(collect_function_diagnostics(fixture),
              HasSubstr("t:unused:1:23: warning: the tags form a cycle"));
  EXPECT_THAT(collect_function_diagnostics(fixture),
              HasSubstr("t:test/a:2:16: warning: unknown block t:casng"));
}

TEST(Functions, AreReparsedAfterReload) {
  SimulationFixture fixture;
  for (const std::string block : {"minecraft:dirt", "minecraft:sand"}) {
    fixture.define(SourceKind::function, "t:f", "setblock ~ ~1 ~ " + block).reload();
    fixture.run("function t:f at=5,5,5");
    EXPECT_EQ(fixture.query_field("getblock 5 6 5", "block"), block);
  }
}

TEST(Functions, RunAtCallerLevelCappedAtThree) {
  SimulationFixture fixture;
  fixture.define(SourceKind::function, "t:step", "tick step 3\nexpect tick == 5 run tick step 2\nsay done");
  fixture.define(SourceKind::function, "t:four", "level 4").reload();
  EXPECT_EQ(fixture.query_field("function t:step", "commands"), "3");
  EXPECT_EQ(fixture.run_for_code("function t:four"), "permission_denied");
  fixture.run("level 2");
  EXPECT_EQ(fixture.run_for_code("function t:step"), "permission_denied");
}

TEST(Functions, FunctionAndExpectReportProgressOfPendingTask) {
  SimulationFixture fixture;
  fixture.define(SourceKind::function, "t:wait", "tick sprint 4").reload();
  for (const char* line : {"function t:wait", "expect rate == 20 run tick sprint 4"}) {
    const Reply reply = fixture.get_commands().start(fixture.caller, line);
    ASSERT_FALSE(reply.task->run_step());
    EXPECT_EQ(reply.task->get_progress(), 0.25) << line;
  }
}

TEST(Functions, InfiniteRecursionFailsWithChainTooLong) {
  SimulationFixture fixture;
  fixture.define(SourceKind::function, "t:loop", "function t:loop\nsay never");
  fixture.define(SourceKind::function, "t:ticking", "tick step\nfunction t:ticking");
  fixture.define(SourceKind::function, "t:nested", "expect commands == 1 run function t:nested").reload();
  for (const std::string id : {"t:loop", "t:ticking", "t:nested"}) {
    EXPECT_EQ(fixture.run_for_code("function " + id), "chain_too_long");
  }
  std::string nested_command;
  while (nested_command.size() < 60'000) nested_command += "expect a == 1 run ";
  EXPECT_EQ(fixture.run_for_code(nested_command + "status"), "chain_too_long");
  EXPECT_EQ(fixture.run_for_code("expect blocks == 0 run status"), "ok");
}

TEST(Hooks, RunAtBlockOriginWithLevelTwoAndLogFailures) {
  SimulationFixture fixture;
  fixture.define(SourceKind::function, "t:hook", "setblock ~ ~-1 ~2 dirt\ntick step").reload();
  run_hook(fixture, "t:hook", {10, 20, 30});
  EXPECT_EQ(fixture.query_field("getblock 10 19 32", "block"), "minecraft:dirt");
  EXPECT_THAT(fixture.log, ElementsAre(HasSubstr("t:hook, line 2: 'tick step' needs permission level 3")));
}

TEST(Hooks, SubstitutedArgumentsAreNotReparsed) {
  SimulationFixture fixture;
  fixture.define(SourceKind::function, "t:say", "$say \"$(role)\"  joined\nfunction t:set");
  fixture.define(SourceKind::function, "t:set", "setblock 0 0 0 $(role)").reload();
  run_hook(fixture, "t:say", {}, Object().with("role", "dirt by=$(role)"));
  EXPECT_THAT(fixture.log, ElementsAre(HasSubstr("\"dirt by=$(role)\"  joined"), HasSubstr("t:set, line 1")));
  EXPECT_EQ(fixture.run_for_code("function t:set"), "missing_argument");
  fixture.run("function t:say role=dirt");
  EXPECT_EQ(fixture.query_field("getblock 0 0 0", "block"), "minecraft:dirt");
}

TEST(Hooks, EachHookTypeRunsAtExpectedOrigin) {
  SimulationFixture fixture;
  const auto define_hooks = [&](const std::string& owner, const std::vector<std::string>& fields) {
    Object object;
    for (const std::string& field : fields) {
      const std::string id = fmt::format("t:{}/{}", owner, field);
      const std::string role = field.starts_with("on_member") ? " $(role)" : "";
      fixture.define(SourceKind::function, id, fmt::format("say {}{}\nsetblock ~ ~9 ~ {}", id, role, field));
      object.add(field, id);
    }
    return R"(, "hooks": )" + to_json(std::move(object)) + '}';
  };
  fixture.define(SourceKind::block, "t:on", R"({"signal": {"type": "constant"}})");
  fixture.define(SourceKind::block, "t:bell",
                 R"({"signal": {"type": "device"})" + define_hooks("bell", {"on_signal", "off_signal"}));
  fixture.define(SourceKind::multiblock, "t:hub", R"({"layers": ["H"], "keys": {"H": "stone"}})");
  fixture.define(SourceKind::multiblock, "t:arm", R"({"layers": ["A"], "keys": {"A": "dirt"}})");
  fixture.define(SourceKind::multiblock, "t:post",
                 R"({"layers": [["T"], ["C"]], "keys": {"T": "glass", "C": "sand"}, "core": "T")" +
                     define_hooks("post", {"on_formed", "on_broken"}));
  fixture.define(SourceKind::assembly, "t:all",
                 R"({"roles": {"hub": {"definition": "t:hub"}, "arm": {"definition": "t:arm", "max": 2}},
                   "master_role": "hub")" +
                     define_hooks("all", {"on_formed", "on_broken", "on_member_joined", "on_member_left"}));
  fixture.reload();
  const auto expect_hook = [&](const std::string& command, const std::string& expected_message,
                               const std::string& marker_pos) {
    fixture.log.clear();
    fixture.run(command);
    EXPECT_THAT(fixture.log, testing::Contains(testing::EndsWith(expected_message))) << command;
    const std::string field(split(split(expected_message, '/')[1], ' ')[0]);
    EXPECT_EQ(fixture.query_field("getblock " + marker_pos, "block"), "minecraft:" + field) << command;
  };
  expect_hook("multiblock place t:post 20 1 0", "t:post/on_formed", "20 10 0");
  expect_hook("setblock 20 0 0 air", "t:post/on_broken", "20 10 0");
  fixture.run("setblock 30 0 0 t:bell");
  expect_hook("setblock 31 0 0 t:on", "t:bell/on_signal", "30 9 0");
  expect_hook("setblock 31 0 0 air", "t:bell/off_signal", "30 9 0");
  fixture.run("setblock 0 0 0 stone");
  expect_hook("setblock 1 0 0 dirt", "t:all/on_formed", "0 9 0");
  expect_hook("setblock -1 0 0 dirt", "t:all/on_member_joined arm", "-1 9 0");
  expect_hook("setblock -1 0 0 air", "t:all/on_member_left arm", "-1 9 0");
  expect_hook("setblock 1 0 0 air", "t:all/on_broken", "0 9 0");
}

TEST(Hooks, MutualRecursionStopsAndLogsError) {
  SimulationFixture fixture;
  fixture.define(SourceKind::function, "t:undo", "setblock ~ ~ ~ air");
  fixture.define(SourceKind::function, "t:redo", "setblock ~ ~ ~ dirt\nsetblock ~ ~1 ~ dirt");
  fixture.define(SourceKind::multiblock, "t:m", R"({"layers": ["D"], "keys": {"D": "dirt"},
                                            "hooks": {"on_formed": "t:undo", "on_broken": "t:redo"}})");
  fixture.reload();
  EXPECT_EQ(fixture.run_for_code("setblock 0 0 0 dirt"), "ok");
  EXPECT_THAT(fixture.log, ElementsAre(HasSubstr("Stopped after 65536"), HasSubstr("The hook t:")));
}

/// A lever at -1 0 0 drives a wire with `lamp_count` lamps on it. The hook of each runs `hook_text`.
void build_lamps(SimulationFixture& fixture, int lamp_count, const std::string& hook_text) {
  fixture.define(SourceKind::block, "t:lever", R"({"signal": {"type": "switch"}})");
  fixture.define(SourceKind::block, "t:wire", R"({"signal": {"type": "wire"}})");
  fixture.define(SourceKind::block, "t:lamp",
                 R"({"signal": {"type": "device"}, "hooks": {"on_signal": "t:hook"}})");
  fixture.define(SourceKind::function, "t:hook", hook_text).reload();
  fixture.run("setblock -1 0 0 t:lever");
  fixture.run("fill 0 0 0 " + to_text(lamp_count - 1) + " 0 0 t:wire");
  fixture.run("fill 0 1 0 " + to_text(lamp_count - 1) + " 1 0 t:lamp");
}

TEST(Hooks, AllRunWhenOneCommandFansOutPastTheChainLimit) {
  SimulationFixture fixture;
  // The lever is set by a hook of a function's command, so the fan-out is not at the top of the chain.
  fixture.define(SourceKind::function, "t:place", "setblock 0 9 0 dirt");
  fixture.define(SourceKind::function, "t:switch_on", "signal set -1 0 0 on");
  fixture.define(SourceKind::multiblock, "t:m",
                 R"({"layers": ["D"], "keys": {"D": "dirt"}, "hooks": {"on_formed": "t:switch_on"}})");
  build_lamps(fixture, 70'000, "setblock ~ ~1 ~ glass");
  fixture.run("function t:place");
  EXPECT_EQ(fixture.query_field("fill 0 2 0 70000 2 0 air", "changed"), "70000");
  EXPECT_THAT(fixture.log, ElementsAre());
}

TEST(Hooks, ThatRecurseAreStoppedOnceForAllPositions) {
  SimulationFixture fixture;
  build_lamps(fixture, 1000, "setblock ~ ~1 ~ glass\nfunction t:hook");
  fixture.run("signal set -1 0 0 on");
  EXPECT_EQ(fixture.query_field("fill 0 2 0 1000 2 0 air", "changed"), "1");
  EXPECT_THAT(fixture.log, ElementsAre(HasSubstr("Stopped after 65536"), HasSubstr("The hook t:hook")));
}

TEST(Hooks, ThatSpreadToNewPositionsEndWithAnError) {
  SimulationFixture fixture;
  fixture.define(SourceKind::function, "t:spread", "setblock ~2 ~ ~ dirt");
  fixture.define(SourceKind::multiblock, "t:m",
                 R"({"layers": ["D"], "keys": {"D": "dirt"}, "hooks": {"on_formed": "t:spread"}})");
  fixture.reload();
  fixture.run("setblock 0 0 0 dirt");
  EXPECT_THAT(fixture.log, ElementsAre(HasSubstr("Stopped after 65536"), HasSubstr("The hook t:spread")));
}

TEST(Hooks, KeepRunningAfterATemporaryCommandsObject) {
  SimulationFixture fixture;
  build_lamps(fixture, 1, "setblock ~ ~1 ~ glass");
  ASSERT_TRUE(Commands(fixture.get_simulation()).run(fixture.caller, "status").result);
  fixture.run("signal set -1 0 0 on");
  EXPECT_EQ(fixture.query_field("getblock 0 2 0", "block"), "minecraft:glass");
}

TEST(Events, NameTheActorOfTheCommandThatBrokeOrFormedAStructure) {
  SimulationFixture fixture;
  fixture.define(SourceKind::multiblock, "t:m", R"({"layers": ["D"], "keys": {"D": "dirt"}})");
  fixture
      .define(SourceKind::assembly, "t:pair",
              R"({"roles": {"part": {"definition": "t:m", "min": 2, "max": 2}}})")
      .reload();
  fixture.run("fill 0 0 0 1 0 0 dirt by=alice");
  fixture.record_events("multiblock");
  fixture.record_events("assembly");
  const auto list_actors = [&](const std::string& line) {
    fixture.events.clear();
    fixture.run(line);
    std::vector<std::string> actors;
    actors.reserve(fixture.events.size());
    for (const Value& event : fixture.events) {
      actors.push_back(get_field(event, "event") + " " +
                       (event.find("by") != nullptr ? get_field(event, "by") : "-"));
    }
    return actors;
  };
  EXPECT_THAT(list_actors("setblock 0 0 0 air by=bob"),
              ElementsAre("multiblock.broken bob", "assembly.broken bob"));
  EXPECT_THAT(list_actors("setblock 0 0 0 dirt by=eve"),
              ElementsAre("multiblock.formed eve", "assembly.formed eve"));
  EXPECT_THAT(list_actors("multiblock unform 0 0 0"),
              ElementsAre("multiblock.broken -", "assembly.broken -"));
}

TEST(Expect, ComparesAccordingToFieldType) {
  SimulationFixture fixture;
  const auto sample = parse_json(R"({"n": 2.5, "on": true, "none": null, "at": [1, 2, 3], "text": "a b",
                                     "list": [{"id": 7}], "contents": {"t:ore.raw": 4}})");
  fixture.get_commands().add({.syntax = "sample", .run = [&](Call&) { return *sample.value; }});
  for (const std::string assertion :
       {"n == 2.50", "n != 2", "n < 10", "n <= 2.5", "n > -1", "n >= 2.5", "on == true", "none == null",
        "none.state != formed", "at == [1, 2, 3]", "at contains 2", "at.length == 3", "text == \"a b\"",
        "list.0.id == 7", "list[0].id == 7", "contents.t:ore.raw == 4", "contents.t:ingot == null"}) {
    EXPECT_EQ(fixture.run_for_code("expect " + assertion + " run sample"), "ok") << assertion;
  }
  for (const std::string assertion :
       {"n == 2", "n > 2.5", "text < 5", "on != true", "typo != 1", "list.1.id == 7", "at contains 4",
        "none.state == formed", "error.code == usage"}) {
    EXPECT_EQ(fixture.run_for_code("expect " + assertion + " run sample"), "expectation_failed") << assertion;
  }
  EXPECT_EQ(fixture.run_for_reply("expect n == 3 run sample"), "Error: Expected n == 3, but it is 2.5\n\n");
  EXPECT_EQ(fixture.run_for_code("expect n == 3 run getblock"), "usage");
  EXPECT_EQ(fixture.run_for_code("expect error.code == usage run getblock"), "ok");
}

TEST(Functions, AreValidatedOnlyIfReachableFromHookOrTest) {
  SimulationFixture fixture;
  fixture.define(SourceKind::function, "t:foreign", "say hello\n  execute as @a run say hi");
  EXPECT_EQ(collect_function_diagnostics(fixture), "");
  fixture.define(SourceKind::function, "t:hook", "function t:foreign\nfunction t:hook\ntick step");
  fixture.define(SourceKind::function, "t:test/a",
                 "tick step\nexpect a == 1 run getblok 0 0 0\nfunction t:gone");
  fixture.define(SourceKind::block, "t:lamp",
                 R"({"signal": {"type": "device"}, "hooks": {"on_signal": "t:hook"}})");
  const std::string diagnostics = collect_function_diagnostics(fixture);
  EXPECT_THAT(diagnostics, HasSubstr("t:foreign:2:3: error: unknown command 'execute'"));
  EXPECT_THAT(diagnostics, HasSubstr("t:hook:3:1: warning: 'tick step' needs permission level 3"));
  EXPECT_THAT(diagnostics,
              HasSubstr("t:test/a:2:19: warning: unknown command 'getblok'; did you mean 'getblock'?"));
  EXPECT_THAT(diagnostics, HasSubstr("t:test/a:3:10: warning: unknown function t:gone"));
}

}  // namespace
}  // namespace millwright
