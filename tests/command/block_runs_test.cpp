#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/random.hpp"
#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

class BlockRuns : public testing::Test, protected SimulationFixture {
protected:
  /// Covers single blocks, and fills on each side of the sizes at which an edit unpacks a section.
  static std::string create_random_fill(Random& random) {
    const Box region{{-8, 0, 0}, {15, 15, 15}};
    const Pos corner = random.next_pos(region);
    return fmt::format(
        "fill {} {} {}", to_text(corner), to_text(random.next_bool(30) ? corner : random.next_pos(region)),
        random.choose({"air", "stone", "oak_log[axis=x]", "rail[shape=east_west,waterlogged=true]"}));
  }

  /// Returns the data of `getblocks` for `box`, as the arguments of `setblocks`.
  std::string read_runs(const std::string& box) {
    const Value data = run("getblocks " + box);
    return get_field(data, "palette") + ' ' + get_field(data, "runs");
  }
};

TEST_F(BlockRuns, SetblocksRestoresWhatGetblocksRead) {
  Random random(1);
  for (int round = 0; round < 10; ++round) {
    run(create_random_fill(random));
    const std::string runs = read_runs("-8 0 0 15 15 15");
    const Hash digest = get_simulation().digest();
    run(create_random_fill(random));
    run("setblocks 15 15 0 -8 0 15 " + runs);
    ASSERT_EQ(get_simulation().digest(), digest);
    EXPECT_EQ(query_field("setblocks -8 0 0 15 15 15 " + runs, "changed"), "0");
  }
}

TEST_F(BlockRuns, SetblocksIsOneEditThatFormsAndDrops) {
  define(SourceKind::block, "t:chest", R"({"store": {"capacity": 9}})");
  define(SourceKind::multiblock, "t:pair", R"({"layers": ["AB"], "keys": {"A": "stone", "B": "dirt"}})")
      .reload();
  run("setblock 0 0 0 t:chest");
  run("store add 0 0 0 t:gold 4");
  record_events("block");
  EXPECT_EQ(to_json(run(
                R"(["setblocks", 0, 0, 0, 1, 0, 0, "[\"stone\", \"dirt\"]", "[[0, 1], [1, 1]]", "by=al"])")),
            R"({"changed":2,"dropped":{"t:gold":4}})");
  EXPECT_EQ(events.size(), 1U);
  EXPECT_EQ(query_field("multiblock at 0 0 0", "instances.0.formed_by"), "al");
}

TEST_F(BlockRuns, InvalidRunsAreRefusedWithTheirCause) {
  for (const auto& [arguments, message] : std::map<std::string, std::string>{
           {R"(stone [[0,2]])", "PALETTE must be a JSON array"},
           {R"(["stone"] [[0,2])", "RUNS must be a JSON array"},
           {R"(["stone",1] [[0,2]])", "Entry 1 of PALETTE"},
           {R"(["stone[facing=left]"] [[0,2]])", "facing"},
           {R"(["stone"] [[0,1],[1,1]])", "Entry 1 of RUNS must be"},
           {R"(["stone"] [[-1,2]])", "Entry 0 of RUNS must be"},
           {R"(["stone"] [[0,-1],[0,3]])", "Entry 0 of RUNS must be"},
           {R"(["stone"] [[0,1.5]])", "Entry 0 of RUNS must be"},
           {R"(["stone"] [[]])", "Entry 0 of RUNS must be"},
           {R"(["stone"] [[0,1],[0,9223372036854775807]])", "ends beyond the 2 blocks"},
           {R"(["stone"] [[0,1]])", "covers 1 blocks, and the box holds 2"}}) {
    const auto result = try_run("setblocks 0 0 0 1 0 0 " + arguments);
    ASSERT_FALSE(result) << arguments;
    EXPECT_THAT(result.error().message(), testing::HasSubstr(message));
  }
  EXPECT_EQ(run_for_code(R"(setblocks 0 0 0 999 99 999 ["stone"] [[0,100000000]])"), "too_large");
  EXPECT_EQ(query_field("status", "blocks"), "0");
}

TEST_F(BlockRuns, SectionHashesAreEqualExactlyWhenTheBlocksAre) {
  Random random(2);
  std::map<std::string, std::string> hash_by_runs;
  std::set<std::string> hashes;
  const auto check_section = [&](int x) {
    const std::string hash = query_field(fmt::format("view sections from={0},0,0 to={0},0,0", x), "hashes");
    const auto [entry, is_new] =
        hash_by_runs.try_emplace(read_runs(fmt::format("{} 0 0 {} 15 15", x, x + 15)), hash);
    EXPECT_EQ(entry->second, hash);
    EXPECT_EQ(hashes.insert(hash).second, is_new);
  };
  for (int round = 0; round < 40; ++round) {
    run(create_random_fill(random));
    check_section(0);
    run(fmt::format(R"({{"dry_run": true, "commands": ["{}"]}})", create_random_fill(random)));
    if (round % 10 == 0) restart();
    run("clone 0 0 0 15 15 15 32 0 0");
    check_section(0);
    check_section(32);
  }
  EXPECT_GT(hashes.size(), 20U);
}

TEST(BlockCatalog, InfoGivesTheDefinitionWithItsDefaults) {
  SimulationFixture fixture;
  fixture.define(SourceKind::block, "t:plain", "{}");
  fixture.define(SourceKind::block, "t:oven",
                 R"({"properties": {"lit": [false, true]}, "signal": {"type": "device"},
    "stores": {"fuel": {"role": "input", "capacity": 8, "accepts": "t:coal"}},
    "power": {"nodes": [{"type": "consumer", "watts": 2.5, "faces": ["back"]}]}})");
  fixture.reload();
  const std::string expected =
      R"({"id":"t:oven","properties":{"lit":["false","true"]},"port":false,)"
      R"("stores":[{"name":"fuel","role":"input","capacity":8,"accepts":"t:coal"}],)"
      R"("nodes":[{"name":"consumer_0","type":"consumer","faces":["back"],"watts":2.5,"priority":0}],)"
      R"("edges":[],"signal":{"type":"device"}})";
  EXPECT_EQ(to_json(fixture.run("block info t:oven[lit=true]")), expected);
  EXPECT_EQ(fixture.query_field("block list", "blocks.0"), expected);
  EXPECT_EQ(
      to_json(fixture.run("block list offset=1")),
      R"({"total":2,"blocks":[{"id":"t:plain","properties":{},"port":false,"stores":[],"nodes":[],"edges":[],"signal":null}]})");
  EXPECT_THAT(fixture.run_for_reply("block info t:ovem"), testing::HasSubstr("did you mean 't:oven'"));
  EXPECT_EQ(fixture.run_for_code("block info stone"), "unknown_block");
}

}  // namespace
}  // namespace millwright
