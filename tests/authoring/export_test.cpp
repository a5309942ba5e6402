#include <gmock/gmock.h>

#include "millwright/builders.hpp"

#include "support/random.hpp"
#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

std::string format_pos_argument(Pos pos) {
  return ' ' + to_text(pos) + ' ';
}

TEST(Export, ExportedBoxLoadsFormsAndPlacesIdenticalBlocks) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    SimulationFixture scene;
    scene
        .define(SourceKind::block, "t:pipe",
                R"({"properties": {"axis": ["x", "y", "z"], "open": [false, true]}})")
        .reload();
    Box{{}, {6, 4, 5}}.for_each([&](Pos pos) {
      const std::vector<std::string> blocks{"air",
                                            "stone",
                                            "stairs[facing=west]",
                                            "stairs",
                                            "t:pipe",
                                            "t:pipe[axis=y,open=true]",
                                            "other:b" + to_text(random.next_int(0, 200))};
      scene.run("setblock" + format_pos_argument(pos) + random.choose(blocks));
    });
    scene.run("setblock 3 2 3 stone");
    const std::string text = scene.query_field("multiblock export -9 -9 -9 9 9 9 core=3,2,3", "text");
    EXPECT_EQ(scene.define(SourceKind::multiblock, "t:copy", text).check_definitions(), "");
    scene.reload();
    EXPECT_EQ(scene.query_field("multiblock at 3 2 3", "instances.0.core"), "[3,2,3]");
    scene.run("multiblock place t:copy 103 2 3");
    EXPECT_EQ(scene.query_field("getblocks 100 0 0 106 4 5", "runs"),
              scene.query_field("getblocks 0 0 0 6 4 5", "runs"));
    EXPECT_EQ(scene.query_field("getblocks 100 0 0 106 4 5", "palette"),
              scene.query_field("getblocks 0 0 0 6 4 5", "palette"));
  }
}

TEST(Export, OmitsTheFormedProperty) {
  SimulationFixture scene;
  scene.define(SourceKind::block, "t:wall", R"({"properties": {"formed": [false, true]}})");
  scene.define(SourceKind::multiblock, "t:m",
               R"({"layers": ["WW"], "keys": {"W": "t:wall"}, "formed_property": "formed"})");
  scene.reload();
  scene.run("multiblock place t:m 0 0 0");
  ASSERT_EQ(scene.query_field("getblock 0 0 0", "block"), "t:wall[formed=true]");
  EXPECT_EQ(to_json(*parse_json(scene.query_field("multiblock export 0 0 0 1 0 0", "text")).value),
            R"({"layers":[["WW"]],"keys":{"W":"t:wall"}})");
  EXPECT_EQ(scene.run_for_code("multiblock export 5 5 5 6 6 6"), "nothing_to_export");
  EXPECT_EQ(scene.run_for_code("multiblock export 0 0 0 128 0 0"), "too_large");
  EXPECT_EQ(scene.run_for_code("multiblock export 0 0 0 1"), "invalid_argument");
  EXPECT_EQ(scene.run_for_code("assembly export 9 9 9"), "no_structure");
}

TEST(Export, SelectedMembersFormTheExportedAssembly) {
  for (int seed = 0; seed < 30; ++seed) {
    Random random(seed);
    SimulationFixture scene;
    const std::vector<std::string> block_ids{"a:unit", "b:unit", "a:pump"};
    for (const std::string& block_id : block_ids) {
      scene.define(SourceKind::multiblock, block_id,
                   R"({"layers": ["X"], "keys": {"X": ")" + block_id + "\"}}");
    }
    scene.reload();
    std::string member_arguments;
    std::set<Pos> occupied;
    for (int count = 0; count <= seed % 10; ++count) {
      const Pos pos = random.next_pos({{}, {1 + seed, 1, 2}});
      member_arguments += format_pos_argument(pos);
      if (occupied.insert(pos).second)
        scene.run("setblock" + format_pos_argument(pos) + random.choose(block_ids));
    }
    EXPECT_EQ(scene
                  .define(SourceKind::assembly, "a:all",
                          scene.query_field("assembly export" + member_arguments, "text"))
                  .check_definitions(),
              "");
    scene.reload();
    EXPECT_EQ(scene.query_field("assembly list", "assemblies.0.members"), to_text(occupied.size())) << seed;
    EXPECT_EQ(scene.query_field("assembly export 1", "text"),
              scene.query_field("assembly export a:all", "text"));
  }
}

/// Executes a statement and returns its source text.
#define EXECUTED(...) (__VA_ARGS__, std::string(#__VA_ARGS__ ";"))

std::string remove_whitespace(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

TEST(Export, CppIsTheCodeThatBuildsTheDefinition) {
  Declarations declarations;
  // clang-format off
  const std::string multiblock = EXECUTED(declarations.add(millwright::MultiblockBuilder("t:m")
      .layer({"\"é", "\\é"}).layer({"é"})
      .key("\"", "stone").key("\\", "dirt").key("é", "sand")
      .core("\\").set("mirror", true).set("name", "a\012b").set_json("stats", R"({"heat":0.1})")
      .build()));
  const std::string assembly = EXECUTED(declarations.add(millwright::AssemblyBuilder("t:a")
      .role("a", "t:m").role("b", "t:m", 0, 3)
      .proximity("a", "b", 4).connection("b", "b", millwright::ConnectionType::port_link, false)
      .master_role("a").break_policy(millwright::BreakPolicy::partial_hold)
      .build()));
  // clang-format on
  Sources sources;
  Diagnostics diagnostics;
  declarations(sources, diagnostics);
  SimulationFixture scene;
  scene.define(SourceKind::multiblock, "t:m", sources.find(SourceKind::multiblock, Id("t:m"))->text);
  scene.define(SourceKind::assembly, "t:a", sources.find(SourceKind::assembly, Id("t:a"))->text).reload();
  EXPECT_EQ(remove_whitespace(scene.query_field("multiblock export t:m as=cpp", "text")),
            remove_whitespace(multiblock));
  EXPECT_EQ(remove_whitespace(scene.query_field("assembly export t:a as=cpp", "text")),
            remove_whitespace(assembly));
}

}  // namespace
}  // namespace millwright
