#include <gmock/gmock.h>
#include <malloc.h>

#include "script/script_fixture.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;

TEST(Transactions, AScriptCommandThatFailsUndoesItsCommandsHooksStorageAndTimers) {
  ScriptFixture world;
  world.define(SourceKind::function, "t:mark", "setblock ~ ~1 ~ glass");
  world.define(SourceKind::multiblock, "t:m",
               R"({"layers": ["D"], "keys": {"D": "dirt"}, "hooks": {"on_formed": "t:mark"}})");
  world.define_script(R"(
    local storage = millwright.storage
    storage.account = {gold = 5, items = {'axe'}}
    millwright.timer('ring', function(y) millwright.run('setblock 9', y, 0, 'bell') end)
    millwright.command('wind', function() storage.timer = millwright.after(2, 'ring', 1) end)
    millwright.command('show', function() return storage.account end)
    millwright.command('buy', function()
      local account = storage.account
      account.gold = math.random(4)
      storage.account = nil
      account.items[2] = 'sword'
      storage.receipts = {account}
      millwright.cancel(storage.timer)
      millwright.after(1, 'ring', 2)
      millwright.run('setblock 0 0 0 dirt')
      return nil, millwright.run('getblock 0 1 0').block
    end))");
  world.reload();
  world.run("wind");
  world.record_events("");
  const Hash digest = world.get_simulation().digest();
  const std::string account = to_json(world.run("show"));

  EXPECT_EQ(world.try_run("buy").error().message(), "minecraft:glass") << "the hook ran inside the command";
  EXPECT_EQ(world.get_simulation().digest(), digest);
  EXPECT_THAT(world.events, ElementsAre());
  EXPECT_EQ(to_json(world.run("show")), account);
  world.run("tick step 2");
  EXPECT_EQ(world.query_field("getblock 9 1 0", "block") + " " + world.query_field("status", "blocks"),
            "minecraft:bell 1");
  world.run("setblock 0 0 0 dirt");
  EXPECT_EQ(world.query_field("multiblock instances", "instances.0.id"), "1");
  world.restart();
}

TEST(Transactions, AFailedExpectIsUndoneButAFailedFunctionKeepsItsEarlierCommands) {
  SimulationFixture world;
  world.define(SourceKind::function, "t:build", "fill 0 0 0 40 40 40 stone\nsetblock 0 99999 0 stone")
      .reload();
  EXPECT_EQ(world.run_for_code("expect changed == 2 run setblock 0 0 0 stone"), "expectation_failed");
  EXPECT_NE(world.run_for_code("expect commands == 2 run function t:build"), "ok");
  EXPECT_EQ(world.query_field("status", "blocks"), "0");
  EXPECT_NE(world.run_for_code("function t:build"), "ok");
  EXPECT_EQ(world.query_field("status", "blocks"), "68921");
}

TEST(Transactions, AHostCommandThatThrowsIsUndone) {
  SimulationFixture world;
  world.get_commands().add({.syntax = "build", .run = [&](Call&) -> Result<Value> {
                              world.run("fill 0 0 0 3 3 3 stone");
                              throw std::runtime_error("interrupted");
                            }});
  const Hash digest = world.get_simulation().digest();
  EXPECT_THROW(world.try_run("build"), std::runtime_error);
  EXPECT_EQ(world.get_simulation().digest(), digest);
  EXPECT_EQ(world.commit(), 0);
}

TEST(Transactions, ATickInsideOneIsPermanent) {
  SimulationFixture world;
  const auto result = world.get_simulation().apply_change([&]() -> Result<> {
    world.run("setblock 0 0 0 stone");
    world.run("tick step");
    world.run("setblock 1 0 0 stone");
    return fail<"refused", "{0}">("a test");
  });
  EXPECT_FALSE(result);
  EXPECT_EQ(world.query_field("status", "blocks") + " " + world.query_field("status", "tick"), "1 1");
}

TEST(ChangeSet, ACommitHasOnlyTheNetChangesSinceTheLastOne) {
  SimulationFixture world;
  world.define(SourceKind::block, "t:crate", R"({"store": {"capacity": 1000000}})").reload();
  world.run("fill 0 0 0 199 0 0 t:crate");
  for (int x = 0; x < 200; ++x) world.run("store add " + to_text(x) + " 0 0 t:ore 5");
  for (int kind = 0; kind < 200; ++kind) world.run("store add 0 0 0 t:kind" + to_text(kind) + " 1");
  EXPECT_EQ(world.commit(), 400);
  for (int count = 0; count < 10; ++count) world.run("store add 0 0 0 t:ore 1");
  world.run("store add 1 0 0 t:ore 1");
  world.run("store take 1 0 0 t:ore 1");
  EXPECT_EQ(world.commit(), 1);
  EXPECT_EQ(world.commit(), 0);
}

TEST(ChangeSet, AFirstDigestInsideATransactionMakesLaterOnesIncremental) {
  struct UnsavedWorld {
    Result<Value> run(std::string_view line) { return commands.run(caller, line).result; }

    Simulation simulation;
    Commands commands{simulation};
    Caller caller;
  };
  for (const bool should_fail : {false, true}) {
    UnsavedWorld actual;
    UnsavedWorld expected;
    const auto run_in_both = [&](std::string_view line) {
      ASSERT_TRUE(actual.run(line) && expected.run(line)) << line;
    };
    run_in_both("area create shed 0 0 0 4 4 4");
    const Result<Value> result = actual.simulation.run_transaction([&] {
      EXPECT_TRUE(actual.run("area channel shed lighting off"));
      EXPECT_FALSE(actual.simulation.get_change_set().is_tracking());
      EXPECT_TRUE(actual.run("digest"));
      return actual.run(should_fail ? "area remove unknown" : "area list");
    });
    ASSERT_EQ(result.has_value(), !should_fail);
    EXPECT_TRUE(actual.simulation.get_change_set().is_tracking());
    EXPECT_TRUE(should_fail || expected.run("area channel shed lighting off"));
    run_in_both("area channel shed equipment off");
    EXPECT_EQ(actual.simulation.digest(), expected.simulation.digest());
  }
}

TEST(BlockStateCollection, FreesUnusedStatesAndKeepsEverySystemWorking) {
  SimulationFixture world;
  world.define(SourceKind::block, "t:crate",
               R"({"store": {"capacity": 9}, "properties": {"open": [false, true]}})");
  world.define(SourceKind::block, "t:plant", R"({"power": {"nodes": [{"type": "producer", "watts": 9}]}})");
  world.define(SourceKind::block, "t:lamp", R"({"power": {"nodes": [{"type": "consumer", "watts": 9}]}})");
  world.define(SourceKind::block, "t:lever", R"({"signal": {"type": "switch"}})");
  world.define(SourceKind::block, "t:bell", R"({"signal": {"type": "device"}})");
  world.define(SourceKind::multiblock, "t:m", R"({"layers": ["DC"], "keys": {"D": "dirt", "C": "t:crate"}})")
      .reload();
  int serial = 0;
  const auto place_unused_states = [&](int count) {
    for (; count > 0; --count) {
      world.run("setblock 0 9 0 sign[text=" + to_text(++serial) + "]");
      world.commit();
    }
  };
  for (const char* line :
       {"setblock 0 0 0 t:crate", "store add 0 0 0 t:ore 3", "setblock 0 0 0 t:crate[open=true]",
        "setblock 0 2 0 t:plant", "setblock 0 4 0 t:lever"}) {
    place_unused_states(10);
    world.run(line);
  }
  place_unused_states(9000);
  EXPECT_LT(world.get_simulation().get_block_states().size(), 4200);

  for (const char* line : {"setblock 1 0 0 dirt", "setblock 1 2 0 t:lamp", "setblock 1 4 0 t:bell",
                           "signal press 0 4 0", "tick step"})
    world.run(line);
  EXPECT_EQ(world.query_field("getblock 0 9 0", "block"), "minecraft:sign[text=9050]");
  EXPECT_EQ(world.query_field("multiblock instances", "total"), "1");
  EXPECT_EQ(world.query_field("power node 1 2 0", "powered"), "true");
  EXPECT_EQ(world.query_field("signal get 1 4 0", "on"), "true");
  EXPECT_EQ(world.query_field("setblock 0 0 0 air", "dropped"), R"({"t:ore":3})");
  world.restart();
}

TEST(ChangeSet, AWorldThatNeverSavesDoesNotGrow) {
  // AddressSanitizer replaces the allocator that mallinfo2 describes.
  if (mallinfo2().uordblks == 0) GTEST_SKIP() << "the heap cannot be measured";
  SimulationFixture definitions;
  definitions.define(SourceKind::block, "t:crate", R"({"store": {"capacity": 9}})");
  definitions.define(SourceKind::multiblock, "t:m", R"({"layers": ["C"], "keys": {"C": "t:crate"}})")
      .reload();
  for (const bool reads_digest : {false, true}) {
    Simulation simulation;
    Commands commands(simulation);
    simulation.apply_definitions(definitions.get_simulation().get_definitions());
    if (reads_digest) simulation.digest();
    int step = 0;
    const auto measure_peak_heap = [&](int step_count) {
      size_t peak_size = 0;
      for (; step_count > 0; --step_count) {
        const std::string pos = to_text(Pos{++step * 16, 0, 0});
        for (const std::string& line :
             {"setblock " + pos + " t:crate", "store add " + pos + " t:ore 1",
              "setblock " + pos + " sign[text=" + to_text(step) + "]", "setblock " + pos + " air"}) {
          EXPECT_TRUE(commands.run(definitions.caller, line).result);
        }
        simulation.tick();
        if (step % 50 == 0) peak_size = std::max(peak_size, mallinfo2().uordblks + mallinfo2().hblkhd);
      }
      return peak_size;
    };
    // The first run spans enough collections of block states for the hash tables to reach their final size.
    const size_t initial_peak = measure_peak_heap(20'000);
    EXPECT_LT(measure_peak_heap(30'000), initial_peak + 200'000) << reads_digest;
  }
}

}  // namespace
}  // namespace millwright
