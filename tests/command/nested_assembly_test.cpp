#include <fmt/core.h>
#include <gmock/gmock.h>

#include "millwright/builders.hpp"
#include "millwright/simulation/machinery.hpp"

#include "support/random.hpp"
#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

/// A plant is a reactor and turbines within 2 blocks of it. A station is 2 or 3 plants within 6 blocks.
class StationFixture : public SimulationFixture {
public:
  StationFixture() {
    define_multiblocks("automatic");
    define_plant("");
    define_station("");
  }

  void define_multiblocks(std::string_view mode) {
    for (const auto& [name, power] : {std::pair("reactor", 1), std::pair("turbine", 100)}) {
      define(SourceKind::multiblock, fmt::format("t:{}", name),
             fmt::format(R"({{"layers": ["X"], "keys": {{"X": "t:{}"}}, "stats": {{"power": {}}},
                              "formation_mode": "{}"}})",
                         name, power, mode));
    }
  }
  void define_plant(const std::string& extra_fields) {
    define(
        SourceKind::assembly, "t:plant",
        R"({"roles": {"core": {"definition": "t:reactor"}, "turbine": {"definition": "t:turbine", "max": 2}},
               "connections": [{"from": "core", "to": "turbine", "type": "proximity", "radius": 2}],
               "master_role": "core", "aggregate_stats": {"power": "sum"})" +
            extra_fields + "}");
  }
  void define_station(const std::string& extra_fields,
                      const std::string& connection_type = R"("proximity", "radius": 6)") {
    define(
        SourceKind::assembly, "t:station",
        R"({"roles": {"plant": {"assembly": "t:plant", "min": 2, "max": 3}}, "aggregate_stats": {"power": "sum"},
               "connections": [{"from": "plant", "to": "plant", "type": )" +
            connection_type + "}]" + extra_fields + "}");
  }

  /// Places a reactor at `x` 0 0 and a turbine at `x` 0 2.
  void build_plant(int x, std::string_view options = "") {
    run(fmt::format("setblock {} 0 0 t:reactor {}", x, options));
    run(fmt::format("setblock {} 0 2 t:turbine {}", x, options));
  }

  std::string query_assembly(std::string_view field, int x = 0) {
    return query_field(fmt::format("assembly members {} 0 0", x), fmt::format("assembly.{}", field));
  }
  std::string count_assemblies() { return query_field("assembly list", "total"); }
  std::string count_multiblocks() { return query_field("multiblock instances", "total"); }

  std::vector<std::string> query_reasons(const std::string& command) {
    std::vector<std::string> lines;
    const Value data = run(command);
    for (const Value& reason : *data.find("reasons")->get<Array>())
      lines.push_back(get_field(reason, "code") + ": " + get_field(reason, "message"));
    return lines;
  }
  std::vector<std::string> take_event_summaries() {
    std::vector<std::string> summaries;
    for (const Value& event : std::exchange(events, {}))
      summaries.push_back(get_field(event, "event") + ' ' + get_field(event, "definition"));
    return summaries;
  }
};

class NestedAssemblies : public StationFixture, public testing::Test {};

TEST_F(NestedAssemblies, FormAndBreakBottomUp) {
  reload();
  record_events("assembly");
  build_plant(0);
  EXPECT_EQ(query_assembly("parents"), "[]");
  build_plant(6);
  EXPECT_THAT(take_event_summaries(),
              ElementsAre("assembly.formed t:plant", "assembly.formed t:plant", "assembly.formed t:station"));
  EXPECT_EQ(query_assembly("definition"), "t:plant");
  EXPECT_EQ(query_assembly("parents.0.roles"), R"({"plant":[1,2]})");
  EXPECT_EQ(query_assembly("parents.0.assembly_roles"), R"(["plant"])");
  EXPECT_EQ(query_assembly("parents.0.stats.power"), "202");

  build_plant(12);
  EXPECT_EQ(get_field(events.back(), "member") + get_field(events.back(), "member_scope"), "4assembly");
  EXPECT_EQ(get_field(events.back(), "pos"), "[12,0,0]");
  run("setblock 12 0 -2 t:turbine");
  EXPECT_EQ(query_assembly("parents.0.stats.power"), "403");
  events.clear();
  run("setblock 12 0 0 air");
  EXPECT_THAT(take_event_summaries(),
              ElementsAre("assembly.broken t:plant", "assembly.member_left t:station"));
  run("setblock 6 0 2 air");
  EXPECT_THAT(take_event_summaries(), ElementsAre("assembly.broken t:plant", "assembly.broken t:station"));
  EXPECT_EQ(query_assembly("parents"), "[]");
}

TEST_F(NestedAssemblies, FootprintIsTheUnionOfTheMembers) {
  define_station("", R"("adjacency")");
  reload();
  build_plant(0);
  run("setblock 3 0 0 t:reactor");
  run("setblock 1 0 1 t:turbine");
  run("setblock 3 0 2 t:turbine");
  EXPECT_EQ(count_assemblies(), "2");
  EXPECT_THAT(query_reasons("assembly explain 0 0 0"),
              ElementsAre("role_short: Role 'plant' needs 2 linked t:plant and has 1",
                          "too_far: The t:plant at 3 0 0 is 2 blocks away; adjacency reaches 1"));
  run("setblock 2 0 1 t:turbine");
  EXPECT_EQ(query_assembly("parents.0.state"), "formed");
  run("setblock 2 0 1 air");
  EXPECT_EQ(count_assemblies(), "2");
}

TEST_F(NestedAssemblies, PartialChildMakesItsParentPartial) {
  define_plant(R"(, "break_policy": "partial_hold")");
  reload();
  build_plant(0);
  build_plant(6);
  run("setblock 6 0 2 air");
  restart();
  EXPECT_EQ(query_assembly("parents.0.state"), "partial");
  EXPECT_THAT(query_reasons("assembly explain 0 0 0"),
              ElementsAre("member_partial: The t:plant at 6 0 0 is partial"));
  run("setblock 6 0 2 t:turbine");
  EXPECT_EQ(query_assembly("parents.0.id") + query_assembly("parents.0.state"), "3formed");
}

TEST_F(NestedAssemblies, ParentSurvivesTheRemovalOfItsDefinitionAndARestart) {
  define(SourceKind::assembly, "t:station", "").reload();
  build_plant(0);
  build_plant(6);
  define_station("");
  reload();
  EXPECT_EQ(query_assembly("parents.0.state"), "formed");
  define(SourceKind::assembly, "t:station", "").reload();
  restart();
  EXPECT_EQ(query_assembly("parents.0.state"), "dormant");
  define_station("");
  reload();
  EXPECT_EQ(query_assembly("parents.0.id") + query_assembly("parents.0.state"), "3formed");
}

TEST_F(NestedAssemblies, HooksReceiveTheIdOfTheChild) {
  define(SourceKind::function, "t:joined", "say $(assembly) $(role) $(member)\nsetblock ~ ~1 ~ stone\n");
  define_station(R"(, "hooks": {"on_member_joined": "t:joined"})");
  reload();
  for (const int x : {0, 6, 12}) build_plant(x);
  EXPECT_THAT(log, ElementsAre(HasSubstr("3 plant 4")));
  EXPECT_THAT(run_for_reply("inspect 12 1 0"), HasSubstr("stone"));
}

TEST_F(NestedAssemblies, SensorsAndEnergyUseTheSelectedLevel) {
  define(SourceKind::block, "t:reactor", R"({"power": {"nodes": [{"type": "battery", "capacity": 10}]}})");
  define(SourceKind::block, "t:turbine", "{}");
  define(SourceKind::block, "t:sensor", R"({"signal": {"type": "sensor", "reads": "running"}})");
  reload();
  build_plant(0);
  build_plant(6);
  EXPECT_EQ(query_field("assembly energy 0 0 0 insert 15 level=2", "moved"), "15");
  EXPECT_EQ(query_field("assembly energy 6 0 0", "stored"), "5");
  EXPECT_EQ(run_for_code("assembly energy 0 0 0 level=3"), "no_assembly");

  run("setblock 12 1 0 t:sensor[facing=up]");
  const auto read_sensor = [&] {
    run("tick step 2");
    return query_field("inspect 12 1 0", "signal.on");
  };
  run("assembly state 0 0 0 running level=2");
  EXPECT_EQ(query_assembly("state") + query_assembly("parents.0.state"), "formedrunning");
  run("setblock 12 0 0 t:reactor");
  EXPECT_EQ(read_sensor(), "false");
  run("setblock 12 0 2 t:turbine");
  EXPECT_EQ(read_sensor(), "true");
  run("setblock 6 0 0 air");
  EXPECT_EQ(read_sensor(), "false");
}

TEST_F(NestedAssemblies, AssemblyStatComesFromTheInnermostLevelThatHasIt) {
  define(SourceKind::block, "t:reactor",
         R"({"power": {"nodes": [{"type": "producer", "watts": {"assembly_stat": "bonus"}}]}})");
  define(SourceKind::block, "t:turbine",
         R"({"power": {"nodes": [{"type": "producer", "watts": {"assembly_stat": "power"}}]}})");
  define(SourceKind::multiblock, "t:office",
         R"({"layers": ["X"], "keys": {"X": "stone"}, "stats": {"bonus": 7, "power": 5}})");
  define(SourceKind::assembly, "t:station",
         R"({"roles": {"plant": {"assembly": "t:plant", "max": 2}, "office": {"definition": "t:office"}},
             "connections": [{"from": "office", "to": "plant", "type": "proximity", "radius": 9}],
             "aggregate_stats": {"power": "sum", "bonus": "sum"}})");
  reload();
  const auto read_watts = [&](const std::string& pos) {
    return query_field("inspect " + pos, "power.watts");
  };
  build_plant(0);
  EXPECT_EQ(read_watts("0 0 0"), "0");
  run("setblock 3 0 0 stone");
  build_plant(6);
  EXPECT_EQ(read_watts("0 0 0") + ' ' + read_watts("6 0 0") + ' ' + read_watts("0 0 2"), "7 7 101");
  run("setblock 3 0 0 air");
  EXPECT_EQ(read_watts("6 0 0"), "0");
}

TEST_F(NestedAssemblies, ExportedDefinitionFormsOnTheSelectedAssemblies) {
  reload();
  EXPECT_THAT(query_field("assembly export t:station as=cpp", "text"),
              HasSubstr(R"(.assembly_role("plant", "t:plant", 2, 3))"));
  EXPECT_EQ(query_field("assembly info t:station", "roles.plant.assembly"), "t:plant");
  build_plant(0);
  build_plant(20);
  define(SourceKind::assembly, "t:exported",
         query_field("assembly export 0 0 0 0 0 2 20 0 2 level=1", "text"));
  reload();
  EXPECT_EQ(query_assembly("parents.0.definition") + query_assembly("parents.0.members"), "t:exported2");
}

TEST_F(NestedAssemblies, EightLevelsFormAndNineAreRefused) {
  const auto define_level = [&](int level) {
    define(SourceKind::assembly, "t:l" + to_text(level),
           fmt::format(R"({{"roles": {{"inner": {{"assembly": "{}"}}}}}})",
                       level == 2 ? "t:plant" : "t:l" + to_text(level - 1)));
  };
  define(SourceKind::assembly, "t:station", "");
  for (int level = 2; level <= 8; ++level) define_level(level);
  reload();
  build_plant(0);
  restart();
  EXPECT_EQ(query_assembly("parents.0.definition") + query_assembly("parents.6.definition"), "t:l2t:l8");
  run("setblock 0 0 0 air");
  EXPECT_EQ(count_assemblies(), "0");
  for (int level = 9; level <= 2000; ++level) define_level(level);
  EXPECT_THAT(
      check_definitions(),
      StartsWith(
          "t:l9:1:34: error: the role 'inner' gives t:l9 9 levels of assemblies; at most 8 are allowed"));
  EXPECT_THAT(check_definitions(), testing::Not(HasSubstr("t:l10")));
}

TEST_F(NestedAssemblies, InvalidRolesAreLocatedErrors) {
  define(SourceKind::assembly, "t:plant", R"({"roles": {"outer": {"assembly": "t:station"}}})");
  define(SourceKind::assembly, "t:self", R"({"roles": {"a": {"assembly": "t:self"}}})");
  define(SourceKind::assembly, "t:typo", R"({"roles": {"a": {"assembly": "t:plants"}}})");
  define(SourceKind::assembly, "t:both",
         R"({"roles": {"a": {"assembly": "t:plant", "definition": "t:reactor"}}})");
  for (const char* expected :
       {"t:station:1:34: error: the role 'plant' makes a cycle", "t:plant -> t:station -> t:plant",
        "t:self:1:30: error: the role 'a' makes a cycle", "t:typo:1:30: error: unknown assembly t:plants",
        "t:both:1:30: error: the role 'a' has both 'definition' and 'assembly'"}) {
    EXPECT_THAT(check_definitions(), HasSubstr(expected));
  }
}

TEST_F(NestedAssemblies, MembersMayBeMillionsOfBlocksApart) {
  define(SourceKind::assembly, "t:plant",
         R"({"roles": {"core": {"definition": "t:reactor"}, "turbine": {"definition": "t:turbine"}},
             "connections": [{"from": "core", "to": "turbine", "type": "proximity", "radius": 9000000}]})");
  define_station("", R"("adjacency")");
  reload();
  for (const int x : {0, 1}) {
    run(fmt::format("setblock {} 0 0 t:reactor", x));
    run(fmt::format("setblock 8000000 {} 8000000 t:turbine", x * 9));
  }
  EXPECT_EQ(query_assembly("parents.0.state"), "formed");
}

TEST_F(NestedAssemblies, SameOwnerExcludesANeighbourAtEveryLevel) {
  define_plant(R"(, "same_owner": true)");
  define_station(R"(, "same_owner": true)");
  reload();
  run("setblock 0 0 0 t:reactor by=alice");
  run("setblock 0 0 -1 t:turbine by=bob");
  EXPECT_THAT(
      query_reasons("assembly form 0 0 -1 by=bob"),
      Contains("other_owner: The t:reactor at 0 0 0 was formed by 'alice'; same_owner requires 'bob'"));
  run("setblock 0 0 2 t:turbine by=alice");
  EXPECT_EQ(query_assembly("roles.turbine"), "[3]");
  build_plant(6, "by=bob");
  restart();
  EXPECT_EQ(query_assembly("parents"), "[]");
  build_plant(-6, "by=alice");
  EXPECT_EQ(query_assembly("parents.0.roles.plant") + query_assembly("parents.0.formed_by"), "[1,3]alice");
}

TEST(NestedAssemblyBuilder, ControllerReachesTheParent) {
  Declarations declarations;
  declarations.add(MultiblockBuilder("t:unit").layer({"X"}).key("X", "stone").build());
  declarations.add(AssemblyBuilder("t:pair").role("unit", "t:unit", 2, 2).same_owner().build());
  declarations.add(AssemblyBuilder("t:row")
                       .assembly_role("pair", "t:pair", 2, 2)
                       .formation_policy(FormationPolicy::atomic)
                       .build());
  Machinery machinery;
  ASSERT_TRUE(machinery.define(declarations));
  for (int x = 0; x < 4; ++x) ASSERT_TRUE(machinery.set_block({x, 0, 0}, "stone"));
  const Controller controller = *machinery.controller_at({3, 0, 0});
  EXPECT_EQ(controller.get_parent().assembly(), nullptr);
  ASSERT_TRUE(machinery.execute("assembly form 0 0 0"));
  EXPECT_EQ(controller.members().size(), 2);
  EXPECT_EQ(controller.get_parent().members("pair").size(), 4);
  EXPECT_EQ(controller.get_parent().assembly()->get_role(controller.get_id()), "pair");
  EXPECT_EQ(controller.get_parent().assembly()->get_master().id, 1);
}

class AtomicAssemblies : public StationFixture, public testing::Test {
protected:
  AtomicAssemblies() {
    define_multiblocks("wrench");
    define_plant(R"(, "formation_policy": "atomic")");
  }
};

TEST_F(AtomicAssemblies, FormedMembersWaitForTheCommand) {
  define_multiblocks("automatic");
  reload();
  build_plant(0);
  define_plant(R"(, "formation_policy": "atomic", "priority": 1)");
  reload();
  EXPECT_THAT(query_reasons("assembly explain 0 0 0"), ElementsAre(StartsWith("ready")));
  EXPECT_EQ(query_field("assembly form 0 0 2 by=alice", "assembly.formed_by"), "alice");
  run("setblock 0 0 -2 t:turbine");
  EXPECT_EQ(query_assembly("members"), "3");
}

TEST_F(AtomicAssemblies, FormsOnlyTheMembersThatFit) {
  reload();
  build_plant(0);
  for (const char* pos : {"1 0 0", "-1 0 0", "3 0 0"}) run(fmt::format("setblock {} t:turbine", pos));
  record_events("");
  EXPECT_EQ(query_field("assembly form 0 0 2 by=alice", "state"), "formed");
  EXPECT_EQ(get_field(events.front(), "by"), "alice");
  EXPECT_THAT(take_event_summaries(),
              ElementsAre("multiblock.formed t:turbine", "multiblock.formed t:reactor",
                          "multiblock.formed t:turbine", "assembly.formed t:plant"));
  EXPECT_EQ(query_assembly("roles"), R"({"core":[2],"turbine":[1,3]})");
  EXPECT_THAT(query_reasons("assembly form 1 0 0"), Contains(StartsWith("role_full")));
  EXPECT_EQ(count_multiblocks(), "3");
  run("setblock -1 0 0 air");
  run("assembly form 0 0 0");
  EXPECT_EQ(query_assembly("members"), "3");
  restart();
}

TEST_F(AtomicAssemblies, FailureLeavesNoTrace) {
  define(SourceKind::function, "t:formed", "say formed\n");
  define(
      SourceKind::multiblock, "t:reactor",
      R"({"layers": ["XS"], "keys": {"X": "t:reactor", "S": "stone"}, "core": "X", "formation_mode": "wrench",
             "hooks": {"on_formed": "t:formed"}})");
  reload();
  run("setblock 0 0 0 t:reactor");
  EXPECT_THAT(query_reasons("assembly form 0 0 0"),
              ElementsAre(StartsWith("member_incomplete: No complete t:reactor")));
  run("setblock 1 0 0 stone");
  const Hash digest = get_simulation().digest();
  record_events("");
  EXPECT_THAT(query_reasons("assembly form 1 0 0"),
              ElementsAre("role_short: Role 'turbine' needs 1 linked t:turbine and has 0"));
  EXPECT_EQ(run_for_code("assembly form 9 0 0"), "no_structure");
  EXPECT_EQ(get_simulation().digest(), digest);
  EXPECT_THAT(events, IsEmpty());
  EXPECT_THAT(log, IsEmpty());
  run("setblock 3 0 0 t:turbine");
  EXPECT_EQ(query_field("assembly form 3 0 0", "state"), "formed");
  EXPECT_THAT(log, ElementsAre(HasSubstr("formed")));
}

TEST_F(AtomicAssemblies, FormsEveryLevelOrNothing) {
  define_plant("");
  define_station(R"(, "formation_policy": "atomic")");
  reload();
  build_plant(0);
  run("setblock 6 0 0 t:reactor");
  build_plant(-9);
  EXPECT_THAT(query_reasons("assembly form 0 0 0"),
              Contains("role_short: Role 'plant' needs 2 linked t:plant and has 1"));
  EXPECT_EQ(count_multiblocks() + count_assemblies(), "00");
  run("setblock 8 0 0 t:turbine");
  EXPECT_EQ(query_field("assembly form 0 0 0", "assembly.parents.0.roles.plant"), "[1,2]");
  EXPECT_EQ(count_multiblocks() + count_assemblies(), "43");
}

TEST_F(AtomicAssemblies, AggregateParentFormsAboveAtomicChildren) {
  reload();
  build_plant(0);
  build_plant(6);
  EXPECT_EQ(query_field("assembly form 0 0 0", "assembly.parents"), "[]");
  EXPECT_EQ(query_field("assembly form 6 0 0", "assembly.parents.0.state"), "formed");
}

TEST_F(AtomicAssemblies, SameOwnerKeepsTheOwnerOfFormedMembers) {
  define_plant(R"(, "formation_policy": "atomic", "same_owner": true)");
  reload();
  build_plant(0);
  run("multiblock form 0 0 0 by=alice");
  EXPECT_THAT(query_reasons("assembly form 0 0 2 by=bob"), Contains(StartsWith("other_owner")));
  run("multiblock form 0 0 2 by=alice");
  EXPECT_EQ(query_field("assembly form 0 0 2 by=bob", "assembly.formed_by"), "alice");
}

// The model: a reactor takes up to two of the turbines within 2 blocks that no other plant has.
TEST(AtomicAssemblyModel, RandomLayoutsFormExactlyTheReachableMembers) {
  int success_count = 0;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    StationFixture world;
    world.define_multiblocks("wrench");
    world.define_plant(R"(, "formation_policy": "atomic")");
    world.reload();
    std::map<Pos, bool> is_reactor;
    for (int count = 0; count < 16; ++count)
      is_reactor[random.next_pos({{}, {11, 0, 5}})] = random.next_bool(40);
    std::vector<Pos> reactors;
    std::vector<Pos> free_turbines;
    for (const auto& [pos, reactor] : is_reactor) {
      world.run(fmt::format("setblock {} t:{}", to_text(pos), reactor ? "reactor" : "turbine"));
      (reactor ? reactors : free_turbines).push_back(pos);
    }
    random.shuffle(reactors);
    int64_t formed_count = 0;
    for (const Pos reactor : reactors) {
      const int64_t turbine_count = std::min<int64_t>(2, std::ranges::count_if(free_turbines, [&](Pos pos) {
                                                        return Box::from_pos(reactor).expand(2).contains(pos);
                                                      }));
      const Value reply = world.run("assembly form " + to_text(reactor));
      ASSERT_EQ(get_field(reply, "state"), turbine_count > 0 ? "formed" : "waiting") << "seed " << seed;
      formed_count += turbine_count > 0 ? turbine_count + 1 : 0;
      success_count += turbine_count > 0 ? 1 : 0;
      ASSERT_EQ(world.count_multiblocks(), to_text(formed_count)) << "seed " << seed;
      std::erase_if(free_turbines, [&](Pos pos) {
        return world.query_field("assembly members " + to_text(pos), "assembly") != "null";
      });
      if (random.next_bool(20)) world.restart();
    }
  }
  EXPECT_GT(success_count, 60);
}

}  // namespace
}  // namespace millwright
