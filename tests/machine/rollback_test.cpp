#include "machine/machine_fixture.hpp"
#include "simulation/machine_system.hpp"

namespace millwright {
namespace {

class MachineRollback : public testing::Test, protected MachineFixture {
protected:
  /// Runs `lines` in a transaction that then fails. Expects no change to the digest, and no event.
  void run_and_roll_back(std::initializer_list<std::string> lines) {
    const Hash digest = get_simulation().digest();
    const size_t event_count = events.size();
    EXPECT_FALSE(get_simulation().apply_change([&]() -> Result<> {
      run_commands(lines);
      return fail<"refused", "{0}">("a test");
    }));
    EXPECT_EQ(get_simulation().digest(), digest);
    EXPECT_EQ(events.size(), event_count);
  }

  /// The core is at 1 0 0, and a lamp draws a quarter of its power.
  void build_generator() {
    run_commands({"setblock 0 0 0 input", "setblock 1 0 0 dynamo", "setblock 2 0 0 lamp"});
  }
};

TEST_F(MachineRollback, AJobThatStartedIsRemovedAndReleasesItsNode) {
  build_furnace();
  record_events("");
  run_and_roll_back({"store add 0 0 0 t:ore 5"});
  step_ticks(20);
  EXPECT_EQ(get_job_status(), "idle 0 no_inputs");
  EXPECT_EQ(query_field("power node 1 0 0", "watts"), "0");
  EXPECT_EQ(get_contents("2 0 0"), "{}");
}

TEST_F(MachineRollback, ARunningJobKeepsItsProgressPowerAndDueTick) {
  for (const std::string line : {"setblock 1 0 0 air", "setblock 0 0 0 chest", "fill 0 0 0 2 1 0 stone",
                                 "machine cancel 1 0 0", "multiblock unform 1 0 0", "setblock 1 0 1 lever"}) {
    SCOPED_TRACE(line);
    run("fill 0 0 0 2 1 1 air");
    build_furnace();
    run_commands({"store add 0 0 0 t:ore 2", "tick step 4"});
    run_and_roll_back({line});
    EXPECT_EQ(query_field("power node 1 0 0", "watts"), "400");
    step_ticks(5);
    EXPECT_EQ(get_job_status(), "running 9");
    step_ticks(1);
    EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":1})");
  }
}

TEST_F(MachineRollback, AnUnpoweredJobThatWasSwitchedOffStaysUnpowered) {
  build_furnace();
  run_commands({"store add 0 0 0 t:ore 2", "tick step 4", "power set 1 1 0 watts=1", "tick step 2"});
  run_and_roll_back({"setblock 1 0 1 lever"});
  EXPECT_EQ(get_job_status(), "paused 4 no_power");
}

TEST_F(MachineRollback, AJobThatWaitsForFreeSpaceWaitsAgain) {
  build_furnace();
  run_commands({"store add 0 0 0 t:ore 4", "store add 2 0 0 t:slag 10", "tick step 12"});
  run_and_roll_back({"store take 2 0 0 t:slag 10"});
  EXPECT_EQ(get_job_status(), "waiting 10 no_room");
  run("store take 2 0 0 t:slag 10");
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":1})");
}

TEST_F(MachineRollback, AGeneratorKeepsItsOfferAndItsRemainder) {
  build_generator();
  run_commands({"power set 2 0 0 watts=300", "store add 0 0 0 t:fuel 1", "tick step 10"});
  run_and_roll_back({"setblock 1 0 0 air"});
  // 10,000 watt-ticks last 33 ticks at 300 W, with a remainder of 100.
  step_ticks(23);
  EXPECT_EQ(query_field("power node 2 0 0", "powered"), "true");
  step_ticks(5);
  EXPECT_EQ(get_job_status(), "idle 0 no_inputs");
  run_and_roll_back({"store add 0 0 0 t:fuel 1"});
  run_and_roll_back({"setblock 1 0 0 air"});
  run_commands({"power set 2 0 0 watts=100", "store add 0 0 0 t:fuel 1", "tick step 101"});
  EXPECT_EQ(query_field("power node 2 0 0", "powered"), "true");
  step_ticks(1);
  EXPECT_EQ(query_field("power node 2 0 0", "powered"), "false");
}

TEST_F(MachineRollback, ALinkKeepsItsPhaseAndWakesAfterItWasBlocked) {
  run_commands({"fill 0 0 0 2 0 0 chest", "store link 0 0 0 1 0 0 ticks=5", "tick step 7"});
  run_and_roll_back({"store link 0 0 0 1 0 0 ticks=2", "store link 0 0 0 2 0 0", "store add 0 0 0 t:ore 9"});
  run_and_roll_back({"setblock 1 0 0 input"});
  run_commands({"store add 0 0 0 t:ore 9", "tick step 2"});
  EXPECT_EQ(get_contents("1 0 0"), "{}");
  step_ticks(1);
  EXPECT_EQ(get_contents("1 0 0"), R"({"t:ore":1})");
  EXPECT_EQ(get_contents("2 0 0"), "{}");
  run("setblock 1 0 0 input");
  EXPECT_EQ(query_field("store get 0 0 0", "links"), "[]");
  restart();
}

TEST_F(MachineRollback, SharedStoresOfAnAssemblyFeedItsMembersAgain) {
  define(SourceKind::multiblock, "t:silo", R"({"layers": ["C"], "keys": {"C": "chest"}})");
  define(SourceKind::assembly, "t:plant",
         R"({"roles": {"furnace": {"definition": "t:furnace"}, "silo": {"definition": "t:silo"}}})");
  reload();
  build_furnace();
  run_commands({"setblock 0 1 0 chest", "store add 0 1 0 t:ore 1"});
  run_and_roll_back({"store add 0 1 0 t:ore 4"});
  run_and_roll_back({"setblock 0 1 0 air"});
  EXPECT_EQ(get_job_status(), "idle 0 no_inputs");
  run("store add 0 1 0 t:ore 1");
  EXPECT_EQ(get_job_status(), "running 0");
  EXPECT_EQ(get_contents("0 1 0"), "{}");
}

TEST_F(MachineRollback, RestoredContentsAreNotCountedAsDropped) {
  run_commands({"fill 0 0 0 1 0 0 chest", "store add 0 0 0 t:ore 3", "store add 1 0 0 t:ore 4"});
  Contents dropped;
  const MachineSystem::DropScope scope(get_simulation().get_system<MachineSystem>(), dropped);
  run("setblock 0 0 0 air");
  run_and_roll_back({"setblock 1 0 0 air"});
  EXPECT_EQ(dropped.get_total(), 3);
}

TEST_F(MachineRollback, ACommitWritesOnlyTheResourcesThatChanged) {
  run("setblock 0 0 0 chest");
  for (int index = 0; index < 30; ++index) run("store add 0 0 0 t:item" + to_text(index) + " 1");
  commit();
  run_and_roll_back({"store take 0 0 0 t:item1 1", "store add 0 0 0 t:item2 1", "store add 0 0 0 t:item1 2"});
  EXPECT_EQ(commit(), 0U);
  run_commands({"store take 0 0 0 t:item1 1", "store add 0 0 0 t:item2 1"});
  EXPECT_EQ(commit(), 2U);
  restart();
}

}  // namespace
}  // namespace millwright
