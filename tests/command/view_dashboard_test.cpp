#include <gtest/gtest.h>

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

class ViewDashboardTest : public testing::Test, public SimulationFixture {
protected:
  ViewDashboardTest() {
    define(SourceKind::block, "t:oven",
           R"({"store": {"capacity": 9}, "power": {"nodes": [{"type": "consumer"}]}})");
    define(SourceKind::block, "t:dynamo", R"({"power": {"nodes": [{"type": "producer", "watts": 10}]}})");
    define(SourceKind::block, "t:lamp", R"({"power": {"nodes": [{"type": "consumer", "watts": 6}]}})");
    define(SourceKind::block, "t:cable", R"({"power": {"nodes": [{"type": "connector"}]}})");
    define(SourceKind::block, "t:pump",
           R"({"pipe": {"kind": "fluid", "color": "red", "extract": {"amount": 1, "ticks": 1}}})");
    define(SourceKind::multiblock, "t:big_oven",
           R"({"layers": ["K"], "keys": {"K": "t:oven"}, "core": "K"})");
    define(SourceKind::recipe, "t:bake",
           R"({"machine": "t:big_oven", "ticks": 99, "watts": 5, "inputs": {"t:dough": 1}})");
    define(SourceKind::multiblock, "t:post",
           R"({"layers": [["C"], ["S"]], "keys": {"C": "gold", "S": "stone"}, "core": "C"})");
    define(SourceKind::assembly, "t:fence", R"({"roles": {"post": {"definition": "t:post", "min": 2}}})");
    define(SourceKind::assembly, "t:yard", R"({"roles": {"fence": {"assembly": "t:fence"}}})");
    reload();
  }

  /// Returns `field` of each item of the list `list_name`, separated by spaces.
  std::string query_column(const std::string& line, const std::string& list_name, std::string_view field) {
    const Value reply = run(line);
    std::string column;
    for (const Value& item : *reply.find(list_name)->get<Array>())
      column.append(column.empty() ? "" : " ").append(get_field(item, field));
    return column;
  }
  std::string query_machines(const std::string& options, std::string_view field) {
    return query_column("view machines " + options, "machines", field);
  }
};

TEST_F(ViewDashboardTest, MachinesAreFilteredByWordsStatusAndReason) {
  for (const char* line : {"setblock 0 0 0 t:oven", "setblock 0 1 0 t:dynamo", "store add 0 0 0 t:dough 1",
                           "setblock 100000 0 0 t:oven", "store add 100000 0 0 t:dough 1",
                           "setblock -9 0 0 t:oven", "multiblock place t:post 20 1 0", "tick step"})
    run(line);
  EXPECT_EQ(query_machines("", "status"), "running stopped stopped stopped");
  EXPECT_EQ(query_machines("status=stopped", "reason"), "no_power no_inputs no_assembly");
  EXPECT_EQ(query_machines("reason=no_power", "core"), "[100000,0,0]");
  EXPECT_EQ(query_machines("reason=no_inputs", "message"), query_field("machine info -9 0 0", "message"));
  EXPECT_EQ(query_machines("search=post", "message"),
            query_field("assembly explain 20 1 0", "reasons.0.message"));
  EXPECT_EQ(query_machines(R"("search=Oven BIG" near=90000,0,0)", "id"), "2 1 3");
  EXPECT_EQ(query_machines("search=oven limit=1 offset=1", "recipe"), "t:bake");
  EXPECT_EQ(query_field("view machines search=oven status=running", "stopped"), "2");
  EXPECT_EQ(query_field("view machines search=kiln", "total"), "0");
  EXPECT_EQ(query_field("view structures -9 0 0 0 0 0", "structures.1.reason"), "no_inputs");
  EXPECT_EQ(run_for_code("view machines near=0,9999,0"), "out_of_bounds");
}

TEST_F(ViewDashboardTest, NestedAssembliesPrecedeTheirMembers) {
  run("setblock 9 0 0 t:oven");
  run("fill 0 0 0 1 0 0 stone");
  run("fill 0 1 0 1 1 0 gold");
  EXPECT_EQ(query_machines("", "definition"), "t:yard t:fence t:post t:post t:big_oven");
  EXPECT_EQ(query_machines("", "depth"), "0 1 2 2 0");
  EXPECT_EQ(query_machines("search=yard", "max"), "[1,1,0]");
  EXPECT_EQ(query_field("view structures 0 0 0 1 1 0", "structures.1.assembly.parent.definition"), "t:yard");
}

TEST_F(ViewDashboardTest, NetworksAreSortedBySizeOrDistance) {
  for (const char* line : {"setblock 0 0 0 t:dynamo", "setblock 1 0 0 t:lamp", "setblock 50 0 0 t:dynamo",
                           "fill 51 0 0 52 0 0 t:lamp", "setblock 9 9 9 t:cable", "tick step 3"})
    run(line);
  EXPECT_EQ(query_column("view networks", "networks", "demand"), "12 6");
  EXPECT_EQ(query_column("view networks near=3,0,0", "networks", "demand"), "6 12");
  EXPECT_EQ(query_column("view networks overloaded=true", "networks", "pos"), "[50,0,0]");
  EXPECT_EQ(query_column("view networks id=" + query_field("power network 1 0 0", "id"), "networks", "pos"),
            "[0,0,0]");
  EXPECT_EQ(query_field("view networks", "tick"), "3");
}

TEST_F(ViewDashboardTest, PartsExcludeFormedBlocksAndOversizedGroups) {
  run("multiblock place t:post 0 1 0");
  run("fill 4 0 0 5 0 0 stone");
  run("setblock 7 0 0 stone");
  run("setblock 2 0 0 dirt");
  run("fill 9 0 9 20 0 20 stone");
  EXPECT_EQ(query_field("view parts 0 0 0 9 9 9", "parts"), "[[7,0,0],[4,0,0]]");
  run("setblock 0 1 0 air");
  EXPECT_EQ(query_field("view parts 0 0 0 3 9 9", "parts"), "[[0,0,0]]");
}

TEST_F(ViewDashboardTest, BlockAppearanceIncludesPipesAndStores) {
  EXPECT_EQ(to_json(*run("view block t:pump").find("pipe")),
            R"({"kind":"fluid","color":"red","extracts":true})");
  EXPECT_EQ(query_field("view block t:oven", "store"), "true");
}

TEST_F(ViewDashboardTest, ShapeGivesEachVariantAtEachSize) {
  define(SourceKind::multiblock, "t:mast", R"({"keys": {"L": "oak_log[axis=y]", "T": "glass"},
      "variants": [{"name": "short", "layers": [["T"], ["L"]]}, {"name": "wide", "layers": [["TT"], ["LL"]]}],
      "repeat": [{"layer": 1, "min": 1, "max": 3}]})");
  reload();
  EXPECT_EQ(query_field("view shape t:mast", "layers"), R"([["T"],["L"]])");
  EXPECT_EQ(query_field("view shape t:mast variant=1 growth=999999999999", "layers"),
            R"([["TT"],["LL"],["LL"],["LL"]])");
  EXPECT_EQ(query_field("view shape t:mast", "max_growth"), "2");
  EXPECT_EQ(query_column("view shape t:mast", "legend", "block"), "minecraft:oak_log minecraft:glass");
  EXPECT_EQ(run_for_code("view shape t:mast variant=2"), "invalid_argument");
}

TEST_F(ViewDashboardTest, ShapeOfABoxHasNoBlockInItsAirInterior) {
  define(SourceKind::multiblock, "t:tank", R"({"shapeless": true, "min_size": [3, 3, 3], "shell": "glass",
      "edges": "iron", "interior": "air", "keys": {"K": "hopper"}, "core": "K"})");
  reload();
  const std::string line = "view shape t:tank growth=1";
  EXPECT_EQ(query_column(line, "legend", "roles.0"), "core shell edges interior");
  EXPECT_EQ(query_column(line, "legend", "count"), "1 23 32 8");
  EXPECT_EQ(query_column(line, "legend", "block"), "minecraft:hopper minecraft:glass minecraft:iron null");
  EXPECT_EQ(query_field(line, "legend.3.ingredient"), "minecraft:air");
}

}  // namespace
}  // namespace millwright
