#include <fmt/core.h>
#include <gmock/gmock.h>

#include "machine/machine_fixture.hpp"

namespace millwright {
namespace {

class LogisticsTest : public testing::Test, protected MachineFixture {
protected:
  LogisticsTest() {
    define_block("silo", R"({"store": {"capacity": 100000}})");
    define_block("pipe", R"({"pipe": {"kind": "item"}})");
    define_block("red_pipe", R"({"pipe": {"kind": "item", "color": "red"}})");
    define_block("extractor", R"({"pipe": {"kind": "item", "extract": {"amount": 8, "ticks": 10}}})");
    define(SourceKind::resource, "t:water", R"({"kind": "fluid"})");
    define_single_block_machine("alloyer", R"({"stores": {"input": {"role": "input", "capacity": 64},
      "output": {"role": "output", "capacity": 100000}}})");
    define_recipe("bronze",
                  R"("ticks": 20, "inputs": {"t:copper": 3, "t:tin": 1}, "outputs": {"t:bronze": 4})",
                  "t:alloyer");
    reload();
  }

  std::string get_total(const std::string& pos) { return query_field("store get " + pos, "total"); }
};

TEST_F(LogisticsTest, SeparateLinksReserveCapacityForEachOther) {
  run_commands({"setblock 0 0 0 alloyer", "fill 5 0 0 6 0 0 silo", "store add 5 0 0 t:copper 300",
                "store add 6 0 0 t:tin 300", "store link 5 0 0 0 0 0", "store link 6 0 0 0 0 0",
                "tick step 2100"});
  EXPECT_EQ(query_field("store get 0 0 0", "contents.t:bronze"), "400");
}

TEST_F(LogisticsTest, AnUnfilteredLinkFromAMixedChestMovesOnlyIngredients) {
  run_commands({"setblock 0 0 0 alloyer", "setblock 5 0 0 silo", "store add 5 0 0 t:copper 300",
                "store add 5 0 0 t:tin 100", "store add 5 0 0 t:apple 99", "store link 5 0 0 0 0 0",
                "tick step 2100"});
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:bronze":400})");
  EXPECT_EQ(get_contents("5 0 0"), R"({"t:apple":99})");
}

TEST_F(LogisticsTest, LinksTakeTurnsAcrossRestarts) {
  run_commands({"fill 0 0 0 4 0 0 silo", "store add 0 0 0 t:ore 900", "store link 0 0 0 1 0 0",
                "store link 1 0 0 2 0 0", "store link 1 0 0 3 0 0", "store link 1 0 0 4 0 0"});
  for (int round = 0; round < 10; ++round) {
    step_ticks(91);
    restart();
  }
  for (const char* pos : {"2 0 0", "3 0 0", "4 0 0"}) EXPECT_EQ(get_total(pos), "300");
}

TEST_F(LogisticsTest, MachinesOnOneStoreAlternate) {
  define(SourceKind::multiblock, "t:mill", R"({"layers": ["IMO"], "core": "M", "wall_sharing": true,
    "keys": {"I": "input", "M": "mill", "O": "output"}})");
  define_recipe("grind", R"("ticks": 1, "inputs": {"t:ore": 1}, "outputs": {"t:dust": 1})", "t:mill");
  reload();
  run_commands({"fill -2 0 0 2 0 0 output", "fill -1 0 0 1 0 0 mill", "setblock 0 0 0 input"});
  for (int round = 0; round < 10; ++round) {
    run_commands({"store add 0 0 0 t:ore 1", "tick step 3"});
    restart();
  }
  EXPECT_EQ(get_total("-2 0 0") + ' ' + get_total("2 0 0"), "5 5");
}

TEST_F(LogisticsTest, LinksWithDifferentFiltersCoexist) {
  run_commands({"fill 0 0 0 1 0 0 silo", "store add 0 0 0 t:a 9", "store add 0 0 0 t:b 9",
                "store link 0 0 0 1 0 0 resource=t:a", "store link 0 0 0 1 0 0 resource=t:b amount=2",
                "tick step 2", "store unlink 0 0 0 1 0 0 resource=t:b", "tick step"});
  EXPECT_EQ(get_contents("1 0 0"), R"({"t:a":3,"t:b":4})");
}

TEST_F(LogisticsTest, PipesDeliverTheirKindToTheirOwnNetworkByPriority) {
  run_commands({"setblock 0 0 0 silo", "setblock 1 0 0 extractor[facing=east]", "fill 2 0 0 6 0 0 pipe",
                "setblock 7 0 0 red_pipe", "setblock 2 1 0 output", "setblock 4 1 0 chest",
                "setblock 6 1 0 silo", "setblock 8 0 0 silo", "setblock 1 1 0 pipe", "setblock 0 1 0 pipe",
                "store add 0 0 0 t:water 50", "store add 0 0 0 t:ore 60", "pipe set 4 0 0 priority=1"});
  const Value network = run("pipe network 3 0 0");
  EXPECT_EQ(get_field(network, "pipes") + ' ' + get_field(network, "extractors"), "8 1");
  restart();
  step_ticks(9);
  EXPECT_EQ(get_total("4 1 0"), "0");
  step_ticks(100);
  EXPECT_EQ(get_total("4 1 0") + ' ' + get_total("6 1 0"), "50 10");
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:water":50})");
  EXPECT_EQ(query_field("pipe network 3 0 0", "sources.0.state"), "source_empty");
}

}  // namespace
}  // namespace millwright
