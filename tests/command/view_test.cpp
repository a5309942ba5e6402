#include <gtest/gtest.h>

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

class ViewTest : public testing::Test, public SimulationFixture {
protected:
  ViewTest() {
    define(SourceKind::block, "t:cable",
           R"({"color": "red", "power": {"nodes": [{"type": "connector", "faces": ["front"]}]}})");
    define(SourceKind::block, "t:dynamo", R"({"power": {"nodes": [{"type": "producer", "watts": 10}]}})");
    define(SourceKind::block, "t:lamp", R"({"power": {"nodes": [{"type": "consumer", "watts": 10}]}})");
    define(SourceKind::block, "t:cell", R"({"power": {"nodes": [{"type": "battery", "capacity": 80}]}})");
    define(SourceKind::block, "t:and", R"({"signal": {"type": "gate", "op": "and"}})");
    define(SourceKind::block, "t:torch", R"({"signal": {"type": "constant"}})");
    define(SourceKind::multiblock, "t:post",
           R"({"layers": [["C"], ["S"]], "keys": {"C": "gold", "S": "stone"}, "core": "C"})");
    define(SourceKind::assembly, "t:fence", R"({"roles": {"post": {"definition": "t:post", "min": 2}}})");
    reload();
  }
  std::string query_json(const std::string& line, std::string_view field) {
    return to_json(*run(line).find(field));
  }
};

TEST_F(ViewTest, ListsOnlyNonEmptySections) {
  run("fill -1 0 0 0 0 0 stone");
  run("setblock 30000000 2047 0 stone");
  EXPECT_EQ(query_json("view sections", "sections"), "[[-16,0,0],[0,0,0],[30000000,2032,0]]");
  EXPECT_EQ(query_json("view sections from=15,0,0 to=99,0,0", "sections"), "[[0,0,0]]");
  run("setblock 0 0 0 air");
  EXPECT_EQ(query_field("view sections", "total"), "2");
}

TEST_F(ViewTest, AppearanceRotatesWithBlockAndInternsNoState) {
  const size_t state_count = get_simulation().get_block_states().size();
  EXPECT_EQ(query_json("view block t:and[facing=east]", "signal"),
            R"({"type":"gate","op":"and","output":"east","inputs":["north","south"]})");
  EXPECT_EQ(query_json("view block t:cable[facing=up]", "power"), R"({"role":"cable","ports":["up"]})");
  EXPECT_EQ(query_field("view block t:cable", "color"), "red");
  EXPECT_EQ(get_simulation().get_block_states().size(), state_count);
}

TEST_F(ViewTest, StatesAreListedInBlockOrder) {
  for (const char* block :
       {"0 0 0 t:dynamo", "1 0 0 t:lamp", "2 0 0 t:lamp", "0 1 1 t:torch", "2 1 1 t:cell"})
    run(std::string("setblock ") + block);
  run("power set 2 1 1 stored=11");
  run("tick step");
  const auto format_network_field = [&](const std::string& pos) {
    return R"("network":)" + query_field("power network " + pos, "id");
  };
  EXPECT_EQ(query_json("view states 0 0 0 2 1 1", "palette"),
            R"([{},{"active":true,)" + format_network_field("0 0 0") + R"(},{"active":false,)" +
                format_network_field("0 0 0") + R"(},{"on":true},{)" + format_network_field("2 1 1") +
                R"(,"charge":0.25}])");
  EXPECT_EQ(query_json("view states 0 0 0 2 1 1", "runs"), "[[1,2],[2,1],[0,6],[3,1],[0,1],[4,1]]");
  EXPECT_EQ(run_for_code("view states 0 0 0 99 99 99"), "too_large");
  EXPECT_EQ(run_for_code("view structures 0 5000 0 0 5000 0"), "out_of_bounds");
}

TEST_F(ViewTest, StructureIsListedByCoreAndUnmatchedCoreIsUnformed) {
  run("fill 0 0 0 1 0 0 stone");
  run("fill 0 1 0 2 1 0 gold");
  EXPECT_EQ(query_field("view structures 0 0 0 9 0 9", "total"), "0");
  EXPECT_EQ(query_field("view structures 1 1 0 9 9 9", "total"), "1");
  EXPECT_EQ(query_field("view structures 1 1 0 9 9 9", "structures.0.assembly.master.id"), "1");
  EXPECT_EQ(query_json("view structures 0 0 0 9 9 9", "unformed"), "[[2,1,0]]");
  EXPECT_EQ(query_json("view assemblies", "definitions"), R"(["t:fence"])");
}

TEST_F(ViewTest, UnformedCoresAreTruncatedInPositionOrder) {
  run("fill 0 1 0 1 1 63 gold");
  const Value cores = *run("view structures 0 0 0 63 1 63").find("unformed");
  EXPECT_EQ(cores.get<Array>()->size(), 64);
  EXPECT_EQ(get_field(cores, "63"), "[0,1,63]");
}

}  // namespace
}  // namespace millwright
