#include <filesystem>
#include <fstream>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "simulation/multiblock_system.hpp"

#include "support/random.hpp"
#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

/// Returns the definition of a row of three blocks along x, with the core in the middle.
std::string make_row_json(const std::string& extra_fields = "", const std::string& layers = "AKA") {
  return R"({"layers": [")" + layers + R"("], "keys": {"A": {"any_of": ["a", "b"]}, "K": "k"}, "core": "K")" +
         extra_fields + "}";
}

class Structures : public testing::Test, public SimulationFixture {
protected:
  Value load_definition(const std::string& text, const std::string& id = "t:m") {
    return define(SourceKind::multiblock, id, text).reload();
  }
  void set_blocks(std::initializer_list<std::string> blocks) {
    for (const std::string& block : blocks) run("setblock " + block);
  }
  void build_row(int x = 0) {
    run("fill " + to_text(Pos{x - 1, 0, 0}) + " " + to_text(Pos{x + 1, 0, 0}) + " a keep");
    run("setblock " + to_text(Pos{x, 0, 0}) + " k by=Ann");
  }
  /// Returns text such as `1 t:m formed, 2 t:n dormant`.
  std::string summarize_instances() {
    std::vector<std::string> parts;
    const Value list = run("multiblock instances");
    for (const Value& instance : *list.find("instances")->get<Array>()) {
      parts.push_back(get_field(instance, "id") + ' ' + get_field(instance, "definition") + ' ' +
                      get_field(instance, "state"));
    }
    return join(parts);
  }
};

TEST_F(Structures, GrowthNeverReleasesBlock) {
  load_definition(R"({"layers": [["BA"], ["BA"]], "keys": {"A": "a", "B": "b"}, "optional": ["B"],
           "repeat": [{"layer": 1, "min": 1, "max": 2}]})");
  run("fill 0 0 0 1 1 0 a");
  EXPECT_EQ(summarize_instances(), "1 t:m formed, 2 t:m formed");
}

TEST_F(Structures, OptionalBlockJoinsSymmetricShapeFromAnySide) {
  load_definition(R"({"layers": ["KH"], "keys": {"K": "k", "H": "h"}, "core": "K", "optional": ["H"]})");
  run("setblock 0 0 0 k");
  for (const std::string side : {"1 0 0", "0 0 1", "-1 0 0", "0 0 -1"}) {
    run("setblock " + side + " h");
    EXPECT_EQ(query_field("multiblock at " + side, "instances.0.id"), "1") << side;
    run("clone -1 0 -1 1 0 1 9 0 9");
    const Value copy = run("multiblock at 10 0 10");
    EXPECT_NE(get_field(copy, "instances.0.min"), get_field(copy, "instances.0.max")) << side;
    run("fill 9 0 9 11 0 11 air");
    run("setblock " + side + " air");
  }
}

TEST_F(Structures, OptionalBlockReleasedByOtherInstanceJoinsFromAnySide) {
  load_definition(R"({"layers": ["KH"], "keys": {"K": "k", "H": "h"}, "core": "K", "optional": ["H"]})");
  load_definition(R"({"layers": ["GH"], "keys": {"G": "g", "H": "h"}, "core": "G"})", "t:n");
  set_blocks({"0 0 0 g", "1 0 0 h", "2 0 0 k", "0 0 0 air"});
  EXPECT_EQ(query_field("multiblock at 1 0 0", "instances.0.id"), "2");
}

TEST_F(Structures, OptionalBlockExceedingCountPreservesInstanceId) {
  load_definition(R"({"layers": ["HKH"], "keys": {"K": "k", "H": "h"}, "core": "K", "optional": ["H"],
           "counts": [{"ingredient": "h", "max": 1}]})");
  set_blocks({"0 0 0 k", "1 0 0 h", "-1 0 0 h"});
  EXPECT_EQ(summarize_instances(), "1 t:m formed");
}

TEST_F(Structures, InstancesOfOneDefinitionNeverShareImplicitCore) {
  load_definition(R"({"layers": ["AH"], "keys": {"A": "a", "H": "h"}, "wall_sharing": true})");
  set_blocks({"0 0 0 a", "1 0 0 h", "0 0 1 h"});
  EXPECT_EQ(summarize_instances(), "1 t:m formed");
  EXPECT_EQ(query_field("multiblock explain 0 0 1", "contested.0.owner"), "1");
  run("setblock 1 0 0 air");
  EXPECT_EQ(query_field("multiblock at 0 0 1", "instances.0.id"), "2");
}

TEST_F(Structures, ExplainReportsOwnerThatBlocksGrowth) {
  load_definition(R"({"layers": [["K"], ["A"]], "keys": {"K": "a", "A": "a"}, "core": "K",
           "repeat": [{"layer": 1, "min": 1, "max": 4}]})");
  run("fill 0 0 0 0 1 0 a");
  run("setblock 0 2 0 a");
  EXPECT_EQ(query_field("multiblock explain 0 2 0", "contested.0.owner"), "1");
}

TEST_F(Structures, FormRestoresUnformedBoxAdjacentToBlocksThatViolateCounts) {
  load_definition(
      R"({"shapeless": true, "min_size": [2, 1, 1], "max_size": [3, 1, 1], "keys": {"A": "a", "H": "h"},
           "counts": [{"ingredient": "h", "max": 1}]})");
  set_blocks({"0 0 0 h", "1 0 0 a", "2 0 0 h"});
  run("multiblock unform 0 0 0");
  EXPECT_EQ(query_field("multiblock form 0 0 0", "instances.0.max"), "[1,0,0]");
}

TEST_F(Structures, RevertingDefinitionRestoresOriginalShape) {
  const std::string variants =
      R"({"keys": {"A": "a", "K": "k"}, "core": "K", "formation_mode": "wrench", "variants":
      [{"name": "big", "layers": ["KAA?"]}, {"name": "small", "layers": ["KA"]}]})";
  const std::string box = R"({"shapeless": true, "keys": {"A": "a", "K": "k"}, "core": "K",
                              "formation_mode": "wrench", "max_size": [?, 1, 1]})";
  run("fill 0 0 0 2 0 0 a");
  for (const auto& [text, original_text, modified_text] :
       {std::tuple(variants, "", "A"), std::tuple(box, "3", "2")}) {
    const auto reload_and_get_max_x = [&, text = text](const char* edit) {
      load_definition(std::string(text).replace(text.find('?'), 1, edit));
      return query_field("multiblock instances", "instances.0.max.0");
    };
    reload_and_get_max_x(original_text);
    for (const char* line : {"setblock 0 0 0 air", "setblock 0 0 0 k", "multiblock form 0 0 0"}) run(line);
    EXPECT_EQ(reload_and_get_max_x(modified_text), "1");
    EXPECT_EQ(reload_and_get_max_x(original_text), "2");
  }
}

TEST_F(Structures, InteriorEditsMatchReformingFromScratch) {
  const auto get_tank_cells = [&] {
    const Value reply = run("multiblock at 0 0 0");
    const auto instance = get_simulation().get_system<MultiblockSystem>().multiblocks.find(
        std::stoll(get_field(reply, "instances.0.id")));
    return instance->cells;
  };
  load_definition(R"({"shapeless": true, "min_size": [5, 5, 5], "max_size": [5, 5, 5], "shell": "glass",
           "interior": {"any_of": ["air", "water"]}})");
  run("fill 0 0 0 4 4 4 glass hollow");
  Random random(1);
  for (int iteration = 0; iteration < 50; ++iteration) {
    const Box interior{{1, 1, 1}, {3, 3, 3}};
    run(fmt::format("fill {} {} {}", to_text(random.next_pos(interior)), to_text(random.next_pos(interior)),
                    random.choose({"air", "water"})));
    const CellSet incremental_cells = get_tank_cells();
    run("multiblock unform 0 0 0");
    run("multiblock form 0 0 0");
    ASSERT_EQ(incremental_cells, get_tank_cells());
  }
  EXPECT_EQ(summarize_instances(), "51 t:m formed");
  run("setblock 2 2 2 dirt");
  EXPECT_EQ(summarize_instances(), "");
}

TEST_F(Structures, EditAndFormedPropertyUpdatesEmitOneEvent) {
  load_definition(make_row_json(R"(, "formed_property": "formed")"));
  run("fill -1 0 0 1 0 0 a");
  record_events("block");
  run("setblock 0 0 0 k");
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(to_json(events[0]),
            R"({"event":"block.changed","tick":0,"min":[-1,0,0],"max":[1,0,0],"changed":1})");
}

TEST_F(Structures, BlockSwapPreservesInstanceAndUsesLowestTier) {
  load_definition(make_row_json(
      R"(, "stats": {"speed": 0.1}, "tiers": {"A": [{"ingredient": "a", "stats": {"speed": 0.2}},
      {"ingredient": "b", "stats": {"speed": 2}}]})"));
  build_row();
  run("setblock 1 0 0 b");
  EXPECT_EQ(query_field("multiblock at 0 0 0", "instances.0.stats.speed"), "0.3");
  run("setblock -1 0 0 b");
  restart();
  EXPECT_EQ(query_field("multiblock at 1 0 0", "instances.0"),
            R"({"id":1,"definition":"t:m","state":"formed","min":[-1,0,0],"max":[1,0,0],"core":[0,0,0],)"
            R"("facing":"north","stats":{"speed":2.1},"formed_by":"Ann"})");
}

TEST_F(Structures, ContestedBlockDefersSecondInstanceUntilReleased) {
  load_definition(make_row_json());
  build_row(0);
  build_row(2);
  EXPECT_EQ(query_field("multiblock explain 2 0 0", "contested"),
            R"([{"pos":[1,0,0],"owner":1,"definition":"t:m"}])");
  restart();
  run("setblock -1 0 0 air");
  EXPECT_EQ(summarize_instances(), "2 t:m formed");
}

TEST_F(Structures, UnformPersistsUntilBlockChangeOrFormCommand) {
  load_definition(make_row_json());
  build_row();
  run("multiblock unform 1 0 0");
  restart();
  load_definition(make_row_json(R"(, "priority": 1)"));
  run("setblock 0 0 1 a");
  EXPECT_EQ(query_field("multiblock explain 0 0 0", "reason"), "unformed");
  EXPECT_EQ(query_field("/multilib form 1 0 0", "instances.0.id"), "2");
  run("multiblock unform 0 0 0");
  run("setblock 1 0 0 b");
  EXPECT_EQ(summarize_instances(), "3 t:m formed");
}

TEST_F(Structures, RevertingDefinitionRestoresInstanceAndDigest) {
  load_definition(make_row_json());
  build_row();
  const std::string digest = query_field("digest", "digest");
  record_events("multiblock");
  EXPECT_EQ(get_field(load_definition(make_row_json("", "AKAA")), "slept"), "[1]");
  EXPECT_EQ(get_field(events.at(0), "state"), "dormant");
  EXPECT_EQ(query_field("multiblock explain 0 0 0", "total"), "1");
  load_definition("");
  restart();
  EXPECT_EQ(summarize_instances(), "1 t:m dormant");
  EXPECT_EQ(get_field(load_definition(make_row_json()), "woke"), "[1]");
  EXPECT_EQ(get_field(load_definition(make_row_json("", "KA")), ""),
            R"({"formed":[],"slept":[],"woke":[],"broken":[]})");
  load_definition(make_row_json());
  EXPECT_EQ(query_field("digest", "digest"), digest);
}

TEST_F(Structures, DormantInstanceReformsWhenRepairedAndBreaksWhenDamaged) {
  load_definition(make_row_json());
  build_row(0);
  build_row(10);
  load_definition(make_row_json("", "AKAA"));
  run("setblock -2 0 0 a");
  run("setblock 9 0 0 b");
  EXPECT_EQ(summarize_instances(), "1 t:m formed");
}

TEST_F(Structures, NewDefinitionFormsFromExistingBlocks) {
  build_row(0);
  build_row(100);
  EXPECT_EQ(get_field(load_definition(make_row_json(R"(, "formation_mode": "MANUAL")")), "formed"), "[]");
  EXPECT_EQ(get_field(load_definition(make_row_json(R"(, "activation": "K")")), "formed"), "[1,2]");
  define(SourceKind::multiblock, "t:m", "");
  EXPECT_EQ(get_field(load_definition(make_row_json(), "t:renamed"), ""),
            R"({"formed":[3,4],"slept":[],"woke":[],"broken":[1,2]})");
}

TEST_F(Structures, DirectionalPropertiesRotateWithStructure) {
  load_definition(
      R"({"layers": ["KS", "L "], "keys": {"K": "k", "S": "stairs[facing=east]", "L": "log[axis=z]"}, "core": "K"})");
  for (int x = 0; const std::string facing : {"north", "east", "south", "west"}) {
    const std::string core = to_text(Pos{x += 10, 0, 0});
    EXPECT_EQ(
        query_field(fmt::format("multiblock place t:m {} facing={}", core, facing), "instances.0.facing"),
        facing);
    run("setblock " + core + " air");
    EXPECT_EQ(summarize_instances(), "");
  }
  EXPECT_EQ(query_field("getblock 20 0 1", "block"), "minecraft:stairs[facing=south]");
  EXPECT_EQ(query_field("getblock 19 0 0", "block"), "minecraft:log[axis=x]");
  EXPECT_EQ(run_for_code("multiblock place t:m 0 0 0 facing=up"), "invalid_facing");
}

TEST_F(Structures, CountConstraintsApplyToWholeStructure) {
  load_definition(make_row_json(R"(, "counts": [{"ingredient": "b", "min": 1, "max": 1}])"));
  build_row();
  EXPECT_EQ(query_field("multiblock explain 0 0 0", "counts"),
            R"([{"ingredient":"minecraft:b","min":1,"max":1,"found":0}])");
  run("setblock 1 0 0 b");
  EXPECT_EQ(summarize_instances(), "1 t:m formed");
  run("setblock -1 0 0 b");
  EXPECT_EQ(summarize_instances(), "");
  EXPECT_EQ(query_field("multiblock place t:m 9 9 9", "instances.0.id"), "2");
}

TEST_F(Structures, FormedPropertyTracksInstanceState) {
  define(SourceKind::block, "minecraft:k", R"({"properties": {"lit": [false, true]}})");
  load_definition(make_row_json(R"(, "formed_property": "lit")"));
  build_row();
  run("setblock 1 0 0 b");
  EXPECT_EQ(query_field("getblocks -1 0 0 1 0 0", "palette"),
            R"(["minecraft:a[lit=true]","minecraft:k[lit=true]","minecraft:b[lit=true]"])");
  run("setblock 1 0 0 air");
  EXPECT_EQ(query_field("getblocks -1 0 0 0 0 0", "palette"), R"(["minecraft:a","minecraft:k"])");
}

TEST_F(Structures, TankFormsFromFillOrLastBlockAndPreservesId) {
  load_definition(R"({"shapeless": true, "min_size": [3, 3, 3], "max_size": [20, 20, 20], "shell": "a",
           "interior": {"any_of": ["air", "water"]}, "keys": {"K": "k"}, "core": "K"})");
  run("fill 0 0 0 9 4 6 a hollow");
  EXPECT_EQ(query_field("multiblock explain 0 0 0", "reason"), "no_core");
  run("setblock 0 2 2 k");
  for (const char* block : {"water", "air", "water"}) run(std::string("setblock 3 2 2 ") + block);
  EXPECT_EQ(summarize_instances(), "1 t:m formed");
  run("clone 0 0 0 9 4 6 30 0 0");
  run("setblock 5 4 3 air");
  EXPECT_EQ(query_field("multiblock explain 0 2 2", "mismatches.0.pos"), "[5,4,3]");
  run("setblock 5 4 3 a");
  EXPECT_EQ(summarize_instances(), "2 t:m formed, 3 t:m formed");
  EXPECT_EQ(query_field("multiblock place t:m 90 0 0", "instances.0.core"), "[90,0,0]");
}

TEST_F(Structures, SolidBoxGrowsWithoutChangingId) {
  load_definition(R"({"shapeless": true, "min_size": [2, 2, 2], "max_size": [4, 4, 4], "keys": {"A": "a"}})");
  Box{{}, {2, 2, 2}}.for_each([&](Pos pos) { run("setblock " + to_text(pos) + " a"); });
  run("fill 0 3 0 2 3 2 a");
  EXPECT_EQ(summarize_instances(), "1 t:m formed");
  EXPECT_EQ(query_field("multiblock at 0 0 0", "instances.0.max"), "[2,3,2]");
}

TEST_F(Structures, SymmetricShapePreservesPlacementFacing) {
  load_definition(make_row_json());
  load_definition(R"({"shapeless": true, "shell": "c", "min_size": [3, 3, 3], "max_size": [4, 4, 4]})",
                  "t:box");
  for (int z = 0; const std::string facing : {"north", "east", "south", "west"}) {
    for (const std::string id : {"t:m", "t:box"}) {
      const std::string pos = "0 0 " + to_text(z += 10);
      run(join(std::array<std::string, 4>{"multiblock place", id, pos, "facing=" + facing}, " "));
      const std::string digest = query_field("digest", "digest");
      restart();
      EXPECT_EQ(query_field("digest", "digest"), digest);
      EXPECT_EQ(query_field("multiblock at " + pos, "instances.0.facing"), facing);
    }
  }
}

TEST_F(Structures, RevertingDefinitionThatShiftedCorelessShapePreservesId) {
  const auto make_pair_json = [](const std::string& second) {
    return R"({"layers": ["AB"], "keys": {"A": "a", "B": ")" + second + "\"}}";
  };
  load_definition(make_pair_json("b"));
  for (const char* line : {"setblock -1 0 0 c", "setblock 0 0 0 a", "setblock 1 0 0 b"}) run(line);
  load_definition(make_pair_json("c"));
  load_definition(make_pair_json("b"));
  EXPECT_EQ(summarize_instances(), "1 t:m formed");
  EXPECT_EQ(query_field("multiblock at 1 0 0", "total"), "1");
}

TEST_F(Structures, PlaceGrowsShapeToSatisfyCountsOrChangesNothing) {
  const auto make_tower_json = [](int min_count) {
    return R"({"layers": [["K"], ["X"]], "keys": {"X": {"any_of": ["a", "b"]}, "K": "k"}, "core": "K",
        "repeat": [{"layer": 1, "min": 1, "max": 5}], "counts": [{"ingredient": "b", "min": )" +
           to_text(min_count) + "}]}";
  };
  load_definition(make_tower_json(6));
  EXPECT_EQ(run_for_code("multiblock place t:m 0 0 0"), "unbuildable");
  load_definition(make_tower_json(3));
  EXPECT_EQ(query_field("multiblock place t:m 0 0 0", "changed"), "4");
  EXPECT_EQ(summarize_instances(), "1 t:m formed");
}

TEST_F(Structures, CloneHasFormedPropertyOnlyIfItForms) {
  load_definition(make_row_json(R"(, "formed_property": "lit")"));
  build_row();
  run("clone 0 0 0 0 0 0 10 0 0");
  run("clone -1 0 0 1 0 0 19 0 0");
  EXPECT_EQ(query_field("getblock 10 0 0", "block"), "minecraft:k");
  EXPECT_EQ(query_field("getblock 20 0 0", "block"), "minecraft:k[lit=true]");
  EXPECT_THAT(run_for_reply("multiblock instances limit=1"), HasSubstr("Showing 1 of 2"));
}

TEST_F(Structures, MultiLibAliasesSupportCompletionAndHelp) {
  EXPECT_EQ(query_field(R"(["complete", "multilib a"])", "completions"), R"(["assembly","at"])");
  EXPECT_EQ(query_field(R"(["complete", "multilib assembly m"])", "completions"), R"(["members"])");
  EXPECT_EQ(run_for_reply("help multilib"), run_for_reply("help multiblock"));
  EXPECT_EQ(run_for_reply("help multilib assembly"), run_for_reply("help assembly"));
}

TEST_F(Structures, ExplainRendersMismatchedBlocks) {
  load_definition(
      R"({"layers": [["AAA", "AAA"], ["AKA", "A A"]], "keys": {"A": "a", "K": "k"}, "core": "K"})");
  run("multiblock place t:m 0 0 0");
  run("setblock 1 1 1 dirt");
  const std::string expected =
      "t:m: 1 block is missing or wrong\n"
      "picture\n"
      "  From x=-1 and z=0, north up; ! is missing or wrong, * is another's\n"
      "  y=1      y=0\n"
      "  AAA      AKA\n"
      "  AA!      A A\n"
      "mismatches\n"
      "  pos    expected     found\n"
      "  1 1 1  minecraft:a  minecraft:dirt\n\n";
  for (const char* pos : {"0 0 0", "-1 1 1", "1 1 1"})
    EXPECT_EQ(run_for_reply(std::string("multiblock explain ") + pos), expected);
  EXPECT_EQ(query_field("multiblock info t:m", "materials.0.count"), "10");
}

TEST_F(Structures, OnePassReportsEveryErrorWithLocation) {
  define(SourceKind::multiblock, "t:m",
         "{\"layers\": [\"AXA\"],\n \"keys\": {\"A\": \"#t:none\", \"B\": \"b\"},\n \"rotation\": \"all\"}");
  const std::string report = check_definitions();
  EXPECT_THAT(report, HasSubstr("t:m:1:15: error: the symbol 'X' has no key; add it to 'keys'\n"
                                "    1 | {\"layers\": [\"AXA\"],\n"
                                "      |               ^\n"));
  EXPECT_THAT(report, HasSubstr("t:m:2:16: error: unknown tag #t:none"));
  EXPECT_THAT(report, HasSubstr("t:m:2:27: warning: the key 'B' is not used"));
  EXPECT_THAT(report, HasSubstr("t:m:3:2: error: unknown field 'rotation'; did you mean 'rotations'?"));
}

TEST_F(Structures, MultiLibSampleFilesLoadAndFormOnlyByWrench) {
  const std::filesystem::path samples = SOURCE_DIR "/../shared/samples/multilib";
  if (!exists(samples)) GTEST_SKIP() << samples << " is absent";
  for (const std::string name : {"example_simple", "example_simple_copy"}) {
    std::ifstream file(samples / (name + ".json"));
    define(SourceKind::multiblock, "multilib:" + name, {std::istreambuf_iterator<char>(file), {}});
  }
  EXPECT_EQ(check_definitions(), "");
  reload();
  run("multiblock place multilib:example_simple 0 0 0 facing=east");
  run("clone -1 -3 -1 1 1 1 9 -3 -1");
  EXPECT_EQ(query_field("multiblock explain 10 0 0", "reason"), "wrench");
  run("multiblock form 10 0 0");
  EXPECT_EQ(summarize_instances(), "1 multilib:example_simple formed, 2 multilib:example_simple formed");
}

}  // namespace
}  // namespace millwright
