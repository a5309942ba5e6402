#include <benchmark/benchmark.h>

#include "benchmark_simulation.hpp"
#include "core/json.hpp"
#include "multiblock/explanation.hpp"
#include "simulation/multiblock_system.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

/// Returns the definition of a hollow cube of `casing` with `core` in the center of its front face.
std::string create_hollow_cube_json(int side, const std::string& casing, const std::string& core) {
  const Box box{{}, {side - 1, side - 1, side - 1}};
  std::vector<std::vector<std::string>> layers(side, std::vector<std::string>(side));
  box.for_each([&](Pos pos) { layers[pos.y][pos.z] += box.is_on_surface(pos) ? 'C' : ' '; });
  layers[side / 2][0][side / 2] = 'K';
  return to_json(Object()
                     .with("layers", to_array(layers, [](const auto& rows) { return to_array(rows); }))
                     .with("keys", Object().with("C", casing).with("K", core))
                     .with("core", "K"));
}

/// Returns `count` definitions. Each has its own core block, and they share ten casing blocks.
BenchmarkSimulation::DefinitionFiles create_small_cube_files(int count) {
  BenchmarkSimulation::DefinitionFiles files;
  for (int index = 0; index < count; ++index) {
    files[{SourceKind::multiblock, "m" + to_text(index)}] =
        create_hollow_cube_json(3, "casing" + to_text(index % 10), "core" + to_text(index));
  }
  return files;
}

/// Returns the position of the core.
Pos build_cube(BenchmarkSimulation& simulation, Pos corner, int side, std::string_view casing,
               std::string_view core) {
  const Box box{corner, corner + Pos{side - 1, side - 1, side - 1}};
  simulation
      .apply_change([&] {
        return Editor(simulation)
            .fill_box(box, simulation.get_block_states().parse(casing).value(), FillMode::outline);
      })
      .value();
  simulation.place_block(corner + Pos{side / 2, side / 2, 0}, core);
  return corner + Pos{side / 2, side / 2, 0};
}

void set_block_state(BenchmarkSimulation& simulation, Pos pos, StateId state) {
  simulation.apply_change([&] { return Editor(simulation).set_block(pos, state); }).value();
}

size_t count_instances(const BenchmarkSimulation& simulation) {
  return simulation.get_system<MultiblockSystem>().multiblocks.get_all().size();
}

/// Places casings, and 1% cores, at random in 128 x 64 x 128, with 1,000 definitions. The argument is the
/// number of formed instances below that region.
void place_block(benchmark::State& state) {
  BenchmarkSimulation simulation(create_small_cube_files(1000));
  const auto instance_count = static_cast<int>(state.range(0));
  for (int index = 0; index < instance_count; ++index) {
    build_cube(simulation, {index % 1000 * 4, -3, index / 1000 * 4}, 3, "casing0", "core0");
  }
  Random random(1);
  std::vector<PlacedBlock> edits(1U << 20U);
  for (PlacedBlock& edit : edits) {
    const std::string block = random.next_bool(1) ? "core" + to_text(random.next_int(0, 999))
                                                  : "casing" + to_text(random.next_int(0, 9));
    edit = {random.next_pos({{}, {127, 63, 127}}), simulation.get_block_states().parse(block).value()};
  }
  size_t edit_index = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    const PlacedBlock& edit = edits[edit_index++ % edits.size()];
    set_block_state(simulation, edit.pos, edit.state);
  }
  if (count_instances(simulation) != size_t(instance_count))
    state.SkipWithError("the instance count changed");
}
BENCHMARK(place_block)->Arg(100)->Arg(10'000)->Arg(100'000)->Iterations(1U << 20U);

/// Removes one block of a hollow cube and replaces it. The time includes both edits.
void complete_and_break_cube(benchmark::State& state) {
  const auto side = static_cast<int>(state.range(0));
  BenchmarkSimulation simulation(BenchmarkSimulation::DefinitionFiles{
      {{SourceKind::multiblock, "cube"}, create_hollow_cube_json(side, "casing", "core")}});
  build_cube(simulation, {}, side, "casing", "core");
  const StateId casing = simulation.get_block_states().parse("casing").value();
  Random random(1);
  for ([[maybe_unused]] const auto iteration : state) {
    const Pos pos = random.next_pos({{0, side - 1, 0}, {side - 1, side - 1, side - 1}});
    set_block_state(simulation, pos, air);
    const size_t count_after_removal = count_instances(simulation);
    set_block_state(simulation, pos, casing);
    if (count_after_removal != 0 || count_instances(simulation) != 1)
      state.SkipWithError("the multiblock did not break and form again");
  }
}
BENCHMARK(complete_and_break_cube)->Arg(5)->Arg(15)->Arg(47)->Unit(benchmark::kMicrosecond);

void explain_missing_block(benchmark::State& state) {
  const auto side = static_cast<int>(state.range(0));
  BenchmarkSimulation simulation(BenchmarkSimulation::DefinitionFiles{
      {{SourceKind::multiblock, "cube"}, create_hollow_cube_json(side, "casing", "core")}});
  const Pos core = build_cube(simulation, {}, side, "casing", "core");
  simulation.place_block({1, side - 1, 2}, "air");
  for ([[maybe_unused]] const auto iteration : state) {
    const PlacementExplanation explanation =
        explain_placement(simulation.get_system<MultiblockSystem>().multiblocks, core, nullptr).value();
    if (explanation.mismatches.size() != 1) state.SkipWithError("expected exactly 1 mismatched block");
  }
}
BENCHMARK(explain_missing_block)->Arg(5)->Arg(15)->Arg(47)->Unit(benchmark::kMicrosecond);

/// Builds a hollow shapeless tank block by block, in a random order. Items are blocks.
void build_shapeless_tank(benchmark::State& state) {
  const auto last = static_cast<int>(state.range(0)) - 1;
  const Box box{{}, {last, last, last}};
  std::vector<Pos> shell;
  box.for_each([&](Pos pos) {
    if (box.is_on_surface(pos)) shell.push_back(pos);
  });
  Random(1).shuffle(shell);
  for ([[maybe_unused]] const auto iteration : state) {
    BenchmarkSimulation simulation(BenchmarkSimulation::DefinitionFiles{
        {{SourceKind::multiblock, "tank"}, R"({"shapeless": true, "min_size": [3, 3, 3],
        "max_size": [128, 128, 128], "shell": "casing", "interior": "air"})"}});
    const StateId casing = simulation.get_block_states().parse("casing").value();
    for (const Pos pos : shell) set_block_state(simulation, pos, casing);
    if (count_instances(simulation) != 1) state.SkipWithError("the tank did not form");
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(shell));
}
BENCHMARK(build_shapeless_tank)->Arg(12)->Arg(40)->Arg(128)->Unit(benchmark::kMillisecond);

/// Fills a cube with a block that 100 of 1,000 definitions use. Items are blocks.
void fill_with_casing(benchmark::State& state) {
  const auto last = static_cast<int>(state.range(0)) - 1;
  const Box box{{}, {last, last, last}};
  BenchmarkSimulation simulation(create_small_cube_files(1000));
  for (int fill_count = 0; [[maybe_unused]] const auto iteration : state)
    simulation.fill_box(box, "casing" + to_text(fill_count++ % 2));
  if (simulation.get_world().get_block_count() != box.get_volume()) state.SkipWithError("blocks are missing");
  state.SetItemsProcessed(state.iterations() * int64_t(box.get_volume()));
}
BENCHMARK(fill_with_casing)->Arg(46)->Arg(100)->Arg(256)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace millwright
