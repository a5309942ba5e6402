// Benchmarks in which many objects share one other object, and so risk quadratic cost.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "benchmark_simulation.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/power_system.hpp"

namespace millwright {
namespace {

void apply_fan_out_sizes(benchmark::internal::Benchmark* family) {
  family->RangeMultiplier(10)->Range(1000, 100'000)->Unit(benchmark::kMillisecond);
}

/// Returns the position at `index` in a flat grid that is 100 blocks wide.
Pos get_grid_pos(int64_t index) {
  return {int(index % 100), 0, int(index / 100)};
}

/// A mill is one block with a store. Each recipe turns its own resource into flour.
BenchmarkSimulation::DefinitionFiles create_mill_files(int64_t recipe_count, bool use_single_assembly) {
  BenchmarkSimulation::DefinitionFiles files{
      {{SourceKind::block, "mill"}, R"({"store": {"capacity": 1000000}})"},
      {{SourceKind::multiblock, "mill"}, R"({"layers": ["M"], "keys": {"M": "mill"}})"}};
  for (int64_t index = 0; index < recipe_count; ++index) {
    files[{SourceKind::recipe, "grind" + to_text(index)}] = fmt::format(
        R"({{"machine": "mill", "ticks": 1, "inputs": {{"grain{}": 1}}, "outputs": {{"flour": 1}}}})", index);
  }
  if (use_single_assembly)
    files[{SourceKind::assembly, "mills"}] = R"({"roles": {"mill": {"definition": "mill", "max": 1000000}}})";
  return files;
}

/// Gives each mill three jobs, one mill at a time, and ticks until all jobs are complete.
void run_mill_benchmark(benchmark::State& state, int64_t count, int64_t recipe_count,
                        bool use_single_assembly) {
  BenchmarkSimulation simulation(create_mill_files(recipe_count, use_single_assembly));
  simulation.fill_box({{}, get_grid_pos(count - 1)}, "mill");
  Stores& stores = simulation.get_system<MachineSystem>().machines.stores;
  for ([[maybe_unused]] const auto iteration : state) {
    for (int64_t index = 0; index < count; ++index) {
      const Id grain("minecraft:grain" + to_text(index * 7919 % recipe_count));
      simulation.apply_change([&] { return stores.add_resource(get_grid_pos(index), grain, 3); }).value();
    }
    for (int tick = 0; tick < 4; ++tick) simulation.tick();
  }
  int64_t flour = 0;
  for (int64_t index = 0; index < count; ++index)
    flour += stores.get_contents(get_grid_pos(index)).get_amount(Id("minecraft:flour"));
  if (flour != 3 * count * state.iterations()) state.SkipWithError("flour is missing");
}

void members_share_their_stores(benchmark::State& state) {
  run_mill_benchmark(state, state.range(0), 1, true);
}
BENCHMARK(members_share_their_stores)->Apply(apply_fan_out_sizes);

void machines_with_many_recipes(benchmark::State& state) {
  run_mill_benchmark(state, 1000, state.range(0), false);
}
BENCHMARK(machines_with_many_recipes)->RangeMultiplier(10)->Range(100, 10'000)->Unit(benchmark::kMillisecond);

/// One tick after the supply of a hub changes. Each battery is connected by its own limited edge.
void batteries_round_a_hub(benchmark::State& state) {
  const int64_t count = state.range(0);
  PowerGrid grid;
  const PowerNode hub = grid.add({NodeType::producer});
  for (int64_t index = 0; index < count; ++index) {
    const PowerNode battery =
        grid.add({.type = NodeType::battery, .capacity = max_energy}, {get_grid_pos(index)});
    grid.connect(hub, battery, {1000 + index % 7 * 1000});
  }
  for (Milliwatts power_per_battery = 3000; [[maybe_unused]] const auto iteration : state) {
    grid.set_watts(hub, count * (power_per_battery = 5500 - power_per_battery));
    grid.tick();
    if (grid.get_flow(hub) != count * power_per_battery)
      state.SkipWithError("the batteries did not accept the entire supply");
  }
}
BENCHMARK(batteries_round_a_hub)->Apply(apply_fan_out_sizes);

void create_long_areas(benchmark::State& state) {
  for ([[maybe_unused]] const auto iteration : state) {
    BenchmarkSimulation simulation(BenchmarkSimulation::DefinitionFiles{});
    Power& power = simulation.get_system<PowerSystem>().power;
    for (int x = 0; x < state.range(0); ++x) {
      if (!power.commands.create_area(to_text(x), {{x, 0, -100'000}, {x, 99, 100'000}}))
        state.SkipWithError("create_area failed");
    }
    if (power.get_areas().find_at({7, 7, 7})->name != "7") state.SkipWithError("the wrong area was found");
  }
}
BENCHMARK(create_long_areas)->Apply(apply_fan_out_sizes);

}  // namespace
}  // namespace millwright
