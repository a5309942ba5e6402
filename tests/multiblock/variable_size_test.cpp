// Shapes of variable size, compared with a brute-force search over all sizes.

#include <gtest/gtest.h>

#include "core/json.hpp"
#include "multiblock/rule_model.hpp"

#include "support/test_size.hpp"

namespace millwright {
namespace {

/// A core slice and two repeating slices, of two cells each.
struct LineSpec {
  /// 0, 1 or 2 for x, y or z.
  int axis;
  /// The index of the core slice among the slices.
  int core_index;
  std::vector<std::string> slices;
  std::vector<std::pair<int, int>> count_ranges;
  RuleSpec rules;

  static LineSpec create_random(Random& random) {
    LineSpec spec{random.next_int(0, 2), random.next_int(0, 2)};
    spec.slices = {"EE", random.choose({"EA", "AA", "E "})};
    spec.count_ranges = {{random.next_int(0, 1), random.next_int(1, 3)}, {1, random.next_int(1, 2)}};
    spec.slices.insert(spec.slices.begin() + spec.core_index, "KA");
    spec.count_ranges.insert(spec.count_ranges.begin() + spec.core_index, {1, 1});
    spec.rules = RuleSpec::create_random(random);
    return spec;
  }

  /// Returns the unrotated position of a cell. Layers are listed from the top.
  Pos get_cell_pos(int slice, int cell) const {
    return axis == 0 ? Pos{slice, -cell, 0} : axis == 1 ? Pos{cell, -slice, 0} : Pos{0, -cell, slice};
  }

  Value to_value() const {
    const int slice_count = int(slices.size());
    const Pos last = get_cell_pos(slice_count - 1, 1);
    std::vector<std::vector<std::string>> layers(1 - last.y,
                                                 std::vector(last.z + 1, std::string(last.x + 1, ' ')));
    Array repeats;
    for (int slice = 0; slice < slice_count; ++slice) {
      for (const int cell : {0, 1}) {
        const Pos pos = get_cell_pos(slice, cell);
        layers[-pos.y][pos.z][pos.x] = slices[slice][cell];
      }
      if (slice == core_index) continue;
      repeats.emplace_back(Object()
                               .with("axis", std::string(1, "xyz"[axis]))
                               .with("index", slice)
                               .with("min", count_ranges[slice].first)
                               .with("max", count_ranges[slice].second));
    }
    Object root = *parse_json(R"({"keys": {"A": "a", "K": "k", "E": {"any_of": ["a", "b"]}}, "core": "K",
                                  "rotations": "all", "mirror": true})")
                       .value->get<Object>();
    root.add("layers", to_array(layers, [](const auto& rows) { return to_array(rows); }))
        .add("repeat", std::move(repeats));
    rules.add_fields(root);
    return root;
  }

  /// Returns the symbols for the repeat `counts`, with the core at the origin.
  std::map<Pos, char> compute_symbols(Pos counts, const Orientation& orientation) const {
    const std::array slice_counts{counts.x, counts.y, counts.z};
    int offset = 0;
    for (int slice = 0; slice < core_index; ++slice) offset -= slice_counts.at(slice);
    std::map<Pos, char> symbols;
    for (size_t slice = 0; slice < slices.size(); ++slice) {
      for (int copy = 0; copy < slice_counts.at(slice); ++copy, ++offset) {
        for (const int cell : {0, 1}) {
          if (slices[slice][cell] != ' ')
            symbols[orientation.apply(get_cell_pos(offset, cell))] = slices[slice][cell];
        }
      }
    }
    return symbols;
  }

  Box get_count_ranges() const {
    return {{count_ranges[0].first, count_ranges[1].first, count_ranges[2].first},
            {count_ranges[0].second, count_ranges[1].second, count_ranges[2].second}};
  }

  bool matches_world(const World& world, Pos counts, const Orientation& orientation) const {
    std::vector<RuleSpec::Cell> cells;
    for (const auto& [pos, symbol] : compute_symbols(counts, orientation)) {
      const std::string block = get_block_path(world, pos);
      if (block != (symbol == 'K' ? "k" : "a") && (symbol != 'E' || block != "b")) return false;
      cells.push_back({symbol == 'E', orientation.apply_inverse(pos).y, block});
    }
    return rules.is_satisfied_by(cells);
  }

  /// Returns the largest slice count of a match in `orientation`, or 0.
  int find_longest_match(const World& world, const Orientation& orientation) const {
    int longest = 0;
    get_count_ranges().for_each([&](Pos counts) {
      if (matches_world(world, counts, orientation))
        longest = std::max(longest, counts.x + counts.y + counts.z);
    });
    return longest;
  }
};

/// Checks that an instance exists if any size matches in `orientation`, and that an instance is a match.
void check_line(const LineSpec& spec, const MultiblockFixture& fixture, const Orientation& orientation) {
  const auto instances = fixture.get_instances();
  ASSERT_GE(instances.size(), spec.find_longest_match(fixture.world, orientation) > 0 ? 1 : 0);
  if (instances.empty()) return;
  const Orientation& actual = fixture.multiblocks->get_all().begin()->second->placement->orientation;
  EXPECT_TRUE(spec.get_count_ranges().any_of([&](Pos counts) {
    const auto symbols = spec.compute_symbols(counts, actual);
    return spec.matches_world(fixture.world, counts, actual) &&
           std::ranges::equal(symbols, instances[0].cells, {}, [](const auto& cell) { return cell.first; });
  })) << instances[0];
  EXPECT_EQ(instances[0].stats, spec.rules.compute_stats(fixture.world, instances[0].cells));
}

TEST(VariableSize, RepeatsAlongEachAxisMatchTheLongestValidLength) {
  int formed_count = 0;
  for (int seed = 0; seed < select_test_size(300, 10'000); ++seed) {
    Random random(seed);
    const LineSpec spec = LineSpec::create_random(random);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << to_json(spec.to_value()));
    MultiblockFixture fixture(seed % 3 == 0 ? 1 : WatchIndex::default_capacity);
    Object root = *spec.to_value().get<Object>();
    ASSERT_TRUE(fixture.load_definitions({root}));
    const Orientation orientation(random.next_int(0, Orientation::count - 1));
    const auto symbols = spec.compute_symbols(spec.get_count_ranges().max, orientation);
    std::vector<std::pair<Pos, char>> edits(symbols.begin(), symbols.end());
    random.shuffle(edits);
    for (int count = 0; count < 6; ++count) edits.emplace_back(random.choose(symbols));
    for (const auto& [pos, symbol] : edits) {
      fixture.apply_edit({{pos, symbol == 'K' ? "k" : symbol == 'E' && random.next_bool(35) ? "b" : "a"}});
      if (random.next_bool(10)) fixture.restart();
      root["priority"] = random.next_int(0, 9);
      if (random.next_bool(5)) {
        ASSERT_TRUE(fixture.load_definitions({root}));
      }
      ASSERT_NO_FATAL_FAILURE(check_line(spec, fixture, orientation));
    }
    if (fixture.get_instances().empty()) continue;
    fixture.multiblocks->unform_instances({});
    const Placement& placement = *fixture.multiblocks->form_instances({}, nullptr, "").at(0)->placement;
    EXPECT_EQ(placement.size.*all_coordinates.at(spec.axis),
              spec.find_longest_match(fixture.world, placement.orientation));
    ++formed_count;
  }
  EXPECT_GT(formed_count, 150);
}

/// A shapeless box whose shell is `E`, which accepts `a` and `b`. Its core is `k`, and its edges are `a` or
/// `f`.
struct BoxSpec {
  Pos min_size;
  Pos max_size;
  /// Empty if the interior is not part of the box.
  std::string interior;
  bool has_edges;
  bool has_core;
  RuleSpec rules;

  static BoxSpec create_random(Random& random) {
    const Pos min_size = random.next_pos({{1, 1, 1}, {3, 3, 3}});
    return {min_size,
            min_size + random.next_pos({{0, 0, 0}, {3, 3, 3}}),
            random.choose({"", "air", "E"}),
            random.next_bool(40),
            random.next_bool(30),
            RuleSpec::create_random(random)};
  }

  Value to_value(std::string_view formation_mode) const {
    Object root = *parse_json(R"({"shapeless": true, "shell": "E", "rotations": "none",
                                  "keys": {"K": "k", "E": {"any_of": ["a", "b"]}}})")
                       .value->get<Object>();
    root.add("min_size", min_size).add("max_size", max_size).add("formation_mode", formation_mode);
    if (!interior.empty()) root.add("interior", interior);
    if (has_edges) root.add("edges", Object().with("any_of", Array{"a", "f"}));
    if (has_core) root.add("core", "K");
    rules.add_fields(root);
    return root;
  }

  /// Returns `E`, `edges`, `air`, or "" for a cell that is not part of `box`.
  std::string get_part(const Box& box, Pos pos) const {
    const auto boundary_count = std::ranges::count_if(all_coordinates, [&](Coordinate axis) {
      return pos.*axis == box.min.*axis || pos.*axis == box.max.*axis;
    });
    return boundary_count == 0 ? interior : boundary_count > 1 && has_edges ? "edges" : "E";
  }

  /// Returns the members of `box`, or nothing if it does not match or needs one of `owned_cells`.
  std::set<Pos> match_box(const World& world, const Box& box, const std::set<Pos>& owned_cells) const {
    std::vector<RuleSpec::Cell> cells;
    std::set<Pos> members;
    bool lacks_core = has_core;
    const bool has_mismatch = box.any_of([&](Pos pos) {
      const std::string part = get_part(box, pos);
      if (part.empty()) return false;
      const std::string block = get_block_path(world, pos);
      const bool is_core = has_core && block == "k";
      const bool is_accepted =
          part == "air" ? block == "air" : block == "a" || block == (part == "E" ? "b" : "f");
      if ((!is_core && !is_accepted) || owned_cells.contains(pos)) return true;
      lacks_core = lacks_core && !is_core;
      cells.push_back({part == "E" && !is_core, pos.y, block});
      if (block != "air") members.insert(pos);
      return false;
    });
    return !has_mismatch && !lacks_core && rules.is_satisfied_by(cells) ? members : std::set<Pos>();
  }

  /// Calls `visit` for each box of an allowed size in `region` that contains `pos`.
  void for_each_box(const Box& region, Pos pos, const std::function<void(const Box&)>& visit) const {
    Box{region.min, pos}.for_each([&](Pos min) {
      const Box max_corners{min + min_size - Pos{1, 1, 1}, min + max_size - Pos{1, 1, 1}};
      max_corners.intersect({pos, region.max}).for_each([&](Pos max) { visit({min, max}); });
    });
  }

  /// Returns the blocks of a random box around the origin that matches, apart from a few random blocks.
  std::vector<std::pair<Pos, std::string>> generate_blocks(Random& random, const Box& region) const {
    const Box box{random.next_pos({region.min, {}}), random.next_pos({{1, 1, 1}, region.max})};
    std::vector<std::pair<Pos, std::string>> blocks;
    box.for_each([&](Pos pos) {
      const std::string part = get_part(box, pos);
      const std::string common_block = part == "air"                             ? "air"
                                       : part == "edges" && random.next_bool(50) ? "f"
                                                                                 : "a";
      blocks.emplace_back(
          pos, random.next_bool(6) ? random.choose({"b", "b", "b", "k", "f", "air"}) : common_block);
    });
    if (has_core) blocks.emplace_back(random.next_pos(box), "k");
    random.shuffle(blocks);
    return blocks;
  }
};

constexpr Box box_region{{-2, -2, -1}, {2, 1, 2}};

TEST(VariableSize, TheWrenchFindsTheLargestBoxThatSatisfiesEveryRule) {
  int formed_count = 0;
  for (int seed = 0; seed < select_test_size(500, 20'000); ++seed) {
    Random random(seed);
    const BoxSpec spec = BoxSpec::create_random(random);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << to_json(spec.to_value("wrench")));
    MultiblockFixture fixture;
    ASSERT_TRUE(fixture.load_definitions({spec.to_value("wrench")}));
    const auto blocks = spec.generate_blocks(random, box_region);
    fixture.apply_edit({blocks.begin(), blocks.end()});
    const Pos pos = random.choose(blocks).first;
    std::optional<Box> largest;
    spec.for_each_box(box_region, pos, [&](const Box& box) {
      if (largest && std::pair(box.get_volume(), largest->min) <= std::pair(largest->get_volume(), box.min))
        return;
      if (spec.match_box(fixture.world, box, {}).contains(pos)) largest = box;
    });
    if (fixture.world.get(pos) == air) continue;
    const auto formed = fixture.multiblocks->form_instances(pos, nullptr, "");
    ASSERT_EQ(formed.size(), largest ? 1 : 0);
    if (!largest) continue;
    EXPECT_EQ(formed[0]->bounds.get_volume(), largest->get_volume());
    EXPECT_EQ(formed[0]->bounds.min, largest->min);
    ++formed_count;
  }
  EXPECT_GT(formed_count, 100);
}

TEST(VariableSize, AfterEachEditAllBoxesAreValidAndNoAvailableBoxContainsTheEditedBlock) {
  size_t formed_count = 0;
  for (int seed = 0; seed < select_test_size(80, 4000); ++seed) {
    Random random(seed);
    const BoxSpec spec = BoxSpec::create_random(random);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << to_json(spec.to_value("automatic")));
    MultiblockFixture fixture;
    ASSERT_TRUE(fixture.load_definitions({spec.to_value("automatic")}));
    auto blocks = spec.generate_blocks(random, box_region);
    for (int count = 0; count < 5; ++count)
      blocks.emplace_back(random.next_pos(box_region), random.choose({"a", "b", "air"}));
    for (const auto& block : blocks) {
      if (fixture.apply_edit({block}).empty()) continue;
      if (random.next_bool(5)) fixture.restart();
      std::set<Pos> owned_cells;
      for (const InstanceSnapshot& instance : fixture.get_instances()) {
        ASSERT_EQ(instance.cells,
                  spec.match_box(fixture.world, fixture.multiblocks->find(instance.id)->bounds, owned_cells));
        ASSERT_EQ(instance.stats, spec.rules.compute_stats(fixture.world, instance.cells));
        owned_cells.insert(instance.cells.begin(), instance.cells.end());
      }
      if (owned_cells.contains(block.first)) continue;
      spec.for_each_box(box_region, block.first, [&](const Box& box) {
        EXPECT_TRUE(spec.get_part(box, block.first).empty() ||
                    spec.match_box(fixture.world, box, owned_cells).empty())
            << to_text(box.min) << " to " << to_text(box.max);
      });
    }
    formed_count += fixture.get_instances().size();
  }
  EXPECT_GT(formed_count, 50);
}

}  // namespace
}  // namespace millwright
