// The cost of recording history, and of searching it.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "machinery/standalone_world.hpp"
#include "simulation/history/history.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

Value run_history_command(StandaloneWorld& world, std::string_view line) {
  Caller caller(3);
  return world.commands.run(caller, line).result.value();
}

/// Runs `lines` repeatedly, with history on if the scene's argument is 1.
void measure_recorded_commands(benchmark::State& state, const std::vector<std::string>& lines) {
  const bool is_recorded = state.range(0) != 0;
  StandaloneWorld world;
  History& history = world.simulation.get_history();
  const auto read_clock = [] {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  };
  history.set_options({.max_bytes = is_recorded ? size_t{128} << 20U : 0, .read_clock = read_clock});
  size_t index = 0;
  for ([[maybe_unused]] const auto iteration : state)
    run_history_command(world, lines[index++ % lines.size()]);
  if ((history.get_log().get_next_id() > 1) != is_recorded)
    state.SkipWithError("Unexpected number of entries");
}

void history_setblock(benchmark::State& state) {
  std::vector<std::string> lines;
  lines.reserve(1U << 16U);
  for (const char* block : {"stone", "dirt"}) {
    Box{{}, {31, 31, 31}}.for_each(
        [&](Pos pos) { lines.push_back(fmt::format("setblock {} {} by=alice", to_text(pos), block)); });
  }
  measure_recorded_commands(state, lines);
}
BENCHMARK(history_setblock)->Arg(0)->Arg(1);

void history_fill(benchmark::State& state) {
  measure_recorded_commands(state, {"fill 0 0 0 99 99 99 stone", "fill 0 0 0 99 99 99 dirt"});
}
BENCHMARK(history_fill)->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);

/// The entries are scattered over 20,000 x 20,000 blocks, so that the bounds of every page cover every
/// region. The arguments are the number of entries, and the width of the region.
void history_region_lookup(benchmark::State& state) {
  StandaloneWorld world;
  History& history = world.simulation.get_history();
  history.set_options({.max_bytes = SIZE_MAX});
  const int width = static_cast<int>(state.range(1));
  const Box region{{100, 0, 100}, {99 + width, 15, 99 + width}};
  Random random(1);
  int64_t match_count = 0;
  for (int64_t index = 0; index < state.range(0); ++index) {
    const Pos pos = random.next_pos({{-10'000, 0, -10'000}, {10'000, 63, 10'000}});
    match_count += region.contains(pos) ? 1 : 0;
    history.get_log().append_entry({.bounds = Box::from_pos(pos), .actor = "alice", .command = {"setblock"}});
  }
  const std::string line = fmt::format("history list from=100,0,100 to={0},15,{0}", region.max.x);
  for ([[maybe_unused]] const auto iteration : state) {
    if (*run_history_command(world, line).find("count")->get<int64_t>() !=
        std::min<int64_t>(match_count, 1000))
      state.SkipWithError("Unexpected number of entries");
  }
}
BENCHMARK(history_region_lookup)
    ->ArgsProduct({{100'000, 10'000'000}, {16, 200, 2000}})
    ->Iterations(20)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace millwright
