#include <fmt/core.h>
#include <gmock/gmock.h>

#include "machine/machine_fixture.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

using testing::HasSubstr;

/// A mixer is one block at 0 0 0.
class RecipeTest : public testing::Test, protected MachineFixture {
protected:
  RecipeTest() {
    define(SourceKind::item_tag, "t:ab", R"({"values": ["t:b", "t:a"]})");
    define(SourceKind::item_tag, "t:ac", R"({"values": ["t:a", "t:c"]})");
    define_single_block_machine("mixer", R"({"stores": {"left": {"role": "input", "capacity": 5000},
      "right": {"role": "input", "capacity": 10}, "output": {"role": "output", "capacity": 5000}}})");
  }

  void define_mixer_recipe(const std::string& name, const std::string& fields) {
    define_recipe(name, R"("ticks": 4, )" + fields, "t:mixer");
  }

  void start_mixer(const std::string& fields) {
    define_mixer_recipe("mix", fields);
    reload();
    run("setblock 0 0 0 mixer");
  }

  void add_resources(std::initializer_list<std::string> stacks) {
    EXPECT_TRUE(get_simulation().apply_change([&]() -> Result<> {
      for (const std::string& stack : stacks) run("store add 0 0 0 " + stack);
      return {};
    }));
  }

  std::string get_recipe() { return query_field("machine info 0 0 0", "recipe"); }
};

TEST_F(RecipeTest, OverlappingTagsAreMatchedExactlyAndRefundedAsTaken) {
  start_mixer(R"("inputs": {"#t:ab": 2, "#t:ac": 2}, "outputs": {"#t:ab": 1})");
  add_resources({"t:b 1", "t:a 2", "t:c 1"});
  EXPECT_EQ(get_recipe(), "t:mix");
  restart();
  define(SourceKind::item_tag, "t:ab", R"({"values": ["t:z"]})");
  step_ticks(1);
  reload();
  EXPECT_EQ(query_field("machine cancel 0 0 0", "returned"), R"({"t:a":2,"t:b":1,"t:c":1})");
  add_resources({"t:z 2"});
  step_ticks(4);
  EXPECT_EQ(query_field("store get 0 0 0", "stores.output.contents"), R"({"t:z":1})");
}

/// By Hall's theorem, an assignment exists if every set of entries finds enough in the union of its tags.
TEST_F(RecipeTest, ARecipeStartsExactlyWhenSomeAssignmentExists) {
  Random random(1);
  int started_count = 0;
  for (int round = 0; round < 150; ++round) {
    std::array<int, 4> masks{};
    std::array<int, 4> counts{};
    Array inputs;
    for (size_t entry = 0; entry < masks.size(); ++entry) {
      Array members;
      masks.at(entry) = random.next_int(1, 31);
      for (int resource = 0; resource < 5; ++resource) {
        if ((masks.at(entry) >> resource & 1) != 0) members.emplace_back(fmt::format("t:r{}", resource));
      }
      inputs.emplace_back(
          Object().with("resource", members).with("count", counts.at(entry) = random.next_int(1, 3)));
    }
    run("setblock 0 0 0 air");
    start_mixer(R"("inputs": )" + to_json(Value(inputs)));
    std::array<int, 5> amounts{};
    for (size_t resource = 0; resource < amounts.size(); ++resource)
      run(fmt::format("store add 0 0 0 t:r{} {}", resource, amounts.at(resource) = random.next_int(1, 3)));
    bool has_assignment = true;
    for (int subset = 1; subset < 16; ++subset) {
      int mask = 0;
      int surplus = 0;
      for (int entry = 0; entry < 4; ++entry) {
        mask |= masks.at(entry) * (subset >> entry & 1);
        surplus -= counts.at(entry) * (subset >> entry & 1);
      }
      for (int resource = 0; resource < 5; ++resource)
        surplus += amounts.at(resource) * (mask >> resource & 1);
      has_assignment &= surplus >= 0;
    }
    ASSERT_EQ(get_recipe() == "t:mix", has_assignment) << round;
    started_count += int{has_assignment};
  }
  EXPECT_GT(started_count, 30);
  EXPECT_LT(started_count, 120);
}

TEST_F(RecipeTest, OneCatalystServesABatchAndIsNotAlsoAnInput) {
  define_recipe("smelt",
                R"("ticks": 2, "inputs": {"#t:ab": 1}, "catalysts": {"t:a": 1}, "outputs": {"t:ingot": 1})");
  reload();
  run_commands({"setblock 3 0 0 wide", "setblock 0 0 0 input", "store add 0 0 0 t:a 4"});
  build_furnace();
  EXPECT_EQ(query_field("machine info 1 0 0", "batch"), "3");
  step_ticks(9);
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:a":1})");
  EXPECT_EQ(get_contents("2 0 0"), R"({"t:ingot":3})");
}

TEST_F(RecipeTest, ChancesHaveTheirFrequencyAndCannotBeRolledAgain) {
  std::set<std::string> results;
  for (const std::string interruption :
       {"status", "machine cancel 0 0 0", "multiblock unform 0 0 0", "restart"}) {
    MachineFixture fixture;
    fixture.define_single_block_machine("sieve", R"({"stores": {"in": {"role": "input", "capacity": 999},
      "out": {"role": "output", "capacity": 999}}})");
    fixture.define_recipe("sift",
                          R"("ticks": 2, "inputs": ["t:gravel", {"resource": "t:mesh", "chance": 0.1}],
      "outputs": [{"resource": "t:gem", "chance": 0.25}])",
                          "t:sieve");
    fixture.reload();
    fixture.run_commands(
        {"setblock 0 0 0 sieve", "store add 0 0 0 t:mesh 200", "store add 0 0 0 t:gravel 600"});
    for (int round = 0; round < 20; ++round) {
      fixture.step_ticks(5);
      if (interruption == "restart") fixture.restart();
      if (interruption != "restart") fixture.try_run(interruption).value_or(Value());
      fixture.try_run("multiblock form 0 0 0").value_or(Value());
    }
    fixture.step_ticks(1200);
    results.insert(fixture.get_contents("0 0 0"));
    EXPECT_NEAR(std::stoi(fixture.query_field("store get 0 0 0", "contents.t:gem")), 150, 35);
    EXPECT_NEAR(std::stoi(fixture.query_field("store get 0 0 0", "contents.t:mesh")), 140, 25);
  }
  EXPECT_THAT(results, testing::SizeIs(1));
}

TEST_F(RecipeTest, AJobHoldsWhileAPerTickInputIsLacking) {
  start_mixer(
      R"("inputs": ["t:a", {"resource": "t:water", "count": 5, "per_tick": true}], "outputs": {"t:mud": 1})");
  add_resources({"t:a 1", "t:water 12"});
  step_ticks(9);
  EXPECT_EQ(get_job_status("0 0 0"), "paused 2 no_inputs");
  add_resources({"t:water 9"});
  step_ticks(2);
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:mud":1,"t:water":1})");
}

TEST_F(RecipeTest, ASteadyFlowWritesNoRows) {
  define_recipe("flow", R"("ticks": 900, "inputs": [{"resource": "t:water", "per_tick": true}],
    "outputs": [{"resource": "t:steam", "count": 2, "per_tick": true}])",
                "t:mixer");
  reload();
  run_commands({"setblock 0 0 0 mixer", "store add 0 0 0 t:water 1000", "tick step 5"});
  commit();
  step_ticks(500);
  EXPECT_LE(commit(), 1U) << "only the tick counter";
  restart();
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:steam":1010,"t:water":495})");
}

TEST_F(RecipeTest, AnEntryIsBoundToANamedStore) {
  start_mixer(R"("inputs": [{"resource": "t:a", "store": "right"}])");
  add_resources({"t:a 1 store=left"});
  EXPECT_THAT(query_field("machine info 0 0 0", "message"), HasSubstr("1 t:a [store=right]"));
  add_resources({"t:a 1 store=right"});
  EXPECT_EQ(query_field("store get 0 0 0", "stores.left.total"), "1");
  EXPECT_EQ(get_recipe(), "t:mix");
}

TEST_F(RecipeTest, StoreNumbersFollowThePatternInEveryFacing) {
  define(SourceKind::multiblock, "t:line", R"({"layers": [["O  "], ["O  "], ["IIL"]], "core": "L",
    "keys": {"I": "input", "O": "output", "L": "loom"}})");
  define_recipe("weave",
                R"("ticks": 1, "inputs": [{"resource": "t:a", "store": 0}, {"resource": "t:b", "store": 1}],
    "outputs": [{"resource": "t:light", "store": 1}, {"resource": "t:heavy", "store": 0}])",
                "t:line");
  reload();
  for (const Pos step : {Pos{1, 0, 0}, Pos{0, 0, 1}, Pos{-1, 0, 0}, Pos{0, 0, -1}}) {
    const std::string first = to_text(step * 2);
    run_commands(
        {"fill -2 0 -2 2 2 2 air", "setblock " + first + " input", "setblock " + to_text(step) + " input",
         "fill " + to_text(step * 2 + Pos{0, 1, 0}) + ' ' + to_text(step * 2 + Pos{0, 2, 0}) + " output",
         "setblock 0 0 0 loom", "store add " + first + " t:b 1", "store add " + to_text(step) + " t:a 1"});
    EXPECT_EQ(get_recipe(), "null");
    run_commands({"store add " + first + " t:a 1", "store add " + to_text(step) + " t:b 1", "tick step"});
    EXPECT_EQ(get_contents(to_text(step * 2 + Pos{0, 1, 0})), R"({"t:heavy":1})");
    EXPECT_EQ(get_contents(to_text(step * 2 + Pos{0, 2, 0})), R"({"t:light":1})");
  }
}

TEST_F(RecipeTest, AnUnmetRequirementPreventsAStartAndHoldsAJob) {
  define_recipe("smelt", R"("ticks": 30, "inputs": {"t:ore": 1}, "requires": {"speed": {"min": 2}})");
  reload();
  build_furnace();
  run("store add 0 0 0 t:ore 1");
  EXPECT_EQ(get_job_status(), "idle 0 requirement_unmet");
  run_commands({"setblock 3 0 0 fast", "tick step 3", "setblock 3 0 0 air", "tick step 3"});
  EXPECT_EQ(get_job_status(), "paused 3 requirement_unmet");
  run_commands({"setblock 3 0 0 fast", "tick step 3"});
  EXPECT_EQ(get_job_status(), "running 6");
}

TEST_F(RecipeTest, AnOptionalRecipeIsOmittedIfItsTagIsMissingOrEmpty) {
  define(SourceKind::item_tag, "t:empty", R"({"values": []})");
  for (const char* tag : {"t:missing", "t:empty"}) {
    define_mixer_recipe("mix", fmt::format(R"("inputs": {{"#{}": 1}})", tag));
    EXPECT_THAT(check_definitions(), HasSubstr("error"));
    start_mixer(fmt::format(R"("required": false, "inputs": {{"#{}": 1}})", tag));
    EXPECT_EQ(check_definitions(), "");
    EXPECT_EQ(query_field("recipe list machine=t:mixer", "total"), "0");
  }
}

TEST_F(RecipeTest, ARecipeThatIncludesAnotherGoesFirstUnlessLocked) {
  define_mixer_recipe("bun", R"("inputs": {"t:flour": 1}, "outputs": {"t:bun": 1})");
  start_mixer(R"("inputs": {"t:flour": 1, "t:sugar": 1}, "outputs": {"t:cake": 1})");
  add_resources({"t:sugar 2", "t:flour 3"});
  step_ticks(12);
  EXPECT_EQ(get_contents("0 0 0"), R"({"t:bun":1,"t:cake":2})");
  run("machine lock 0 0 0 t:bun");
  restart();
  add_resources({"t:sugar 1", "t:flour 1"});
  EXPECT_EQ(get_recipe(), "t:bun");
  EXPECT_EQ(run_for_code("machine lock 0 0 0 t:smelt"), "unknown_recipe");
  run_commands({"machine unlock 0 0 0", "machine cancel 0 0 0"});
  EXPECT_EQ(get_recipe(), "t:mix");
}

TEST_F(RecipeTest, TheReasonNamesTheNearestMissAndAFullStore) {
  for (int number = 0; number < 300; ++number)
    define_recipe(fmt::format("r{}", number),
                  fmt::format(R"("ticks": 1, "inputs": {{"t:metal_{}": 4}})", number));
  define_recipe("zinc", R"("ticks": 1, "inputs": {"t:zinc": 4})");
  reload();
  build_furnace();
  run("store add 0 0 0 t:zinc 3");
  EXPECT_EQ(query_field("machine info 1 0 0", "recipes.0.recipe"), "t:zinc");
  EXPECT_EQ(query_field("machine info 1 0 0", "message"), "Its input stores lack 1 t:zinc");
  run("store add 0 0 0 t:dirt 999");
  EXPECT_EQ(query_field("machine info 1 0 0", "message"), "Its input stores lack 1 t:zinc, and are full");
}

TEST_F(RecipeTest, ListsFilterRecipesAndMachines) {
  define(
      SourceKind::recipe, "t:both",
      R"({"machine": ["t:mixer", "t:furnace"], "ticks": 9, "inputs": {"#t:ab": 1}, "outputs": {"t:mud": 1}})");
  reload();
  run_commands({"setblock 9 0 0 mixer", "store add 9 0 0 t:b 1"});
  build_furnace();
  EXPECT_EQ(query_field("recipe list machine=t:furnace", "total"), "2");
  EXPECT_EQ(query_field("recipe list input=t:a", "recipes.0.id"), "t:both");
  EXPECT_EQ(query_field("recipe list output=t:ingot", "recipes.0.id"), "t:smelt");
  EXPECT_EQ(query_field("recipe info t:both", "machine"), R"(["t:mixer","t:furnace"])");
  EXPECT_EQ(query_field("machine list state=running", "machines.0.recipe"), "t:both");
  EXPECT_EQ(query_field("machine list reason=no_inputs", "machines.0.pos"), "[1,0,0]");
  EXPECT_EQ(query_field("machine list from=5,0,0 to=9,0,0", "total"), "1");
}

TEST_F(RecipeTest, CheckLocatesRecipesThatCanNeverRun) {
  define_mixer_recipe("first", R"("inputs": {"t:x": 1})");
  for (const auto& [fields, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"("inputs": {"t:x": 1})", "only 'machine lock' selects this recipe"},
           {R"("inputs": [{"resource": "t:a", "store": "rihgt"}])", "did you mean 'right'"},
           {R"("inputs": [{"resource": "t:a", "store": 1}])", "has at most 1 input store blocks"},
           {R"("inputs": [{"resource": "t:a", "count": 11, "store": "right"}])", "hold at most 10"},
           {R"("inputs": [{"resource": "t:a", "amount": 2}])", "unknown field 'amount'"},
           {R"("outputs": [{"resource": "t:a", "chance": 25}])", "a fraction from 0 to 1"},
           {R"("catalysts": [{"resource": "t:a", "per_tick": true}])", "a catalyst is never consumed"},
           {R"("requires": {"heat": {"min": 5}})", "heat"},
           {R"("watts": 5)", "has no block with a consumer node"}}) {
    define_mixer_recipe("second", fields);
    EXPECT_THAT(check_definitions(), testing::AllOf(HasSubstr("t:second:1:"), HasSubstr(message)));
  }
}

TEST_F(RecipeTest, TierPrefixesAreNotTypos) {
  define_mixer_recipe("low", R"("inputs": {"t:lv_turbine": 1}, "outputs": {"t:copper_plate": 1})");
  define_mixer_recipe("high", R"("inputs": {"t:hv_turbine": 1}, "outputs": {"t:copper_plate": 1})");
  EXPECT_EQ(check_definitions(), "");
  define_mixer_recipe("typo", R"("inputs": {"t:coper_plate": 1})");
  EXPECT_THAT(check_definitions(), HasSubstr("did you mean 't:copper_plate'"));
}

/// A machine along x with a hatch at each end: 0 0 0 and 4 0 0. Its store is at 2 0 0.
class HatchTest : public testing::Test, protected MachineFixture {
protected:
  void build_machine(const std::string& hatch, const std::string& power) {
    define(SourceKind::multiblock, "t:wide",
           R"({"layers": ["HcIcH"], "core": "I", "keys": {"c": "casing", "I": "input", "H": ")" + hatch +
               "\"}}");
    define_recipe("work", R"("ticks": 10, "inputs": {"t:ore": 1}, )" + power, "t:wide");
    reload();
    run_commands({"fill 0 0 0 4 0 0 casing", "setblock 0 0 0 " + hatch, "setblock 4 0 0 " + hatch,
                  "setblock 2 0 0 input", "store add 2 0 0 t:ore 1"});
  }

  std::string get_flow(const std::string& pos) { return query_field("power node " + pos, "flow"); }
};

TEST_F(HatchTest, PowerArrivesThroughAnyHatchAndAddsUp) {
  build_machine("furnace", R"("watts": 400)");
  run_commands({"setblock 4 1 0 source", "tick step 2"});
  EXPECT_EQ(get_job_status("2 0 0"), "running 2");
  run_commands({"power set 4 1 0 watts=300", "tick step 2"});
  EXPECT_EQ(get_job_status("2 0 0"), "paused 2 no_power");
  run_commands({"setblock 0 1 0 source", "power set 0 1 0 watts=99", "tick step 2"});
  EXPECT_EQ(get_job_status("2 0 0"), "paused 2 no_power");
  EXPECT_EQ(get_flow("0 1 0") + get_flow("4 1 0"), "00");
  run_commands({"power set 0 1 0 watts=100", "tick step 2"});
  restart();
  step_ticks(1);
  EXPECT_EQ(get_job_status("2 0 0"), "running 5");
  EXPECT_EQ(get_flow("0 1 0") + ' ' + get_flow("4 1 0"), "100 300");
}

TEST_F(HatchTest, PowerDoesNotPassThroughAMachine) {
  build_machine("furnace", R"("watts": 400)");
  run_commands({"setblock 0 1 0 source", "setblock 4 1 0 lamp", "tick step 2"});
  EXPECT_EQ(get_job_status("2 0 0"), "running 2");
  EXPECT_EQ(get_flow("4 1 0"), "0");
}

TEST_F(HatchTest, AGeneratorOffersItsWattsOnceThroughAllHatches) {
  build_machine("dynamo", R"("generates": 600)");
  run_commands({"setblock 4 1 0 lamp", "tick step"});
  EXPECT_EQ(get_flow("4 1 0"), "250");
  run_commands({"setblock 0 1 0 lamp", "setblock 0 -1 0 lamp", "tick step"});
  EXPECT_EQ(std::stoi(get_flow("0 0 0")) + std::stoi(get_flow("4 0 0")), 500);
}

}  // namespace
}  // namespace millwright
