// Single commands and ticks that affect every machine of a world, on the server executable.

#include <fmt/core.h>

#include "measurement.hpp"
#include "server_scene.hpp"

namespace millwright {
namespace {

void define_lamp_recipe(ServerFixture& server, int watts) {
  server.define(
      "t/machine_recipes/shine.json",
      fmt::format(R"({{"machine":"t:lamp","ticks":1000,"watts":{},"outputs":{{"t:light":1}}}})", watts));
}

/// The machines are single blocks that form a sheet, and one producer feeds them all. Each counter is the
/// time until the replies have arrived, and so until the change is on disk.
void every_machine_at_once(benchmark::State& state) {
  ServerFixture server;
  select_program(state, server);
  server.define("t/blocks/lamp.json", R"({"power":{"nodes":[{"type":"consumer"}]},"store":{"capacity":9}})");
  server.define("t/blocks/plant.json", R"({"power":{"nodes":[{"type":"producer"}]}})");
  server.define("t/multiblocks/lamp.json", R"({"layers":["L"],"keys":{"L":"t:lamp"},"core":"L"})");
  define_lamp_recipe(server, 1);
  Client client = server.start();
  const auto measure_commands = [&](const char* counter, std::initializer_list<std::string> commands) {
    const auto start_time = BenchmarkClock::now();
    for (const std::string& command : commands) client.run(command);
    state.counters[counter] = get_milliseconds_since(start_time);
  };
  const std::string sheet = fmt::format("fill 0 0 0 {} 0 99 ", state.range(1) / 100 - 1);
  const std::string power_on = fmt::format("power set -1 0 0 watts={}", state.range(1) * 2);
  client.run("setblock -1 0 0 t:plant");
  for ([[maybe_unused]] auto iteration : state) {
    measure_commands("build_ms", {sheet + "t:lamp", "tick step 2"});
    client.run("save");
    measure_commands("power_returns_ms", {power_on, "tick step"});
    if (client.query_field("machine info 0 0 99", "state") != "running")
      state.SkipWithError("power did not return");
    measure_commands("power_fails_ms", {"power set -1 0 0 watts=0", "tick step"});
    define_lamp_recipe(server, 2);
    measure_commands("reload_ms", {"reload"});
    measure_commands("remove_ms", {sheet + "air"});
    if (state.range(0) != 0) continue;
    measure_commands("undo_ms", {"history undo"});
    if (client.query_integer("status", "jobs") != state.range(1)) state.SkipWithError("the undo lost jobs");
  }
}
BENCHMARK(every_machine_at_once)->Apply(add_machine_counts_with_release);

}  // namespace
}  // namespace millwright
