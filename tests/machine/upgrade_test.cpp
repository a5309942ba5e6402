#include "machine/machine_fixture.hpp"

namespace millwright {
namespace {

class MachineUpgrade : public testing::Test, protected MachineFixture {
protected:
  /// Starts a job, and defines a structure without recipes on the furnace's core.
  void define_other_and_start_job(const std::string& fields) {
    define(SourceKind::multiblock, "t:other", R"({"core": "F", )" + fields + "}").reload();
    build_furnace();
    run_commands({"store add 0 0 0 t:ore 2", "tick step 4"});
  }
};

TEST_F(MachineUpgrade, AnUpgradeWithoutRecipesRefundsTheJob) {
  define_other_and_start_job(R"("priority": 1, "layers": ["IFOS"],
                      "keys": {"I": "input", "F": "furnace", "O": "output", "S": "stone"})");
  run("setblock 3 0 0 stone");
  EXPECT_EQ(query_field("multiblock at 1 0 0", "instances.0.definition"), "t:other");
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:ore":2})");
  const std::string reply = run_for_reply("machine info 1 0 0");
  restart();
  EXPECT_EQ(run_for_reply("machine info 1 0 0"), reply);
}

TEST_F(MachineUpgrade, AJobIsKeptByAStructureOfLowerPriorityThatHasNoRecipes) {
  define_other_and_start_job(R"("priority": -1, "layers": ["IF"], "keys": {"I": "input", "F": "furnace"})");
  run("setblock 2 0 0 air");
  EXPECT_EQ(query_field("multiblock at 1 0 0", "instances.0.definition"), "t:other");
  run("setblock 2 0 0 output");
  EXPECT_EQ(get_job_status(), "running 4");
}

}  // namespace
}  // namespace millwright
