// The commands that act on a world, one at a time, through each interface, in a world with copies of the
// demo.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "datapack/pack.hpp"
#include "measurement.hpp"
#include "millwright/millwright.h"
#include "millwright/server/server.hpp"
#include "server/in_memory_world.hpp"

#include "support/demo_commands.hpp"
#include "support/http_client.hpp"
#include "support/rcon_client.hpp"

namespace millwright {
namespace {

/// The demo grows, so a comparison with a release sets MILLWRIGHT_BENCH_PACKS to the packs of that release.
const char* get_demo_packs() {
  const char* path = std::getenv("MILLWRIGHT_BENCH_PACKS");
  return path != nullptr ? path : SOURCE_DIR "/datapacks";
}

constexpr std::string_view success_prefix = R"({"ok":true)";

/// `try_run_line` runs a line and returns whether it succeeded. The reported time is the total of all lines,
/// and the label lists the slowest.
void measure_commands(benchmark::State& state, std::string_view lines,
                      const std::function<bool(const std::string&)>& try_run_line) {
  const auto run_line = [&](std::string_view line) {
    if (!try_run_line(std::string(line))) throw std::runtime_error(std::string(line) + " failed");
  };
  run_line("function demo:build");
  for (int copy = 1; copy < state.range(0); ++copy)
    run_line(fmt::format("clone -13 0 -27 20 4 10 {} 0 {}", copy % 32 * 48 + 48, copy / 32 * 48));
  run_line("tick step");
  std::vector<std::pair<double, std::string_view>> times;
  for (const std::string_view line : split(lines, '\n')) times.emplace_back(0, line);
  for ([[maybe_unused]] const auto iteration : state) {
    for (auto& [total, line] : times) {
      const auto start_time = BenchmarkClock::now();
      run_line(line);
      total += get_seconds_since(start_time) * 1e6;
    }
  }
  std::ranges::sort(times, std::greater());
  state.counters["median_us"] = {times[times.size() / 2].first, benchmark::Counter::kAvgIterations};
  std::vector<std::string> slowest;
  for (const auto& [total, line] : std::span(times).first(4))
    slowest.push_back(fmt::format("{}: {:.0f} us", line, total / static_cast<double>(state.iterations())));
  state.SetLabel(join(slowest));
}

/// Runs each line after `line_prefix`.
void measure_with_packs(benchmark::State& state, std::string_view lines,
                        const std::vector<std::string>& pack_paths, const std::string& line_prefix) {
  Diagnostics diagnostics;
  const Packs packs = read_packs(pack_paths, {}, diagnostics);
  InMemoryWorld world;
  world.load_definitions(create_standard_loader().load(packs, diagnostics));
  Caller caller(3);
  measure_commands(state, lines, [&](const std::string& line) {
    // A script may not run a tick.
    return world.commands.run(caller, line.starts_with("tick") ? line : line_prefix + line)
        .result.has_value();
  });
}

void measure_in_process(benchmark::State& state, std::string_view lines) {
  measure_with_packs(state, lines, {get_demo_packs()}, "");
}

void measure_from_lua(benchmark::State& state, std::string_view lines) {
  const TempDirectory directory;
  write_file(directory / "relay/data/relay/scripts/relay.lua",
             R"(millwright.command("relay TEXT", function(line) millwright.run(line) end))");
  measure_with_packs(state, lines, {get_demo_packs(), directory / "relay"}, "relay ");
}

void measure_through_c_api(benchmark::State& state, std::string_view lines) {
  const TempDirectory directory;
  const char* packs = get_demo_packs();
  mw_world* world = nullptr;
  if (mw_open_world(directory.get_path().c_str(), &packs, 1, &world) != MW_OK)
    return state.SkipWithError(mw_get_last_error());
  const std::unique_ptr<mw_world, decltype(&mw_close_world)> owner(world, mw_close_world);
  measure_commands(state, lines, [&](const std::string& line) {
    const char* reply = nullptr;
    return mw_execute(world, line.c_str(), &reply) == MW_OK &&
           std::string_view(reply).starts_with(success_prefix);
  });
}

void measure_over_http(benchmark::State& state, std::string_view lines) {
  ServerFixture server;
  server.command_prefix = {"env", "MILLWRIGHT_API_TOKENS=3:sesame"};
  HttpClient client(start_with_http(server, {"--frozen", "--datapacks", get_demo_packs()}));
  measure_commands(state, lines, [&](const std::string& line) {
    return client.post_command(line).body.starts_with(success_prefix);
  });
}

void measure_over_socket(benchmark::State& state, std::string_view lines) {
  ServerFixture server;
  Client client = server.start({"--frozen", "--datapacks", get_demo_packs()});
  measure_commands(state, lines, [&](const std::string& line) {
    client.send_line(line);
    return client.read_line().starts_with(success_prefix);
  });
}

void measure_over_rcon(benchmark::State& state, std::string_view lines) {
  ServerFixture server;
  RconClient client(start_with_rcon(server, {"--frozen", "--datapacks", get_demo_packs()}));
  client.log_in();
  measure_commands(state, lines, [&](const std::string& line) {
    client.send_packet({1, 2, line});
    client.send_packet({2, 0, ""});
    const bool succeeded = !client.read_packet().body.starts_with("Error");
    while (client.read_packet().id != 2) continue;
    return succeeded;
  });
}

/// Registers a scene for `lines` through each interface. Their names start with `prefix`.
bool register_command_scenes(const std::string& prefix, std::string_view lines) {
  for (const auto& [name, measure] :
       {std::pair("in_process", &measure_in_process), std::pair("from_lua", &measure_from_lua),
        std::pair("through_c_api", &measure_through_c_api), std::pair("over_http", &measure_over_http),
        std::pair("over_socket", &measure_over_socket), std::pair("over_rcon", &measure_over_rcon)}) {
    auto* scene = benchmark::RegisterBenchmark((prefix + name).c_str(), measure, lines);
    scene->Arg(1)->Arg(100)->Arg(1000)->Iterations(20)->UseRealTime()->Unit(benchmark::kMillisecond);
  }
  return true;
}
[[maybe_unused]] const bool are_command_scenes_registered =
    register_command_scenes("commands_", demo_command_lines) &&
    register_command_scenes("reports_", demo_report_lines);

}  // namespace
}  // namespace millwright
