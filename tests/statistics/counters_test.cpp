#include <deque>

#include <gmock/gmock.h>

#include "factory_fixture.hpp"
#include "simulation/machine_system.hpp"

#include "support/random.hpp"
#include "support/test_size.hpp"

namespace millwright {
namespace {

class Counters : public testing::Test, protected FactoryFixture {
protected:
  Counters() {
    define_machine("mill", 4);
    define_recipe("grind", "mill",
                  R"("ticks": 10, "watts": 100, "inputs": {"t:grain": 2}, "outputs": {"t:flour": 1})");
    define_machine("pump", 100000);
    define_recipe("boil", "pump",
                  R"("ticks": 1000, "inputs": [{"resource": "t:water", "count": 3, "per_tick": true}],
                                     "outputs": [{"resource": "t:steam", "count": 2, "per_tick": true}])");
    reload();
  }

  std::string get_ticks() { return query_field("machine stats 0 0 0", "ticks"); }
  std::string get_rates(const std::string& arguments) {
    const Value reply = run("production " + arguments);
    return get_field(reply, "resources.0.produced") + ' ' + get_field(reply, "resources.0.consumed");
  }
};

TEST_F(Counters, EachTickOfAMachineCountsForOneActivity) {
  run_lines(R"(
    setblock 0 0 0 t:mill
    tick step 3
    store add 0 0 0 t:grain 4
    tick step 5
    setblock 0 1 0 t:source
    tick step 20
    store add 0 0 0 t:flour 2 store=out
    store add 0 0 0 t:grain 4
    tick step 7
    store take 0 0 0 t:grain 4
    setblock 0 -1 0 t:lever
    tick step 11)");
  EXPECT_EQ(get_ticks(), R"({"running":20,"starved":3,"blocked":7,"unpowered":5,"off":11})");
  EXPECT_EQ(query_field("machine stats 0 0 0", "jobs"), "2");
  EXPECT_EQ(run_for_code("machine stats 5 5 5"), "no_machine");
  EXPECT_EQ(run_for_code("machine stats 0 0 0 machine=t:pump"), "no_machine");
}

TEST_F(Counters, RatesCoverTheWindowOrTheTimeSinceTheStart) {
  run_lines(R"(
    setblock 0 0 0 t:mill
    setblock 0 1 0 t:source
    setblock 2 0 0 t:crate
    setblock 4 0 0 t:crate
    store add 2 0 0 t:grain 240
    store add 0 0 0 t:grain 2
    store link 2 0 0 0 0 0
    store link 0 0 0 4 0 0
    tick step 200)");
  EXPECT_EQ(get_rates("t:flour"), "2 0");
  EXPECT_EQ(get_rates("t:grain window=1h"), "0 4");
  EXPECT_EQ(query_field("production", "resources.0.series.produced"), "[2,2,2,2,2,2,2,2,2,2]");
  EXPECT_EQ(run_for_reply("production"),
            "2 resources, per second over the last 200 ticks\n"
            "resource  produced  consumed\n"
            "t:flour          2         0\n"
            "t:grain          0         4\n\n");
  step_ticks(2220);
  EXPECT_EQ(get_rates("t:flour"), "0 0");
  EXPECT_EQ(get_rates("t:flour window=10m"), "1 0");
}

TEST_F(Counters, PerTickFlowsAreCountedWhileTheyRun) {
  run_lines("setblock 0 0 0 t:pump\nstore add 0 0 0 t:water 300\ntick step 50");
  EXPECT_EQ(get_rates("t:steam"), "40 0");
  EXPECT_EQ(get_rates("t:water"), "0 60");
  step_ticks(150);
  EXPECT_EQ(query_field("production t:steam", "resources.0.series.produced"), "[40,40,40,40,40,0,0,0,0,0]");
  EXPECT_EQ(get_ticks(), R"({"running":100,"starved":100,"blocked":0,"unpowered":0,"off":0})");
}

TEST_F(Counters, RollbackAndDryRunCountNothing) {
  run_lines(R"(
    setblock 0 0 0 t:mill
    setblock 0 1 0 t:source
    store add 0 0 0 t:grain 2
    store add 0 0 0 t:flour 4 store=out
    tick step 20)");
  const std::string before = to_json(run("machine stats 0 0 0"));
  ASSERT_EQ(query_field("machine info 0 0 0", "state"), "waiting");
  run(R"({"dry_run": true, "commands": ["store take 0 0 0 t:flour 4"]})");
  EXPECT_FALSE(
      try_run(R"({"commands": ["store take 0 0 0 t:flour 4", "setblock 0 0 0 air", "store get 0 0 0"]})"));
  EXPECT_EQ(to_json(run("machine stats 0 0 0")), before);
  EXPECT_EQ(query_field("production", "total"), "0");
  run("store take 0 0 0 t:flour 4");
  EXPECT_EQ(query_field("machine stats 0 0 0", "jobs"), "1");
  EXPECT_EQ(get_rates("t:flour"), "1 0");
}

TEST_F(Counters, NothingIsSaved) {
  run_lines("setblock 0 0 0 t:pump\nstore add 0 0 0 t:water 3000\ntick step 50");
  restart();
  EXPECT_EQ(query_field("production", "total"), "0");
  step_ticks(30);
  EXPECT_EQ(query_field("machine stats 0 0 0", "ticks.running"), "30");
  EXPECT_EQ(get_rates("t:steam"), "40 0");
  EXPECT_EQ(query_field("production", "series_end_tick"), "70");
}

TEST_F(Counters, UnknownResourceIsRefusedWithASuggestion) {
  EXPECT_EQ(run_for_reply("production t:fluor"),
            "Error: Unknown resource t:fluor: no recipe, tag or resource file names it; did you mean "
            "'t:flour'?\n\n");
  EXPECT_EQ(get_rates("t:flour"), "0 0");
}

TEST(SampledCounters, AgreeWithAListOfEveryTick) {
  using enum ProductionWindow;
  Random random(1);
  SampledCounter counter;
  std::vector<int64_t> totals{0, 0};
  int64_t amount_per_tick = 0;
  for (int step = 0; step < 400; ++step) {
    for (int count = random.choose({0, 1, 19, 20, 170, 1300, step % 100 == 50 ? 80'000 : 2}); count > 0;
         --count)
      totals.push_back(totals.back() + amount_per_tick);
    const int64_t now = std::ssize(totals) - 1;
    if (const int amount = random.next_int(0, 5); random.next_bool(50)) {
      counter.add(amount, now);
      totals.back() += amount;
    } else if (random.next_bool(50)) {
      counter.adjust_rate(amount - std::exchange(amount_per_tick, amount), now);
    }
    for (const ProductionWindow window : {one_minute, ten_minutes, one_hour}) {
      const auto get_rate = [&](int64_t end, int64_t tick_count) {
        return static_cast<double>((totals[end] - totals[end - tick_count]) * 20) /
               static_cast<double>(tick_count);
      };
      const int64_t interval = get_interval_ticks(window);
      const int64_t covered = count_covered_ticks(window, now);
      ASSERT_LE(covered, 60 * interval);
      ASSERT_GT(covered, std::min(now - 1, 59 * interval));
      ASSERT_EQ(counter.get_mean_rate(window, now), get_rate(now, covered));
      std::deque<double> expected;
      for (int64_t end = now / interval * interval; end > 0 && expected.size() < 60; end -= interval)
        expected.push_front(get_rate(end, interval));
      ASSERT_THAT(counter.get_series(window, now), testing::ElementsAreArray(expected));
    }
  }
}

/// Counts by polling `machine info` and the stores after every tick.
class PollingModel : public FactoryFixture {
public:
  explicit PollingModel(uint64_t seed) : random_(seed) {
    define_machine("m0", 6, R"("parallel": 2)");
    define_recipe("r0", "m0", R"("ticks": 3, "watts": 5, "inputs": [{"resource": "t:a", "chance": 0.5}],
                                 "outputs": [{"resource": "t:b", "count": 2, "chance": 0.7}])");
    define_machine("m1", 6);
    define_recipe("r1", "m1", R"("ticks": 4, "watts": 5, "inputs": [{"resource": "t:a", "per_tick": true}],
                                 "outputs": [{"resource": "t:b", "per_tick": true}])");
    define_machine("m2", 6, "", "producer");
    define_recipe("r2", "m2", R"("ticks": 2, "generates": 8, "inputs": {"t:a": 1}, "outputs": {"t:b": 1})");
    define_block("lamp", R"({"power": {"nodes": [{"type": "consumer", "watts": 4}]}})");
    reload();
    for (int index = 0; index < machine_count; ++index)
      run(fmt::format("setblock {} 0 0 t:m{}", index * 3, index));
  }

  void run_step() {
    const std::string command = make_command();
    if (random_.next_bool(30)) {
      run(fmt::format(R"({{"dry_run": true, "commands": ["{}", "setblock {} 0 0 air"]}})", command,
                      random_.next_int(0, 2) * 3));
    } else {
      const Value reply = run(command);
      if (command.starts_with("store take")) taken_amount_ += *reply.find("moved")->get<int64_t>();
    }
    for (int count = random_.next_int(0, 2); count > 0; --count) run_tick();
  }

  void check_counters() {
    int64_t produced = taken_amount_;
    for (int index = 0; index < machine_count; ++index) {
      const std::string pos = fmt::format("{} 0 0", index * 3);
      produced += get_amount(pos, "t:b");
      const Value statistics = run("machine stats " + pos);
      for (const auto& [activity, count] : tick_counts_[index])
        EXPECT_EQ(get_field(statistics, "ticks." + activity), to_text(count)) << index << activity;
    }
    const Value production = run("production t:b");
    EXPECT_NEAR(get_number(production, "resources.0.produced") * get_number(production, "covered_ticks") / 20,
                static_cast<double>(produced), 1e-6);
    EXPECT_GT(produced, 0);
  }

private:
  static constexpr int machine_count = 3;

  std::string make_command() {
    const int x = random_.next_int(0, machine_count - 1) * 3;
    switch (random_.next_int(0, 6)) {
      case 0:
        return fmt::format(
            "setblock {} 1 0 {}", x,
            random_.choose({"air", x == 6 ? "t:lamp" : "t:source", x == 6 ? "t:lamp" : "t:source"}));
      case 1: return fmt::format("setblock {} -1 0 {}", x, random_.choose({"air", "air", "t:lever"}));
      case 2:
      case 3: return fmt::format("store take {} 0 0 t:b {}", x, random_.next_int(1, 4));
      default: return fmt::format("store add {} 0 0 t:a {}", x, random_.next_int(1, 3));
    }
  }

  // The grid decides during a tick whether a connected job advances, so the state is read just after that.
  void run_tick() {
    static const std::map<std::string, std::string> activities{
        {"(absent)", "running"},  {"no_inputs", "starved"},  {"no_room", "blocked"},
        {"no_demand", "blocked"}, {"no_power", "unpowered"}, {"switched_off", "off"}};
    const auto count_activities = [&](std::string_view phase) {
      for (int index = 0; phase == "power" && index < machine_count; ++index) {
        const MachineInfo info = get_simulation()
                                     .get_system<MachineSystem>()
                                     .machines.get_machine_infos({index * 3, 0, 0})
                                     .front();
        ++tick_counts_[index][activities.at(info.reason ? std::string(info.reason->code()) : "(absent)")];
      }
    };
    get_simulation().tick({.after_phase = count_activities});
  }

  Random random_;
  std::array<std::map<std::string, int64_t>, machine_count> tick_counts_;
  int64_t taken_amount_ = 0;
};

TEST(CountersModel, AgreesWithPollingUnderRandomEditsAndDryRuns) {
  for (int seed = 0; seed < select_test_size(8, 400); ++seed) {
    SCOPED_TRACE(seed);
    PollingModel model(seed);
    for (int step = 0; step < 300; ++step) model.run_step();
    model.check_counters();
  }
}

}  // namespace
}  // namespace millwright
