// What a job costs and yields, how its batch is sized, and how it ends early.

#include <gmock/gmock.h>

#include "machine/machine_fixture.hpp"
#include "machinery/host_interface.hpp"
#include "millwright/simulation/machinery.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;
using testing::Not;

class JobRules : public MachineFixture, public testing::Test {
protected:
  JobRules() {
    define_block("output", R"({"store": {"capacity": 100, "role": "output"}})");
    define_block("battery",
                 R"({"power": {"nodes": [{"type": "battery", "capacity": 100000, "max_input": 990}]}})");
    define_tiered_furnace(4);
    set_smelting(R"("ticks": 10, "watts": 100)");
  }

  void set_smelting(const std::string& fields, int ingot_count = 1) {
    define_recipe("smelt", fields + R"(, "inputs": {"t:ore": 1}, "outputs": {"t:ingot": )" +
                               to_text(ingot_count) + "}");
    reload();
  }
  void set_burning(const std::string& fields) {
    define_recipe("burn", fields + R"(, "inputs": {"t:fuel": 1})", "t:generator");
    reload();
  }
  void build_tiered_furnace(const std::string& hatch = "casing") {
    build_furnace();
    run("setblock 3 0 0 " + hatch);
  }
  void build_generator(const std::string& load) {
    run_commands({"setblock 0 0 0 input", "setblock 1 0 0 dynamo", "setblock 2 0 0 " + load});
  }
  /// Replaces the furnace's source with a battery that holds 10,000 J.
  void use_battery() { run_commands({"setblock 1 1 0 battery", "power set 1 1 0 stored=10000"}); }
  int get_joules_drawn() { return 10000 - std::stoi(query_field("power node 1 1 0", "stored")); }
  std::string get_batch() { return query_field("machine info 1 0 0", "batch"); }
  std::string take_drop_events() {
    std::string text;
    for (const Value& event : std::exchange(events, {}))
      text += get_field(event, "pos") + get_field(event, "contents");
    return text;
  }
};

TEST_F(JobRules, IntermittentFuelDeliversExactlyItsEnergy) {
  set_burning(R"("ticks": 1, "generates": 1000)");
  build_generator("battery");
  run_commands({"setblock 9 0 0 input", "store add 9 0 0 t:fuel 100", "store link 9 0 0 0 0 0 ticks=5",
                "tick step 600"});
  EXPECT_EQ(query_field("power node 2 0 0", "stored"), "5000");
}

TEST_F(JobRules, SteadyFuelGivesFullPowerBetweenJobs) {
  set_burning(R"("ticks": 1, "generates": 1000)");
  build_generator("lamp");
  run("store add 0 0 0 t:fuel 100");
  for (int tick = 0; tick < 100; ++tick) {
    const std::string watts = to_text(tick * 337 % 1000 + 1);
    run_commands({"power set 2 0 0 watts=" + watts, "tick step 1"});
    ASSERT_EQ(query_field("power node 2 0 0", "flow"), watts) << tick;
  }
}

TEST_F(JobRules, FuelIsRefundedOnlyIfItHasDeliveredNothing) {
  set_burning(R"("ticks": 200, "generates": 250)");
  build_generator("lamp");
  run("store add 0 0 0 t:fuel 1");
  EXPECT_EQ(query_field("setblock 1 0 0 air", "dropped"), R"({"t:fuel":1})");
  run_commands({"setblock 1 0 0 dynamo", "store add 0 0 0 t:fuel 1", "tick step 199"});
  EXPECT_EQ(run("setblock 1 0 0 air").find("dropped"), nullptr);
  run_commands({"setblock 1 0 0 dynamo", "store add 0 0 0 t:fuel 1", "tick step 1"});
  EXPECT_EQ(query_field("machine cancel 1 0 0", "returned"), "{}");
  EXPECT_EQ(get_job_status(), "idle 0 no_inputs");
}

TEST_F(JobRules, AConsumersWattsAreFixedWithItsDuration) {
  set_smelting(R"("ticks": 1000, "watts": {"stat": "draw"})");
  build_tiered_furnace("fast");
  use_battery();
  run_commands({"store add 0 0 0 t:ore 1", "setblock 3 0 0 casing", "tick step 50"});
  restart();
  step_ticks(50);
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":1})");
  EXPECT_EQ(get_joules_drawn(), 5000);
}

TEST_F(JobRules, AHeldJobDrawsOnlyTheNodesOwnSetting) {
  build_tiered_furnace();
  use_battery();
  run_commands({"store add 0 0 0 t:ore 2", "tick step 4", "setblock 1 0 1 lever", "tick step 1000"});
  EXPECT_EQ(get_joules_drawn(), 20);
  run_commands({"store add 2 0 0 t:junk 100", "signal set 1 0 1 on", "tick step 1000"});
  EXPECT_EQ(get_job_status(), "waiting 10 no_room");
  EXPECT_EQ(get_joules_drawn(), 50);
  run_commands({"power set 1 0 0 watts=20", "tick step 7"});
  EXPECT_EQ(get_joules_drawn(), 57);
}

TEST_F(JobRules, ASensorThatSwitchesAJobWithinATickDoesNotChangeItsCost) {
  define_block("sensor", R"({"signal": {"type": "sensor", "reads": "powered"}})");
  reload();
  build_tiered_furnace();
  use_battery();
  run_commands({"setblock 9 0 0 lamp", "setblock 9 1 0 source", "setblock 9 0 -1 sensor",
                "setblock 9 0 -2 wire", "setblock 1 0 1 wire", "signal link 9 0 -2 1 0 1",
                "store add 0 0 0 t:ore 1", "tick step 4"});
  EXPECT_EQ(get_job_status(), "running 3");
  EXPECT_EQ(get_joules_drawn(), 15);
  run_commands({"power set 9 1 0 watts=0", "tick step 4"});
  EXPECT_EQ(get_job_status(), "paused 4 switched_off");
  EXPECT_EQ(get_joules_drawn(), 20);
}

TEST_F(JobRules, ABatchThatResumesWithNoSourceIsResized) {
  build_tiered_furnace("wide");
  run_commands({"store add 0 0 0 t:ore 4", "setblock 2 0 0 air", "setblock 1 1 0 air",
                "setblock 2 0 0 output", "tick step 1", "setblock 1 1 0 source", "power set 1 1 0 watts=100",
                "tick step 40"});
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":4})");
}

TEST_F(JobRules, ASwitchedOffMachineStartsNothing) {
  build_tiered_furnace();
  run_commands({"setblock 1 0 1 lever", "store add 0 0 0 t:ore 1", "tick step 20"});
  restart();
  EXPECT_EQ(get_job_status(), "idle 0 switched_off");
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:ore":1})");
  run_commands({"signal set 1 0 1 on", "tick step 10"});
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":1})");
}

TEST_F(JobRules, ABatchIsSizedToTheFreeSpaceAndDeliversWhatStillFits) {
  define_tiered_furnace(64);
  set_smelting(R"("ticks": 10)", 10);
  build_tiered_furnace("wide");
  run_commands({"store add 2 0 0 t:junk 1", "store add 0 0 0 t:ore 64", "tick step 50"});
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":90,"t:junk":1})");
  EXPECT_EQ(get_job_status(), "idle 0 no_room");
  run_commands({"store take 2 0 0 t:ingot 90", "store add 2 0 0 t:junk 25", "tick step 10"});
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":70,"t:junk":26})");
  EXPECT_EQ(get_job_status() + ' ' + get_batch(), "waiting 10 no_room 2");
}

TEST_F(JobRules, TheSpaceThatItsInputsFreeCountsForAJob) {
  define(SourceKind::multiblock, "t:vat",
         R"({"layers": ["C"], "keys": {"C": "chest"}, "stats": {"parallel": 8}})");
  define_recipe("mix", R"("ticks": 1, "inputs": {"t:ore": 1}, "outputs": {"t:ingot": 1})", "t:vat");
  reload();
  run_commands({"setblock 1 0 0 chest", "store add 1 0 0 t:ore 50", "tick step 7"});
  EXPECT_EQ(get_contents("1 0 0"), R"({"t:ingot":50})");
}

TEST_F(JobRules, ABatchIsNoLargerThanItsNetworkCouldPower) {
  set_smelting(R"("ticks": 10, "watts": 600)");
  build_tiered_furnace("wide");
  run_commands({"power set 1 1 0 watts=1000", "store add 0 0 0 t:ore 40", "tick step 40"});
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":4})");
  run_commands({"power set 1 1 0 watts=2000", "tick step 10"});
  EXPECT_EQ(get_batch(), "3");
  // Another load arrives before the batch has made progress.
  run_commands({"setblock 1 2 0 lamp", "tick step 2"});
  EXPECT_EQ(get_job_status() + ' ' + get_batch(), "running 1 2");
  run_commands({"setblock 1 1 0 air", "setblock 9 9 9 source", "power link 9 9 9 1 0 0 limit=1900",
                "machine cancel 1 0 0"});
  EXPECT_EQ(get_batch(), "3");
  run_commands({"setblock 9 9 9 air", "setblock 1 2 0 air", "setblock 1 1 0 battery",
                "power set 1 1 0 stored=700", "machine cancel 1 0 0"});
  EXPECT_EQ(get_batch(), "2");
}

TEST_F(JobRules, ARecipeWithNoFreeSpaceIsSkipped) {
  define_recipe("a", R"("ticks": 10, "inputs": {"t:ore": 1}, "outputs": {"t:dust": 100})");
  EXPECT_THAT(check_definitions(), Not(HasSubstr("never starts")));
  define_recipe("a", R"("ticks": 10, "inputs": {"t:ore": 1}, "outputs": {"t:dust": 101})");
  EXPECT_THAT(check_definitions(),
              HasSubstr("warning: 'outputs' total 101, but the output stores of t:furnace hold at most 100"));
  reload();
  build_tiered_furnace();
  run_commands({"store add 0 0 0 t:ore 2", "tick step 20"});
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":2})");
  define(SourceKind::recipe, "t:smelt", "").reload();
  run("store add 0 0 0 t:ore 1");
  EXPECT_EQ(query_field("machine info 1 0 0", "message"),
            "Its output stores have free space for 98 of the 101 that t:a makes");
}

TEST_F(JobRules, AJobWithNoProgressRestartsOnItsNewTerms) {
  set_smelting(R"("ticks": 10, "watts": 60000)");
  build_tiered_furnace("casing");
  run_commands({"store add 0 0 0 t:ore 1", "tick step 20"});
  set_smelting(R"("ticks": 10, "watts": 600)");
  step_ticks(10);
  EXPECT_EQ(get_contents("0 0 0") + get_contents("2 0 0"), R"({}{"t:ingot":1})");

  define_tiered_furnace(4, 60000);
  set_smelting(R"("ticks": 10, "watts": {"stat": "draw"})");
  run_commands({"setblock 3 0 0 fast", "store add 0 0 0 t:ore 1", "tick step 20"});
  define_tiered_furnace(4, 600);
  reload();
  step_ticks(1);
  EXPECT_EQ(get_contents("0 0 0") + get_contents("2 0 0"), R"({}{"t:ingot":2})");
}

TEST_F(JobRules, CancellingReturnsTheInputsEvenToAFullStore) {
  build_tiered_furnace();
  record_events("machine.cancelled");
  run_commands(
      {"store add 0 0 0 t:ore 1", "store add 0 0 0 t:ore 100", "tick step 4", "setblock 1 0 1 lever"});
  EXPECT_EQ(query_field("machine cancel 2 0 0", "returned"), R"({"t:ore":1})");
  EXPECT_EQ(get_field(events.at(0), "returned"), R"({"t:ore":1})");
  restart();
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:ore":101})");
  EXPECT_EQ(run_for_code("machine cancel 1 0 0"), "no_job");
  EXPECT_EQ(run_for_code("machine cancel 9 9 9"), "no_machine");
}

TEST_F(JobRules, CancellingTheJobOfABrokenMachineDropsItsInputs) {
  build_tiered_furnace();
  record_events("store.dropped");
  run_commands({"store add 0 0 0 t:ore 1", "tick step 4", "setblock 2 0 0 air"});
  EXPECT_EQ(run_for_code("machine cancel 1 0 0 machine=t:generator"), "no_job");
  EXPECT_EQ(query_field("machine cancel 1 0 0", "dropped"), R"({"t:ore":1})");
  EXPECT_EQ(take_drop_events(), R"([1,0,0]{"t:ore":1})");
  EXPECT_EQ(query_field("status", "jobs"), "0");
}

TEST_F(JobRules, AnotherMachineOnTheCoreCancelsTheJob) {
  build_tiered_furnace();
  run_commands({"store add 0 0 0 t:ore 1", "tick step 4"});
  define(SourceKind::multiblock, "t:furnace", "");
  define(SourceKind::multiblock, "t:oven",
         R"({"layers": ["IFO"], "core": "F", "keys": {"I": "input", "F": "furnace", "O": "output"}})");
  define_recipe("smelt", R"("ticks": 10, "inputs": {"t:ore": 1}, "outputs": {"t:ingot": 1})", "t:oven");
  reload();
  run_commands({"setblock 2 0 0 air", "setblock 2 0 0 output", "tick step 10"});
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":1})");
  EXPECT_EQ(query_field("status", "jobs"), "0");
}

TEST_F(JobRules, AnUnknownRecipeFieldIsAnErrorOnlyIfItCouldDefineResourcesOrPower) {
  for (const std::string field :
       {R"("item_inputs": {"t:ore": 1})", R"("energy": 5)", R"("fuel": "t:coal")", R"("ingredient": "coal")",
        R"("EUt": 32)", R"("takes": {"coal": 1})", R"("needs": [{"item": "t:coal"}])"}) {
    define_recipe("smelt", R"("ticks": 1, "outputs": {"t:ingot": 1}, )" + field);
    EXPECT_THAT(check_definitions(), HasSubstr("error: unknown field")) << field;
  }
  for (const std::string field : {R"("_cost": 5)", R"("description": "Note: smelts ore")", R"("tier": 2)",
                                  R"("hidden": true)", R"("authors": ["ann"])", R"("icon": "t:ingot")"}) {
    define_recipe("smelt", R"("ticks": 1, )" + field);
    EXPECT_THAT(check_definitions(), Not(HasSubstr("error"))) << field;
  }
}

TEST_F(JobRules, DropsAreReportedWhoeverRemovesTheBlock) {
  define(SourceKind::function, "t:clear", "setblock 0 5 0 air\nexpect changed == 2 run fill 1 5 0 2 5 0 air");
  define(SourceKind::function, "t:fail", "function t:clear\nstore get 0 5 0");
  define(SourceKind::multiblock, "t:trap",
         R"({"layers": ["S"], "keys": {"S": "sand"}, "hooks": {"on_formed": "t:clear"}})");
  reload();
  record_events("store.dropped");
  const auto stock_chests = [&] {
    run_commands({"fill 0 5 0 2 5 0 chest", "store add 0 5 0 t:gold 5", "store add 2 5 0 t:gold 7"});
  };
  const std::string expected = R"([0,5,0]{"t:gold":5}[2,5,0]{"t:gold":7})";
  stock_chests();
  EXPECT_EQ(query_field("function t:clear", "dropped"), R"({"t:gold":12})");
  EXPECT_EQ(take_drop_events(), expected);
  stock_chests();
  EXPECT_EQ(get_field(*try_run("function t:fail").error().details, "dropped"), R"({"t:gold":12})");
  EXPECT_EQ(take_drop_events(), expected);
  stock_chests();
  run("setblock 9 9 9 sand");
  EXPECT_EQ(take_drop_events(), expected);
  stock_chests();
  HostInterface host(get_commands());
  Machinery machinery(host);
  ASSERT_TRUE(machinery.set_block({2, 5, 0}, "air"));
  EXPECT_EQ(take_drop_events(), R"([2,5,0]{"t:gold":7})");
}

TEST_F(JobRules, TwoAssembliesWhoseMastersShareACoreHaveTheirOwnJobs) {
  define(SourceKind::multiblock, "t:row", R"({"layers": ["SC"], "keys": {"S": "stone", "C": "chest"},
                                        "wall_sharing": true, "rotations": "none"})");
  define(SourceKind::multiblock, "t:column", R"({"layers": [["S", "C"]], "keys": {"S": "stone", "C": "chest"},
                                           "wall_sharing": true, "rotations": "none"})");
  define(SourceKind::multiblock, "t:post", R"({"layers": ["P"], "keys": {"P": "sand"}})");
  define(SourceKind::assembly, "t:works", R"({"roles": {"post": {"definition": "t:post"},
      "row": {"definition": "t:row", "min": 0}, "column": {"definition": "t:column", "min": 0}},
      "connections": [{"from": "post", "to": "row"}, {"from": "post", "to": "column"}]})");
  define_recipe("mix", R"("ticks": 10, "inputs": {"t:ore": 1}, "outputs": {"t:ingot": 1})", "t:works");
  reload();
  run_commands({"setblock 0 0 0 stone", "setblock 1 0 0 chest", "setblock 0 0 1 chest", "setblock 2 0 0 sand",
                "setblock 0 0 2 sand", "store add 1 0 0 t:ore 1", "tick step 4", "store add 0 0 1 t:ore 1"});
  ASSERT_EQ(query_field("machine info 2 0 0", "core"), query_field("machine info 0 0 2", "core"));
  restart();
  EXPECT_EQ(get_job_status("2 0 0") + ", " + get_job_status("0 0 2"), "running 4, running 0");
  step_ticks(10);
  EXPECT_EQ(get_contents("1 0 0") + get_contents("0 0 1"), R"({"t:ingot":1}{"t:ingot":1})");
}

}  // namespace
}  // namespace millwright
