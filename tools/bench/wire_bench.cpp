// Signal wires in a full simulation. The argument is the wire count.

#include <cmath>

#include <benchmark/benchmark.h>

#include "benchmark_simulation.hpp"
#include "simulation/signal_system.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

constexpr Pos source_pos{-1, 0, 0};

/// A square grid of wires, with a free position for a source at one corner and a lamp at the opposite corner.
struct WireGridFixture : BenchmarkSimulation {
  explicit WireGridFixture(int64_t count)
      : BenchmarkSimulation({{"wire", R"({"signal":{"type":"wire"}})"},
                             {"lever", R"({"signal":{"type":"switch"}})"},
                             {"constant", R"({"signal":{"type":"constant"}})"},
                             {"not", R"({"signal":{"type":"gate","op":"not"}})"},
                             {"lamp", R"({"signal":{"type":"device"}})"}}),
        side(static_cast<int>(std::sqrt(count))) {
    fill_box(wire_box, "wire");
    place_block(lamp_pos, "lamp");
  }

  int side;
  Box wire_box{{}, {side - 1, 0, side - 1}};
  Pos lamp_pos = wire_box.max + Pos{1, 0, 0};
  Signals& signals = get_system<SignalSystem>().signals;
};

void wire_flip(benchmark::State& state) {
  WireGridFixture scene(state.range(0));
  scene.place_block(source_pos, "lever");
  for (bool on = true; state.KeepRunning(); on = !on) {
    scene.apply_change([&] { return scene.signals.set(source_pos, on); });
    if (scene.signals.is_on(scene.lamp_pos) != on)
      state.SkipWithError("The lamp state differs from the lever state");
  }
}

/// One tick of an inverter whose output feeds back to its input through the entire grid.
void wire_ring_tick(benchmark::State& state) {
  WireGridFixture scene(state.range(0));
  const Pos input{-2, 0, 0};
  scene.place_block(source_pos, "not[facing=east]");
  scene.place_block(input, "wire");
  scene.apply_change([&] { return scene.signals.link(input, scene.wire_box.max); }).value();
  for (bool on = true; state.KeepRunning(); on = !on) {
    scene.tick();
    if (scene.signals.is_on(scene.lamp_pos) != on) state.SkipWithError("The ring did not oscillate");
  }
}

/// Two edits: a wire is removed from an active grid and replaced.
void wire_cut_and_repair(benchmark::State& state) {
  WireGridFixture scene(state.range(0));
  scene.place_block(source_pos, "constant");
  Random random(1);
  while (state.KeepRunning()) {
    const Pos pos = random.next_pos({{1, 0, 1}, scene.wire_box.max - Pos{1, 0, 1}});
    scene.place_block(pos, "air");
    if (!scene.signals.is_on(scene.lamp_pos)) state.SkipWithError("Removing one wire turned the lamp off");
    scene.place_block(pos, "wire");
  }
}

void wire_fill(benchmark::State& state) {
  while (state.KeepRunning()) {
    WireGridFixture scene(state.range(0));
    scene.place_block(source_pos, "constant");
    if (!scene.signals.is_on(scene.lamp_pos)) state.SkipWithError("The signal did not reach the lamp");
  }
}

void apply_wire_counts(benchmark::internal::Benchmark* benchmark) {
  benchmark->RangeMultiplier(10)->Range(10'000, 1'000'000);
}
BENCHMARK(wire_flip)->Apply(apply_wire_counts);
BENCHMARK(wire_ring_tick)->Apply(apply_wire_counts);
BENCHMARK(wire_cut_and_repair)->Apply(apply_wire_counts)->Unit(benchmark::kMicrosecond);
BENCHMARK(wire_fill)->Apply(apply_wire_counts)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace millwright
