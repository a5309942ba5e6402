#include <cmath>
#include <filesystem>

#include <gmock/gmock.h>

#include "datapack/loader.hpp"
#include "factory_fixture.hpp"
#include "machine/catalog.hpp"
#include "millwright/server/server.hpp"
#include "planning/plan_commands.hpp"
#include "planning/planner.hpp"

#include "support/random.hpp"
#include "support/test_size.hpp"

namespace millwright {
namespace {

class PlanningFixture : public FactoryFixture {
public:
  PlanningFixture() : FactoryFixture({add_plan_commands, {}}) { define_machine("m", 1000); }

  /// `inputs` and `outputs` are JSON.
  void add_recipe(const std::string& name, int ticks, std::string_view inputs, std::string_view outputs) {
    define_recipe(
        name, "m",
        fmt::format(R"("ticks": {}, "watts": 10, "inputs": {}, "outputs": {})", ticks, inputs, outputs));
  }
};

class Plans : public testing::Test, protected PlanningFixture {
protected:
  Plans() {
    add_recipe("crush", 40, R"({"t:ore": 1})",
               R"([{"resource": "t:dust", "count": 2}, {"resource": "t:gem", "chance": 0.25}])");
    add_recipe("smelt_dust", 20, R"({"t:dust": 1})", R"({"t:ingot": 1})");
    add_recipe("smelt_ore", 20, R"({"t:ore": 1})", R"({"t:ingot": 1})");
  }

  /// Returns the rate of each step, and then the inputs.
  std::string summarize_plan(const std::string& arguments) {
    reload();
    const Value plan = run("recipe plan " + arguments);
    std::string text;
    for (const Value& step : *plan.find("steps")->get<Array>())
      text += fmt::format("{}={} ", get_field(step, "recipe"), get_field(step, "rate"));
    return text + get_field(plan, "inputs");
  }
};

TEST_F(Plans, ReplyHasStepsInputsByproductsAndWatts) {
  reload();
  EXPECT_EQ(to_json(run("recipe plan t:ingot 10")),
            R"({"resource":"t:ingot","rate":10,"steps":[)"
            R"({"recipe":"t:crush","machine":"t:m","rate":5,"machines":10,)"
            R"("inputs":{"t:ore":5},"outputs":{"t:dust":10,"t:gem":1.25}},)"
            R"({"recipe":"t:smelt_dust","machine":"t:m","rate":10,"machines":10,)"
            R"("inputs":{"t:dust":10},"outputs":{"t:ingot":10}}],)"
            R"("inputs":{"t:ore":5},"byproducts":{"t:gem":1.25},"watts":200,"generates":0})");
}

TEST_F(Plans, RawAndExcludeChangeTheChoice) {
  EXPECT_EQ(summarize_plan("t:ingot 1 exclude=t:smelt_dust"), R"(t:smelt_ore=1 {"t:ore":1})");
  EXPECT_EQ(summarize_plan("t:ingot 1 raw=t:dust exclude=t:smelt_ore"), R"(t:smelt_dust=1 {"t:dust":1})");
  EXPECT_EQ(summarize_plan("t:ore 0.5"), R"({"t:ore":0.5})");
}

TEST_F(Plans, FewestMachinesBreaksATieInRawInput) {
  add_recipe("a_slow", 21, R"({"t:dust": 1})", R"({"t:ingot": 1})");
  add_recipe("z_fast", 19, R"({"t:dust": 1})", R"({"t:ingot": 1})");
  add_recipe("wasteful", 1, R"({"t:dust": 1001})", R"({"t:ingot": 1000})");
  EXPECT_EQ(summarize_plan("t:ingot 2"), R"(t:crush=1 t:z_fast=2 {"t:ore":1})");
}

TEST_F(Plans, TagTakesItsCheapestMembersAndByproductsFirst) {
  define(SourceKind::item_tag, "t:shiny", R"({"values": ["t:gold", "t:gem"]})");
  define_recipe("ring", "m", R"("ticks": 10, "catalysts": {"t:mould": 1}, "outputs": {"t:ring": 1},
    "inputs": [{"resource": "t:ingot", "count": 4}, {"resource": "#t:shiny"},
               {"resource": "t:water", "per_tick": true}, {"resource": "t:saw", "chance": 0.5}])");
  EXPECT_EQ(summarize_plan("t:ring 1"),
            R"(t:crush=2 t:smelt_dust=4 t:ring=1 {"t:gold":0.5,"t:ore":2,"t:saw":0.5,"t:water":10})");
}

TEST_F(Plans, CycleWithAGainNeedsNoInputOfItsOwn) {
  add_recipe("grow", 20, R"({"t:seed": 1, "t:water": 1})", R"({"t:plant": 1})");
  add_recipe("thresh", 20, R"({"t:plant": 1})", R"({"t:seed": 3})");
  EXPECT_EQ(summarize_plan("t:plant 2"), R"(t:thresh=1 t:grow=3 {"t:water":3})");
}

TEST_F(Plans, RatesMaySpanManyOrdersOfMagnitude) {
  for (int level = 0; level < 50; ++level) {
    add_recipe(fmt::format("merge{}", level), 20, fmt::format(R"({{"t:large{}": 2}})", level),
               fmt::format(R"({{"t:large{}": 1}})", level + 1));
    add_recipe(fmt::format("split{}", level), 20, fmt::format(R"({{"t:small{}": 1}})", level),
               fmt::format(R"({{"t:small{}": 2}})", level + 1));
  }
  reload();
  EXPECT_NEAR(get_number(run("recipe plan t:large50 1"), "inputs.t:large0") / std::pow(2, 50), 1, 1e-9);
  EXPECT_NEAR(get_number(run("recipe plan t:small30 1"), "inputs.t:small0") * std::pow(2, 30), 1, 1e-9);
  EXPECT_EQ(run_for_code("recipe plan t:small50 1"), "ok");
}

TEST_F(Plans, ErrorsNameTheCause) {
  add_recipe("pack", 20, R"({"t:ruby": 9})", R"({"t:ruby_block": 1})");
  add_recipe("unpack", 20, R"({"t:ruby_block": 1})", R"({"t:ruby": 9})");
  add_recipe("laser", 20, R"({"t:ruby": 1, "t:ingot": 1})", R"({"t:laser": 1})");
  add_recipe("dense", 20, R"({"t:ore": 1000000000})", R"({"t:dense": 1})");
  reload();
  const auto get_message = [&](const std::string& arguments) {
    const Error error = try_run("recipe plan " + arguments).error();
    return fmt::format("{}: {}", error.code(), error.message());
  };
  EXPECT_EQ(get_message("t:laser 1"),
            "infeasible_plan: The plan for t:laser is infeasible: it depends on a cycle of recipes (t:ruby, "
            "t:ruby_block) that "
            "gives no more than it takes. Add raw=t:ruby");
  EXPECT_EQ(run_for_code("recipe plan t:laser 1 raw=t:ruby_block"), "ok");
  EXPECT_EQ(
      get_message("t:dust 1 exclude=t:crush"),
      "infeasible_plan: The plan for t:dust is infeasible: every recipe that makes it is excluded (t:crush)");
  EXPECT_EQ(get_message("t:dense 1e12"),
            "unbounded_plan: The plan for t:dense is unbounded: the recipe t:dense needs a rate or a machine "
            "count above 1e18");
  EXPECT_EQ(get_message("t:ingot 0"),
            "out_of_range: The rate of a plan must be above 0 and at most 1e12, not 0");
  EXPECT_EQ(run_for_code("recipe plan t:ignot 1"), "unknown_resource");
  EXPECT_EQ(run_for_code("recipe plan t:ingot 1 raw=t:dsut"), "unknown_resource");
  EXPECT_EQ(run_for_code("recipe plan t:ingot 1 exclude=t:crush,t:nothing"), "unknown_recipe");
  EXPECT_NE(run_for_code("recipe plan t:ingot 1 raw=#t:nothing"), "ok");
}

/// Random recipes in layers, with alternatives and byproducts. `t:r0` and `t:r1` are raw.
void add_random_recipes(PlanningFixture& factory, Random& random, int resource_count) {
  for (int output = 2; output < resource_count; ++output) {
    for (int variant = random.next_int(1, 2); variant > 0; --variant) {
      const int input = random.next_int(1, output - 1);
      factory.add_recipe(
          fmt::format("r{}_{}", output, variant), random.next_int(2, 30),
          fmt::format(R"({{"t:r{}": {}, "t:r{}": 1}})", input, random.next_int(1, 2),
                      random.next_int(0, input - 1)),
          fmt::format(R"([{{"resource": "t:r{}", "count": {}}}, {{"resource": "t:waste", "chance": 0.5}}])",
                      output, random.next_int(2, 3)));
    }
  }
}

TEST(BuiltPlans, GiveThePlannedRateFromThePlannedInputs) {
  for (int seed = 0; seed < select_test_size(6, 300); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    PlanningFixture factory;
    // In large input stores, the machines of one step would each accumulate a different input.
    factory.define_machine("m", 16);
    add_random_recipes(factory, random, 7);
    factory.reload();
    const int rate = random.next_int(2, 5);
    const Value plan = factory.run(fmt::format("recipe plan t:r6 {}", rate));
    // Each step has a crate for its inputs, which links fill from the hub at the planned rates.
    factory.run_lines("setblock 0 0 0 t:crate\nsetblock 0 0 2 t:crate");
    const auto add_link = [&](const std::string& from, const std::string& to, const Member& flow) {
      // What rounding the period adds to one link is taken from another, so the period is long.
      const double amount = std::ceil(to_number(flow.value) * 20);
      factory.run(fmt::format("store link {} {} resource={} amount={} ticks={}", from, to, flow.key, amount,
                              std::floor(amount * 20 / to_number(flow.value))));
    };
    for (const Member& input : plan.find("inputs")->get<Object>()->members) {
      factory.run(fmt::format("store add 0 0 2 {} 1000000", input.key));
      add_link("0 0 2", "0 0 0", input);
    }
    for (int x = 0; const Value& step : *plan.find("steps")->get<Array>()) {
      x += 2;
      factory.run(fmt::format("setblock {} 0 0 t:crate", x));
      for (const Member& input : step.find("inputs")->get<Object>()->members)
        add_link("0 0 0", fmt::format("{} 0 0", x), input);
      for (int index = 1; index < get_number(step, "machines") + 1; ++index) {
        factory.run_lines(fmt::format(R"(setblock {0} 0 {1} t:m
          setblock {0} 1 {1} t:source
          machine lock {0} 0 {1} {2}
          store link {0} 0 0 {0} 0 {1} amount=2
          store link {0} 0 {1} 0 0 0 amount=8)",
                                      x, 2 * index, get_field(step, "recipe")));
      }
    }
    // A step may run only twice a minute, and each link has no spare capacity until the hub holds a stock.
    factory.step_ticks(24'000);
    const int64_t before = factory.get_amount("0 0 0", "t:r6");
    factory.step_ticks(24'000);
    EXPECT_NEAR(static_cast<double>(factory.get_amount("0 0 0", "t:r6") - before) / 1200, rate, 0.04 * rate)
        << to_json(plan);
  }
}

/// Checks `plan` against the recipes themselves, with its own arithmetic.
void check_balance(const MachineCatalog& catalog, const Plan& plan, const Id& target, double rate) {
  ResourceRates supply = plan.inputs;
  ResourceRates use = plan.byproducts;
  use[target] += rate;
  for (const PlanStep& step : plan.steps) {
    const Recipe& recipe = *catalog.recipes.at(step.recipe).front();
    const auto get_rate = [&](const RecipeEntry& entry) {
      const int64_t count = entry.use == EntryUse::catalyst
                                ? 0
                                : entry.count * (entry.use == EntryUse::per_tick ? recipe.ticks : 1);
      return step.rate * static_cast<double>(count) * std::stod(to_text(entry.chance.value_or(Decimal(1))));
    };
    ASSERT_GT(step.rate, 0);
    for (const RecipeEntry& output : recipe.outputs) supply[output.get_resource()] += get_rate(output);
    double needed_total = 0;
    for (const RecipeEntry& input : recipe.inputs) {
      double taken = 0;
      for (const auto& [resource, amount] : step.inputs)
        taken += input.filter->contains(resource) ? amount : 0;
      ASSERT_GE(taken, get_rate(input) * (1 - 1e-9)) << step.recipe.get_text();
      needed_total += get_rate(input);
    }
    double taken_total = 0;
    for (const auto& [resource, amount] : step.inputs) {
      use[resource] += amount;
      taken_total += amount;
    }
    ASSERT_NEAR(taken_total, needed_total, 1e-9 * needed_total);
  }
  for (const auto& [resource, amount] : supply) use.try_emplace(resource, 0);
  for (const auto& [resource, amount] : use)
    ASSERT_NEAR(supply[resource], amount, 1e-7 * amount) << resource.get_text();
}

/// Follows the advice of an `infeasible_plan`, once.
Result<Plan> plan_with_advised_raw(const MachineCatalog& catalog, PlanRequest& request) {
  Result<Plan> plan = compute_plan(catalog, request);
  if (plan || plan.error().details == nullptr) return plan;
  request.raw = plan.error().arguments.back();
  return compute_plan(catalog, request);
}

TEST(SamplePlans, BalanceForEveryResource) {
  const std::string directory = SOURCE_DIR "/../shared/samples/modern_industrialization";
  if (!std::filesystem::exists(directory)) GTEST_SKIP() << "the samples are absent: " << directory;
  Diagnostics diagnostics;
  const auto definitions =
      create_standard_loader().load(read_packs(std::vector{directory}, {}, diagnostics), diagnostics);
  const MachineCatalog& catalog = *definitions->machines;
  ASSERT_EQ(catalog.recipes.size(), 1901U);
  std::set<Id> products;
  for (const auto& [id, variants] : catalog.recipes) {
    for (const RecipeEntry& output : variants.front()->outputs) products.insert(output.get_resource());
  }
  size_t max_step_count = 0;
  for (int index = 0; const Id& product : products) {
    if (index++ % select_test_size(10, 1) != 0) continue;
    SCOPED_TRACE(product.get_text());
    PlanRequest request{product.get_text(), 10};
    const Result<Plan> plan = plan_with_advised_raw(catalog, request);
    ASSERT_TRUE(plan) << plan.error().message();
    check_balance(catalog, *plan, product, 10);
    for (const auto& [input, rate] : plan->inputs)
      EXPECT_TRUE(!products.contains(input) || contains(split(request.raw, ','), input.get_text()))
          << input.get_text();
    max_step_count = std::max(max_step_count, plan->steps.size());
  }
  EXPECT_GT(max_step_count, 50U);
}

}  // namespace
}  // namespace millwright
