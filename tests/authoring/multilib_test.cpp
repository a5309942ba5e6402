#include <gmock/gmock.h>

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

class MultiLibTest : public testing::Test, public SimulationFixture {
protected:
  /// Loads `text`, expecting no diagnostics, and returns the number of blocks that it places.
  std::string count_placed_blocks(const std::string& text) {
    EXPECT_EQ(define(SourceKind::multiblock, "t:m", text).check_definitions(), "");
    run("fill 0 0 0 20 20 20 air");
    reload();
    return query_field("multiblock place t:m 0 0 0", "changed");
  }
};

TEST_F(MultiLibTest, ARevolutionSweepsItsCrossSectionAtTheRoundedRadius) {
  // 12 cells have a distance that rounds to 2, and 16 have one that rounds to 3.
  EXPECT_EQ(count_placed_blocks(R"({"pattern": {"type": "multilib:revolution", "value": {
    "min_radius": 2, "max_radius": 3, "height": 2, "cross_section": {"type": "multilib:hollow_cube",
    "value": {"width": 5, "height": 2, "depth": 1, "shell": {"block": "minecraft:stone"}}}}}})"),
            to_text(2 * (12 + 16)));
  EXPECT_EQ(query_field("multiblock info t:m", "size"), "[7,2,7]");
  // The plane z = 0 of a sphere holds one cell, at x = y = 1.
  EXPECT_EQ(
      count_placed_blocks(R"({"pattern": {"type": "multilib:revolution", "min_radius": 1, "max_radius": 3,
    "height": 3, "cross_section": {"type": "multilib:sphere", "radius": 1, "ingredient": "stone"}}})"),
      "12");
}

TEST_F(MultiLibTest, AHollowDomeHasAFloorOnlyOnRequest) {
  const std::string dome =
      R"({"pattern": {"type": "multilib:hollow_dome", "radius": 2, "ingredient": "stone")";
  EXPECT_EQ(count_placed_blocks(dome + "}}"), to_text(8 + 8 + 1));
  EXPECT_EQ(count_placed_blocks(dome + R"(, "floor": true}})"), to_text(13 + 8 + 1));
}

TEST_F(MultiLibTest, FieldsThatMultiLibIgnoresCauseNoDiagnostics) {
  EXPECT_EQ(count_placed_blocks(R"({"id": "other:name", "shapeless": false, "min_size": [3, 3, 3],
    "shell": {"block": "glass"}, "layers": ["SS"], "keys": {"S": {"block": "stone"}}})"),
            "2");
  EXPECT_EQ(count_placed_blocks(R"({"layers": ["D"], "keys": {"D": {"block": "dirt"}},
    "pattern": {"type": "multilib:sphere", "radius": 1, "ingredient": "stone"}})"),
            "7");
}

TEST_F(MultiLibTest, ABoxIsAtMost64ASideByDefault) {
  EXPECT_EQ(count_placed_blocks(R"({"shapeless": true, "min_size": [3, 3, 3], "shell": {"block": "glass"}})"),
            "26");
  EXPECT_EQ(query_field("multiblock info t:m", "max_size"), "[64,64,64]");
}

}  // namespace
}  // namespace millwright
