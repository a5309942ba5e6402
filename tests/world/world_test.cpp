#include "world/world.hpp"

#include <map>

#include <gtest/gtest.h>

#include "support/random.hpp"

namespace millwright {
namespace {

std::vector<StateId> make_states(World& world, int count) {
  std::vector<StateId> states{air};
  for (int index = 0; index < count; ++index)
    states.push_back(*world.get_states().parse("block_" + std::to_string(index)));
  return states;
}

/// Compares the scans of `box`, which skip whole runs, with reading each block.
void expect_same_scans(const World& world, const Box& box) {
  const auto is_match = [](StateId state) { return state % 2 == 1; };
  std::vector<StateId> expected_states;
  std::multimap<Pos, StateId> expected_matches;
  box.for_each([&](Pos pos) {
    expected_states.push_back(world.get(pos));
    if (is_match(world.get(pos))) expected_matches.emplace(pos, world.get(pos));
  });
  std::vector<StateId> states;
  world.any_of_runs(box, [&](StateId state, uint32_t length) {
    states.insert(states.end(), length, state);
    return false;
  });
  EXPECT_EQ(states, expected_states);
  std::multimap<Pos, StateId> matches;
  world.for_each_matching_block(box, is_match, [&](Pos pos, StateId state) { matches.emplace(pos, state); });
  EXPECT_EQ(matches, expected_matches);
}

TEST(World, MatchesStdMapAtEveryPaletteWidth) {
  for (const int state_count : {1, 3, 20, 600}) {
    Random random(state_count);
    ChangeSet changes;
    World world{changes};
    const auto states = make_states(world, state_count);
    const Box bounds{{-3, -3, -3}, {16, 16, 16}};
    std::map<Pos, StateId> model;
    for (int iteration = 0; iteration < 6000; ++iteration) {
      const StateId state = random.choose(states);
      const Pos pos = random.next_pos(bounds);
      if (iteration % 1500 == 0) {
        const Box box = iteration == 1500 ? bounds : Box::from_corners(pos, random.next_pos(bounds));
        world.transform_blocks(box, [&](Pos cell, StateId) { return model[cell] = state; });
      } else {
        ASSERT_EQ(world.set(pos, state), std::exchange(model[pos], state));
      }
    }
    std::erase_if(model, [](const auto& block) { return block.second == air; });
    std::map<Pos, StateId> actual;
    world.for_each_matching_block(
        world_bounds, [](StateId) { return true; }, [&](Pos pos, StateId state) { actual[pos] = state; });
    EXPECT_EQ(actual, model);
    for (int query = 0; query < 40; ++query) {
      const Box box = Box::from_corners(random.next_pos(bounds), random.next_pos(bounds));
      expect_same_scans(
          world, query % 2 == 0 ? box : box.unite({{0, box.min.y, box.min.z}, {15, box.min.y, box.min.z}}));
    }
    EXPECT_EQ(world.get_block_count(), model.size());
    std::set<Pos> expected_keys;
    for (const auto& [pos, state] : model) expected_keys.insert(Section::get_key(pos));
    EXPECT_EQ(world.get_all_section_keys(), expected_keys);
    ChangeSet copy_changes;
    World copy_world(copy_changes);
    make_states(copy_world, state_count);
    for (const Pos key : world.get_section_keys(world_bounds))
      copy_world.restore_section(key, *world.find_section(key));
    EXPECT_EQ(copy_world.get_hash(), world.get_hash());
    for (const Pos key : expected_keys)
      EXPECT_EQ(copy_world.find_section(key)->hash, world.find_section(key)->hash);
    const auto runs = world.find_section({0, 0, 0})->to_runs();
    const Section copy(runs);
    Section::get_bounds({0, 0, 0}).for_each(
        [&](Pos pos) { ASSERT_EQ(copy.get(to_cell_index(pos)), world.get(pos)); });
  }
}

TEST(World, SectionHashDependsOnlyOnBlocks) {
  ChangeSet changes;
  World world{changes};
  const StateId stone = *world.get_states().parse("stone");
  world.transform_blocks(Section::get_bounds({0, 0, 0}), [&](Pos, StateId) { return stone; });
  Section::get_bounds({1, 0, 0}).for_each([&](Pos pos) { world.set(pos, stone); });
  for (int y = 0; y < 16; ++y)
    world.transform_blocks({{32, y, 0}, {47, y, 15}}, [&](Pos, StateId) { return stone; });
  world.set({63, 15, 15}, stone);
  const Hash expected = world.find_section({0, 0, 0})->hash;
  EXPECT_EQ(world.find_section({1, 0, 0})->hash, expected);
  EXPECT_EQ(world.find_section({2, 0, 0})->hash, expected);
  EXPECT_NE(world.find_section({3, 0, 0})->hash, expected);
}

TEST(World, EmptySectionIsFreedAndDoesNotAffectDigest) {
  ChangeSet changes;
  World world{changes};
  const Hash empty_digest = world.get_hash();
  world.set({-1, -1, -1}, *world.get_states().parse("stone"));
  EXPECT_NE(world.get_hash(), empty_digest);
  world.set({-1, -1, -1}, air);
  EXPECT_EQ(world.find_section({-1, -1, -1}), nullptr);
  EXPECT_TRUE(world.get_all_section_keys().empty());
  EXPECT_EQ(world.get_hash(), empty_digest);
}

TEST(BlockStates, ChangingDefaultDoesNotAlterPlacedBlocks) {
  const auto make_lamp_types = [](std::vector<std::string> values) {
    auto types = std::make_shared<BlockTypes>();
    types->add(Id("t:lamp"), {.properties = {{"lit", std::move(values)}}});
    return types;
  };
  BlockStates states;
  states.set_types(make_lamp_types({"false", "true"}));
  const StateId placed = *states.parse("t:lamp[facing=north]");
  EXPECT_EQ(states[placed].name, "t:lamp");
  states.set_types(make_lamp_types({"true", "false"}));
  EXPECT_EQ(states[placed].name, "t:lamp[lit=false]");
  EXPECT_EQ(states.parse("t:lamb").error().suggestion, "t:lamp");
  EXPECT_EQ(states.parse("t:lamp[lit=maybe]").error().code(), "invalid_property");
  EXPECT_EQ(states[*states.parse("log[b=2, a=1]")].name, "minecraft:log[a=1,b=2]");
}

}  // namespace
}  // namespace millwright
