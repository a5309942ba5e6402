#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "benchmark_simulation.hpp"
#include "planning/planner.hpp"
#include "statistics/statistics.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

constexpr int raw_resource_count = 20;

/// Each resource has two recipes, which take earlier resources or tags of them. Every fourth also has a
/// byproduct with a chance, which closes a cycle. One input is among the previous `input_span` resources, so
/// a small span makes the graph deep.
BenchmarkSimulation::DefinitionFiles create_recipe_files(int recipe_count, int input_span) {
  BenchmarkSimulation::DefinitionFiles files{
      {{SourceKind::block, "machine"}, R"({"store": {"capacity": 1000}})"},
      {{SourceKind::multiblock, "machine"}, R"({"layers": ["M"], "keys": {"M": "machine"}})"}};
  Random random(1);
  for (int index = 0; index < recipe_count; ++index) {
    const int output = raw_resource_count + index / 2;
    const int recent = output - random.next_int(1, std::min(input_span, output));
    files[{SourceKind::item_tag, fmt::format("tag{}", index)}] = fmt::format(
        R"({{"values": ["r{}", "r{}"]}})", random.next_int(0, output - 1), random.next_int(0, output - 1));
    const std::string byproduct = index % 4 == 0 ? fmt::format(R"(, {{"resource": "r{}", "chance": 0.2}})",
                                                               random.next_int(raw_resource_count, output))
                                                 : "";
    files[{SourceKind::recipe, fmt::format("recipe{}", index)}] = fmt::format(
        R"({{"machine": "machine", "ticks": {},
            "inputs": [{{"resource": "r{}"}}, {{"resource": "r{}", "count": 2}}, {{"resource": "{}"}}],
            "outputs": [{{"resource": "r{}", "count": {}}}{}]}})",
        random.next_int(20, 400), recent, random.next_int(0, output - 1),
        index % 5 == 0 ? fmt::format("#tag{}", index)
                       : fmt::format("r{}", random.next_int(0, raw_resource_count - 1)),
        output, random.next_int(2, 4), byproduct);
  }
  return files;
}

/// One `recipe plan`, without the text of its reply.
void recipe_plan(benchmark::State& state) {
  const auto recipe_count = static_cast<int>(state.range(0));
  const auto definitions = BenchmarkSimulation::compile_definitions(
      create_recipe_files(recipe_count, static_cast<int>(state.range(1))));
  const Id target(fmt::format("minecraft:r{}", raw_resource_count + recipe_count / 2 - 1));
  Result<Plan> plan;
  for ([[maybe_unused]] const auto iteration : state)
    plan = compute_plan(*definitions->machines, {target.get_text(), 10});
  if (!plan) return state.SkipWithError(plan.error().message().c_str());
  state.counters["steps"] = static_cast<double>(plan->steps.size());
  double output_rate = 0;
  for (const PlanStep& step : plan->steps) {
    if (const double* rate = find_or_null(step.outputs, target)) output_rate += *rate;
  }
  if (std::abs(output_rate - 10) > 1e-6) state.SkipWithError("the plan's output differs from its rate");
}
BENCHMARK(recipe_plan)
    ->ArgNames({"recipes", "input_span"})
    ->Args({200, 40})
    ->Args({2000, 40})
    ->Args({2000, 1})
    ->Unit(benchmark::kMillisecond);

/// The statistics' share of one tick of `running_machines`: a hundredth of the machines finish a job, starve,
/// and start another.
void statistics_of_a_tick(benchmark::State& state) {
  constexpr int64_t job_ticks = 100;
  ChangeSet changes;
  Statistics statistics(changes);
  const Id ore("minecraft:ore");
  const Id ingot("minecraft:ingot");
  for ([[maybe_unused]] const auto iteration : state) {
    statistics.tick();
    for (int64_t id = statistics.get_tick_count() % job_ticks; id < state.range(0); id += job_ticks) {
      statistics.add_consumed(ore, 2);
      statistics.add_produced(ingot, 1);
      statistics.add_finished_job({MachineScope::multiblock, id});
      for (const MachineActivity activity : {MachineActivity::starved, MachineActivity::running})
        statistics.set_activity({MachineScope::multiblock, id}, activity);
    }
  }
  const int64_t jobs_per_tick = state.range(0) / job_ticks;
  state.SetItemsProcessed(state.iterations() * jobs_per_tick);
  if (statistics.get_production(ingot, ProductionWindow::one_minute).produced !=
      static_cast<double>(jobs_per_tick * ticks_per_second))
    state.SkipWithError("the production rate differs from that of the jobs");
}
BENCHMARK(statistics_of_a_tick)
    ->ArgName("machines")
    ->Arg(10'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace millwright
