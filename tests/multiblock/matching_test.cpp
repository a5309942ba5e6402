#include <gtest/gtest.h>

#include "core/json.hpp"
#include "multiblock/pattern_model.hpp"

#include "support/test_size.hpp"

namespace millwright {
namespace {

/// Spans the shared corner of eight sections.
constexpr Box test_region{{-2, -1, -2}, {1, 1, 1}};
using Blocks = std::map<Pos, std::string>;

/// Returns edits that build one of `specs` in random order or in one step, or that randomly overwrite
/// test_region.
std::vector<Blocks> generate_random_edits(Random& random, const std::vector<PatternSpec>& specs) {
  const auto pick_block = [&] { return random.choose({"a", "b", "k", "air", "air", "s[facing=east]"}); };
  Blocks blocks;
  if (random.next_bool(35)) return {{{random.next_pos(test_region), pick_block()}}};
  if (random.next_bool(25)) {
    Box::from_corners(random.next_pos(test_region), random.next_pos(test_region))
        .for_each([&, fill = pick_block()](Pos pos) { blocks[pos] = fill; });
    return {blocks};
  }
  const PatternSpec spec = random.choose(specs);
  const Orientation orientation(random.next_bool(80) ? random.choose(spec.get_orientations()).get_index()
                                                     : random.next_int(0, 47));
  const int variant = random.next_int(0, int(spec.variants.size()) - 1);
  for (const auto& [pos, symbol] :
       spec.compute_symbol_map(variant, random.next_pos(test_region), orientation)) {
    blocks[pos] = random.choose(get_accepted_blocks(symbol, orientation));
  }
  if (random.next_bool(40)) return {blocks};
  std::vector<Blocks> edits;
  for (const auto& entry : blocks) edits.push_back({entry});
  random.shuffle(edits);
  return edits;
}

TEST(Matching, LayeredPatternsMatchReferenceModel) {
  size_t formed_count = 0;
  int replacement_count = 0;
  int variant_upgrade_count = 0;
  for (int seed = 0; seed < select_test_size(400, 10'000); ++seed) {
    Random random(seed);
    std::vector<PatternSpec> specs(random.next_int(1, 3));
    for (PatternSpec& spec : specs) spec = PatternSpec::create_random(random);
    Array roots = to_array(specs, [](const PatternSpec& spec) { return spec.to_value(); });
    // With a small watch capacity, definitions switch to unwatched search during the run.
    MultiblockFixture fixture(seed % 3 == 0 ? 6 : WatchIndex::default_capacity);
    ASSERT_TRUE(fixture.load_definitions(roots));
    PatternModel model(specs, fixture.world);
    for (int round = 0; round < 16; ++round) {
      if (random.next_bool(4)) {
        model.add_definition(specs.emplace_back(PatternSpec::create_random(random)));
        roots.push_back(specs.back().to_value());
        ASSERT_TRUE(fixture.load_definitions(roots));
      }
      for (const Blocks& blocks : generate_random_edits(random, specs)) {
        model.apply_edit(fixture.apply_edit(blocks));
        if (random.next_bool(10)) fixture.restart();
        ASSERT_EQ(fixture.get_instances(), model.get_instances())
            << "seed " << seed << ", round " << round << ": " << to_json(roots);
      }
    }
    formed_count += fixture.get_instances().size();
    replacement_count += model.replacement_count;
    variant_upgrade_count += model.variant_upgrade_count;
  }
  EXPECT_GT(formed_count, 700);
  EXPECT_GT(replacement_count, 20);
  EXPECT_GT(variant_upgrade_count, 100);
}

TEST(Matching, ReorientedStructureTracksItsNewRequiredAirCell) {
  MultiblockFixture fixture;
  ASSERT_TRUE(fixture.load_definitions(
      {*parse_json(R"({"layers": [["  ", "KA"]], "keys": {"K": "k", "A": "a"}, "core": "K",
      "rotations": "all", "require_air_in_empty_positions": true})")
            .value}));
  fixture.apply_edit({{Pos{}, "k"}, {{1, 0, 0}, "a"}});
  for (const Pos side : {Pos{0, 0, -1}, Pos{0, 0, 1}, Pos{0, 1, 0}, Pos{0, -1, 0}}) {
    ASSERT_EQ(fixture.get_instances().size(), 1);
    fixture.apply_edit({{side, "b"}});
  }
  EXPECT_EQ(fixture.get_instances().size(), 0);
}

TEST(Matching, AReplacementTakesTheOrientationWithTheMostOptionalBlocks) {
  MultiblockFixture fixture;
  Array roots{*parse_json(R"({"layers": ["AA"], "keys": {"A": "a"}})").value};
  ASSERT_TRUE(fixture.load_definitions(roots));
  fixture.apply_edit({{Pos{}, "a"}, {{0, 0, 1}, "a"}, {{-1, 0, 0}, "b"}});
  // It covers the pair, and so replaces it, only while `o` is on the second block.
  roots.push_back(
      *parse_json(R"({"layers": ["oA"], "keys": {"A": "a", "o": "b"}, "optional": ["o"], "priority": 1})")
           .value);
  ASSERT_TRUE(fixture.load_definitions(roots));
  ASSERT_FALSE(fixture.get_instances().empty());
  EXPECT_EQ(fixture.get_instances().front().cells, (std::set<Pos>{{-1, 0, 0}, {0, 0, 0}}));
}

TEST(Matching, AnOptionalBlockCompletesAMatchThatLayInsideAnother) {
  MultiblockFixture fixture;
  ASSERT_TRUE(fixture.load_definitions(
      {*parse_json(R"({"variants": [{"layers": [["oA"]]}, {"layers": [["A"], ["B"]]}],
      "keys": {"A": "a", "B": "b", "o": "b"}, "optional": ["o"], "wall_sharing": true, "counts": [{"ingredient": "b", "min": 1}]})")
            .value}));
  fixture.apply_edit({{Pos{}, "a"}, {{0, -1, 0}, "b"}});
  fixture.restart();
  ASSERT_EQ(fixture.get_instances().size(), 1);
  fixture.apply_edit({{{1, 0, 0}, "b"}});
  EXPECT_EQ(fixture.get_instances().size(), 2);
}

/// Finds the largest box by brute force. Ties go to the lowest minimum corner.
std::optional<Box> find_largest_box(const World& world, const Box& region, Pos min_size, Pos max_size,
                                    const std::string& interior) {
  std::optional<Box> best;
  region.for_each([&](Pos corner) {
    Box{min_size, max_size}.for_each([&](Pos size) {
      const Box box{corner, corner + size - Pos{1, 1, 1}};
      if (best && std::pair(box.get_volume(), best->min) <= std::pair(best->get_volume(), box.min)) return;
      const bool has_mismatch = box.any_of([&](Pos pos) {
        const std::string& name = world.get_block_state(pos).name;
        return box.is_on_surface(pos) ? name != "minecraft:a" : !interior.empty() && name != interior;
      });
      if (!has_mismatch && box.contains(Pos{})) best = box;
    });
  });
  return best;
}

TEST(Matching, TheWrenchFindsTheLargestShapelessBox) {
  int formed_count = 0;
  for (int seed = 0; seed < 600; ++seed) {
    Random random(seed);
    const Box region{{-3, -3, -3}, {3, 3, 3}};
    const Pos min_size = random.next_pos({{1, 1, 1}, {3, 3, 3}});
    const Pos max_size = min_size + random.next_pos({{0, 0, 0}, {4, 4, 4}});
    const std::string interior = random.choose({"", "minecraft:air", "minecraft:a"});
    Object root = Object()
                      .with("shapeless", true)
                      .with("min_size", min_size)
                      .with("max_size", max_size)
                      .with("shell", "a");
    root.add("formation_mode", "wrench").add("rotations", "none");
    if (!interior.empty()) root.add("interior", interior);
    MultiblockFixture fixture;
    ASSERT_TRUE(fixture.load_definitions({root}));
    for (int count = random.next_int(1, 4); count > 0; --count) {
      const Box box = Box::from_corners(count == 1 ? Pos{} : random.next_pos(region), random.next_pos(region))
                          .expand(random.next_int(0, 1));
      const bool hollow = random.next_bool(50);
      box.intersect(region).for_each([&](Pos pos) {
        fixture.apply_edit({{pos, hollow && !box.is_on_surface(pos) ? "air" : "a"}});
      });
    }
    for (int holes = random.next_int(0, 6); holes > 0; --holes)
      fixture.apply_edit({{random.next_pos(region), "b"}});
    if (interior.empty() || fixture.world.get({}) == air) fixture.apply_edit({{Pos{}, "a"}});

    auto expected = find_largest_box(fixture.world, region, min_size, max_size, interior);
    if (expected && interior.empty() && !expected->is_on_surface({})) continue;
    const auto formed = fixture.multiblocks->form_instances({}, nullptr, "");
    ASSERT_EQ(formed.size(), expected ? 1 : 0) << "seed " << seed;
    if (!expected) continue;
    EXPECT_EQ(formed[0]->bounds.get_volume(), expected->get_volume()) << "seed " << seed;
    EXPECT_EQ(formed[0]->bounds.min, expected->min) << "seed " << seed;
    ++formed_count;
  }
  EXPECT_GT(formed_count, 200);
}

TEST(Matching, RepeatedLayersMatchLikeARegularExpression) {
  const Value root = *parse_json(R"({"layers": [["A"], ["B"], ["K"], ["E"], ["B"]], "core": "K",
      "keys": {"A": "a", "B": "b", "K": "k", "E": {"any_of": ["a", "b"]}},
      "repeat": [{"layer": 1, "min": 0, "max": 2}, {"layer": 3, "min": 1, "max": 3}]})")
                          .value;
  int formed_count = 0;
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    MultiblockFixture fixture(seed % 2 == 0 ? 1 : WatchIndex::default_capacity);
    ASSERT_TRUE(fixture.load_definitions({root}));
    fixture.apply_edit({{Pos{}, "k"}});
    for (int step = 0; step < 30; ++step) {
      fixture.apply_edit(
          {{{0, random.choose({-4, -3, -2, -1, 1, 2, 3}), 0}, random.choose({"a", "b", "b", "air"})}});
      if (random.next_bool(10)) fixture.restart();
      const auto has_block = [&](int y, const char* block) {
        return fixture.world.get_block_state({0, y, 0}).block.id.get_path() == block;
      };
      int top = 0;
      int bottom = 0;
      for (int y = 1; y <= 3 && top == 0 && (y == 1 || has_block(y - 1, "b")); ++y)
        top = has_block(y, "a") ? y : 0;
      for (int y = -2; y >= -4 && !has_block(y + 1, "air"); --y) bottom = has_block(y, "b") ? y : bottom;
      const auto instances = fixture.get_instances();
      ASSERT_EQ(instances.size(), top != 0 && bottom != 0 ? 1 : 0) << "seed " << seed << ", step " << step;
      if (instances.empty()) continue;
      ASSERT_EQ(instances[0].cells.size(), top - bottom + 1) << "seed " << seed << ", step " << step;
      ++formed_count;
    }
  }
  EXPECT_GT(formed_count, 300);
}

}  // namespace
}  // namespace millwright
