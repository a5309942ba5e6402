#include <gtest/gtest.h>

#include "support/simulation_fixture.hpp"

namespace millwright {
namespace {

/// More machines than one step tests. Only the one at the origin has its input.
class SteppedReads : public testing::Test, public SimulationFixture {
protected:
  SteppedReads() {
    define(SourceKind::block, "t:mill", R"({"store": {"capacity": 9}})");
    define(SourceKind::multiblock, "t:mill", R"({"layers": ["M"], "keys": {"M": "t:mill"}})");
    define(SourceKind::recipe, "t:grind", R"({"machine": "t:mill", "ticks": 9, "inputs": {"t:ore": 1}})");
    define(SourceKind::function, "t:query", "machine list reason=no_inputs limit=1\nsay done");
    reload();
    run("fill 0 0 0 1099 0 0 t:mill");
    run("store add 0 0 0 t:ore 1");
  }
};

TEST_F(SteppedReads, SearchByReasonSkipsMachinesThatBreakBetweenSteps) {
  for (const auto& [command, position_field] : {std::pair("machine list", "machines.0.pos"),
                                                std::pair("view machines near=0,0,0", "machines.0.core")}) {
    SCOPED_TRACE(command);
    const std::string line = std::string(command) + " reason=no_inputs offset=1090 limit=2";
    EXPECT_EQ(query_field(R"({"commands": [")" + line + R"("]})", "results.0.total"), "1099");

    Reply reply = get_commands().start(caller, line);
    ASSERT_NE(reply.task, nullptr);
    run("setblock 1091 0 0 air");
    reload();
    const Value data = Commands::run_to_completion(std::move(reply)).result.value();
    EXPECT_EQ(get_field(data, "total"), "1098");
    EXPECT_EQ(get_field(data, position_field), "[1092,0,0]");
    EXPECT_EQ(data.find("machines")->get<Array>()->size(), 2U);
    run("setblock 1091 0 0 t:mill");
  }
}

TEST_F(SteppedReads, PageIsEmptyPastTheLastMatchAndWithLimitZero) {
  for (const std::string option : {"offset=1099", "offset=5000", "limit=0"}) {
    const Value data = run("view machines reason=no_inputs " + option);
    EXPECT_EQ(get_field(data, "total"), "1099");
    EXPECT_EQ(get_field(data, "machines"), "[]");
  }
}

TEST_F(SteppedReads, DoNotSuspendAFunction) {
  const Reply reply = get_commands().start(caller, "function t:query");
  ASSERT_EQ(reply.task, nullptr);
  EXPECT_EQ(get_field(reply.result.value(), "commands"), "2");
}

}  // namespace
}  // namespace millwright
