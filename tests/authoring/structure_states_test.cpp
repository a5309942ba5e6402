#include <fmt/core.h>
#include <gmock/gmock.h>

#include "multiblock/structure_file.hpp"

#include "support/nbt_bytes.hpp"
#include "support/random.hpp"
#include "support/simulation_fixture.hpp"
#include "support/temp_directory.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;
using namespace nbt_bytes;

class BlockStateTest : public testing::Test, public SimulationFixture {
protected:
  void load_multiblock(const std::string& text) { define(SourceKind::multiblock, "t:m", text).reload(); }
  void load_structure(const std::string& bytes, const std::string& fields = "") {
    define(SourceKind::structure, "t:s", bytes);
    load_multiblock(R"({"structure": "t:s")" + fields + "}");
  }
  std::string get_block(const std::string& pos) { return query_field("getblock " + pos, "block"); }
  std::string count_instances() { return query_field("status", "multiblocks"); }
};

TEST_F(BlockStateTest, RailsAndFencesMatchOnlyWhenTurnedWithTheStructure) {
  load_multiblock(R"({"layers": ["KRF"], "core": "K",
    "keys": {"K": "furnace", "R": "rail[shape=east_west]", "F": "oak_fence[east=true]"}})");
  run("setblock 0 0 1 rail[shape=east_west]");
  run("setblock 0 0 2 oak_fence[east=true]");
  run("setblock 0 0 0 furnace");
  EXPECT_EQ(count_instances(), "0");
  run("setblock 0 0 1 rail[shape=north_south]");
  EXPECT_EQ(query_field("multiblock explain 0 0 0", "mismatches.0.expected"),
            "minecraft:oak_fence[south=true]");
  run("setblock 0 0 2 oak_fence[south=true]");
  EXPECT_EQ(query_field("multiblock at 0 0 0", "instances.0.facing"), "east");
  run("multiblock place t:m 9 0 9 facing=west");
  EXPECT_EQ(get_block("9 0 8"), "minecraft:rail[shape=north_south]");
  EXPECT_EQ(get_block("9 0 7"), "minecraft:oak_fence[north=true]");
}

TEST_F(BlockStateTest, AMirroredStructureNeedsTheOppositeHinge) {
  load_multiblock(R"({"layers": ["KD"], "core": "K", "mirror": true, "rotations": "none",
    "keys": {"K": "furnace", "D": "oak_door[hinge=left]"}})");
  run("setblock 0 0 0 furnace");
  run("setblock -1 0 0 oak_door[hinge=left]");
  EXPECT_EQ(count_instances(), "0");
  run("setblock -1 0 0 oak_door[hinge=right]");
  EXPECT_EQ(count_instances(), "1");
}

TEST_F(BlockStateTest, APropertyDoesNotTurnIfItsBlockCannotHaveEveryDirection) {
  define(SourceKind::block, "t:dial",
         R"({"properties": {"rotation": [0, 1, 2, 3, 4], "north": [false, true]}})");
  load_multiblock(
      R"({"layers": ["KD"], "core": "K", "keys": {"K": "furnace", "D": "t:dial[rotation=1,north=true]"}})");
  run("multiblock place t:m 0 0 0 facing=east");
  EXPECT_EQ(get_block("0 0 1"), "t:dial[north=true,rotation=1]");
  EXPECT_EQ(count_instances(), "1");
}

TEST_F(BlockStateTest, AnExportMatchesItsTurnedCopy) {
  run("setblock 0 0 0 oak_log");
  run("setblock 1 0 0 oak_log[axis=x]");
  run("setblock 2 0 0 oak_sign[rotation=1]");
  const std::string text = query_field("multiblock export 0 0 0 2 0 0", "text");
  EXPECT_THAT(text, HasSubstr("oak_log[axis=y]"));
  load_multiblock(text);
  run("setblock 9 0 0 oak_log");
  run("setblock 9 0 1 oak_log[axis=z]");
  run("setblock 9 0 2 oak_sign[rotation=5]");
  EXPECT_EQ(count_instances(), "2");
}

TEST_F(BlockStateTest, AxisDefaultsToYAndEveryKindOfAirIsAir) {
  load_multiblock(R"({"layers": ["L LV"], "keys": {"L": "oak_log[axis=y]", "V": "void_air"},
    "require_air_in_empty_positions": true})");
  run("setblock 1 0 0 cave_air");
  run("setblock 0 0 0 oak_log");
  run("setblock 2 0 0 oak_log");
  EXPECT_EQ(count_instances(), "1");
  EXPECT_EQ(query_field("status", "blocks"), "2");
}

TEST_F(BlockStateTest, PlacementBuildsFullStatesThatMatchingIgnores) {
  define(SourceKind::block, "t:lamp", R"({"properties": {"lit": [false, true]}})");
  load_structure(encode_litematic(
      encode_region({0, 0, 0}, {1, 3, 1},
                    {"air", "oak_door[facing=east,half=lower]", "oak_door[facing=east,half=upper]",
                     "t:lamp[lit=true,waterlogged=true]"},
                    {1, 2, 3})));
  run("multiblock place t:m 0 0 0 facing=east");
  EXPECT_EQ(get_block("0 0 0"), "minecraft:oak_door[facing=south,half=lower]");
  EXPECT_EQ(get_block("0 1 0"), "minecraft:oak_door[facing=south,half=upper]");
  EXPECT_EQ(get_block("0 2 0"), "t:lamp[lit=true]");
  run("setblock 0 1 0 oak_door[facing=south]");
  EXPECT_EQ(count_instances(), "1");
}

TEST(Litematica, RandomRegionsAreReadCellByCell) {
  Random random(1);
  for (const int palette_size : {2, 4, 5, 8, 9, 33, 300}) {
    std::vector<std::string> palette{"air"};
    while (std::ssize(palette) < palette_size) palette.push_back(fmt::format("t:b{}[age=1]", palette.size()));
    std::vector<int> cells(size_t{7} * 3 * 5, 1);
    for (int& cell : std::span(cells).subspan(1)) cell = random.next_int(0, palette_size - 1);
    // The first region has its position at its maximum x and z. The second overlaps it with air.
    const auto file = StructureFile::read(
        encode_litematic(encode_region({16, -2, 4}, {-7, 3, -5}, palette, cells) +
                         encode_region({16, -2, 0}, {2, 1, 1}, {"air", "stone"}, {0, 1})));
    ASSERT_TRUE(file) << file.error().message();
    ASSERT_EQ(file->grid.box.size(), (Pos{8, 3, 5}));
    const auto get_block = [&](Pos pos) {
      return file->grid[pos] == 0 ? "air" : to_text(file->blocks.at(file->grid[pos] - 1));
    };
    for (int index = 0; index < std::ssize(cells); ++index)
      ASSERT_EQ(get_block({index % 7, index / 35, index / 7 % 5}), palette[cells[index]]) << index;
    EXPECT_EQ(get_block({7, 0, 0}), "minecraft:stone");
  }
}

TEST(Litematica, ADamagedFileIsRefusedWithTheFieldThatIsWrong) {
  const std::vector<std::string> palette{"air", "stone"};
  const std::string cube = encode_region({0, 0, 0}, {128, 128, 128}, palette, {1});
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "'Regions'"},
      {encode_region({0, 0, 0}, {1, 0, 1}, palette, {1}), "'Size'"},
      {encode_region({0, 0, 0}, {INT32_MIN, 1, 1}, palette, {1}), "'Size'"},
      {encode_region({INT32_MAX, 0, 0}, {2, 1, 1}, palette, {1, 1}), "'Position'"},
      {encode_region({0, 0, 0}, {1, 1, 1}, {}, {0}), "'BlockStatePalette'"},
      {encode_region({0, 0, 0}, {1, 1, 1}, palette, {3}), "'BlockStates'"},
      {cube, "'BlockStates'"},
      {join(std::vector(5, cube), ""), "cells in all"},
      {cube + encode_region({500, 0, 0}, {1, 1, 1}, palette, {1}), "is 501x128x128"},
      {encode_region({0, 0, 0}, {1, 1, 1}, palette, {0}), "holds only air"},
  };
  for (const auto& [regions, message] : cases) {
    const auto file = StructureFile::read(encode_litematic(regions));
    ASSERT_FALSE(file) << message;
    EXPECT_THAT(file.error().message(), HasSubstr(message));
  }
}

/// Returns the state after a clockwise quarter turn, by substituting words.
Block turn_block_clockwise(const Block& block) {
  static const std::map<std::string, std::string> next_words{
      {"north", "east"}, {"east", "south"}, {"south", "west"}, {"west", "north"}, {"x", "z"}, {"z", "x"}};
  const auto turn_word = [](const std::string& word) {
    return next_words.contains(word) ? next_words.at(word) : word;
  };
  Block turned{block.id};
  for (const auto& [name, value] : block.properties) {
    turned.properties[turn_word(name)] = name == "rotation" ? to_text((std::stoi(value) + 4) % 16)
                                         : name == "facing" || name == "axis" ? turn_word(value)
                                                                              : value;
  }
  return turned;
}

/// Returns the non-air blocks of `file`, turned clockwise `turn_count` times, with their minimum corner at
/// `origin`.
std::vector<std::pair<Pos, Block>> list_turned_blocks(const StructureFile& file, int turn_count, Pos origin) {
  std::vector<std::pair<Pos, Block>> blocks;
  Pos min_corner{INT32_MAX, INT32_MAX, INT32_MAX};
  file.grid.box.for_each([&](Pos pos) {
    if (file.grid[pos] == 0) return;
    Block block = file.blocks[file.grid[pos] - 1];
    for (int turn = 0; turn < turn_count; ++turn) {
      pos = {-pos.z, pos.y, pos.x};
      block = turn_block_clockwise(block);
    }
    min_corner = get_componentwise_min(min_corner, pos);
    blocks.emplace_back(pos, std::move(block));
  });
  for (auto& [pos, block] : blocks) pos = pos - min_corner + origin;
  return blocks;
}

class SampleStructureTest : public BlockStateTest, public testing::WithParamInterface<const char*> {};

TEST_P(SampleStructureTest, PlacesEveryPropertyAndFormsBlockByBlockInEachFacing) {
  const std::string path = std::string(SOURCE_DIR "/../shared/samples/") + GetParam();
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "sample not found: " << path;
  const StructureFile file = StructureFile::read(read_file(path)).value();
  ASSERT_TRUE(
      std::ranges::any_of(file.blocks, [](const Block& block) { return block.properties.size() > 1; }));
  load_structure(read_file(path));
  Random random(1);
  for (int turn_count = 0; const char* facing : {"north", "east", "south", "west"}) {
    const Pos origin{100 * turn_count, 0, 0};
    run(fmt::format("multiblock place t:m {} facing={}", to_text(origin), facing));
    auto blocks = list_turned_blocks(file, turn_count, origin);
    for (size_t remaining_count = blocks.size(); remaining_count > 0; --remaining_count) {
      std::swap(blocks[random.next_int(0, static_cast<int>(remaining_count) - 1)],
                blocks[remaining_count - 1]);
      const auto& [pos, block] = blocks[remaining_count - 1];
      if (remaining_count == 1) {
        EXPECT_EQ(count_instances(), to_text(2 * turn_count + 1));
      }
      const std::string copy_pos = to_text(pos + Pos{0, 100, 0});
      run(fmt::format("setblock {} {}", copy_pos, to_text(block)));
      ASSERT_EQ(get_block(to_text(pos)), get_block(copy_pos)) << facing;
    }
    EXPECT_EQ(count_instances(), to_text(2 * ++turn_count));
  }
}

INSTANTIATE_TEST_SUITE_P(Samples, SampleStructureTest,
                         testing::Values("create/structures/elevator.nbt",
                                         "create/structures/large_waterwheel.nbt",
                                         "create/structures/steam_engine.nbt",
                                         "prismarine/smallhouse1.schem"));

}  // namespace
}  // namespace millwright
