// Statistics and plans through the executable, the server, Lua and the C++ API.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "millwright/simulation/machinery.hpp"

#include "support/server_fixture.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

class StatisticsInterfaces : public testing::Test, public ServerFixture {
protected:
  StatisticsInterfaces() {
    define("t/blocks/mill.json", R"({"store": {"capacity": 1000}})");
    define("t/multiblocks/mill.json", R"({"layers": ["M"], "keys": {"M": "t:mill"}})");
    define("t/machine_recipes/grind.json",
           R"({"machine": "t:mill", "ticks": 10, "inputs": {"t:grain": 2}, "outputs": {"t:flour": 1}})");
  }

  const std::string pack_path = world + "/datapacks";
};

TEST_F(StatisticsInterfaces, PlanSubcommandNeedsNoServer) {
  EXPECT_EQ(run_millwright({"plan", pack_path, "t:flour", "0.3333333"}).output,
            "To make 0.3333333 t:flour per second\n"
            "byproducts  -\n"
            "watts       0\n"
            "steps\n"
            "  recipe   machine    rate  machines\n"
            "  t:grind  t:mill   0.3333    0.1667\n"
            "inputs\n"
            "  t:grain  0.6667\n");
  EXPECT_THAT(
      run_millwright({"plan", "--json", "t:flour", "3", "--datapacks", pack_path, "raw=t:flour"}).output,
      HasSubstr(R"("steps":[],"inputs":{"t:flour":3})"));
  const ProcessResult refused = run_millwright({"plan", pack_path, "t:flour", "1", "--exclude", "t:grind"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.output, HasSubstr("every recipe that makes it is excluded"));
  EXPECT_THAT(run_millwright({"plan", "t:flour", "1"}).output, HasSubstr("expected DIR... RESOURCE RATE"));
}

TEST_F(StatisticsInterfaces, ServerAnswersClientsAndScriptsAndBoundsItsMetricLabels) {
  Object outputs;
  for (int index = 100; index < 400; ++index) outputs.add(fmt::format("t:part{}", index), 1);
  define(
      "t/machine_recipes/split.json",
      R"({"machine": "t:mill", "ticks": 5, "inputs": {"t:scrap": 1}, "outputs": )" + to_json(outputs) + "}");
  define("t/scripts/report.lua", R"(millwright.command("report", function()
    return {grain = millwright.run("recipe plan t:flour 0.25").inputs["t:grain"],
            flour = millwright.run("production t:flour").resources[1].produced}
  end))");
  Client client = start({"--frozen", "--http-port", "0"});
  for (const char* line : {"setblock 0 0 0 t:mill", "store add 0 0 0 t:grain 6", "tick step 35",
                           "store add 0 0 0 t:scrap 1", "tick step 5"})
    client.run(line);
  EXPECT_EQ(client.query_field("recipe plan t:flour 4", "steps.0.machines"), "2");
  EXPECT_EQ(client.run_for_code("recipe plan t:nothing 4"), "unknown_resource");
  EXPECT_EQ(client.query_field("production", "total"), "303");
  EXPECT_EQ(to_json(client.run("report")), R"({"flour":1.5,"grain":0.5})");

  const std::string log_prefix = "HTTP is at http://127.0.0.1:";
  Client monitor(
      connect_loopback(std::stoi(read_log().substr(read_log().find(log_prefix) + log_prefix.size()))));
  monitor.write("GET /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
  const std::string metrics = monitor.read_to_end();
  for (const char* sample : {"finished_jobs_total 4\n", "machine_ticks_total{activity=\"starved\"} 5\n",
                             "resource_consumed_total{resource=\"t:grain\"} 6\n",
                             "resource_produced_total{resource=\"other\"} 47\n"})
    EXPECT_THAT(metrics, HasSubstr(std::string("\nmillwright_") + sample));
  EXPECT_THAT(metrics, testing::Not(HasSubstr("t:part399")));
}

TEST_F(StatisticsInterfaces, MachineryReturnsTypedResults) {
  Machinery machinery;
  ASSERT_TRUE(machinery.load_packs({pack_path}));
  ASSERT_TRUE(machinery.set_block({}, "t:mill"));
  ASSERT_TRUE(machinery.insert_resource({}, "t:grain", 4));
  EXPECT_EQ(machinery.find_bottleneck({}).value().cause, BottleneckCause::machine);
  ASSERT_TRUE(machinery.execute("tick step 40"));
  EXPECT_EQ(machinery.get_machine_statistics({}).value().get_tick_count(MachineActivity::starved), 20);
  EXPECT_EQ(machinery.get_production().at(0).produced_series, (std::vector<double>{2, 0}));
  EXPECT_EQ(machinery.find_bottleneck({}).value().cause, BottleneckCause::source);
  EXPECT_EQ(machinery.plan_production({"t:flour", 3}).value().inputs.at(Id("t:grain")), 6);
  EXPECT_EQ(machinery.find_bottleneck({1, 0, 0}).error().code(), "no_machine");
}

}  // namespace
}  // namespace millwright
