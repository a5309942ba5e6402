// The cost of a request that is rolled back, logged or streamed, in a world with copies of the demo.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "core/json.hpp"
#include "datapack/pack.hpp"
#include "millwright/server/server.hpp"
#include "server/in_memory_world.hpp"

namespace millwright {
namespace {

/// Has `copy_count` copies of the demo, and collects its changes as a server does.
struct SavedDemoWorld : InMemoryWorld {
  explicit SavedDemoWorld(int64_t copy_count) {
    Diagnostics diagnostics;
    const Packs packs = read_packs(std::vector<std::string>{SOURCE_DIR "/datapacks"}, {}, diagnostics);
    load_definitions(create_standard_loader().load(packs, diagnostics));
    run_line("function demo:build", "ok");
    for (int64_t index = 1; index < copy_count; ++index)
      run_line(fmt::format("clone -13 0 -27 20 4 10 {} 0 0", index * 48), "ok");
    simulation.start_saving();
  }

  void run_line(const std::string& line, std::string_view expected_code) {
    const Result<Value> result = commands.run(caller, line).result;
    if ((result ? "ok" : result.error().code()) != expected_code)
      throw std::runtime_error(fmt::format("{} did not give {}", line, expected_code));
  }

  Caller caller{3};
};

/// Runs `command` and a command that fails. The argument is the number of copies.
void request_rollback(benchmark::State& state, const char* command) {
  SavedDemoWorld world(state.range(0));
  const std::string request =
      to_json(Object().with("commands", Array{Value(command), Value("setblock 0 99 0 stone if=stone")}));
  for ([[maybe_unused]] auto iteration : state) {
    world.run_line(request, "precondition_failed");
    benchmark::DoNotOptimize(world.simulation.take_changed_rows());
  }
}
BENCHMARK_CAPTURE(request_rollback, one_block, "setblock 0 9 0 stone")->Arg(1)->Arg(100);
BENCHMARK_CAPTURE(request_rollback, one_demo, "fill -13 0 -27 20 4 10 air")->Arg(1)->Arg(100);
BENCHMARK_CAPTURE(request_rollback, million_blocks, "fill 0 100 0 99 199 99 stone")->Arg(1);

/// One block with a sequence number. The argument is the number of streams.
void request_exactly_once(benchmark::State& state) {
  SavedDemoWorld world(1);
  for (int64_t index = 0; index < state.range(0); ++index)
    world.run_line(fmt::format("stream create s{}", index), "ok");
  for (int64_t sequence = 1; [[maybe_unused]] auto iteration : state) {
    world.run_line(
        fmt::format(R"({{"client":"a","sequence":{},"commands":["client ack a {}","setblock 0 9 0 {}"]}})",
                    sequence, sequence - 1, sequence % 2 == 0 ? "air" : "stone"),
        "ok");
    ++sequence;
    benchmark::DoNotOptimize(world.simulation.take_changed_rows());
  }
}
BENCHMARK(request_exactly_once)->Arg(0)->Arg(1);

}  // namespace
}  // namespace millwright
