// The cost of the search for shapeless boxes. Items are cells, so a constant rate means a linear cost.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "benchmark_simulation.hpp"
#include "simulation/multiblock_system.hpp"

namespace millwright {
namespace {

constexpr std::string_view solid_box = R"("keys": {"C": "casing"})";
constexpr std::string_view solid_box_with_core = R"("keys": {"C": "casing", "K": "core"}, "core": "K")";
constexpr std::string_view shell_box = R"("shell": "casing")";
constexpr std::string_view shell_box_with_core = R"("shell": "casing", "keys": {"K": "core"}, "core": "K")";
constexpr std::string_view counted_box =
    R"("keys": {"C": "casing", "H": "hatch"}, "counts": [{"ingredient": "hatch", "max": 1}])";

BenchmarkSimulation::DefinitionFiles create_box_files(std::string_view fields) {
  return {{{SourceKind::multiblock, "box"},
           fmt::format(R"({{"shapeless": true, "min_size": [3, 3, 3], "max_size": [128, 128, 128], {}}})",
                       fields)}};
}

bool has_formed_box(const BenchmarkSimulation& simulation) {
  return !simulation.get_system<MultiblockSystem>().multiblocks.get_all().empty();
}

/// Fills a solid cube with a core at its lowest corner, then times the placement of `block` in it. The
/// arguments are the side, and the number of axes along which `block` is in the middle rather than at the far
/// end.
void damage_box(benchmark::State& state, std::string_view fields, std::string_view block) {
  const auto last = static_cast<int>(state.range(0)) - 1;
  const Box box{{}, {last, last, last}};
  Pos pos = box.max;
  for (int axis = 0; axis < state.range(1); ++axis) pos.*all_coordinates.at(axis) /= 2;
  std::optional<BenchmarkSimulation> simulation;
  for ([[maybe_unused]] const auto iteration : state) {
    state.PauseTiming();
    simulation.emplace(BenchmarkSimulation::DefinitionFiles());
    simulation->fill_box(box, "casing");
    if (fields.find("core") != std::string_view::npos) simulation->place_block({}, "core");
    if (block == "hatch") simulation->place_block({1, 1, 1}, block);
    simulation->load_definitions(BenchmarkSimulation::compile_definitions(create_box_files(fields)));
    if (!has_formed_box(*simulation)) state.SkipWithError("the box did not form");
    state.ResumeTiming();
    simulation->place_block(pos, block);
  }
  state.SetItemsProcessed(state.iterations() * int64_t(box.get_volume()));
}

void add_damage_arguments(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgsProduct({{16, 48, 128}, {0, 2, 3}})->Iterations(1)->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(damage_box, solid, solid_box, "air")->Apply(add_damage_arguments);
BENCHMARK_CAPTURE(damage_box, solid_with_core, solid_box_with_core, "air")->Apply(add_damage_arguments);
BENCHMARK_CAPTURE(damage_box, shell, shell_box, "air")->Apply(add_damage_arguments);
BENCHMARK_CAPTURE(damage_box, counted, counted_box, "hatch")->Apply(add_damage_arguments);

/// Builds a solid cube block by block, in rows. The argument is its side.
void build_solid_cube(benchmark::State& state, std::string_view fields) {
  const auto last = static_cast<int>(state.range(0)) - 1;
  const Box box{{}, {last, last, last}};
  const bool has_core = fields.find("core") != std::string_view::npos;
  for ([[maybe_unused]] const auto iteration : state) {
    BenchmarkSimulation simulation(create_box_files(fields));
    box.for_each([&](Pos pos) { simulation.place_block(pos, has_core && pos == Pos{} ? "core" : "casing"); });
    if (!has_formed_box(simulation)) state.SkipWithError("no box formed");
  }
  state.SetItemsProcessed(state.iterations() * int64_t(box.get_volume()));
}

void add_cube_sides(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(10)->Arg(20)->Arg(40)->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(build_solid_cube, solid, solid_box)->Apply(add_cube_sides);
BENCHMARK_CAPTURE(build_solid_cube, solid_with_core, solid_box_with_core)->Apply(add_cube_sides);
BENCHMARK_CAPTURE(build_solid_cube, shell, shell_box)->Apply(add_cube_sides);
BENCHMARK_CAPTURE(build_solid_cube, shell_with_core, shell_box_with_core)->Apply(add_cube_sides);

}  // namespace
}  // namespace millwright
