#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "benchmark_simulation.hpp"
#include "simulation/assembly_system.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

/// A reactor, turbines within `radius` of it, and pipes that run from it. Each is a row of blocks along x.
BenchmarkSimulation::DefinitionFiles create_plant_files(int radius) {
  return {
      {{SourceKind::multiblock, "reactor"},
       R"({"layers": ["CRC"], "keys": {"C": "casing", "R": "reactor"}, "core": "R"})"},
      {{SourceKind::multiblock, "turbine"},
       R"({"layers": ["BT"], "keys": {"B": "blade", "T": "turbine"}, "core": "T", "stats": {"power": 120}})"},
      {{SourceKind::multiblock, "pipe"}, R"({"layers": ["P"], "keys": {"P": "pipe"}})"},
      {{SourceKind::assembly, "plant"},
       R"({"master_role": "core", "aggregate_stats": {"power": "sum"},
            "roles": {"core": {"definition": "reactor"}, "turbine": {"definition": "turbine", "max": 1000000},
                      "pipe": {"definition": "pipe", "min": 0, "max": 1000000}},
            "connections": [{"from": "core", "to": "pipe"}, {"from": "pipe", "to": "pipe", "required": false},
                            {"from": "core", "to": "turbine", "type": "proximity", "radius": )" +
           to_text(radius) + "}]}"}};
}

void build_reactor(BenchmarkSimulation& simulation, Pos core) {
  simulation.fill_box({core - Pos{1, 0, 0}, core + Pos{1, 0, 0}}, "casing");
  simulation.place_block(core, "reactor");
}

void build_turbine(BenchmarkSimulation& simulation, Pos core) {
  simulation.place_block(core - Pos{1, 0, 0}, "blade");
  simulation.place_block(core, "turbine");
}

/// Removes and replaces the block that completes a turbine, and therefore its plant. The time includes both
/// edits.
void complete_and_break_assembly(benchmark::State& state) {
  BenchmarkSimulation simulation(create_plant_files(6));
  const auto count = static_cast<int>(state.range(0));
  const auto get_plant_pos = [](int index) { return Pos{index % 300 * 16, 0, index / 300 * 16}; };
  for (int index = 0; index < count; ++index) {
    build_reactor(simulation, get_plant_pos(index));
    build_turbine(simulation, get_plant_pos(index) + Pos{0, 0, 3});
  }
  const Assemblies& assemblies = simulation.get_system<AssemblySystem>().assemblies;
  int plant_index = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    plant_index = (plant_index + 7919) % count;
    const Pos turbine = get_plant_pos(plant_index) + Pos{0, 0, 3};
    simulation.place_block(turbine, "air");
    const size_t count_after_removal = assemblies.size();
    simulation.place_block(turbine, "turbine");
    if (count_after_removal != count - 1U || assemblies.size() != count_after_removal + 1)
      state.SkipWithError("the assembly did not break and form again");
  }
}
BENCHMARK(complete_and_break_assembly)
    ->Arg(100)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMicrosecond)
    ->Iterations(50'000);

/// Builds one plant of many members, half of them turbines and half a line of pipes, with its reactor first
/// or last. It is a machine that waits for fuel in any turbine. Items are members.
void build_large_assembly(benchmark::State& state) {
  const auto turbine_count = static_cast<int>(state.range(0) / 2);
  const bool reactor_first = state.range(1) != 0;
  BenchmarkSimulation::DefinitionFiles files = create_plant_files(1000);
  files[{SourceKind::block, "blade"}] = R"({"store": {"capacity": 10}})";
  files[{SourceKind::recipe, "burn"}] = R"({"machine": "plant", "ticks": 10, "inputs": {"fuel": 1}})";
  for ([[maybe_unused]] const auto iteration : state) {
    BenchmarkSimulation simulation(files);
    if (reactor_first) build_reactor(simulation, {});
    for (int index = 0; index < turbine_count; ++index) {
      build_turbine(simulation, {index % 200 * 3, 0, 2 + index / 200 * 2});
      simulation.place_block({2 + index, 0, 0}, "pipe");
    }
    if (!reactor_first) build_reactor(simulation, {});
    const Assembly* assembly = simulation.get_system<AssemblySystem>().find_assembly_at({});
    if (assembly == nullptr || assembly->size() != 2U * turbine_count + 1)
      state.SkipWithError("members are missing");
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(build_large_assembly)
    ->ArgsProduct({{100, 1000, 10'000}, {0, 1}})
    ->ArgNames({"members", "reactor_first"})
    ->Unit(benchmark::kMillisecond);

/// Removes and replaces the last pipe of a plant that is in a station, or in no parent. The time includes
/// both edits.
void resize_nested_assembly(benchmark::State& state) {
  const auto pipe_count = static_cast<int>(state.range(0));
  const bool is_nested = state.range(1) != 0;
  BenchmarkSimulation::DefinitionFiles files = create_plant_files(3);
  if (is_nested) {
    files[{SourceKind::assembly, "station"}] = R"({"roles": {"plant": {"assembly": "plant", "min": 2}},
        "connections": [{"from": "plant", "to": "plant", "type": "proximity", "radius": 16}]})";
  }
  BenchmarkSimulation simulation(files);
  for (const int z : {0, 16}) {
    build_reactor(simulation, {0, 0, z});
    build_turbine(simulation, {0, 0, z + 3});
  }
  for (int index = 0; index < pipe_count; ++index) simulation.place_block({2 + index, 0, 0}, "pipe");
  for ([[maybe_unused]] const auto iteration : state) {
    simulation.place_block({1 + pipe_count, 0, 0}, "air");
    simulation.place_block({1 + pipe_count, 0, 0}, "pipe");
  }
  const Assembly* plant = simulation.get_system<AssemblySystem>().find_assembly_at({});
  if (plant == nullptr || plant->size() != pipe_count + 2U || (plant->get_parent() != nullptr) != is_nested)
    state.SkipWithError("members are missing");
}
BENCHMARK(resize_nested_assembly)
    ->ArgsProduct({{100, 10'000}, {0, 1}})
    ->ArgNames({"members", "nested"})
    ->Unit(benchmark::kMicrosecond)
    ->Iterations(20'000);

/// A ring is the border of a square, so the path between the neighbours of a member includes all the others.
enum class Layout : uint8_t { chain, ring, sheet };

/// One assembly of pipes that are linked by adjacency.
struct PipelineOptions {
  Layout layout = Layout::sheet;
  std::string break_policy = "degrade";
  /// Whether the assembly sums a stat of its pipes. The scenes read the sum after each edit.
  bool has_stats = false;
  /// Whether each pipe has a store, and the assembly is a machine that waits for fuel in any of them.
  bool has_stores = false;
};

/// Returns `count` positions, each adjacent to an earlier one. Precondition: `count` is a multiple of 100.
std::vector<Pos> list_pipe_positions(Layout layout, int count) {
  const int side = count / 4;
  std::vector<Pos> positions;
  positions.reserve(count);
  for (int index = 0; index < count; ++index) {
    const int offset = index % side;
    const std::array<Pos, 4> ring{
        {{offset, 0, 0}, {side, 0, offset}, {side - offset, 0, side}, {0, 0, side - offset}}};
    switch (layout) {
      case Layout::chain: positions.push_back({index, 0, 0}); break;
      case Layout::ring: positions.push_back(ring[index / side]); break;
      case Layout::sheet: positions.push_back({index % 100, 0, index / 100}); break;
    }
  }
  return positions;
}

BenchmarkSimulation::DefinitionFiles create_pipeline_files(const PipelineOptions& options) {
  BenchmarkSimulation::DefinitionFiles files{
      {{SourceKind::multiblock, "pipe"}, R"({"layers": ["P"], "keys": {"P": "pipe"}, "stats": {"flow": 1}})"},
      {{SourceKind::assembly, "pipeline"},
       fmt::format(R"({{"roles": {{"pipe": {{"definition": "pipe", "max": 1000000}}}}, "break_policy": "{}",
                        "aggregate_stats": {}}})",
                   options.break_policy, options.has_stats ? R"({"flow": "sum"})" : "{}")}};
  if (options.has_stores) {
    files[{SourceKind::block, "pipe"}] = R"({"store": {"capacity": 10}})";
    files[{SourceKind::recipe, "burn"}] = R"({"machine": "pipeline", "ticks": 10, "inputs": {"fuel": 1}})";
  }
  return files;
}

/// Whether the assembly at `pos` has `member_count` members, and the stats that `options` imply.
bool has_expected_members(BenchmarkSimulation& simulation, Pos pos, int member_count,
                          const PipelineOptions& options) {
  const Assembly* assembly = simulation.get_system<AssemblySystem>().find_assembly_at(pos);
  return assembly != nullptr && std::cmp_equal(assembly->size(), member_count) &&
         assembly->get_stats() == (options.has_stats ? Stats{{"flow", Decimal(member_count)}} : Stats());
}

/// Removes and replaces one pipe: the last but one of a chain that degrades, which then loses the last too,
/// or else one in the middle. The time includes both edits.
void lose_assembly_member(benchmark::State& state, const PipelineOptions& options) {
  const auto count = static_cast<int>(state.range(0));
  BenchmarkSimulation simulation(create_pipeline_files(options));
  const std::vector<Pos> positions = list_pipe_positions(options.layout, count);
  for (const Pos pos : positions) simulation.place_block(pos, "pipe");
  const bool loses_two = options.layout == Layout::chain && options.break_policy == "degrade";
  const Pos target = positions[loses_two ? count - 2 : count / 2 + 50];
  for ([[maybe_unused]] const auto iteration : state) {
    simulation.place_block(target, "air");
    const bool has_shrunk = has_expected_members(simulation, {}, count - (loses_two ? 2 : 1), options);
    simulation.place_block(target, "pipe");
    if (!has_shrunk || !has_expected_members(simulation, {}, count, options))
      state.SkipWithError("the assembly did not lose and regain the member");
  }
}

void set_member_counts(benchmark::internal::Benchmark* scene) {
  scene->Arg(1000)->Arg(10'000)->Unit(benchmark::kMicrosecond)->Iterations(200);
}
BENCHMARK_CAPTURE(lose_assembly_member, sheet, {})->Apply(set_member_counts);
BENCHMARK_CAPTURE(lose_assembly_member, chain, {Layout::chain})->Apply(set_member_counts);
BENCHMARK_CAPTURE(lose_assembly_member, partial_chain, {Layout::chain, "partial_hold"})
    ->Apply(set_member_counts);
BENCHMARK_CAPTURE(lose_assembly_member, ring, {Layout::ring})->Apply(set_member_counts);
BENCHMARK_CAPTURE(lose_assembly_member, stats, {.has_stats = true})->Apply(set_member_counts);
BENCHMARK_CAPTURE(lose_assembly_member, stores, {.has_stores = true})->Apply(set_member_counts);

/// Removes every pipe, one at a time in random order. Items are members.
void dismantle_assembly(benchmark::State& state, const PipelineOptions& options) {
  const auto count = static_cast<int>(state.range(0));
  BenchmarkSimulation simulation(create_pipeline_files(options));
  const Assemblies& assemblies = simulation.get_system<AssemblySystem>().assemblies;
  Random random(1);
  for ([[maybe_unused]] const auto iteration : state) {
    state.PauseTiming();
    std::vector<Pos> positions = list_pipe_positions(options.layout, count);
    for (const Pos pos : positions) simulation.place_block(pos, "pipe");
    const bool was_complete = has_expected_members(simulation, {}, count, options);
    random.shuffle(positions);
    state.ResumeTiming();
    for (const Pos pos : positions) {
      simulation.place_block(pos, "air");
      for (const Assembly* assembly : assemblies.list_all()) benchmark::DoNotOptimize(assembly->get_stats());
    }
    if (!was_complete || assemblies.size() != 0) state.SkipWithError("the assembly did not form and break");
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

void set_dismantled_counts(benchmark::internal::Benchmark* scene) {
  scene->Arg(400)->Arg(4000)->Unit(benchmark::kMillisecond)->Iterations(1);
}
BENCHMARK_CAPTURE(dismantle_assembly, sheet, {})->Apply(set_dismantled_counts);
BENCHMARK_CAPTURE(dismantle_assembly, partial_sheet, {Layout::sheet, "partial_hold"})
    ->Apply(set_dismantled_counts);
BENCHMARK_CAPTURE(dismantle_assembly, partial_chain, {Layout::chain, "partial_hold"})
    ->Apply(set_dismantled_counts);
BENCHMARK_CAPTURE(dismantle_assembly, stats, {.has_stats = true})->Apply(set_dismantled_counts);
BENCHMARK_CAPTURE(dismantle_assembly, stores, {.has_stores = true})->Apply(set_dismantled_counts);

}  // namespace
}  // namespace millwright
