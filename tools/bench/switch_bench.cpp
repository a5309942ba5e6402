// A signal that toggles a power switch between two networks on every tick. The argument is their total size.

#include <cmath>

#include <benchmark/benchmark.h>

#include "benchmark_simulation.hpp"
#include "simulation/power_system.hpp"

namespace millwright {
namespace {

/// A wire runs from the top of the switch, around `driver`, to the top of `driver`, so an inverter there
/// drives its own input.
void signal_drives_switch(benchmark::State& state, const char* driver) {
  BenchmarkSimulation simulation({{"cable", R"({"power":{"nodes":[{"type":"connector"}]}})"},
                                  {"plant", R"({"power":{"nodes":[{"type":"producer","watts":1e9}]}})"},
                                  {"motor", R"({"power":{"nodes":[{"type":"consumer","watts":50}]}})"},
                                  {"switch", R"({"power":{"nodes":{"a":{"type":"connector","faces":["back"]},
                                                  "b":{"type":"connector","faces":["front"]}},
                                         "edges":[{"from":"a","to":"b","switch":true}]}})"},
                                  {"wire", R"({"signal":{"type":"wire"}})"},
                                  {"not", R"({"signal":{"type":"gate","op":"not"}})"},
                                  {"clock", R"({"signal":{"type":"clock","period":2,"on_ticks":1}})"}});
  const auto side = static_cast<int>(std::sqrt(state.range(0) / 2));
  const Pos motor{side, 1, -side};
  simulation.fill_box({{0, 0, 1}, {side, 0, side}}, "cable");
  simulation.place_block({side, 1, side}, "plant");
  simulation.fill_box({{0, 0, -side}, {side, 0, -1}}, "cable");
  simulation.fill_box({motor - Pos{side, 0, 0}, motor + Pos{0, 0, side / 50}}, "motor");
  simulation.place_block({}, "switch");
  simulation.fill_box({{0, 1, 0}, {1, 3, 0}}, "wire");
  simulation.place_block({0, 2, 0}, driver);

  const Power& power = simulation.get_system<PowerSystem>().power;
  simulation.tick();
  for (bool on = !power.queries.is_powered(motor); state.KeepRunning(); on = !on) {
    simulation.tick();
    if (power.queries.is_powered(motor) != on)
      state.SkipWithError("The motor state differs from the signal state");
  }
}
BENCHMARK_CAPTURE(signal_drives_switch, clock, "clock")->RangeMultiplier(10)->Range(10'000, 1'000'000);
BENCHMARK_CAPTURE(signal_drives_switch, ring, "not[facing=down]")
    ->RangeMultiplier(10)
    ->Range(10'000, 1'000'000);

}  // namespace
}  // namespace millwright
