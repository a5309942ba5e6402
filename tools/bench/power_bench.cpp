// Power as a game uses it: through blocks, in a full simulation.

#include <cmath>

#include <benchmark/benchmark.h>

#include "benchmark_simulation.hpp"
#include "measurement.hpp"
#include "simulation/power_system.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

std::string create_power_block_json(std::string_view node) {
  return R"({"power": {"nodes": [)" + std::string(node) + "]}}";
}

class PowerBenchmarkSimulation : public BenchmarkSimulation {
public:
  PowerBenchmarkSimulation()
      : BenchmarkSimulation(std::map<std::string, std::string>{
            {"cable", create_power_block_json(R"({"type": "connector"})")},
            {"plant", create_power_block_json(R"({"type": "producer", "watts": 660})")},
            {"motor", create_power_block_json(R"({"type": "consumer", "watts": 50})")},
            {"battery", create_power_block_json(R"({"type": "battery", "capacity": 1e12})")},
            {"switch", R"({"power": {"nodes": {"in": {"type": "connector", "faces": ["back"]},
                                                     "out": {"type": "connector", "faces": ["front"]}},
                                           "edges": [{"from": "in", "to": "out", "switch": true}]}})"}}) {}

  /// Fills a flat square of about `count` blocks, whose minimum corner is `corner`, and returns its box.
  Box fill_square(Pos corner, int64_t count, std::string_view block) {
    const int side = static_cast<int>(std::ceil(std::sqrt(count)));
    const Box box{corner, corner + Pos{side - 1, 0, side - 1}};
    fill_box(box, block);
    return box;
  }
  NetworkReport get_network_report(Pos pos) const {
    return power.get_grid().get_network_report(power.selector.find_node({pos})->node);
  }

  Power& power = get_system<PowerSystem>().power;
};

void power_lay_cables(benchmark::State& state) {
  while (state.KeepRunning()) {
    const size_t heap_before = get_heap_bytes();
    PowerBenchmarkSimulation simulation;
    const Box cables = simulation.fill_square({}, state.range(0), "cable");
    if (simulation.get_network_report({}).node_count != cables.get_volume())
      state.SkipWithError("The cables do not form one network");
    state.counters["bytes_a_cable"] = double(get_heap_bytes() - heap_before) / double(cables.get_volume());
  }
}
BENCHMARK(power_lay_cables)->RangeMultiplier(10)->Range(100'000, 10'000'000)->Unit(benchmark::kMillisecond);

/// The arguments are the number of consumers, and the supply in percent of their demand.
void power_tick_after_one_demand(benchmark::State& state) {
  PowerBenchmarkSimulation simulation;
  Random random(1);
  const Box motors = simulation.fill_square({}, state.range(0), "motor");
  const Box plants = simulation.fill_square({0, 1, 0}, state.range(0) / 10, "plant");
  const auto randomize_demand = [&](Pos pos) {
    simulation.power.settings.set_job_watts(pos, NodeType::consumer, random.next_int(10'000, 100'000));
  };
  motors.for_each(randomize_demand);
  const auto mean_supply =
      static_cast<int>(simulation.get_network_report({}).demand * state.range(1) / 100 / plants.get_volume());
  plants.for_each([&](Pos pos) {
    simulation.power.settings.set_job_watts(pos, NodeType::producer,
                                            random.next_int(mean_supply / 2, mean_supply * 3 / 2));
  });
  simulation.tick();
  while (state.KeepRunning()) {
    randomize_demand(random.next_pos(motors));
    simulation.tick();
  }
  Int128 produced = 0;
  plants.for_each([&](Pos pos) { produced += simulation.power.queries.get_flow(pos, NodeType::producer); });
  const NetworkReport report = simulation.get_network_report({});
  if (produced != report.delivered || produced + 100'000 < std::min(report.available, report.demand)) {
    state.SkipWithError("The delivered power differs from the expected supply");
  }
}
BENCHMARK(power_tick_after_one_demand)
    ->ArgsProduct({{1'000, 10'000, 100'000}, {120, 80}})
    ->Unit(benchmark::kMicrosecond);

/// One switch toggle and the following tick, with a plant on one side and one consumer per 100 cables on the
/// other.
void power_flip_switch(benchmark::State& state) {
  PowerBenchmarkSimulation simulation;
  simulation.fill_square({0, 0, 1}, state.range(0) / 2, "cable");
  simulation.place_block({0, 1, 1}, "plant");
  simulation.power.settings.set_job_watts({0, 1, 1}, NodeType::producer, max_watts);
  simulation.place_block({}, "switch");
  const auto depth = static_cast<int>(std::ceil(std::sqrt(state.range(0) / 2)));
  simulation.fill_square({0, 0, -depth}, state.range(0) / 2, "cable");
  const Pos motor = simulation.fill_square({0, 1, -depth}, state.range(0) / 100, "motor").max;
  for (bool on = true; state.KeepRunning(); on = !on) {
    simulation.apply_change([&] { return simulation.get_system<PowerSystem>().set_switch({}, on); });
    simulation.tick();
    if (simulation.power.queries.is_powered(motor) != on)
      state.SkipWithError("The motor state differs from the switch state");
  }
}
BENCHMARK(power_flip_switch)->RangeMultiplier(10)->Range(1'000, 1'000'000)->Unit(benchmark::kMicrosecond);

/// Removes a cable from a powered grid and replaces it, with a tick after each edit.
void power_cut_and_repair_sheet(benchmark::State& state) {
  PowerBenchmarkSimulation simulation;
  Random random(1);
  const Box cables = simulation.fill_square({}, state.range(0), "cable");
  simulation.place_block({0, 1, 0}, "plant");
  simulation.place_block(cables.max + Pos{0, 1, 0}, "motor");
  while (state.KeepRunning()) {
    const Pos pos = random.next_pos({{1, 0, 1}, cables.max - Pos{1, 0, 1}});
    for (const char* block : {"air", "cable"}) {
      simulation.place_block(pos, block);
      simulation.tick();
    }
  }
  if (simulation.get_network_report({}).consumed != 50'000) state.SkipWithError("The motor lost power");
}
BENCHMARK(power_cut_and_repair_sheet)
    ->RangeMultiplier(10)
    ->Range(1'000, 1'000'000)
    ->Unit(benchmark::kMicrosecond);

/// The same in the middle of a line, where the removal disconnects the plant from the motor.
void power_cut_and_repair_line(benchmark::State& state) {
  PowerBenchmarkSimulation simulation;
  const auto length = static_cast<int>(state.range(0));
  simulation.fill_box({{}, {length, 0, 0}}, "cable");
  simulation.place_block({}, "plant");
  simulation.place_block({length, 0, 0}, "motor");
  while (state.KeepRunning()) {
    for (const bool is_connected : {false, true}) {
      simulation.place_block({length / 2 + 7, 0, 0}, is_connected ? "cable" : "air");
      simulation.tick();
      if (simulation.power.queries.is_powered({length, 0, 0}) != is_connected)
        state.SkipWithError("The motor state differs from the connection state");
    }
  }
}
BENCHMARK(power_cut_and_repair_line)
    ->RangeMultiplier(10)
    ->Range(1'000, 1'000'000)
    ->Unit(benchmark::kMicrosecond);

/// With a consumer for every ten cables and a charging battery for every hundred.
void power_quiet_tick(benchmark::State& state) {
  PowerBenchmarkSimulation simulation;
  simulation.fill_square({}, state.range(0), "cable");
  simulation.fill_square({0, 1, 0}, state.range(0) / 10, "motor");
  simulation.fill_square({0, -1, 0}, state.range(0) / 100, "plant");
  const Pos battery = simulation.fill_square({0, -2, 0}, state.range(0) / 100, "battery").min;
  simulation.tick();
  while (state.KeepRunning()) simulation.tick();
  const EnergyLevel level = simulation.power.queries.get_energy_level(battery, false);
  if (level.rate <= 0 || level.stored != level.rate * simulation.get_current_tick())
    state.SkipWithError("The battery did not charge at a constant rate");
}
BENCHMARK(power_quiet_tick)->RangeMultiplier(10)->Range(1'000, 1'000'000)->Unit(benchmark::kMicrosecond);

/// One demand changes on each tick, and so does the rate of every battery.
void power_tick_with_batteries(benchmark::State& state) {
  PowerBenchmarkSimulation simulation;
  Random random(1);
  const Box motors = simulation.fill_square({}, state.range(0) * 10, "motor");
  simulation.fill_square({0, -1, 0}, state.range(0), "plant");
  simulation.fill_square({0, 1, 0}, state.range(0), "battery");
  simulation.tick();
  while (state.KeepRunning()) {
    simulation.power.settings.set_job_watts(random.next_pos(motors), NodeType::consumer,
                                            random.next_int(10'000, 100'000));
    simulation.tick();
  }
  const NetworkReport report = simulation.get_network_report({});
  if (report.consumed != report.demand || report.stored == 0)
    state.SkipWithError("The surplus was not stored");
}
BENCHMARK(power_tick_with_batteries)
    ->RangeMultiplier(10)
    ->Range(1'000, 100'000)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace millwright
