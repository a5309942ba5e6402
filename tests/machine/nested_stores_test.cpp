#include <fmt/core.h>
#include <gtest/gtest.h>

#include "machine/machine_fixture.hpp"

#include "support/random.hpp"
#include "support/test_size.hpp"

namespace millwright {
namespace {

/// Every multiblock is one block with a store. A cell is a mill and the bins next to it, a shop is a depot
/// and the cells within 4 blocks, and a site is a yard and the shops within 8 blocks.
class SiteFixture : public MachineFixture {
public:
  SiteFixture() {
    for (const char* name : {"mill", "bin", "depot", "yard"}) {
      define_block(name, R"({"store": {"capacity": 4}})");
      define(SourceKind::multiblock, fmt::format("t:{}", name),
             fmt::format(R"({{"layers": ["X"], "keys": {{"X": "{}"}}, "stats": {{"size": 1}}}})", name));
    }
    define_level("cell", "mill", R"("definition": "t:bin")", 1);
    define_outer_levels("degrade");
    define_recipe("grind", R"("ticks": 2, "inputs": {"t:grain": 1}, "outputs": {"t:flour": 1})", "t:mill");
    reload();
  }

  void define_outer_levels(std::string_view break_policy) {
    define_level("shop", "depot", R"("assembly": "t:cell")", 4, break_policy);
    define_level("site", "yard", R"("assembly": "t:shop")", 8, break_policy);
  }
  void define_level(std::string_view name, std::string_view hub, std::string_view member_field, int radius,
                    std::string_view break_policy = "degrade") {
    define(SourceKind::assembly, fmt::format("t:{}", name),
           fmt::format(R"({{"roles": {{"hub": {{"definition": "t:{}", "max": 2}}, "part": {{{}, "max": 3}}}},
             "connections": [{{"from": "hub", "to": "part", "type": "proximity", "radius": {}}}],
             "master_role": "part", "break_policy": "{}", "aggregate_stats": {{"size": "sum"}}}})",
                       hub, member_field, radius, break_policy));
  }

  /// Runs `lines` in a transaction that then fails.
  void run_failing_transaction(std::initializer_list<std::string> lines) {
    const Hash digest = get_simulation().digest();
    EXPECT_FALSE(get_simulation().apply_change([&]() -> Result<> {
      for (const std::string& line : lines) run_for_code(line);
      return fail<"refused", "{0}">("a test");
    }));
    EXPECT_EQ(get_simulation().digest(), digest);
  }
};

class NestedStores : public testing::Test, protected SiteFixture {
protected:
  /// The outermost stores are the oldest, so that age cannot explain the order of use.
  NestedStores() {
    run_commands(
        {"setblock 8 0 0 yard", "setblock 4 0 0 depot", "setblock 1 0 0 bin", "setblock 0 0 0 mill"});
  }

  /// Returns the amounts in the mill, the bin, the depot and the yard.
  std::string list_amounts(const std::string& resource) {
    std::string amounts;
    for (const int x : {0, 1, 4, 8}) {
      const Value store = run(fmt::format("store get {} 0 0", x));
      const Value* amount = store.find("contents")->find(resource);
      amounts += amount != nullptr ? to_json(*amount) : "0";
    }
    return amounts;
  }
};

TEST_F(NestedStores, InputsComeFromTheInnermostLevelThatHasThem) {
  run_commands({"setblock 0 1 0 lever", "store add 8 0 0 t:grain 1", "store add 4 0 0 t:grain 1",
                "store add 1 0 0 t:grain 1", "store add 0 0 0 t:grain 1", "signal set 0 1 0 on"});
  for (const char* expected : {"0111", "0011", "0001", "0000"}) {
    EXPECT_EQ(list_amounts("t:grain"), expected);
    restart();
    step_ticks(2);
  }
  EXPECT_EQ(list_amounts("t:flour"), "4000");
}

TEST_F(NestedStores, OutputsOverflowOutwards) {
  define_recipe("grind", R"("ticks": 2, "inputs": {"t:grain": 1}, "outputs": {"t:flour": 13})", "t:mill");
  reload();
  run_commands({"store add 8 0 0 t:grain 1", "tick step 2"});
  EXPECT_EQ(list_amounts("t:flour"), "4441");
}

TEST_F(NestedStores, AMachineUsesAnOuterStoreOnlyWhileEveryLevelIsLinked) {
  run_commands({"setblock 4 0 0 air", "store add 8 0 0 t:grain 2", "tick step 5"});
  EXPECT_EQ(get_job_status("0 0 0"), "idle 0 no_inputs");
  run_failing_transaction({"setblock 4 0 0 depot"});
  EXPECT_EQ(get_job_status("0 0 0"), "idle 0 no_inputs");
  run("setblock 4 0 0 depot");
  EXPECT_EQ(list_amounts("t:grain"), "0001");
  run_failing_transaction({"setblock 4 0 0 air"});
  step_ticks(4);
  EXPECT_EQ(list_amounts("t:flour"), "2000");
}

TEST_F(NestedStores, AnOuterAssemblyRunsItsOwnRecipe) {
  define_recipe("bake", R"("ticks": 10, "inputs": {"t:flour": 2}, "outputs": {"t:bread": 1},
                           "requires": {"size": {"min": 4}})",
                "t:site");
  reload();
  run_commands({"store add 8 0 0 t:grain 2", "tick step 8"});
  EXPECT_EQ(query_field("assembly members 0 0 0", "assembly.parents.1.state"), "running");
  EXPECT_EQ(query_field("machine info 8 0 0", "progress"), "4");
  restart();
  run_failing_transaction({"setblock 0 0 0 air"});
  step_ticks(5);
  EXPECT_EQ(list_amounts("t:bread"), "0000");
  step_ticks(1);
  // The site's own stores are those of its innermost master.
  EXPECT_EQ(list_amounts("t:bread"), "0100");
}

TEST_F(NestedStores, AnInnerMachineRefundsTheJobOfAnOuterDefinitionThatIsRemoved) {
  define_recipe("knead", R"("ticks": 3, "inputs": {"t:flour": 2})", "t:cell");
  define_recipe("sell", R"("ticks": 10, "inputs": {"t:bread": 2})", "t:site");
  reload();
  run_commands({"store add 8 0 0 t:bread 2", "tick step 4", "setblock 4 0 0 air", "setblock 4 0 0 bin"});
  EXPECT_EQ(list_amounts("t:bread"), "0000");
  define(SourceKind::assembly, "t:site", "").define(SourceKind::recipe, "t:sell", "").reload();
  EXPECT_EQ(list_amounts("t:bread"), "0200");
}

/// Gives each level a recipe. An empty `break_policy` removes the definition of the site.
void reload_outer_levels(SiteFixture& fixture, const std::string& break_policy) {
  fixture.define_recipe("knead", R"("ticks": 3, "inputs": {"t:flour": 2}, "outputs": {"t:dough": 3})",
                        "t:cell");
  fixture.define_recipe("bake", R"("ticks": 4, "inputs": {"t:dough": 1}, "outputs": {"t:bread": 1},
                                   "requires": {"size": {"min": 5}})",
                        "t:shop");
  if (break_policy.empty()) {
    fixture.define(SourceKind::assembly, "t:site", "").define(SourceKind::recipe, "t:sell", "");
  } else {
    fixture.define_outer_levels(break_policy);
    fixture.define_recipe("sell", R"("ticks": 3, "inputs": {"t:bread": 2})", "t:site");
  }
  fixture.reload();
}

std::string create_site_command(Random& random) {
  const std::string pos = to_text(random.next_pos({{0, 0, 0}, {9, 0, 1}}));
  const int choice = random.next_int(1, 100);
  if (choice <= 25)
    return fmt::format("setblock {} {}", pos, random.choose({"mill", "mill", "bin", "bin", "depot", "yard"}));
  if (choice <= 30) return fmt::format("setblock {} air", pos);
  if (choice <= 33) return "assembly form " + pos;
  if (choice <= 80) {
    return fmt::format("store {} {} t:{} 2", random.choose({"add", "add", "take"}), pos,
                       random.choose({"grain", "grain", "flour", "dough", "bread"}));
  }
  return "tick step 1";
}

/// A restart rebuilds every cache and updates every machine, so a missed wakeup makes the digests differ.
TEST(NestedStoresModel, RestartsAndRollbacksDoNotChangeTheResult) {
  std::set<std::string> started_recipes;
  for (int seed = 1; seed <= select_test_size(8, 300); ++seed) {
    Random random(seed);
    SiteFixture plain;
    SiteFixture interrupted;
    plain.record_events("machine.started");
    for (int step = 0; step < 250; ++step) {
      if (step % 50 == 0) {
        const std::string break_policy = random.choose({"degrade", "partial_hold", "break_all", ""});
        for (SiteFixture* fixture : {&plain, &interrupted}) reload_outer_levels(*fixture, break_policy);
      }
      const std::string line = create_site_command(random);
      SCOPED_TRACE(fmt::format("seed {}, step {}: {}", seed, step, line));
      if (const std::string other = create_site_command(random); !other.starts_with("tick"))
        interrupted.run_failing_transaction({other});
      ASSERT_EQ(interrupted.run_for_code(line), plain.run_for_code(line));
      if (random.next_bool(30)) interrupted.restart();
      ASSERT_EQ(interrupted.get_simulation().digest(), plain.get_simulation().digest());
    }
    for (const Value& event : plain.events) started_recipes.insert(get_field(event, "recipe"));
  }
  EXPECT_EQ(started_recipes.size(), 4U);
}

/// One fixture updates the index of a large assembly as members leave, and the other builds it again.
TEST(NestedStoresModel, RemovingMembersMatchesRebuildingTheIndex) {
  size_t started_count = 0;
  for (int seed = 1; seed <= select_test_size(4, 200); ++seed) {
    Random random(seed);
    std::array<SiteFixture, 2> fixtures;
    for (SiteFixture& fixture : fixtures) {
      fixture.define(SourceKind::assembly, "t:cell", R"({
        "roles": {"hub": {"definition": "t:mill", "max": 20}, "part": {"definition": "t:bin", "max": 20}},
        "connections": [{"from": "hub", "to": "part", "type": "proximity", "radius": 4}],
        "master_role": "part", "break_policy": "degrade"})");
      fixture.reload();
    }
    fixtures[0].record_events("machine.started");
    for (int step = 0; step < 300; ++step) {
      const std::string line = create_site_command(random);
      SCOPED_TRACE(fmt::format("seed {}, step {}: {}", seed, step, line));
      ASSERT_EQ(fixtures[0].run_for_code(line), fixtures[1].run_for_code(line));
      fixtures[1].restart();
      ASSERT_EQ(fixtures[0].get_simulation().digest(), fixtures[1].get_simulation().digest());
    }
    started_count += fixtures[0].events.size();
  }
  EXPECT_GT(started_count, 20U);
}

}  // namespace
}  // namespace millwright
