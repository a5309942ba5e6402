#include <fmt/core.h>
#include <gmock/gmock.h>
#include <zlib.h>

#include "multiblock/nbt.hpp"

#include "support/nbt_bytes.hpp"
#include "support/simulation_fixture.hpp"
#include "support/temp_directory.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;
using namespace nbt_bytes;
using namespace std::string_literals;

std::string format_pattern(const std::string& type, const std::string& parameters) {
  return R"({"type": "multilib:)" + type + "\", " + parameters + "}";
}

std::string format_stone_pattern(const std::string& type, const std::string& parameters) {
  return format_pattern(type, parameters + R"(, "ingredient": {"block": "stone"})");
}

std::string format_composite(const std::vector<std::pair<std::string, std::string>>& operations) {
  std::string items;
  for (const auto& [op, provider] : operations)
    items += fmt::format(R"({{"op": "{}", "provider": {}}},)", op, provider);
  return format_pattern("composite", R"("operations": [)" + items + "]");
}

SimulationFixture& define_pattern(SimulationFixture& scene, const std::string& text,
                                  const std::string& extra_fields = "") {
  return scene.define(SourceKind::multiblock, "t:m", R"({"pattern": )" + text + extra_fields + "}");
}

TEST(Patterns, HaveTheExpectedSizeAndBlockCountAndForm) {
  const std::string cube =
      format_pattern("hollow_cube", R"("width": 3, "height": 3, "depth": 3, "shell": "stone")");
  const std::string ball = format_stone_pattern("sphere", R"("radius": 1)");
  // The counts for round shapes are lattice point counts: OEIS A000328 for discs and A000605 for balls.
  const std::vector<std::tuple<std::string, std::string, int>> cases{
      {format_stone_pattern("sphere", R"("radius": 3)"), "[7,7,7]", 123},
      {format_pattern("sphere", R"("value": {"radius": 2, "ingredient": "stone"})"), "[5,5,5]", 33},
      {format_stone_pattern("hollow_sphere", R"("radius": 2)"), "[5,5,5]", 33 - 7},
      {format_stone_pattern("dome", R"("radius": 3)"), "[7,4,7]", (123 + 29) / 2},
      {format_stone_pattern("hollow_dome", R"("radius": 2, "floor": true)"), "[5,3,5]", (33 + 13) / 2 - 1},
      {format_stone_pattern("cylinder", R"("radius": 2, "height": 3)"), "[5,3,5]", 13 * 3},
      {format_stone_pattern("cone", R"("base_radius": 3, "height": 4)"), "[7,4,7]", 29 + 13 + 5 + 1},
      {format_stone_pattern("pyramid", R"("base_size": 5)"), "[5,3,5]", 25 + 9 + 1},
      {format_stone_pattern("pyramid", R"("base_size": 4)"), "[4,2,4]", 16 + 4},
      {format_stone_pattern("ring", R"("outer_radius": 3, "inner_radius": 2, "height": 2)"), "[7,2,7]",
       (29 - 9) * 2},
      {format_stone_pattern("torus", R"("major_radius": 2, "minor_radius": 1)"), "[7,3,7]", 28 + 2 * 4},
      {format_stone_pattern("prism", R"("sides": 4, "radius": 3, "height": 2)"), "[7,2,7]", 25 * 2},
      {format_pattern("hollow_cube",
                      R"("width": 3, "height": 4, "depth": 5, "shell": "stone", "interior": "dirt")"),
       "[3,4,5]", 60},
      {format_composite({{"union", cube}, {"subtract", ball}}), "[3,3,3]", 26 - 6},
      {format_composite({{"union", cube}, {"intersect", ball + R"(, "dy": 1)"}}), "[3,1,3]", 5},
      {format_composite({{"union", ball}, {"UNION", format_composite({{"union", ball}}) + R"(, "dx": -5)"}}),
       "[8,3,3]", 14},
  };
  for (const auto& [text, size, block_count] : cases) {
    SCOPED_TRACE(text);
    SimulationFixture scene;
    EXPECT_EQ(define_pattern(scene, text).check_definitions(), "");
    scene.reload();
    EXPECT_EQ(scene.query_field("multiblock info t:m", "size"), size);
    EXPECT_EQ(scene.query_field("multiblock place t:m 0 0 0 facing=east", "changed"), to_text(block_count));
    EXPECT_EQ(scene.query_field("status", "multiblocks"), "1");
  }
}

TEST(Patterns, HollowShapesEncloseTheirInterior) {
  for (const std::string type : {"hollow_sphere", "hollow_dome"}) {
    for (int radius = 2; radius <= 12; ++radius) {
      SimulationFixture scene;
      define_pattern(scene, format_stone_pattern(type, (type == "hollow_dome" ? R"("floor": true, "radius": )"
                                                                              : R"("radius": )") +
                                                           to_text(radius)))
          .reload();
      scene.run("multiblock place t:m 0 0 0");
      const World& world = scene.get_simulation().get_world();
      const Pos centre{radius, type == "hollow_dome" ? 1 : radius, radius};
      ASSERT_EQ(world.get(centre), air);
      std::vector<Pos> pending{centre};
      for (HashSet<Pos> visited; !pending.empty();) {
        const Pos pos = pending.back();
        pending.pop_back();
        ASSERT_TRUE(Box::from_pos(centre).expand(radius).contains(pos)) << type << radius;
        for (const Direction direction : all_directions) {
          const Pos next = pos + to_offset(direction);
          if (world.get(next) == air && visited.insert(next).second) pending.push_back(next);
        }
      }
    }
  }
}

TEST(Patterns, CoreAcceptsABlockIdOrASymbol) {
  const std::string text =
      format_composite({{"union", format_pattern("sphere", R"("radius": 0, "ingredient": "furnace")") +
                                      R"(, "dx": 1, "dz": 1)"},
                        {"union", format_stone_pattern("pyramid", R"("base_size": 3)")}});
  for (const std::string core : {R"("core": "furnace")", R"("core": "F", "keys": {"F": "furnace"})"}) {
    SimulationFixture scene;
    EXPECT_EQ(define_pattern(scene, text, ", " + core).check_definitions(), "");
    scene.reload();
    scene.run("multiblock place t:m 5 5 5");
    EXPECT_EQ(scene.query_field("getblock 5 5 5", "block"), "minecraft:furnace");
    EXPECT_EQ(scene.query_field("multiblock at 5 6 5", "instances.0.core"), "[5,5,5]");
  }
}

TEST(Patterns, ExceedingALimitAreRejectedBeforeRasterization) {
  const std::string largest = format_stone_pattern("sphere", R"("radius": 63)");
  const std::string single_block = format_stone_pattern("sphere", R"("radius": 0)");
  std::string deeply_nested = single_block;
  for (int level = 0; level < 17; ++level) deeply_nested = format_composite({{"union", deeply_nested}});
  const std::vector<std::pair<std::string, std::string>> cases{
      {format_stone_pattern("sphere", R"("radius": 2000000000)"),
       "'radius' must be a whole number from 0 to 63"},
      {format_stone_pattern("torus", R"("major_radius": 60, "minor_radius": 4)"), "from 0 to 3"},
      {format_stone_pattern("sphere", R"("raduis": 2)"), "did you mean 'radius'?"},
      {format_stone_pattern("spere", R"("radius": 2)"), "did you mean 'multilib:sphere'?"},
      {format_composite({{"union", largest}, {"union", single_block + R"(, "dx": 128)"}}), "is 129x127x127"},
      {format_composite({{"union", single_block}, {"subtract", single_block}}), "contains no blocks"},
      {format_composite(std::vector(20, std::pair("union"s, largest))), "cells in all"},
      {format_composite(std::vector(2000, std::pair("union"s, single_block))), "at most 1024 shapes"},
      {deeply_nested, "nest at most 16 deep"},
  };
  for (const auto& [text, message] : cases) {
    SimulationFixture scene;
    EXPECT_THAT(define_pattern(scene, text).check_definitions(), HasSubstr(message));
  }
}

std::string compress_gzip(std::string bytes) {
  std::string compressed(compressBound(bytes.size()) + 32, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size()),
                  .next_out = reinterpret_cast<Bytef*>(compressed.data()),
                  .avail_out = static_cast<uInt>(compressed.size())};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_RLE);
  deflate(&stream, Z_FINISH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

SimulationFixture& define_structure(SimulationFixture& scene, const std::string& bytes,
                                    const std::string& extra_fields = "") {
  return scene.define(SourceKind::structure, "t:s", bytes)
      .define(SourceKind::multiblock, "t:m", R"({"structure": "t:s")" + extra_fields + "}");
}

TEST(Structures, OnlyDirectionPropertiesMustMatch) {
  for (const std::string& file :
       {compress_gzip(encode_schematic(2)), compress_gzip(encode_schematic(3)), encode_schematic(3)}) {
    SimulationFixture scene;
    define_structure(scene, file, R"(, "core": "oak_log")").reload();
    scene.run("setblock 1 0 0 oak_stairs[facing=south,half=bottom]");
    scene.run("setblock 0 0 1 oak_stairs[facing=south]");
    scene.run("setblock 1 0 1 dirt");
    scene.run("setblock 0 0 0 oak_log[axis=x]");
    EXPECT_EQ(scene.query_field("status", "multiblocks"), "0");
    scene.run("setblock 0 0 0 oak_log[axis=z]");
    EXPECT_EQ(scene.query_field("multiblock at 1 0 0", "instances.0.core"), "[0,0,0]");
    EXPECT_EQ(scene.query_field("multiblock at 1 0 0", "instances.0.facing"), "east");
  }
}

TEST(Structures, InvalidFileIsRejectedWithASpecificError) {
  std::string deeply_nested;
  for (int level = 0; level < 100'000; ++level) deeply_nested += encode_tag(10, "", "");
  std::string corrupted = compress_gzip(encode_schematic(2));
  corrupted[corrupted.size() - 6] ^= 1;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{}", "is not NBT"},
      {encode_compound("", ""), "neither a Minecraft structure nor a Sponge schematic"},
      {corrupted, "is damaged: incorrect data check"},
      {encode_schematic(4), "up to version 3"},
      {encode_schematic(2, 40'000), "is 40000x1x2, and a side may be at most 128"},
      {encode_schematic(2, 2, "\x01\x01\x01\x07"), "'BlockData' is missing or wrong"},
      {encode_schematic(3, 2, "\x01\x01\x01"), "'Data' is missing or wrong"},
      {encode_schematic(3, 2, std::string(4, '\0')), "holds only air"},
      {encode_compound("", encode_tag(9, "size", '\x0a' + encode_integer(INT32_MAX, 4))), "ends too early"},
      {compress_gzip(deeply_nested), "nest at most 512 levels"},
      {compress_gzip(std::string(Nbt::max_bytes + 1, '\x0a')), "at most 128 MiB unpacked"},
  };
  SimulationFixture scene;
  for (const auto& [bytes, message] : cases)
    EXPECT_THAT(define_structure(scene, bytes).check_definitions(), HasSubstr(message));
  for (const std::string& complete_file : {encode_schematic(3), compress_gzip(encode_schematic(3))}) {
    for (size_t size = 2; size < complete_file.size(); ++size) {
      EXPECT_THAT(define_structure(scene, complete_file.substr(0, size)).check_definitions(),
                  HasSubstr("ends too early"));
    }
  }
  EXPECT_THAT(define_structure(scene, encode_schematic(2), R"(, "core": "oak_logs")").check_definitions(),
              HasSubstr("holds no minecraft:oak_logs; did you mean 'minecraft:oak_log'?"));
}

class Samples : public testing::Test {
protected:
  void SetUp() override {
    if (!std::filesystem::exists(directory_)) GTEST_SKIP() << "sample directory not found: " << directory_;
  }
  std::string read_sample(const std::string& path) const { return read_file(directory_ + path); }

private:
  std::string directory_ = SOURCE_DIR "/../shared/samples/";
};

TEST_F(Samples, RealStructuresPlaceAndFormInAllFourFacings) {
  const std::vector<std::tuple<std::string, std::string, int, size_t>> files{
      {"create/structures/elevator.nbt", "[7,12,5]", 54, 9},
      {"create/structures/large_waterwheel.nbt", "[9,8,5]", 75, 10},
      {"create/structures/steam_engine.nbt", "[7,4,7]", 88, 13},
      {"prismarine/smallhouse1.schem", "[21,28,20]", 3201, 56},
  };
  for (const auto& [path, size, block_count, material_count] : files) {
    SCOPED_TRACE(path);
    SimulationFixture scene;
    EXPECT_EQ(define_structure(scene, read_sample(path)).check_definitions(), "");
    scene.reload();
    EXPECT_EQ(scene.query_field("multiblock info t:m", "size"), size);
    EXPECT_EQ(scene.run("multiblock info t:m").find("materials")->get<Array>()->size(), material_count);
    for (int placed_count = 0; const std::string facing : {"north", "east", "south", "west"}) {
      const int x = 100 * ++placed_count;
      EXPECT_EQ(scene.query_field(fmt::format("multiblock place t:m {} 0 0 facing={}", x, facing), "changed"),
                to_text(block_count));
      scene.run(fmt::format("clone {0} 0 0 {1} 30 30 {0} 100 0", x, x + 30));
      EXPECT_EQ(scene.query_field("status", "multiblocks"), to_text(2 * placed_count));
    }
  }
}

TEST_F(Samples, MultiLibsExamplesLoadCleanlyAndFormByWrenchOnly) {
  for (const std::string name : {"example_simple", "example_simple_copy"}) {
    SimulationFixture scene;
    EXPECT_EQ(
        scene.define(SourceKind::multiblock, "multilib:" + name, read_sample("multilib/" + name + ".json"))
            .check_definitions(),
        "");
    scene.reload();
    scene.run("multiblock place multilib:" + name + " 0 0 0");
    scene.run("clone -5 -5 -5 5 5 5 15 -5 -5");
    EXPECT_EQ(scene.query_field("multiblock at 20 0 0", "total"), "0");
    EXPECT_EQ(scene.query_field("multiblock form 20 0 0", "total"), "1");
  }
}

}  // namespace
}  // namespace millwright
