#include <gmock/gmock.h>

#include "machine/machine_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

class Furnace : public MachineFixture, public testing::Test {
protected:
  Furnace() { build_furnace(); }
  std::string get_core_watts() { return query_field("power node 1 0 0", "watts"); }
};

TEST_F(Furnace, ConsumesInputsAtStartProducesOutputsAtEndAndStartsNextJobInSameTick) {
  record_events("machine");
  run("store add 0 0 0 t:ore 1");
  EXPECT_EQ(query_field("machine info 0 0 0", "message"), "Its input stores lack 1 t:ore");
  run("store add 0 0 0 t:ore 4");
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:ore":3})");
  step_ticks(9);
  EXPECT_EQ(get_job_status(), "running 9");
  EXPECT_EQ(get_contents("2 0 0"), "{}");
  EXPECT_EQ(query_field("power node 1 0 0", "flow"), "400");
  step_ticks(11);
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":2})");
  EXPECT_EQ(query_field("inspect 2 0 0", "machine.state"), "idle");
  EXPECT_EQ(get_core_watts(), "0");
  std::string event_log;
  for (const Value& event : events)
    event_log += get_field(event, "event") + '@' + get_field(event, "tick") + ' ';
  EXPECT_EQ(event_log, "machine.started@0 machine.finished@10 machine.started@10 machine.finished@20 ");
}

TEST_F(Furnace, ReportsIdleReasonInCallerLocale) {
  define(SourceKind::language, "t:de_de", R"({"millwright.error.no_inputs": "Es fehlt: {0}"})").reload();
  run("locale de_de");
  EXPECT_EQ(query_field("machine info 0 0 0", "message"), "Es fehlt: 2 t:ore");
  EXPECT_EQ(query_field("inspect 0 0 0", "machine.message"), "Es fehlt: 2 t:ore");
}

TEST_F(Furnace, PausesWithoutPowerAndKeepsItsDemand) {
  run("store add 0 0 0 t:ore 2");
  step_ticks(3);
  run("power set 1 1 0 watts=399");
  step_ticks(50);
  EXPECT_EQ(get_job_status(), "paused 3 no_power");
  EXPECT_EQ(get_core_watts(), "400");
  run("power set 1 1 0 watts=400");
  step_ticks(6);
  EXPECT_EQ(get_job_status(), "running 9");
}

TEST_F(Furnace, PausesWhileCoreSignalIsOff) {
  run("store add 0 0 0 t:ore 2");
  step_ticks(3);
  run_commands({"setblock 1 0 1 wire", "setblock 1 0 2 lever"});
  step_ticks(50);
  EXPECT_EQ(get_job_status(), "paused 3 switched_off");
  run("signal set 1 0 2 on");
  step_ticks(2);
  run_commands({"signal set 1 0 2 off", "tick step 5", "setblock 1 0 1 air", "tick step 1"});
  EXPECT_EQ(get_job_status(), "running 6");
}

TEST_F(Furnace, WaitsUntilAllOutputsFit) {
  define_recipe("smelt", R"("ticks": 10, "inputs": {"t:ore": 2}, "outputs": {"t:ingot": 1, "t:slag": 1})");
  reload();
  run_commands({"store add 0 0 0 t:ore 2", "store add 2 0 0 t:junk 9", "tick step 30"});
  EXPECT_EQ(get_job_status(), "waiting 10 no_room");
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:junk":9})");
  run("store take 2 0 0 t:junk 1");
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":1,"t:junk":8,"t:slag":1})");
}

TEST_F(Furnace, RestartDuringJobProducesOutputExactlyOnce) {
  run_commands({"store add 0 0 0 t:ore 2", "tick step 4"});
  restart();
  EXPECT_EQ(get_job_status(), "running 4");
  step_ticks(6);
  restart();
  step_ticks(30);
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":1})");
}

TEST_F(Furnace, JobPersistsWhenStructureBreaksAndIsCancelledWhenCoreIsRemoved) {
  run_commands({"store add 0 0 0 t:ore 5", "tick step 4", "setblock 2 0 0 air", "tick step 20"});
  EXPECT_EQ(get_job_status(), "paused 4 not_formed");
  EXPECT_EQ(get_core_watts(), "0");
  run_commands({"setblock 2 0 0 output", "setblock 1 0 0 furnace[facing=east]", "tick step 2"});
  EXPECT_EQ(get_job_status(), "running 6");
  EXPECT_EQ(query_field("fill 0 0 0 2 0 0 air", "dropped"), R"({"t:ore":5})");
  EXPECT_EQ(run_for_code("machine info 1 0 0"), "no_machine");
}

TEST_F(Furnace, JobKeepsOriginalRecipeWhenRecipeIsChangedOrRemoved) {
  run_commands({"store add 0 0 0 t:ore 6", "tick step 4"});
  define_recipe("smelt", R"("ticks": 20, "watts": 1, "inputs": {"t:ore": 2}, "outputs": {"t:bar": 3})");
  reload();
  restart();
  EXPECT_EQ(get_core_watts(), "400");
  step_ticks(7);
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":1})");
  define(SourceKind::recipe, "t:smelt", "").reload();
  restart();
  step_ticks(100);
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:bar":3,"t:ingot":1})");
  EXPECT_EQ(get_job_status(), "idle 0 no_recipes");
}

TEST_F(Furnace, AddingOrRemovingHatchDuringJobUpdatesOutputStores) {
  run_commands({"setblock 3 0 0 casing", "store add 0 0 0 t:ore 4", "store add 2 0 0 t:junk 10",
                "tick step 5", "setblock 3 0 0 output", "tick step 7"});
  EXPECT_EQ(query_field("setblock 3 0 0 casing", "dropped"), R"({"t:ingot":1})");
  step_ticks(20);
  EXPECT_EQ(get_job_status(), "waiting 10 no_room");
}

TEST_F(Furnace, SpeedScalesTheDurationAndParallelTheBatchAndItsWatts) {
  run_commands({"setblock 3 0 0 fast", "store add 0 0 0 t:ore 16", "setblock 3 0 0 wide"});
  EXPECT_EQ(query_field("machine info 1 0 0", "ticks"), "4");
  step_ticks(4);
  EXPECT_EQ(get_core_watts(), "1600");
  step_ticks(10);
  EXPECT_EQ(get_core_watts(), "1200");
  step_ticks(10);
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":8})");
}

TEST_F(Furnace, TriesRecipesByPriorityThenId) {
  define_recipe("a", R"("ticks": 1, "inputs": {"t:ore": 2}, "outputs": {"t:dust": 1})");
  define_recipe("z", R"("ticks": 1, "inputs": {"t:ore": 3}, "outputs": {"t:gem": 1}, "priority": 1)");
  reload();
  run_commands({"store add 0 0 0 t:ore 8", "tick step 3"});
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:dust":1,"t:gem":2})");
}

TEST_F(Furnace, RunsAndBreaksIdenticallyInEveryFacing) {
  int x = 0;
  for (const Direction direction : {Direction::north, Direction::east, Direction::south, Direction::west}) {
    const Pos core{x += 10, 0, 0};
    const std::string input = to_text(core - millwright::to_offset(direction));
    const std::string output = to_text(core + millwright::to_offset(direction));
    run_commands({"setblock " + to_text(core) + " furnace", "setblock " + input + " input",
                  "setblock " + output + " output", "setblock " + to_text(core + Pos{0, 1, 0}) + " source",
                  "store add " + input + " t:ore 4", "tick step 12"});
    EXPECT_EQ(query_field("setblock " + output + " air", "dropped"), R"({"t:ingot":1})");
    EXPECT_EQ(get_job_status(to_text(core)), "paused 2 not_formed");
  }
}

TEST_F(Furnace, SensorReportsRunningState) {
  define_block("eye", R"({"signal": {"type": "sensor", "reads": "running"}})");
  reload();
  run_commands({"setblock 2 0 -1 eye", "store add 0 0 0 t:ore 4", "tick step 19"});
  restart();
  EXPECT_EQ(query_field("signal get 2 0 -1", "on"), "true");
  step_ticks(1);
  EXPECT_EQ(query_field("signal get 2 0 -1", "on"), "false");
}

class MachineTest : public MachineFixture, public testing::Test {
protected:
  /// Builds a generator with its core at 1 0 0, and two adjacent silos.
  void build_plant() {
    define(SourceKind::multiblock, "t:silo",
           R"({"layers": ["C"], "keys": {"C": "chest"}, "stats": {"power": 125}})");
    define(SourceKind::assembly, "t:plant", R"({"master_role": "core", "aggregate_stats": {"power": "sum"},
      "roles": {"core": {"definition": "t:generator"}, "silo": {"definition": "t:silo", "max": 4}}})");
    reload();
    run_commands(
        {"setblock 0 1 0 chest", "setblock 0 0 0 input", "setblock 1 0 0 dynamo", "setblock 0 -1 0 chest"});
  }
  std::string get_assembly_state() { return query_field("assembly members 1 0 0", "assembly.state"); }
};

TEST_F(MachineTest, AGeneratorBurnsOnlyWhatIsTakenAndCarriesItsRemainderToTheNextJob) {
  run_commands(
      {"setblock 0 0 0 input", "setblock 1 0 0 dynamo", "store add 0 0 0 t:fuel 3", "tick step 100"});
  EXPECT_EQ(get_job_status(), "paused 0 no_demand");
  run_commands({"setblock 2 0 0 lamp", "tick step 10"});
  EXPECT_EQ(get_job_status(), "running 2.5");
  // 27,500 watt-ticks are left: 91 ticks at 300 W, and a remainder of 200.
  run("power set 2 0 0 watts=300");
  const auto count_powered_ticks = [&] {
    int count = 0;
    for (step_ticks(1); query_field("power node 2 0 0", "powered") == "true"; step_ticks(1)) ++count;
    return count;
  };
  EXPECT_EQ(count_powered_ticks(), 91);
  EXPECT_EQ(get_job_status(), "idle 0 no_inputs");
  restart();
  run("store add 0 0 0 t:fuel 1");
  EXPECT_EQ(count_powered_ticks(), 34);
}

TEST_F(MachineTest, MachineUsesLocalStoresBeforeAssemblyStores) {
  build_plant();
  run_commands({"setblock 2 0 0 lamp", "store add 0 -1 0 t:fuel 2", "store add 0 1 0 t:fuel 1",
                "store add 0 0 0 t:fuel 1"});
  EXPECT_EQ(query_field("assembly store 1 0 0", "contents"), R"({"t:fuel":3})");
  step_ticks(40);
  EXPECT_EQ(query_field("assembly store 1 0 0 role=core", "contents"), "{}");
  step_ticks(40);
  EXPECT_EQ(get_contents("0 1 0") + get_contents("0 -1 0"), R"({}{"t:fuel":1})");
  EXPECT_EQ(run_for_code("assembly store 1 0 0 role=sila"), "unknown_role");
}

TEST_F(MachineTest, AssemblyStoreViewFillsAndDrainsOldestMemberFirst) {
  build_plant();
  EXPECT_EQ(query_field("assembly store 1 0 0 insert t:sand 160", "moved"), "160");
  EXPECT_EQ(query_field("assembly store 1 0 0 extract t:sand 55 role=silo", "capacity"), "100");
  EXPECT_EQ(get_contents("0 1 0") + get_contents("0 0 0") + get_contents("0 -1 0"),
            R"({}{"t:sand":100}{"t:sand":5})");
}

TEST_F(MachineTest, AssemblyStaysRunningBetweenJobsAndGeneratesFromCurrentStats) {
  build_plant();
  define_recipe("burn", R"("ticks": 10, "generates": {"assembly_stat": "power"}, "inputs": {"t:fuel": 1})",
                "t:plant");
  reload();
  record_events("assembly.state_changed");
  run_commands({"setblock 2 0 0 lamp", "store add 0 1 0 t:fuel 3", "tick step 24"});
  EXPECT_EQ(events.size(), 1);
  restart();
  EXPECT_EQ(get_assembly_state(), "running");
  run_commands({"setblock 0 -1 0 air", "tick step 5"});
  EXPECT_EQ(query_field("power node 1 0 0", "watts"), "125");
  EXPECT_EQ(get_assembly_state(), "formed");
  run_commands({"setblock 0 1 0 air", "setblock 0 1 0 chest", "setblock 0 -1 0 chest", "tick step 5"});
  EXPECT_EQ(get_job_status("0 1 0"), "running 9");
}

TEST_F(MachineTest, AnAssemblyThatChangedWhileNoRecipeExistedSharesItsCurrentStores) {
  build_plant();
  EXPECT_EQ(get_job_status(), "idle 0 no_inputs");
  define(SourceKind::recipe, "t:smelt", "").define(SourceKind::recipe, "t:burn", "").reload();
  run_commands({"setblock 0 1 0 air", "setblock -1 0 0 chest", "store add -1 0 0 t:fuel 2"});
  define_recipe("burn", R"("ticks": 10, "generates": 1000, "inputs": {"t:fuel": 1})", "t:generator");
  reload();
  EXPECT_EQ(get_job_status(), "paused 0 no_demand");
  EXPECT_EQ(get_contents("-1 0 0"), R"({"t:fuel":1})");
}

TEST_F(MachineTest, JobMovesToNewAssemblyMaster) {
  define(SourceKind::multiblock, "t:post",
         R"({"layers": ["CS"], "keys": {"C": "chest", "S": "stone"}, "core": "C"})");
  define(SourceKind::assembly, "t:pair", R"({"roles": {"post": {"definition": "t:post", "min": 2}}})");
  define_recipe("mix", R"("ticks": 10, "inputs": {"t:ore": 1}, "outputs": {"t:ingot": 1})", "t:pair");
  reload();
  run_commands({"multiblock place t:post 50 0 0", "multiblock place t:post 50 1 0",
                "store add 50 0 0 t:ore 1", "tick step 4", "setblock 51 0 0 air"});
  restart();
  run("setblock 51 0 0 stone");
  EXPECT_EQ(get_job_status("50 1 0"), "running 4");
  step_ticks(6);
  EXPECT_EQ(query_field("assembly store 50 0 0", "contents"), R"({"t:ingot":1})");
}

TEST_F(MachineTest, MergedShapelessStructuresFinishBothJobs) {
  define(SourceKind::multiblock, "t:vat",
         R"({"shapeless": true, "max_size": [9, 1, 1], "keys": {"C": "chest"}})");
  define_recipe("mix", R"("ticks": 10, "inputs": {"t:ore": 1}, "outputs": {"t:ingot": 1})", "t:vat");
  reload();
  run_commands({"setblock 51 0 0 chest", "setblock 53 0 0 chest", "store add 51 0 0 t:ore 1",
                "store add 53 0 0 t:ore 1", "tick step 4", "setblock 52 0 0 chest", "setblock 50 0 0 chest",
                "tick step 12"});
  EXPECT_EQ(get_contents("50 0 0"), R"({"t:ingot":2})");
  EXPECT_EQ(query_field("status", "jobs"), "0");
}

TEST_F(MachineTest, CheckWarnsAboutUndefinedStat) {
  define_recipe("smelt", R"("ticks": 10, "watts": {"stat": "sped"})");
  EXPECT_THAT(check_definitions(),
              HasSubstr("warning: no multiblock has the stat 'sped', so this is 0 W; did you mean 'speed'?"));
}

TEST_F(MachineTest, IdleMemberWakesWhenMemberWithInputsJoins) {
  build_plant();
  run_commands({"multiblock unform 0 -1 0", "store add 0 -1 0 t:fuel 1"});
  EXPECT_EQ(get_job_status(), "idle 0 no_inputs");
  run("multiblock form 0 -1 0");
  EXPECT_EQ(get_job_status(), "paused 0 no_demand");
}

TEST_F(MachineTest, SharedHatchRequiresWallSharingAndSumsJobWatts) {
  define_block("hatch",
               R"({"store": {"capacity": 9}, "power": {"nodes": [{"type": "consumer", "watts": 1}]}})");
  const std::string mill_json_prefix =
      R"({"layers": ["MH"], "keys": {"M": "mill", "H": "hatch"}, "core": "M", "wall_sharing": )";
  define_recipe("grind", R"("ticks": 5, "watts": 30, "inputs": {"t:grain": 1}, "outputs": {"t:flour": 1})",
                "t:mill");
  define(SourceKind::multiblock, "t:mill", mill_json_prefix + "false}").reload();
  run_commands({"fill 0 0 0 2 0 0 mill", "setblock 1 0 0 hatch", "setblock 1 1 0 source",
                "store add 1 0 0 t:grain 3"});
  EXPECT_EQ(query_field("power node 1 0 0", "watts"), "30");
  define(SourceKind::multiblock, "t:mill", mill_json_prefix + "true}").reload();
  EXPECT_EQ(query_field("power node 1 0 0", "watts"), "60");
  step_ticks(10);
  EXPECT_EQ(get_contents("1 0 0"), R"({"t:flour":3})");
  EXPECT_EQ(query_field("power node 1 0 0", "watts"), "1");
}

TEST_F(MachineTest, LinkKeepsItsPhaseAcrossBlockingAndRestarts) {
  run_commands({"setblock 0 0 0 chest", "setblock 9 0 0 output", "tick step 1",
                "store link 0 0 0 9 0 0 amount=4 ticks=5", "tick step 12", "store add 0 0 0 t:b 20",
                "store add 0 0 0 t:a 1", "tick step 2"});
  restart();
  EXPECT_EQ(get_contents("9 0 0"), "{}");
  step_ticks(1);
  EXPECT_EQ(get_contents("9 0 0"), R"({"t:a":1,"t:b":3})");
  step_ticks(100);
  EXPECT_EQ(get_contents("9 0 0"), R"({"t:a":1,"t:b":9})");
  run_commands({"setblock 9 0 0 chest", "tick step 20"});
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:b":11})");
  EXPECT_EQ(run_for_code("store unlink 0 0 0 9 0 0"), "not_linked");
}

TEST_F(MachineTest, ContentsAreNotClonedAndPersistAcrossReloads) {
  run("setblock 0 0 0 chest");
  EXPECT_EQ(query_field("store add 0 0 0 water 70", "moved"), "50");
  run("clone 0 0 0 0 0 0 5 0 0");
  EXPECT_EQ(query_field("store move 0 0 0 5 0 0 water 8", "destination"), R"({"minecraft:water":8})");
  define_block("chest", R"({"store": {"capacity": 5}})");
  reload();
  EXPECT_EQ(query_field("store add 0 0 0 water 1", "contents"), R"({"minecraft:water":42})");
  define_block("chest", "");
  reload();
  restart();
  EXPECT_EQ(run_for_code("store add 0 0 0 water 1"), "no_store");
  EXPECT_EQ(query_field("fill 0 0 0 5 0 0 stone", "dropped"), R"({"minecraft:water":50})");
}

TEST_F(MachineTest, ReplacingABlockThatHasLostItsDefinitionDropsItsContents) {
  run_commands({"fill 0 0 0 1 0 0 chest", "store add 0 0 0 water 7", "store add 1 0 0 water 8"});
  define_block("chest", "");
  reload();
  // Enough states to cause a collection.
  for (int index = 0; index < 5000; ++index) {
    run("setblock 9 9 9 t:block" + to_text(index));
    commit();
  }
  ASSERT_LT(get_simulation().get_block_states().size(), 5000U);
  EXPECT_EQ(query_field("setblock 0 0 0 stone", "dropped"), R"({"minecraft:water":7})");
  restart();
  run("setblock 1 0 0 chest[open=true]");
  EXPECT_EQ(query_field("setblock 1 0 0 stone", "dropped"), R"({"minecraft:water":8})");
}

TEST_F(MachineTest, EditingTankInteriorPreservesContents) {
  define(SourceKind::multiblock, "t:tank",
         R"({"layers": ["GCG", "G G", "GGG"], "keys": {"G": "glass", "C": "chest"},
                                         "require_air_in_empty_positions": true})");
  reload();
  run_commands({"fill 0 0 0 2 0 2 glass", "setblock 1 0 0 chest", "store add 1 0 0 water 30"});
  for (int iteration = 0; iteration < 5; ++iteration) {
    run("setblock 1 0 1 air");
    ASSERT_EQ(query_field("status", "multiblocks"), "1");
    run("setblock 1 0 1 stone");
  }
  EXPECT_EQ(get_contents("1 0 0"), R"({"minecraft:water":30})");
}

TEST_F(MachineTest, MachineWithoutSourceIsPausedAndResumesWithoutDelay) {
  build_furnace();
  run_commands({"setblock 1 1 0 air", "store add 0 0 0 t:ore 2"});
  EXPECT_EQ(query_field("machine info 1 0 0", "state"), "paused");
  run("setblock 1 1 0 source");
  step_ticks(10);
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":1})");
}

TEST_F(MachineTest, CheckReportsMissingStoresAndNodesAndMisspelledResources) {
  define(SourceKind::multiblock, "t:bare", R"({"layers": ["S"], "keys": {"S": "stone"}})");
  define_recipe("a", R"("ticks": 1, "watts": 5, "inputs": {"t:ore": 1}, "outputs": {"t:ingot": 1})",
                "t:bare");
  define_recipe("b", R"("ticks": 0, "generates": 5, "inputs": {"t:ingott": 1}, "output": {})");
  define_recipe("c", R"("ticks": 1, "watts": 1, "generates": 1)", "t:furnac");
  for (const char* expected :
       {"error: t:bare has no block with a consumer node", "error: t:bare has no block with an input store",
        "error: t:bare has no block with an output store",
        "error: t:furnace has no block with a producer node",
        "warning: t:ingott is named only here; did you mean 't:ingot'?",
        "'ticks' must be a whole number from 1", "did you mean 'outputs'", "did you mean 't:furnace'",
        "'watts' or 'generates', not both"}) {
    EXPECT_THAT(check_definitions(), HasSubstr(expected));
  }
  EXPECT_THAT(check_definitions(), testing::Not(HasSubstr("t:smelt:")));
}

}  // namespace
}  // namespace millwright
