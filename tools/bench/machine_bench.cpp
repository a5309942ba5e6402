#include <semaphore>

#include <benchmark/benchmark.h>

#include "benchmark_simulation.hpp"
#include "measurement.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/machine_system.hpp"
#include "storage/storage.hpp"

#include "support/temp_directory.hpp"

namespace millwright {
namespace {

constexpr int machines_per_line = 10;
constexpr int lines_per_row = 100;
constexpr int64_t initial_ore_count = 1'000'000;

/// A furnace is an input, a core and an output along x. Ten of them side by side can be an assembly.
BenchmarkSimulation::DefinitionFiles create_factory_files(int ticks, bool with_assemblies) {
  BenchmarkSimulation::DefinitionFiles files{
      {{SourceKind::block, "input"}, R"({"store": {"capacity": 1000000, "role": "input"}})"},
      {{SourceKind::block, "output"}, R"({"store": {"capacity": 1000000, "role": "output"}})"},
      {{SourceKind::block, "core"},
       R"({"power": {"nodes": [{"type": "consumer", "watts": 0, "faces": ["up"]}]}})"},
      {{SourceKind::block, "cable"}, R"({"power": {"nodes": [{"type": "connector"}]}})"},
      {{SourceKind::block, "source"}, R"({"power": {"nodes": [{"type": "producer", "watts": 1e10}]}})"},
      {{SourceKind::block, "battery"},
       R"({"power": {"nodes": [{"type": "battery", "capacity": 1e9, "max_input": 100}]}})"},
      {{SourceKind::multiblock, "furnace"},
       R"({"layers": ["ICO"], "keys": {"I": "input", "C": "core", "O": "output"}, "core": "C"})"},
      {{SourceKind::recipe, "smelt"},
       R"({"machine": "furnace", "watts": 400, "inputs": {"ore": 2}, "outputs": {"ingot": 1}, "ticks": )" +
           to_text(ticks) + "}"}};
  if (with_assemblies) {
    files[{SourceKind::assembly, "line"}] = R"({"roles": {"furnace": {"definition": "furnace", "min": 10}}})";
  }
  return files;
}

Pos get_core_pos(int machine_index) {
  const int line = machine_index / machines_per_line;
  return {line / lines_per_row * 4, 0, line % lines_per_row * 100 + machine_index % machines_per_line};
}

/// Each line has ten furnaces, a battery and 100 cable blocks, and all lines are one network. The furnace
/// starts are spread over `ticks` ticks, so that the same number finish on every tick.
void build_factory(BenchmarkSimulation& simulation, int machine_count, int ticks) {
  for (int first = 0; first < machine_count; first += machines_per_line) {
    const Box cores{get_core_pos(first), get_core_pos(first + machines_per_line - 1)};
    simulation.fill_box(cores.translate({-1, 0, 0}), "input");
    simulation.fill_box(cores.translate({1, 0, 0}), "output");
    simulation.fill_box(cores, "core");
    simulation.fill_box({cores.min + Pos{0, 1, 0}, cores.min + Pos{0, 1, 99}}, "cable");
    simulation.place_block(cores.min + Pos{0, 2, 0}, "battery");
  }
  simulation.fill_box({{0, 1, -1}, {get_core_pos(machine_count - 1).x, 1, -1}}, "cable");
  simulation.place_block({0, 1, -2}, "source");
  Stores& stores = simulation.get_system<MachineSystem>().machines.stores;
  for (int machine_index = 0; machine_index < machine_count; ++machine_index) {
    while (simulation.get_current_tick() < int64_t{machine_index} * ticks / machine_count) simulation.tick();
    simulation
        .apply_change([&] {
          return stores.add_resource(get_core_pos(machine_index) - Pos{1, 0, 0}, Id("minecraft:ore"),
                                     initial_ore_count);
        })
        .value();
  }
  simulation.tick();
}

/// Checks that the total output equals that of every furnace running continuously since its start.
void check_output(benchmark::State& state, BenchmarkSimulation& simulation, int machine_count, int ticks) {
  const Stores& stores = simulation.get_system<MachineSystem>().machines.stores;
  int64_t actual_count = 0;
  int64_t expected_count = 0;
  for (int machine_index = 0; machine_index < machine_count; ++machine_index) {
    actual_count += stores.get_contents(get_core_pos(machine_index) + Pos{1, 0, 0}).get_total();
    expected_count +=
        (simulation.get_current_tick() - int64_t{machine_index} * ticks / machine_count) / ticks;
  }
  if (actual_count != expected_count)
    state.SkipWithError("the furnace output differs from the expected count");
}

/// One tick. Items are completed jobs, each followed by the start of another.
void running_machines(benchmark::State& state) {
  const auto machine_count = static_cast<int>(state.range(0));
  const auto ticks = static_cast<int>(state.range(1));
  BenchmarkSimulation simulation(create_factory_files(ticks, false));
  build_factory(simulation, machine_count, std::min(ticks, 100));
  for ([[maybe_unused]] const auto iteration : state) simulation.tick();
  check_output(state, simulation, machine_count, ticks);
  if (ticks == 100) state.SetItemsProcessed(state.iterations() * machine_count / ticks);
}
BENCHMARK(running_machines)
    ->ArgsProduct({{10'000, 100'000, 1'000'000}, {100, 1'000'000}})
    ->ArgNames({"machines", "job_ticks"})
    ->Iterations(500)
    ->Unit(benchmark::kMicrosecond);

double get_heap_mebibytes() {
  return static_cast<double>(get_heap_bytes()) / (1U << 20U);
}

/// Returns the factory definitions, padded to 10,000 with others, one of which depends on `version`.
std::shared_ptr<const Definitions> create_large_pack(int version) {
  BenchmarkSimulation::DefinitionFiles files = create_factory_files(100, true);
  for (int index = 0; files.size() < 10'000; ++index) {
    files[{SourceKind::multiblock, "other" + to_text(index)}] =
        R"({"layers": ["AB"], "keys": {"A": "stone", "B": "part)" + to_text(index == 0 ? -version : index) +
        R"("}})";
  }
  return BenchmarkSimulation::compile_definitions(files);
}

void save_factory(const std::string& path, const std::shared_ptr<const Definitions>& pack,
                  int machine_count) {
  BenchmarkSimulation simulation(BenchmarkSimulation::DefinitionFiles{});
  simulation.load_definitions(pack);
  Storage storage(path);
  storage.read_blocks(simulation.get_mutable_world());
  build_factory(simulation, machine_count, 100);
  simulation.start_saving();
  storage.start_writer([](const CommitReport&) {});
  const std::string failure = storage.close(simulation.get_mutable_world(),
                                            [&](RowBatch& rows) { rows = simulation.take_changed_rows(); });
  if (!failure.empty()) throw std::runtime_error(failure);
}

/// Opens a saved factory, ticks it with a commit every 20 ticks, and reloads it. `snapshot_ms` is the maximum
/// time that collecting a commit blocked the simulation thread, and `commit_ms` the maximum time to write
/// one.
void factory(benchmark::State& state) {
  const auto machine_count = static_cast<int>(state.range(0));
  const TempDirectory directory;
  const auto pack = create_large_pack(1);
  save_factory(directory / "world.db", pack, machine_count);

  const double heap_before = get_heap_mebibytes();
  BenchmarkSimulation simulation(BenchmarkSimulation::DefinitionFiles{});
  std::binary_semaphore committed(0);
  std::optional<Storage> storage;
  state.counters["open_ms"] = measure_milliseconds([&] {
    storage.emplace(directory / "world.db");
    simulation.load_definitions(pack);
    storage->read_blocks(simulation.get_mutable_world());
    storage->read([&](RowReader& rows) { simulation.read(rows); });
    simulation.start_saving();
    storage->finish_verification();
    simulation.tick();
  });
  storage->start_writer([&](const CommitReport&) { committed.release(); });

  std::vector<double> tick_times_ms;
  double max_snapshot_ms = 0;
  double max_commit_ms = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    state.SetIterationTime(tick_times_ms.emplace_back(measure_milliseconds([&] { simulation.tick(); })) /
                           1000);
    if (simulation.get_current_tick() % 20 != 0) continue;
    const auto write = [&](RowBatch& rows) { rows = simulation.take_changed_rows(); };
    max_snapshot_ms =
        std::max(max_snapshot_ms,
                 measure_milliseconds([&] { storage->commit(simulation.get_mutable_world(), write); }));
    max_commit_ms = std::max(max_commit_ms, measure_milliseconds([&] { committed.acquire(); }));
  }
  state.counters["heap_MiB"] = get_heap_mebibytes() - heap_before;
  std::ranges::sort(tick_times_ms);
  state.counters["median_ms"] = tick_times_ms[tick_times_ms.size() / 2];
  state.counters["p99_ms"] = tick_times_ms[tick_times_ms.size() * 99 / 100];
  state.counters["snapshot_ms"] = max_snapshot_ms;
  state.counters["commit_ms"] = max_commit_ms;
  const auto changed_pack = create_large_pack(2);
  state.counters["reload_ms"] = measure_milliseconds([&] { simulation.load_definitions(changed_pack); });

  check_output(state, simulation, machine_count, 100);
  if (simulation.get_system<AssemblySystem>().assemblies.size() * machines_per_line !=
      size_t(machine_count)) {
    state.SkipWithError("assemblies are missing");
  }
}
BENCHMARK(factory)
    ->Arg(10'000)
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->ArgName("machines")
    ->Iterations(400)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace millwright
