#include <gmock/gmock.h>

#include "script/script_fixture.hpp"
#include "server/random_workload.hpp"

#include "support/test_size.hpp"

namespace millwright {
namespace {

/// Two worlds that get the same commands. Only `subject` also gets transactions that fail.
struct TwinWorlds {
  void define_file(const std::string& path, const std::string& text) {
    for (SimulationFixture* world : {&subject, &control}) define_workload_file(*world, path, text);
  }

  void run_and_compare(const std::string& line) {
    EXPECT_EQ(run_and_describe(subject, line), run_and_describe(control, line)) << line;
  }

  static std::string run_and_describe(SimulationFixture& world, const std::string& line) {
    const auto result = world.try_run(line);
    const Value reply = result ? *result : Value(result.error().message());
    return to_json(remove_transient_fields(Array{reply, std::exchange(world.events, {})}, true));
  }

  ScriptFixture subject;
  ScriptFixture control;
};

/// Keeps a powered assembly with shared stores working, which random blocks seldom form, and disturbs it.
class FactoryCommandGenerator {
public:
  explicit FactoryCommandGenerator(Random& random) : random_(random), general_commands_(random) {}

  std::string generate_mutation() {
    const int kind = random_.next_int(0, 19);
    if (kind < 2) return general_commands_.generate_mutation();
    if (kind < 6) return "tick step " + to_text(random_.choose({1, 1, 2, 5}));
    if (kind < 10) {
      return expand_pattern(
          random_.choose({"multiblock place engine {engine}", "multiblock place mill {mill}",
                          "multiblock place mill {mill}", "setblock -4 0 0 lamp"}));
    }
    if (kind < 14)
      return expand_pattern(random_.choose({"store add {bin} ore {n}", "store add {store} dust {n}"}));
    return expand_pattern(random_.choose(
        {"store link {bin} {engine} resource=dust ticks={n}", "store link {store} {store} amount={n}",
         "store unlink {store} {store}", "store take {store} dust 20", "store move {store} {store} ore {n}",
         "assembly store {engine} insert ore {n}", "machine cancel {core}", "multiblock unform {core}",
         "setblock {core} {block}", "setblock {bin} {block}", "setblock {above} {control}",
         "signal press {above}", "power set -2 0 0 stored={n}"}));
  }
  std::string generate_query() {
    return expand_pattern(random_.choose({"inspect {core}", "inspect {store}", "assembly store {engine}"}));
  }
  std::string generate_power_query() { return expand_pattern("power explain {mill}"); }

private:
  std::string expand_pattern(std::string_view pattern) {
    static const std::map<std::string_view, std::vector<std::string>> values{
        {"engine", {"-3 0 0"}},
        {"mill", {"-3 0 1", "-3 0 -1"}},
        {"core", {"-3 0 0", "-3 0 1", "-3 0 -1"}},
        {"above", {"-3 1 0", "-3 1 1", "-3 1 -1"}},
        {"bin", {"-2 0 1", "-2 0 -1"}},
        {"store", {"-3 0 0", "-2 0 1", "-2 0 -1"}},
        {"block", {"air", "bin", "mill", "engine"}},
        {"control", {"air", "air", "air", "lever", "sensor[facing=down]", "panel"}},
        {"n", {"1", "2", "3", "4"}}};
    return expand_template(pattern, [&](std::string_view name) { return random_.choose(values.at(name)); });
  }

  Random& random_;
  RandomCommandGenerator general_commands_;
};

/// Counts the failed transactions that changed a field of a reply while it showed something active.
struct CoverageProbe {
  std::string query;
  std::string path;
  /// A substring of the field while it is active.
  std::string active_text;
  int count = 0;

  std::string read_field(SimulationFixture& world) const {
    const auto reply = world.try_run(query);
    const Value* field = reply ? reply->find(path) : nullptr;
    return field != nullptr ? to_json(*field) : "";
  }
};

/// Runs random commands, some in nested transactions, and then fails.
template <class Generator>
void run_failing_transaction(SimulationFixture& world, Generator commands, Random& random, std::string& trace,
                             std::span<CoverageProbe> probes = {}) {
  std::vector<std::string> old_fields;
  for (const CoverageProbe& probe : probes) old_fields.push_back(probe.read_field(world));
  const Hash digest = world.get_simulation().digest();
  const auto result = world.get_simulation().apply_change([&]() -> Result<> {
    trace += "{ ";
    for (int count = random.next_int(1, 6); count > 0; --count) {
      const std::string line = commands.generate_mutation();
      if (line.starts_with("tick")) continue;
      trace += line + "; ";
      world.try_run(line);
      if (random.next_bool(8)) run_failing_transaction(world, commands, random, trace);
    }
    trace += "} ";
    for (size_t index = 0; index < probes.size(); ++index) {
      CoverageProbe& probe = probes[index];
      const bool was_active = old_fields[index].find(probe.active_text) != std::string::npos;
      if (was_active && probe.read_field(world) != old_fields[index]) ++probe.count;
    }
    return fail<"refused", "{0}">("a test");
  });
  EXPECT_FALSE(result);
  EXPECT_EQ(world.get_simulation().digest(), digest) << trace;
}

template <class Generator>
void compare_twin_worlds(int seed, std::span<CoverageProbe> probes = {}) {
  Random random(seed);
  Generator commands(random);
  TwinWorlds twins;
  for (const auto& [path, versions] : workload_pack_files) twins.define_file(path, versions[0]);
  for (SimulationFixture* world : {&twins.subject, &twins.control}) {
    world->reload();
    world->record_events("");
  }
  for (int step = 0; step < 400 && !testing::Test::HasFailure(); ++step) {
    if (random.next_bool(3)) {
      const auto [path, versions] = random.choose(workload_pack_files);
      twins.define_file(path, random.choose(versions));
      twins.subject.reload();
      twins.control.reload();
    }
    std::string trace = "seed " + to_text(seed) + ", step " + to_text(step) + ": ";
    if (random.next_bool(50)) run_failing_transaction(twins.subject, commands, random, trace, probes);
    SCOPED_TRACE(trace);
    for (int count = 0; count < 3; ++count) twins.run_and_compare(commands.generate_query());
    twins.run_and_compare(commands.generate_power_query());
    twins.run_and_compare(commands.generate_mutation());
    twins.run_and_compare("digest");
    // The fixture checks that the rows which were saved load as the same world.
    if (step % 100 != 99) continue;
    for (SimulationFixture* world : {&twins.subject, &twins.control}) {
      world->restart();
      world->record_events("");
    }
  }
}

TEST(Rollback, FailedTransactionsLeaveNoTraceInAnySystem) {
  for (int seed = 0; seed < select_test_size(12, 400) && !HasFailure(); ++seed)
    compare_twin_worlds<RandomCommandGenerator>(seed);
}

TEST(Rollback, FailedTransactionsLeaveNoTraceInAWorkingFactory) {
  std::vector<CoverageProbe> probes{{"machine info -3 0 1", "state", "running"},
                                    {"machine info -3 0 0", "state", "running"},
                                    {"machine info -3 0 0", "others", "running"},
                                    {"store get -2 0 1", "links", "from"},
                                    {"assembly store -3 0 0", "contents", "dust"}};
  for (int seed = 0; seed < select_test_size(12, 400) && !HasFailure(); ++seed)
    compare_twin_worlds<FactoryCommandGenerator>(seed, probes);
  for (const CoverageProbe& probe : probes) EXPECT_GE(probe.count, 10) << probe.query << ": " << probe.path;
}

template <class Generator>
void compare_rows_taken_during_ticks(int seed) {
  Random random(seed);
  Generator commands(random);
  TwinWorlds twins;
  for (const auto& [path, versions] : workload_pack_files) twins.define_file(path, versions[0]);
  for (SimulationFixture* world : {&twins.subject, &twins.control}) world->reload();
  const auto take_rows = [&] {
    if (random.next_bool(70)) twins.subject.commit();
  };
  for (int step = 0; step < 400 && !testing::Test::HasFailure(); ++step) {
    SCOPED_TRACE("seed " + to_text(seed) + ", step " + to_text(step));
    twins.run_and_compare(commands.generate_mutation());
    twins.subject.get_simulation().tick({.between_updates = take_rows});
    twins.control.get_simulation().tick();
    twins.run_and_compare("digest");
    if (step % 50 != 49) continue;
    for (SimulationFixture* world : {&twins.subject, &twins.control}) world->restart();
  }
}

TEST(ChangeSet, RowsThatAreTakenDuringTicksGiveTheSameDigestAndSave) {
  for (int seed = 0; seed < select_test_size(8, 200) && !HasFailure(); ++seed) {
    compare_rows_taken_during_ticks<RandomCommandGenerator>(seed);
    compare_rows_taken_during_ticks<FactoryCommandGenerator>(seed);
  }
}

}  // namespace
}  // namespace millwright
