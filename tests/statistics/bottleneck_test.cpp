#include <gmock/gmock.h>

#include "factory_fixture.hpp"

#include "support/random.hpp"
#include "support/test_size.hpp"

namespace millwright {
namespace {

/// One part of a chain that can be upgraded alone.
struct ChainStage {
  /// As `machine bottleneck` names it.
  std::string cause;
  /// A machine takes `amount` and gives `output_amount` in `ticks`. A link or an extractor moves `amount`.
  int ticks = 1;
  int amount = 1;
  int output_amount = 1;
  /// For `power`, which precedes its machine: the percentage of that machine's watts that it supplies.
  int percentage = 0;
};
using Chain = std::vector<ChainStage>;

/// A chain along x, from one crate to another, with a machine on every third block.
class ChainFactory : public FactoryFixture {
public:
  explicit ChainFactory(const Chain& chain) {
    std::string script = "setblock 0 0 0 t:crate\nstore add 0 0 0 t:r0 1000000\n";
    std::string links;
    for (size_t index = 0; index < chain.size(); ++index)
      add_stage(chain, index, chain[index].cause == "link" ? links : script);
    reload();
    run_lines(script);
    run(fmt::format("setblock {} 0 0 t:crate", 3 * machine_count_ + 3));
    run_lines(links);
    step_ticks(600);
  }

  int get_machine_count() const { return machine_count_; }
  /// Returns the index of the stage that `reply` names.
  size_t find_stage(const Value& reply) const {
    return std::ranges::find(stage_names_, get_field(reply, "cause") + get_field(reply, "pos")) -
           stage_names_.begin();
  }
  /// In items per second.
  double measure_output() {
    const auto get_output = [&] {
      return get_amount(fmt::format("{} 0 0", 3 * machine_count_ + 3), fmt::format("t:r{}", machine_count_));
    };
    const int64_t before = get_output();
    step_ticks(1200);
    return static_cast<double>(get_output() - before) / 60;
  }

private:
  void add_stage(const Chain& chain, size_t index, std::string& script) {
    const auto& [cause, ticks, amount, output_amount, percentage] = chain[index];
    const std::string name = fmt::format("s{}", index);
    const int x = 3 * machine_count_ + (cause == "link" ? 0 : cause == "pipe" ? 1 : 3);
    stage_names_.push_back(fmt::format("{}[{},0,0]", cause, x));
    if (cause == "link") {
      script += fmt::format("store link {} 0 0 {} 0 0 amount={} ticks={}\n", x, x + 3, amount, ticks);
    } else if (cause == "pipe") {
      define_extractor(name, amount, ticks);
      script += fmt::format("setblock {} 0 0 t:{}[facing=east]\nsetblock {} 0 0 t:pipe\n", x, name, x + 1);
    } else if (cause == "power") {
      define_block(name, fmt::format(R"({{"power": {{"nodes": [{{"type": "producer", "watts": {}}}]}}}})",
                                     percentage));
      script += fmt::format("setblock {0} 1 0 t:{1}\nsetblock {0} -1 0 t:battery\n", x, name);
    } else {
      define_machine(name);
      define_recipe(
          name, name,
          fmt::format(R"("ticks": {}, "watts": {}, "inputs": {{"t:r{}": {}}}, "outputs": {{"t:r{}": {}}})",
                      ticks, chain[index - 1].cause == "power" ? 100 : 0, machine_count_, amount,
                      machine_count_ + 1, output_amount));
      script += fmt::format("setblock {} 0 0 t:{}\n", x, name);
      ++machine_count_;
    }
  }

  int machine_count_ = 0;
  std::vector<std::string> stage_names_;
};

/// Whether no two stages are near the lowest capacity, in which case neither upgrade alone would help, and
/// the output is large enough to measure.
bool has_clear_bottleneck(const Chain& chain) {
  std::vector<double> capacities;
  double yield = 1;
  for (size_t index = chain.size(); index-- > 0;) {
    const ChainStage& stage = chain[index];
    if (stage.cause == "power") {
      capacities.back() *= stage.percentage / 100.0;
      continue;
    }
    if (stage.cause == "machine") yield *= static_cast<double>(stage.output_amount) / stage.amount;
    capacities.push_back(yield * stage.amount * 20 / stage.ticks);
  }
  std::ranges::sort(capacities);
  return capacities[1] > capacities[0] * 1.3 && capacities[0] >= 1;
}

Chain generate_chain(Random& random) {
  while (true) {
    Chain chain;
    for (int remaining = random.next_int(1, 4);; --remaining) {
      chain.push_back({random.choose({"link", "pipe"}), 2 * random.next_int(1, 10), random.next_int(1, 4)});
      if (remaining == 0) break;
      if (random.next_bool(25)) chain.push_back({.cause = "power", .percentage = random.next_int(25, 60)});
      chain.push_back({"machine", 2 * random.next_int(1, 8), random.next_int(1, 2), random.next_int(1, 2)});
    }
    if (has_clear_bottleneck(chain)) return chain;
  }
}

TEST(RandomChains, OnlyUpgradingTheReportedStageRaisesTheOutput) {
  std::set<std::string> causes;
  for (int seed = 0; seed < select_test_size(16, 1000); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Chain chain = generate_chain(random);
    ChainFactory factory(chain);
    const double output = factory.measure_output();
    const size_t reported = factory.find_stage(factory.run("machine bottleneck 3 0 0"));
    ASSERT_LT(reported, chain.size());
    causes.insert(chain[reported].cause);
    for (int machine = 1; machine <= factory.get_machine_count(); ++machine) {
      factory.step_ticks(random.next_int(0, 9));
      const Value reply = factory.run(fmt::format("machine bottleneck {} 0 0", 3 * machine));
      EXPECT_EQ(factory.find_stage(reply), reported) << to_json(reply);
    }
    // Upgrading all other stages at once shows that none of them helps. A faster machine needs less energy.
    Chain upgraded = chain;
    Chain others_upgraded = chain;
    for (size_t index = 0; index < chain.size(); ++index) {
      if (index == reported + 1 && chain[reported].cause == "power") continue;
      ChainStage& stage = (index == reported ? upgraded : others_upgraded)[index];
      stage.ticks /= 2;
      stage.percentage *= 2;
    }
    EXPECT_GT(ChainFactory(upgraded).measure_output(), output * 1.2);
    EXPECT_LT(ChainFactory(others_upgraded).measure_output(), output * 1.08);
  }
  EXPECT_THAT(causes, testing::ElementsAre("link", "machine", "pipe", "power"));
}

/// A crate of ore at 0 0 0, a crusher at 2 0 0, a furnace at 4 0 0 and a crate at 6 0 0, with fast links.
class Bottlenecks : public testing::Test, protected FactoryFixture {
protected:
  Bottlenecks() {
    define_converter("crusher", 10, "ore", "dust");
    define_converter("furnace", 4, "dust", "ingot");
    reload();
    run_lines(R"(
      setblock 0 0 0 t:crate
      setblock 2 0 0 t:crusher
      setblock 4 0 0 t:furnace
      setblock 6 0 0 t:crate
      store add 0 0 0 t:ore 100000
      store link 0 0 0 2 0 0
      store link 2 0 0 4 0 0
      store link 4 0 0 6 0 0)");
  }

  /// Runs the factory until it is steady. Returns the cause, the position and the rate.
  std::string find_limit(const std::string& pos = "4 0 0") {
    step_ticks(700);
    const Hash digest = get_simulation().digest();
    const Value reply = run("machine bottleneck " + pos);
    EXPECT_EQ(get_simulation().digest(), digest);
    return fmt::format("{} {} {:.3g}", get_field(reply, "cause"), get_field(reply, "pos"),
                       get_number(reply, "rate"));
  }
};

TEST_F(Bottlenecks, ReplyHasThePathAndTheRates) {
  EXPECT_EQ(to_json(run("machine bottleneck 4 0 0")),
            R"({"pos":[2,0,0],"cause":"machine",)"
            R"("message":"The t:crusher at 2 0 0 is at its limit of 2 runs per second",)"
            R"("path":[[4,0,0],[2,0,0]],"rate":2,"max_rate":5,"truncated":false})");
  run("store link 0 0 0 2 0 0 ticks=40");
  EXPECT_EQ(to_json(run("machine bottleneck 4 0 0")),
            R"({"pos":[0,0,0],"cause":"link",)"
            R"("message":"The link from 0 0 0 to 2 0 0 moves at most 0.5 per second",)"
            R"("to":[2,0,0],"path":[[4,0,0],[2,0,0],[0,0,0]],"rate":0.5,"max_rate":5,"truncated":false})");
  EXPECT_EQ(run_for_code("machine bottleneck 0 0 0"), "no_machine");
}

TEST_F(Bottlenecks, EmptySourceIsFoundThroughIdleMachines) {
  run("store take 0 0 0 t:ore 100000");
  EXPECT_EQ(find_limit(), "source [0,0,0] 0");
  run("store unlink 0 0 0 2 0 0");
  EXPECT_EQ(find_limit(), "source [2,0,0] 0");
  run("store add 2 0 0 t:ore 16");
  EXPECT_EQ(query_field("machine bottleneck 4 0 0", "cause"), "machine");
}

TEST_F(Bottlenecks, FullSinkIsFoundThroughBlockedMachines) {
  run_lines("setblock 6 0 0 t:bin\nstore link 4 0 0 6 0 0");
  EXPECT_EQ(find_limit("2 0 0"), "sink [6,0,0] 0");
  run("store unlink 4 0 0 6 0 0");
  EXPECT_EQ(find_limit("2 0 0"), "sink [4,0,0] 0");
}

TEST_F(Bottlenecks, StoppedMachineIsNamedUntilItRunsAgain) {
  run("setblock 2 1 0 t:lever");
  EXPECT_EQ(find_limit(), "machine [2,0,0] 0");
  EXPECT_EQ(query_field("machine bottleneck 4 0 0", "message"),
            "The t:crusher at 2 0 0 is stopped: The signal at its core is off");
  define_recipe("crusher", "crusher",
                R"("ticks": 10, "watts": 5, "inputs": {"t:ore": 1}, "outputs": {"t:dust": 1})");
  reload();
  run("setblock 2 1 0 air");
  EXPECT_EQ(find_limit(), "power [2,0,0] 0");
  run("setblock 2 1 0 t:source");
  EXPECT_EQ(find_limit(), "machine [2,0,0] 2");
}

TEST_F(Bottlenecks, ParallelMachinesAddUpAndShareTheirSupply) {
  for (const int z : {2, 4})
    run_lines(
        fmt::format("setblock 2 0 {0} t:crusher\nstore link 0 0 0 2 0 {0}\nstore link 2 0 {0} 4 0 0", z));
  EXPECT_EQ(find_limit(), "machine [4,0,0] 5");
  EXPECT_EQ(find_limit("2 0 4"), "machine [4,0,0] 1.67");
  run_lines(
      "store take 0 0 0 t:ore 100000\nsetblock -2 0 0 t:crate\nstore add -2 0 0 t:ore 100000\nstore link -2 "
      "0 0 0 0 0 ticks=5");
  EXPECT_EQ(find_limit(), "link [-2,0,0] 4");
}

TEST_F(Bottlenecks, SecondIngredientAndByproductCanLimit) {
  define(SourceKind::item_tag, "t:fuels", R"({"values": ["t:wood", "t:coal"]})");
  define_recipe(
      "furnace", "furnace",
      R"("ticks": 4, "inputs": {"t:dust": 1, "#t:fuels": 2}, "outputs": {"t:ingot": 1, "t:slag": 1})");
  reload();
  run_lines("setblock 4 0 2 t:crate\nstore link 4 0 2 4 0 0 ticks=10");
  EXPECT_EQ(find_limit("2 0 0"), "source [4,0,2] 0");
  run("store add 4 0 2 t:coal 100000");
  EXPECT_EQ(find_limit("2 0 0"), "link [4,0,2] 1");
  run("store link 4 0 0 6 0 0 ticks=20");
  EXPECT_EQ(find_limit("2 0 0"), "link [4,0,0] 0.5");
}

TEST_F(Bottlenecks, RecyclingLoopLeadsToItsFreshSupply) {
  define_recipe("furnace", "furnace",
                R"("ticks": 4, "inputs": {"t:dust": 4}, "outputs": {"t:ingot": 1, "t:ore": 3})");
  reload();
  run_lines(R"(
    store unlink 4 0 0 6 0 0
    store link 4 0 0 6 0 0 resource=t:ingot
    store link 4 0 0 2 0 0 resource=t:ore
    store link 0 0 0 2 0 0 ticks=100)");
  EXPECT_EQ(find_limit(), "link [0,0,0] 0.2");
}

TEST_F(Bottlenecks, PipePriorityDecidesWhoIsShort) {
  define_extractor("extractor", 3, 20);
  reload();
  run_lines(R"(
    setblock 0 0 1 t:extractor[facing=south]
    fill 0 0 2 0 0 4 t:pipe
    setblock 1 0 2 t:crusher
    setblock 1 0 4 t:crusher
    store link 1 0 2 6 0 0
    store link 1 0 4 6 0 0)");
  EXPECT_EQ(find_limit("1 0 2"), "pipe [0,0,1] 1.5");
  run("pipe set 0 0 2 priority=1");
  EXPECT_EQ(find_limit("1 0 2"), "machine [1,0,2] 2");
  EXPECT_EQ(find_limit("1 0 4"), "pipe [0,0,1] 1");
}

TEST_F(Bottlenecks, StatsAndSparePowerSetTheCapacity) {
  define_machine("crusher", 16, R"("speed": 0.5, "parallel": 4)");
  define_recipe("crusher", "crusher",
                R"("ticks": 10, "watts": 10, "inputs": {"t:ore": 1}, "outputs": {"t:dust": 1})");
  define_block("cell", R"({"power": {"nodes": [{"type": "producer", "watts": 25}]}})");
  reload();
  run("setblock 2 1 0 t:cell");
  EXPECT_EQ(find_limit(), "power [2,0,0] 2");
  run("setblock 2 1 0 t:source");
  EXPECT_EQ(find_limit(), "machine [2,0,0] 4");
}

TEST_F(Bottlenecks, MachinesOfAnAssemblyAreConnectedByItsStores) {
  define_block("chest", R"({"store": {"capacity": 50, "capacity_per_resource": 10}})");
  for (const char* name : {"crusher", "furnace"}) {
    define_block(fmt::format("{}_core", name), "{}");
    define(SourceKind::multiblock, fmt::format("t:{}", name),
           fmt::format(R"({{"layers": ["MC"], "core": "M", "rotations": "none",
                            "keys": {{"C": "t:chest", "M": "t:{}_core"}}}})",
                       name));
  }
  define(SourceKind::assembly, "t:works",
         R"({"roles": {"a": {"definition": "t:crusher"}, "b": {"definition": "t:furnace"}}})");
  reload();
  run_lines(R"(
    setblock 0 5 0 t:crusher_core
    setblock 1 5 0 t:chest
    setblock 0 5 1 t:furnace_core
    setblock 1 5 1 t:chest
    store link 0 0 0 1 5 0 resource=t:ore
    store link 1 5 1 6 0 0 resource=t:ingot)");
  EXPECT_EQ(find_limit("0 5 1"), "machine [0,5,0] 2");
}

TEST_F(Bottlenecks, SearchPassesAStoreThatThousandsOfLinksShare) {
  run("fill 0 9 0 49 9 49 t:bin");
  for (int index = 0; index < 2500; ++index)
    run(fmt::format("store link {} 9 {} 6 0 0", index % 50, index / 50));
  run("store link 0 0 0 2 0 0 ticks=40");
  const Value reply = run("machine bottleneck 4 0 0");
  EXPECT_EQ(get_field(reply, "cause"), "link");
  EXPECT_EQ(get_field(reply, "truncated"), "true");
}

}  // namespace
}  // namespace millwright
