#include <fmt/core.h>
#include <gtest/gtest.h>

#include "machine/machine_fixture.hpp"
#include "simulation/machine_system.hpp"

#include "support/random.hpp"
#include "support/test_size.hpp"

namespace millwright {
namespace {

/// A machine with one input store of near-minimal size, and chests that are filled and connected in a random
/// order.
class SupplyScenario : private MachineFixture {
public:
  /// With `is_polled`, every link and extractor tries on each of its periods.
  SupplyScenario(uint64_t seed, bool is_polled) : random_(seed), is_polled_(is_polled) {
    define_block("silo", R"({"store": {"capacity": 100000}})");
    define_block("pipe", R"({"pipe": {}})");
    define_block("extractor",
                 fmt::format(R"({{"pipe": {{"extract": {{"amount": {}}}}}}})", random_.choose({1, 7, 64})));
    stacks_.emplace_back("t:junk", 50);
  }

  /// Adds a recipe with ingredients of its own, of which the chests hold enough for exactly `job_count` jobs.
  void add_recipe(const std::string& name, int job_count) {
    const int ingredient_count = random_.next_int(1, 4);
    const int scarcest = random_.next_int(1, ingredient_count);
    std::map<std::string, int> inputs;
    int total = 0;
    for (int number = 1; number <= ingredient_count; ++number) {
      const std::string resource = fmt::format("t:{}{}", name, number);
      const int count = random_.next_int(1, 5);
      define(SourceKind::item_tag, resource, fmt::format(R"({{"values": ["{0}", "{0}_other"]}})", resource));
      inputs[(random_.next_bool(30) ? "#" : "") + resource] = count;
      const int surplus = number == scarcest ? random_.next_int(0, count - 1) : random_.choose({0, 1, 200});
      if (count * job_count + surplus > 0) stacks_.emplace_back(resource, count * job_count + surplus);
      total += count;
    }
    define_recipe(name,
                  fmt::format(R"("ticks": {}, "outputs": {{"t:product": 1}}, "inputs": {})",
                              random_.next_int(1, 4), to_json(to_object(inputs))),
                  "t:mixer");
    if (random_.next_bool(30)) {
      define_recipe(name + "_variant",
                    fmt::format(R"("ticks": 1, "inputs": {{"t:{}1": 1, "t:absent": 1}})", name), "t:mixer");
    }
    min_capacity_ = std::max(min_capacity_, total);
    min_slots_ = std::max(min_slots_, ingredient_count);
  }

  /// Returns the number of finished jobs.
  int supply_ingredients() {
    define_single_block_machine("mixer",
                                fmt::format(R"({{"stores": {{"output": {{"role": "output", "capacity": 999}},
      "input": {{"role": "input", "capacity": {}, "slots": {}}}}}}})",
                                            min_capacity_ + random_.choose({0, 1, 5, 50}),
                                            min_slots_ + random_.choose({0, 0, 1, 9})));
    reload();
    run_commands({"setblock 0 0 0 mixer", "fill 1 1 0 12 1 0 pipe"});
    random_.shuffle(stacks_);
    for (const auto& [resource, amount] : stacks_) {
      const int x = 2 * random_.next_int(1, 6);
      std::vector commands{fmt::format("store add {} 1 2 {} {}", x, resource, amount),
                           make_route_command(x, resource)};
      random_.shuffle(commands);
      run(fmt::format("setblock {} 1 2 silo if=air", x));
      for (const std::string& command : commands) run_and_wait(command);
    }
    run_and_wait("setblock 0 1 0 pipe");
    wait_ticks(400);
    return std::atoi(query_field("store get 0 0 0", "contents.t:product").c_str());
  }

  /// The digest after each wait.
  std::vector<Hash> digests;

private:
  std::string make_route_command(int x, const std::string& resource) {
    if (random_.next_bool(10)) run("setblock 0 1 0 pipe");
    if (random_.next_bool(40)) return fmt::format("setblock {} 1 1 extractor[facing=north]", x);
    const bool has_filter = resource != "t:junk" && random_.next_bool(50);
    return fmt::format("store link {} 1 2 0 0 0 amount={} ticks={} resource={}", x,
                       random_.choose({1, 3, 64}), random_.choose({1, 1, 2}), has_filter ? resource : "*");
  }

  void run_and_wait(const std::string& command) {
    run(command);
    wait_ticks(random_.choose({0, 1, 5, 30}));
  }

  void wait_ticks(int tick_count) {
    for (int tick = 0; tick < tick_count; ++tick) {
      if (is_polled_) get_simulation().get_system<MachineSystem>().machines.stores.wake_all_transfers();
      step_ticks(1);
    }
    digests.push_back(get_simulation().digest());
  }

  Random random_;
  bool is_polled_;
  std::vector<std::pair<std::string, int>> stacks_;
  int min_capacity_ = 0;
  int min_slots_ = 0;
};

/// Returns the number of jobs that the chests suffice for.
int add_random_recipes(SupplyScenario& scenario, uint64_t seed) {
  Random random(seed);
  int total = 0;
  for (int number = random.next_int(1, 4); number > 0; --number) {
    const int job_count = random.choose({0, 0, 1, 7});
    scenario.add_recipe(std::string(1, static_cast<char>('a' + number)), job_count);
    total += job_count;
  }
  return total;
}

TEST(Supply, NoOrderDeadlocksAMachineWhoseSourcesHoldItsInputs) {
  for (int seed = 1; seed <= select_test_size(150, 10'000); ++seed) {
    SupplyScenario scenario(seed, false);
    const int job_count = add_random_recipes(scenario, seed);
    ASSERT_EQ(scenario.supply_ingredients(), job_count) << "seed " << seed;
  }
}

TEST(Supply, ABlockedTransferMovesOnTheSameTickAsOneThatKeepsTrying) {
  for (int seed = 1; seed <= select_test_size(30, 2'000); ++seed) {
    SupplyScenario waiting(seed, false);
    SupplyScenario polled(seed, true);
    for (SupplyScenario* scenario : {&waiting, &polled}) {
      add_random_recipes(*scenario, seed);
      scenario->supply_ingredients();
    }
    ASSERT_EQ(waiting.digests, polled.digests) << "seed " << seed;
  }
}

class ScarceSlotsTest : public testing::Test, protected MachineFixture {
protected:
  ScarceSlotsTest() {
    define_block("silo", R"({"store": {"capacity": 1000}})");
    define_block("cup", R"({"store": {"capacity": 2}})");
    define_single_block_machine("mixer", R"({"stores": {"output": {"role": "output", "capacity": 999},
      "input": {"role": "input", "capacity": 64, "slots": 3}}})");
    define_recipe("xy", R"("ticks": 2, "inputs": {"t:x": 3, "t:y": 1}, "outputs": {"t:xy": 1})", "t:mixer");
    define_recipe("wy", R"("ticks": 2, "inputs": {"t:w": 1, "t:y": 1}, "outputs": {"t:wy": 1})", "t:mixer");
    define_recipe("abc", R"("ticks": 2, "inputs": {"t:a": 1, "t:b": 1, "t:c": 1}, "outputs": {"t:abc": 1})",
                  "t:mixer");
    reload();
    run("setblock 0 0 0 mixer");
  }

  void add_source(int x, std::string_view stack, std::string_view options = "") {
    run_commands({fmt::format("setblock {} 0 0 silo", x), fmt::format("store add {} 0 0 {}", x, stack),
                  fmt::format("store link {} 0 0 0 0 0 {}", x, options)});
  }
};

TEST_F(ScarceSlotsTest, AnIngredientStaysInItsSourceUntilTheOtherInputIsAvailable) {
  add_source(1, "t:x 50", "amount=64");
  step_ticks(10);
  EXPECT_EQ(query_field("store get 0 0 0", "contents"), "{}");
  add_source(2, "t:y 4", "ticks=100");
  step_ticks(1);
  EXPECT_EQ(query_field("store get 0 0 0", "contents.t:x"), "12");
}

TEST_F(ScarceSlotsTest, TwoRecipesDoNotBothRelyOnOneSharedInput) {
  add_source(1, "t:x 50", "amount=64");
  add_source(2, "t:w 50", "amount=64");
  add_source(3, "t:y 4", "ticks=5");
  step_ticks(50);
  for (int x = 4; const char* stack : {"t:a 2", "t:b 2", "t:c 2"}) add_source(x++, stack);
  step_ticks(50);
  EXPECT_EQ(query_field("store get 0 0 0", "contents.t:abc"), "2");
}

TEST_F(ScarceSlotsTest, ASourceThatCannotHoldTheInputsOfOneJobStillSuppliesIt) {
  run_commands({"setblock 1 0 0 cup", "setblock 2 0 0 silo", "store add 2 0 0 t:x 6",
                "store link 2 0 0 1 0 0", "store link 1 0 0 0 0 0"});
  add_source(3, "t:y 2");
  step_ticks(50);
  EXPECT_EQ(query_field("store get 0 0 0", "contents.t:xy"), "2");
}

}  // namespace
}  // namespace millwright
