#include <gmock/gmock.h>

#include "machinery/host_interface.hpp"
#include "millwright/simulation/machinery.hpp"
#include "simulation/assembly_system.hpp"

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class AssemblyCommands : public SimulationFixture, public testing::Test {
protected:
  AssemblyCommands() {
    define(SourceKind::multiblock, "t:reactor",
           R"({"layers": ["R"], "keys": {"R": "reactor"}, "stats": {"power": 0.1}})");
    define(SourceKind::multiblock, "t:turbine", make_turbine_json("turbine"));
    define_plant("");
    reload();
  }

  static std::string make_turbine_json(const std::string& block) {
    return R"({"layers": ["T"], "keys": {"T": ")" + block + R"("}, "stats": {"power": 100.1}})";
  }

  void define_plant(const std::string& extra_fields, int max_turbines = 2,
                    const std::string& connection_type = R"("proximity", "radius": 3)") {
    define(
        SourceKind::assembly, "t:plant",
        R"({"roles": {"core": {"definition": "t:reactor"}, "turbine": {"definition": "t:turbine", "max": )" +
            to_text(max_turbines) + R"(}}, "master_role": "core", "aggregate_stats": {"power": "sum"},
               "connections": [{"from": "core", "to": "turbine", "type": )" +
            connection_type + "}]" + extra_fields + "}");
  }

  /// Places a reactor (instance 1) at the origin and a turbine on each side (instances 2 and 3).
  void build_plant() {
    for (const char* block : {"0 0 0 reactor", "3 0 0 turbine", "-3 0 0 turbine"})
      run(std::string("setblock ") + block);
  }

  std::string query_assembly_field(std::string_view field) {
    return query_field("assembly members 0 0 0", "assembly." + std::string(field));
  }

  std::vector<std::string> query_reasons(const std::string& pos) {
    std::vector<std::string> lines;
    const Value data = run("assembly explain " + pos);
    for (const Value& reason : *data.find("reasons")->get<Array>()) {
      lines.push_back(get_field(reason, "code") + ": " + get_field(reason, "message"));
    }
    return lines;
  }

  std::vector<std::string> take_event_summaries() {
    std::vector<std::string> summaries;
    for (const Value& event : std::exchange(events, {}))
      summaries.push_back(get_field(event, "event") + ' ' + get_field(event, "state"));
    return summaries;
  }
};

TEST_F(AssemblyCommands, FormsGrowsDegradesAndBreaks) {
  record_events("assembly");
  build_plant();
  EXPECT_EQ(query_field("multilib assembly list", "assemblies"),
            R"([{"id":1,"definition":"t:plant","state":"formed","members":3}])");
  EXPECT_EQ(query_assembly_field("roles"), R"({"core":[1],"turbine":[2,3]})");
  EXPECT_EQ(query_assembly_field("stats.power"), "200.3");
  EXPECT_EQ(query_field("inspect 3 0 0", "assembly.counts"), R"({"core":1,"turbine":2})");
  EXPECT_EQ(query_field("status", "assemblies"), "1");

  run("setblock 3 0 0 air");
  EXPECT_EQ(query_assembly_field("stats.power"), "100.2");
  run("setblock -3 0 0 air");
  EXPECT_EQ(query_field("assembly members 0 0 0", "assembly"), "null");
  EXPECT_EQ(get_field(events.back(), "roles"), R"({"core":[1],"turbine":[3]})");
  EXPECT_THAT(take_event_summaries(), ElementsAre("assembly.formed formed", "assembly.member_joined formed",
                                                  "assembly.member_left formed", "assembly.broken unformed"));
}

TEST_F(AssemblyCommands, WaitingStructureReplacesBrokenMember) {
  build_plant();
  run("setblock 0 0 3 turbine");
  EXPECT_THAT(query_reasons("0 0 3"),
              ElementsAre("role_full: Role 'turbine' of assembly 1 is full, at 2",
                          "role_short: Role 'core' needs 1 linked t:reactor and has 0",
                          "claimed: The t:reactor at 0 0 0 belongs to assembly 1"));
  run("fill -3 0 0 3 0 0 air replace turbine");
  EXPECT_EQ(query_assembly_field("roles.turbine"), "[4]");
  EXPECT_EQ(query_assembly_field("id"), "1");
}

TEST_F(AssemblyCommands, ExplainReportsClosestCandidate) {
  run("setblock 0 0 0 reactor");
  run("setblock 4 0 0 turbine");
  EXPECT_THAT(query_reasons("4 0 0"),
              ElementsAre("role_short: Role 'core' needs 1 linked t:reactor and has 0",
                          "too_far: The t:reactor at 0 0 0 is 4 blocks away; proximity reaches 3"));
  EXPECT_EQ(query_field("assembly form 4 0 0", "reasons.0.code"), "role_short");
  EXPECT_EQ(run_for_code("assembly explain 9 9 9"), "no_structure");
  EXPECT_EQ(run_for_code("assembly state 0 0 0 running"), "no_assembly");
}

TEST_F(AssemblyCommands, BreakAllMembersStayUnassignedAcrossReloadAndRestart) {
  define_plant(R"(, "break_policy": "BREAK_ALL")");
  reload();
  build_plant();
  run("setblock 3 0 0 air");
  reload();
  restart();
  EXPECT_THAT(query_reasons("0 0 0"), ElementsAre(HasSubstr("ready")));
  EXPECT_EQ(query_field("assembly form 0 0 0 by=ada", "assembly.id"), "2");
  EXPECT_EQ(query_assembly_field("formed_by"), "ada");
  EXPECT_THAT(query_reasons("0 0 0"), IsEmpty());
}

TEST_F(AssemblyCommands, CustomStateIsReportedOnlyWhileComplete) {
  define_plant(R"(, "break_policy": "partial_hold")");
  reload();
  build_plant();
  run("assembly state 3 0 0 t:hot");
  EXPECT_EQ(run_for_code("assembly state 0 0 0 partial"), "invalid_state");
  run("fill -3 0 0 3 0 0 air replace turbine");
  EXPECT_EQ(query_assembly_field("state"), "partial");
  restart();
  run("setblock 1 0 0 turbine");
  EXPECT_EQ(query_assembly_field("state"), "t:hot");
  EXPECT_EQ(query_field("assembly state 0 0 0 formed", "assembly.state"), "formed");
}

TEST_F(AssemblyCommands, RevertingDefinitionRestoresAssembly) {
  build_plant();
  const std::string digest = query_field("digest", "digest");
  record_events("assembly");
  define(SourceKind::multiblock, "t:turbine", make_turbine_json("other")).reload();
  EXPECT_EQ(query_assembly_field("stats.power"), "0.1");
  define(SourceKind::assembly, "t:plant", "").reload();
  EXPECT_THAT(query_reasons("0 0 0"), ElementsAre(HasSubstr("definition_gone")));
  define(SourceKind::multiblock, "t:turbine", make_turbine_json("turbine"));
  define_plant("", 1);
  reload();
  EXPECT_EQ(query_assembly_field("roles.turbine"), "[2]");
  define_plant("");
  reload();
  EXPECT_EQ(query_field("digest", "digest"), digest);
  EXPECT_THAT(take_event_summaries(),
              ElementsAre("assembly.state_changed partial", "assembly.state_changed dormant",
                          "assembly.member_left formed", "assembly.state_changed formed",
                          "assembly.member_joined formed"));
}

TEST_F(AssemblyCommands, PortLinkRequiresPortBlock) {
  define_plant("", 2, R"("port_link")");
  define(SourceKind::multiblock, "t:turbine",
         R"({"layers": ["T"], "keys": {"T": {"any_of": ["turbine", "flange"]}}})");
  reload();
  run("setblock 0 0 0 reactor");
  run("setblock 1 0 0 flange");
  EXPECT_THAT(query_reasons("1 0 0"), ElementsAre(HasSubstr("role_short"), HasSubstr("not_linked")));
  define(SourceKind::block, "minecraft:flange", R"({"port": true})").reload();
  EXPECT_EQ(query_assembly_field("state"), "formed");
  run("setblock 1 0 0 turbine");
  EXPECT_EQ(query_field("status", "assemblies"), "0");
  run("setblock 1 0 0 flange");
  EXPECT_EQ(query_assembly_field("roles.turbine"), "[2]");
}

TEST_F(AssemblyCommands, HookOriginIsMasterOrMember) {
  define_plant(R"(, "hooks": {"on_formed": "t:gold", "on_broken": "t:coal",
                       "on_member_joined": "t:role", "on_member_left": "t:coal"})");
  define(SourceKind::function, "t:gold", "setblock ~ ~5 ~ gold")
      .define(SourceKind::function, "t:coal", "setblock ~ ~5 ~ coal");
  define(SourceKind::function, "t:role", "$setblock ~ ~5 ~ $(role)_flag").reload();
  build_plant();
  EXPECT_EQ(query_field("getblock 0 5 0", "block"), "minecraft:gold");
  EXPECT_EQ(query_field("getblock 3 5 0", "block"), "minecraft:air");
  EXPECT_EQ(query_field("getblock -3 5 0", "block"), "minecraft:turbine_flag");
  run("setblock -3 0 0 air");
  run("setblock 0 0 0 air");
  EXPECT_EQ(query_field("getblock -3 5 0", "block"), "minecraft:coal");
  EXPECT_EQ(query_field("getblock 0 5 0", "block"), "minecraft:coal");
}

TEST_F(AssemblyCommands, ThrowingCallbackDoesNotSkipOtherCallbacks) {
  std::vector<std::string> calls;
  const auto record_call = [&](const AssemblyChange& change) {
    calls.push_back(to_text(change.kind) + ' ' + to_text(change.assembly->get_state()) + ' ' + change.role);
  };
  HostInterface host(get_commands());
  Machinery machinery(host);
  machinery.on_assembly_formed("t:plant", [](const auto&) { throw std::runtime_error("boom"); });
  machinery.on_assembly_formed("t:plant", record_call);
  machinery.on_assembly_broken("t:plant", record_call);
  machinery.on_member_joined("t:plant", record_call);
  machinery.on_member_left("t:plant", record_call);
  reload();
  build_plant();
  run("setblock 3 0 0 air");
  run("setblock 0 0 0 air");
  EXPECT_THAT(calls, ElementsAre("formed formed ", "member_joined formed turbine",
                                 "member_left formed turbine", "broken unformed "));
  EXPECT_THAT(log, ElementsAre(HasSubstr("boom")));
}

TEST_F(AssemblyCommands, InfoIncludesDefaultValues) {
  const Value info = run("assembly info t:plant");
  EXPECT_EQ(get_field(info, "roles.turbine"), R"({"definition":"t:turbine","min":1,"max":2})");
  EXPECT_EQ(get_field(info, "connections"),
            R"([{"from":"core","to":"turbine","type":"proximity","radius":3,"required":true}])");
  EXPECT_EQ(get_field(info, "break_policy") + ' ' + get_field(info, "formation_policy"), "degrade aggregate");
  EXPECT_THAT(run_for_reply("assembly info t:plants"), HasSubstr("t:plant"));
}

TEST_F(AssemblyCommands, OnePassReportsEveryError) {
  define(SourceKind::assembly, "t:plant", R"({"roles": {"core": {"definition": "t:reactr", "min": 0},
"turbine": {"definition": "t:turbine", "min": 0, "max": -1}},
"connections": [{"from": "cor", "to": "turbine", "type": "near"}],
"master_role": "boss", "formation_policy": "manual", "brake_policy": "degrade"})");
  define(SourceKind::assembly, "t:other",
         R"({"roles": {"a": {"definition": "t:turbine", "min": 3, "max": 2}}})");
  for (const char* expected :
       {"t:plant:1:11: error: an assembly needs at least one role",
        "t:plant:1:35: error: unknown multiblock t:reactr", "t:plant:2:57: error: 'max' must be",
        "t:plant:3:26: error: unknown role 'cor'", "t:plant:3:58: error: 'type' must be one of",
        "t:plant:4:16: error: unknown role 'boss'",
        "t:plant:4:44: error: 'formation_policy' must be one of aggregate, atomic",
        "did you mean 'break_policy'",
        "t:other:1:62: error: the role 'a' has a 'min' of 3 but a 'max' of 2"}) {
    EXPECT_THAT(check_definitions(), HasSubstr(expected));
  }
}

}  // namespace
}  // namespace millwright
