#include "simulation/history/history.hpp"

#include <gmock/gmock.h>

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

class HistoryTest : public testing::Test, public SimulationFixture {
protected:
  HistoryTest() {
    define(SourceKind::block, "t:chest", R"({"store": {"capacity": 50}})");
    define(SourceKind::block, "t:mill", R"({"properties": {"on": [false, true]}})");
    define(SourceKind::block, "t:pipe", R"({"pipe": {}})");
    define(SourceKind::block, "t:cell", R"({"power": {"nodes": [{"type": "battery", "capacity": 900}]}})");
    define(SourceKind::function, "t:mark", "setblock ~ ~1 ~ glass\nstore add 0 0 0 t:gold 1");
    define(SourceKind::multiblock, "t:altar",
           R"({"layers": ["D"], "keys": {"D": "dirt"}, "hooks": {"on_formed": "t:mark"}})");
    define(
        SourceKind::multiblock, "t:mill",
        R"({"layers": ["MC"], "keys": {"M": "t:mill", "C": "t:chest"}, "core": "M", "formed_property": "on"})");
    define(SourceKind::recipe, "t:grind",
           R"({"machine": "t:mill", "ticks": 10, "inputs": {"t:ore": 1}, "outputs": {"t:dust": 1}})");
    reload();
    run("setblock 0 0 0 t:chest");
    run("store add 0 0 0 t:gold 5");
  }

  std::string get_block(const std::string& pos) { return query_field("getblock " + pos, "block"); }
  std::string get_contents(const std::string& pos) { return query_field("store get " + pos, "contents"); }
  std::string count_entries(const std::string& filter = "") {
    return query_field("history list " + filter, "count");
  }
};

TEST_F(HistoryTest, ListsEditsNewestFirstWithTheirDrops) {
  run("tick step 40");
  run("fill 0 0 0 1 0 0 stone by=eve");
  EXPECT_EQ(
      query_field("history list", "entries.0"),
      R"({"id":3,"time":2,"tick":40,"by":"eve","command":"fill 0 0 0 1 0 0 stone by=eve","min":[0,0,0],)"
      R"("max":[1,0,0],"changed":2,"dropped":{"t:gold":5},"undone":false})");
  EXPECT_EQ(count_entries(), "3");
  EXPECT_EQ(count_entries("actor=eve"), "1");
  EXPECT_EQ(count_entries("from=1,0,0 to=9,9,9"), "1");
  EXPECT_EQ(count_entries("since=1s"), "1");
  EXPECT_EQ(count_entries("since=1m1s before=3"), "2");
  EXPECT_EQ(run_for_code("history list since=10"), "invalid_argument");
  EXPECT_EQ(run_for_code("history undo id=4"), "unknown_entry");
  caller.level = 2;
  EXPECT_EQ(run_for_code("history undo"), "permission_denied");
}

TEST_F(HistoryTest, RollbacksTicksAndCommandsThatChangeNothingLeaveNoEntry) {
  define(SourceKind::function, "t:each", "store add 0 0 0 t:gold 1");
  define(SourceKind::function_tag, "minecraft:tick", R"({"values": ["t:each"]})");
  reload();
  run("tick step 2");
  run("setblock 0 0 0 t:chest");
  EXPECT_NE(run_for_code(R"({"commands": ["setblock 1 0 0 stone by=a", "setblock 2 0 0 stone by=b",)"
                         R"( "history undo", "setblock 0 0 0 stone if=air"]})"),
            "ok");
  run(R"({"dry_run": true, "commands": ["setblock 1 0 0 stone"]})");
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:gold":7})");
  EXPECT_EQ(count_entries(), "2");
}

TEST_F(HistoryTest, ARequestHasOneEntryForEachActor) {
  run(R"({"by": "a", "commands": ["store take 0 0 0 t:gold 2", "setblock 1 0 0 stone", "setblock 2 0 0 sand by=b"]})");
  EXPECT_EQ(query_field("history list actor=a", "entries.0.command"),
            "store take 0 0 0 t:gold 2; setblock 1 0 0 stone");
  EXPECT_EQ(query_field("history undo actor=a", "contents"), R"({"t:gold":2})");
  EXPECT_EQ(get_block("1 0 0"), "minecraft:air");
  EXPECT_EQ(get_block("2 0 0"), "minecraft:sand");
}

TEST_F(HistoryTest, RestoresAMachineWithItsJobLockAndIdAfterARestart) {
  run("multiblock place t:mill 5 0 0 by=ann");
  run("machine lock 5 0 0 t:grind");
  run("store add 6 0 0 t:ore 3");
  run("store link 0 0 0 6 0 0 resource=t:ore");
  run("setblock 5 0 1 t:pipe");
  run("pipe set 5 0 1 accepts=t:ore priority=3");
  run("setblock 6 0 1 t:cell");
  run("power set 6 0 1 stored=70");
  run("tick step 4");
  const auto inspect_blocks = [&] {
    return to_json(Array{run("machine info 5 0 0"), run("multiblock at 5 0 0"), run("store get 6 0 0"),
                         run("pipe set 5 0 1"), query_field("power node 6 0 1", "stored")});
  };
  const std::string expected = inspect_blocks();
  run("fill 4 0 0 7 0 1 air by=eve");
  run("tick step 20");
  restart();
  const Hash digest = get_simulation().digest();
  const std::string preview = to_json(run("history undo actor=eve dry_run=true"));
  EXPECT_EQ(get_simulation().digest(), digest);
  EXPECT_EQ(to_json(run("history undo actor=eve")), preview);
  EXPECT_EQ(preview, R"({"undone":1,"restored":4,"contents":{"t:ore":2},"conflict_count":0,"conflicts":[]})");
  EXPECT_EQ(inspect_blocks(), expected);
  restart();
  EXPECT_EQ(query_field("history undo actor=eve", "undone"), "0");
  run("tick step 6");
  EXPECT_EQ(get_contents("6 0 0"), R"({"t:dust":1,"t:ore":1})");
}

TEST_F(HistoryTest, APositionThatWasChangedSinceIsLeftUntilThatIsUndone) {
  run("setblock 0 0 0 air by=eve");
  run("setblock 0 0 0 stone by=bob");
  run("setblock 0 0 0 air by=bob");
  EXPECT_EQ(query_field("history undo actor=eve", "conflicts"), "[[0,0,0]]");
  EXPECT_EQ(get_block("0 0 0"), "minecraft:air");
  run("history undo actor=bob");
  EXPECT_EQ(query_field("history undo actor=eve contents=false", "restored"), "1");
  EXPECT_EQ(get_contents("0 0 0"), "{}");
}

TEST_F(HistoryTest, HooksAreUndoneWithTheirCommandAndDoNotRunAgain) {
  run("setblock 3 0 0 dirt");
  EXPECT_EQ(query_field("history undo", "restored"), "2");
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:gold":5})");
  EXPECT_EQ(query_field("history list", "entries.0.command"), "history undo");
  run("history undo id=4");
  EXPECT_EQ(get_block("3 1 0"), "minecraft:glass");
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:gold":6})");
}

TEST_F(HistoryTest, NothingIsRestoredToAStoreThatAReloadRemoved) {
  define(SourceKind::block, "t:crate", R"({"store": {"capacity": 50}})");
  reload();
  run("setblock 9 0 0 t:crate");
  run("store add 9 0 0 t:gold 5");
  run("store take 9 0 0 t:gold 5");
  define(SourceKind::block, "t:crate", "{}");
  reload();
  EXPECT_EQ(query_field("history undo dry_run=true", "conflicts"), "[[9,0,0]]");
  restart();
  EXPECT_EQ(query_field("history undo", "conflicts"), "[[9,0,0]]");
}

TEST_F(HistoryTest, AMoveIsNotUndoneOnceTicksHaveUsedWhatItMoved) {
  run("multiblock place t:mill 5 0 0");
  run("store add 0 0 0 t:ore 2");
  run("store move 0 0 0 6 0 0 t:ore 2");
  run("tick step 15");
  EXPECT_EQ(query_field("history undo", "conflicts"), "[[6,0,0]]");
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:gold":5})");
}

TEST_F(HistoryTest, UndoesALargeFillOverMixedBlocks) {
  run("fill -5 -3 -5 20 9 20 sand hollow");
  run("setblock 7 7 7 glass");
  const Hash blocks = get_simulation().get_world().get_hash();
  const std::string changed = query_field("fill -9 0 -9 17 17 17 stone", "changed");
  EXPECT_EQ(query_field("history list", "entries.0.min"), "[-9,0,-9]");
  EXPECT_EQ(query_field("history undo", "restored"), changed);
  EXPECT_EQ(get_simulation().get_world().get_hash(), blocks);
}

TEST_F(HistoryTest, IsBoundedByAgeAndSize) {
  History& history = get_simulation().get_history();
  history.set_options({.max_age = std::chrono::seconds(1), .max_bytes = 100'000});
  for (int x = 1; x <= 2000; ++x) run("setblock " + to_text(x) + " 0 0 stone");
  EXPECT_LE(history.get_log().get_byte_count(), 100'000U);
  EXPECT_EQ(run_for_code("history undo id=3"), "unknown_entry");
  EXPECT_EQ(count_entries("id=2002"), "1");
  run("tick step 21");
  EXPECT_EQ(count_entries(), "0");
  restart();
  run("setblock 0 5 0 stone");
  EXPECT_EQ(query_field("history list", "entries.0.id"), "2003");
  EXPECT_EQ(count_entries("id=1700"), "0");
}

TEST_F(HistoryTest, UndoesAnUnformWithTheOldId) {
  run("setblock 4 0 0 t:mill");
  run("setblock 5 0 0 t:chest");
  const std::string id = query_field("multiblock at 4 0 0", "instances.0.id");
  run("multiblock unform 4 0 0");
  ASSERT_EQ(query_field("multiblock at 4 0 0", "total"), "0");
  run("history undo");
  EXPECT_EQ(query_field("multiblock at 4 0 0", "instances.0.id"), id);
}

TEST_F(HistoryTest, ARedoIsAnOrdinaryEntry) {
  run("setblock 7 0 0 stone");
  run("setblock 7 0 0 stone[facing=east]");
  run("history undo");
  run("history undo id=5");
  restart();
  EXPECT_EQ(query_field("history undo id=3", "conflicts"), "[[7,0,0]]");
  EXPECT_EQ(query_field("history undo", "restored"), "1");
  EXPECT_EQ(get_block("7 0 0"), "minecraft:stone");
}

TEST_F(HistoryTest, RestoresAnAssemblyWithItsRolesAfterUnrelatedChanges) {
  define(SourceKind::assembly, "t:row",
         R"({"roles": {"mill": {"definition": "t:mill", "min": 2, "max": 2}}})");
  reload();
  for (const char* z : {"0", "1", "2"}) run(std::string("multiblock place t:mill 5 0 ") + z);
  run("assembly state 5 0 0 t:armed");
  const std::string expected = to_json(run("assembly members 5 0 0"));
  for (const char* line : {"setblock 5 0 0 air by=eve", "fill 5 0 0 6 0 2 air by=eve"}) {
    run(line);
    run("tick step 3");
    run("clone 0 0 0 0 0 0 " + to_text(get_simulation().get_current_tick()) + " 9 9");
    EXPECT_EQ(query_field("history undo actor=eve", "conflicts"), "[]");
    EXPECT_EQ(to_json(run("assembly members 5 0 0")), expected) << line;
  }
}

TEST_F(HistoryTest, ABlockWhoseStructureCannotReturnLosesItsFormedProperty) {
  for (const char* replacement : {"air", "t:mill[facing=east]"}) {
    run("multiblock place t:mill 5 0 0");
    run(std::string("setblock 5 0 0 ") + replacement + " by=eve");
    run("setblock 6 0 0 air");
    run("history undo actor=eve");
    EXPECT_EQ(get_block("5 0 0"), "t:mill") << replacement;
  }
}

TEST_F(HistoryTest, ALongLookupRunsInStepsExceptInARequest) {
  History& history = get_simulation().get_history();
  history.set_options({.max_bytes = SIZE_MAX});
  run("setblock 1 0 0 stone by=eve");
  for (int index = 0; index < 70'000; ++index) history.get_log().append_entry({.actor = "bob"});
  run("setblock 2 0 0 stone by=eve");
  EXPECT_EQ(get_commands().start(caller, "history list actor=eve limit=0").task, nullptr);
  Reply reply = get_commands().start(caller, "history list actor=eve");
  ASSERT_NE(reply.task, nullptr);
  run("setblock 3 0 0 stone by=eve");
  EXPECT_EQ(get_field(*Commands::run_to_completion(std::move(reply)).result, "count"), "2");
  EXPECT_EQ(query_field(R"({"commands": ["history list actor=eve"]})", "results.0.count"), "3");
}

}  // namespace
}  // namespace millwright
