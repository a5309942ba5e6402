#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

class ShapeRules : public testing::Test, public SimulationFixture {
protected:
  void load_definition(const std::string& text, const std::string& id = "t:m") {
    define(SourceKind::multiblock, id, text).reload();
  }
  void set_blocks(std::initializer_list<std::string> blocks) {
    for (const std::string& block : blocks) run("setblock " + block);
  }
  /// Returns a field of the first instance at the origin.
  std::string query_instance(const std::string& field) {
    return query_field("multiblock at 0 0 0", "instances.0." + field);
  }
  std::string count_instances() { return query_field("multiblock instances", "total"); }
  std::string check_definition(const std::string& text) {
    define(SourceKind::multiblock, "t:m", text);
    return check_definitions();
  }
};

constexpr auto tower_json = R"({"layers": [["XX"], ["KC"]], "core": "K", "rotations": "none",
    "keys": {"K": "k", "C": {"any_of": ["a", "h"]}, "X": {"any_of": ["a", "h"]}},
    "repeat": [{"layer": 0, "min": 2, "max": 5}],
    "counts": [{"ingredient": "h", "symbol": "X", "per": "layer", "min": 1, "max": 1}]})";

TEST_F(ShapeRules, UniformSymbolRequiresOneBlockIdAndExplainNamesTheOddBlock) {
  load_definition(R"({"layers": ["KCCC"], "keys": {"K": "k", "C": {"any_of": ["a", "b"]}}, "core": "K",
      "uniform": ["C"], "counts": [{"ingredient": "b", "min": 1}]})");
  run("multiblock place t:m 0 0 0");
  EXPECT_EQ(query_field("getblock 2 0 0", "block"), "minecraft:b");
  run("setblock 2 0 0 a");
  EXPECT_EQ(count_instances(), "0");
  EXPECT_EQ(query_field("multiblock explain 0 0 0", "reason"), "uniform");
  EXPECT_EQ(query_field("multiblock explain 0 0 0", "mismatches"),
            R"([{"pos":[2,0,0],"expected":"minecraft:b","found":"minecraft:a"}])");
  run("setblock 2 0 0 b[lit=true]");
  EXPECT_EQ(count_instances(), "1");
  EXPECT_EQ(query_field("multiblock info t:m", "uniform"), R"(["C"])");
}

TEST_F(ShapeRules, HorizontalRepeatPlacesGrowsAndExplainsInEveryFacing) {
  load_definition(R"({"layers": ["KAB"], "keys": {"K": "k", "A": "a", "B": "b"}, "core": "K",
      "repeat": [{"axis": "x", "index": 1, "min": 3, "max": 15}]})");
  EXPECT_EQ(query_field("multiblock info t:m", "repeat"), R"([{"axis":"x","index":1,"min":3,"max":15}])");
  for (const auto& [facing, step] : {std::pair("north", Pos{1, 0, 0}), std::pair("east", Pos{0, 0, 1}),
                                     std::pair("south", Pos{-1, 0, 0}), std::pair("west", Pos{0, 0, -1})}) {
    EXPECT_EQ(query_field(fmt::format("multiblock place t:m 0 0 0 facing={}", facing), "changed"), "5");
    set_blocks({to_text(step * 4) + " a", to_text(step * 6) + " b"});
    EXPECT_EQ(query_field("multiblock explain 0 0 0", "total"), "1");
    set_blocks({to_text(step * 5) + " a"});
    restart();
    EXPECT_EQ(query_field("multiblock at " + to_text(step * 6), "instances.0.facing"), facing);
    run("fill -6 0 -6 6 0 6 air");
  }
}

TEST_F(ShapeRules, PerLayerCountAppliesOnlyToLayersWithItsSymbol) {
  load_definition(tower_json);
  run("multiblock place t:m 0 0 0");
  run("fill 0 3 0 1 3 0 a");
  EXPECT_EQ(query_instance("max"), "[1,2,0]");
  set_blocks({"0 3 0 h", "1 0 0 h"});
  EXPECT_EQ(query_instance("max"), "[1,3,0]");
  EXPECT_EQ(query_instance("id"), "1");
  run("fill 0 2 0 1 2 0 h");
  EXPECT_EQ(
      query_field("multiblock explain 0 0 0", "counts"),
      R"([{"ingredient":"minecraft:h","min":1,"max":1,"symbol":"X","per":"layer","layer":1,"found":2}])");
}

TEST_F(ShapeRules, InfoListsTheMaterialsThatSatisfyCounts) {
  load_definition(tower_json);
  EXPECT_EQ(query_field("multiblock info t:m", "materials"),
            R"([{"count":1,"block":"minecraft:k","ingredient":"minecraft:k","optional":false},)"
            R"({"count":3,"block":"minecraft:a","ingredient":"minecraft:a or minecraft:h","optional":false},)"
            R"({"count":2,"block":"minecraft:h","ingredient":"minecraft:h","optional":false}])");
}

TEST_F(ShapeRules, TankHasEdgesAndStatsThatFollowEdits) {
  load_definition(R"({"shapeless": true, "min_size": [3, 3, 3], "max_size": [9, 9, 9], "edges": "frame",
      "shell": {"any_of": ["glass", "frame"]}, "interior": {"any_of": ["air", "rod"]},
      "stats": {"burn": {"per_block": 0.5, "ingredient": "rod"}, "capacity": {"per_volume": 1000}}})");
  run("multiblock place t:m 0 0 0");
  EXPECT_EQ(query_field("multiblock info t:m", "materials.1.count"), "20");
  EXPECT_EQ(query_field("multiblock info t:m", "stats.capacity"), R"({"per_volume":1000})");
  EXPECT_EQ(query_instance("stats"), R"({"burn":0,"capacity":27000})");
  run("setblock 1 1 1 rod");
  EXPECT_EQ(query_instance("stats"), R"({"burn":0.5,"capacity":27000})");
  run("setblock 1 0 0 glass");
  EXPECT_EQ(query_field("multiblock explain 0 0 0", "mismatches"),
            R"([{"pos":[1,0,0],"expected":"minecraft:frame","found":"minecraft:glass"}])");
  run("fill 0 0 0 3 2 2 frame hollow");
  EXPECT_EQ(query_instance("stats"), R"({"burn":0,"capacity":36000})");
}

TEST_F(ShapeRules, SmallerBoxFormsIfTheLargestViolatesCounts) {
  load_definition(R"({"shapeless": true, "min_size": [2, 1, 1], "max_size": [9, 1, 1], "rotations": "none",
      "keys": {"A": "a", "H": "h", "K": "k"}, "core": "K", "counts": [{"ingredient": "h", "max": 1}]})");
  run("fill 1 0 0 5 0 0 a");
  set_blocks({"2 0 0 h", "4 0 0 h", "0 0 0 k"});
  EXPECT_EQ(query_instance("max"), "[3,0,0]");
}

TEST_F(ShapeRules, TiersApplyToAKeyThatOnlyCountsUse) {
  const std::string rules = R"("core": "K", "counts": [{"ingredient": "H", "min": 1}],
      "keys": {"K": "k", "X": {"any_of": ["a", "h", "g"]}, "H": {"any_of": ["h", "g"]}},
      "tiers": {"H": [{"ingredient": "h", "stats": {"volts": 32}}, {"ingredient": "g", "stats": {"volts": 128}}]}})";
  for (const std::string shape :
       {R"({"layers": ["KXX"], )", R"({"shapeless": true, "max_size": [3, 1, 1], )"}) {
    EXPECT_EQ(check_definition(shape + rules), "");
    reload();
    set_blocks({"1 0 0 a", "2 0 0 g", "0 0 0 k"});
    EXPECT_EQ(query_instance("stats.volts"), "128");
    run("setblock 1 0 0 h");
    EXPECT_EQ(query_instance("stats.volts"), "32");
  }
}

TEST_F(ShapeRules, OverridesAdaptAnImportedShape) {
  load_definition(
      R"({"pattern": {"type": "multilib:hollow_cube", "width": 3, "height": 1, "depth": 2, "shell": "a"},
      "replace": {"a": {"any_of": ["b", "a"]}}, "core_at": [1, 0, 0], "keys": {"H": "h"}, "optional": ["H"],
      "overrides": [{"at": [2, 0, 1], "ingredient": "H"}, {"at": [0, 0, 1], "ingredient": "g"}]})");
  EXPECT_EQ(query_field("multiblock place t:m 0 0 0", "instances.0.min"), "[-1,0,0]");
  EXPECT_EQ(query_field("getblocks -1 0 0 1 0 1", "palette"),
            R"(["minecraft:a","minecraft:g","minecraft:h"])");
  set_blocks({"0 0 0 b", "1 0 0 b", "1 0 1 air"});
  EXPECT_EQ(query_instance("id"), "1");
  EXPECT_EQ(query_instance("core"), "[0,0,0]");
  run("setblock -1 0 1 a");
  EXPECT_EQ(count_instances(), "0");
}

TEST_F(ShapeRules, HigherPriorityMatchReplacesTheStructureOnItsCore) {
  const auto make_json = [](std::string_view layers, std::string_view fields) {
    return fmt::format(R"({{{}, "keys": {{"A": "a", "K": "k"}}, "core": "K"{}}})", layers, fields);
  };
  load_definition(make_json(R"("layers": ["AKA"])", ""), "t:small");
  for (const std::string_view shape :
       {R"("layers": ["AKAA"])", R"("shapeless": true, "min_size": [4, 1, 1], "max_size": [5, 1, 1])",
        R"("layers": ["AKA"], "repeat": [{"axis": "x", "index": 2, "min": 2, "max": 3}])"}) {
    for (const std::string_view mode : {"automatic", "wrench"}) {
      load_definition(make_json(shape, fmt::format(R"(, "priority": 1, "formation_mode": "{}")", mode)),
                      "t:large");
      set_blocks({"-1 0 0 a", "0 0 0 k", "1 0 0 a", "2 0 0 a"});
      EXPECT_EQ(query_instance("definition"), mode == "wrench" ? "t:small" : "t:large") << shape;
      run("multiblock form 0 0 0");
      EXPECT_EQ(query_instance("definition"), "t:large") << shape;
      EXPECT_EQ(count_instances(), "1");
      run("setblock 2 0 0 air");
      EXPECT_EQ(query_instance("definition"), "t:small");
      run("fill -1 0 0 2 0 0 air");
    }
  }
}

TEST_F(ShapeRules, PlaceFormsItsOwnDefinitionEvenIfItContainsAHigherPriorityOne) {
  load_definition(R"({"layers": ["KA"], "keys": {"A": "a", "K": "k"}, "core": "K", "priority": 1})",
                  "t:small");
  load_definition(R"({"layers": ["KAA"], "keys": {"A": "a", "K": "k"}, "core": "K"})");
  EXPECT_EQ(query_field("multiblock place t:m 0 0 0", "instances.0.definition"), "t:m");
}

TEST_F(ShapeRules, LargerVariantReplacesTheFormedOneAndKeepsItsId) {
  const std::string variants = R"({"keys": {"A": "a", "K": "k"}, "core": "K", "variants":
      [{"name": "small", "layers": ["KA"]}, {"name": "large", "layers": ["KAA"]}])";
  load_definition(variants + "}");
  set_blocks({"0 0 0 k", "1 0 0 a"});
  EXPECT_EQ(query_instance("variant"), "small");
  restart();
  run("setblock 2 0 0 a");
  EXPECT_EQ(query_instance("variant"), "large");
  load_definition(variants + R"(, "formation_mode": "wrench"})");
  EXPECT_EQ(query_instance("variant"), "large");
  EXPECT_EQ(query_instance("id"), "1");
  run("clone 0 0 0 2 0 0 0 5 0");
  record_events("multiblock");
  EXPECT_EQ(query_field("multiblock form 0 5 0", "instances.0.variant"), "large");
  EXPECT_EQ(events.size(), 1);
}

TEST_F(ShapeRules, InvalidRulesAreReportedWithTheirCause) {
  const std::string layers = R"({"layers": ["KA"], "keys": {"A": "a", "K": "k"}, )";
  const std::string pattern = R"({"pattern": {"type": "multilib:sphere", "radius": 1, "ingredient": "a"}, )";
  const std::vector<std::pair<std::string, std::string>> cases{
      {layers + R"("uniform": ["Z"]})", "the symbol 'Z' has no key"},
      {layers + R"("counts": [{"ingredient": "a", "per": "row"}]})", "'per' must be"},
      {layers + R"("repeat": [{"axis": "x", "index": 2}]})", "'index' must be"},
      {layers + R"("repeat": [{"axis": "x", "layer": 0}]})", "give either 'layer', or 'axis' and 'index'"},
      {layers + R"("repeat": [{"axis": "x", "index": 1}, {"layer": 0}]})", "must have the same axis"},
      {layers + R"("repeat": [{"axis": "x", "index": 1, "max": 128}]})", "the length is 129 blocks"},
      {layers + R"("edges": "a"})", R"('edges' needs "shapeless": true)"},
      {layers + R"("core_at": [0, 0, 0]})", "'core_at' needs 'structure' or 'pattern'"},
      {layers + R"("stats": {"s": {}}})", "'per_block' or 'per_volume'"},
      {layers + R"("stats": {"s": {"per_block": 1}}})", "'ingredient'"},
      {layers + R"("stats": {"s": {"per_volume": 1e14}}})", "the largest volume, 2"},
      {pattern + R"("core_at": [0, 0, 3]})",
       "the cell 0 0 3 is outside the shape, which spans 0 0 0 to 2 2 2"},
      {pattern + R"("core_at": [0, 0, 0]})", "the cell 0 0 0 may be empty"},
      {pattern + R"("replace": {"b": "a"}})", "the shape holds no minecraft:b"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(check_definition(text), HasSubstr(message)) << text;
}

}  // namespace
}  // namespace millwright
