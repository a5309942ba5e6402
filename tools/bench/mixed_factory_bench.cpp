// The mixed factory on the server executable, with saving on.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "measurement.hpp"
#include "mixed_factory.hpp"
#include "server_scene.hpp"

namespace millwright {
namespace {

/// Reads the field `name` of /proc/PID/`file`.
double read_process_counter(const ServerFixture& server, std::string_view file, const std::string& name) {
  const std::string text = read_file(fmt::format("/proc/{}/{}", server.process->get_pid(), file));
  return std::stod(text.substr(text.find(name + ':') + name.size() + 1));
}

Client start_factory_scene(const benchmark::State& state, ServerFixture& server, FactoryVariant variant) {
  select_program(state, server);
  return start_mixed_factory(server, static_cast<int>(state.range(1)), variant);
}

void report_factory_state(benchmark::State& state, const ServerFixture& server, Client& client) {
  state.counters["resident_MiB"] = read_process_counter(server, "status", "VmRSS") / 1024;
  if (client.query_integer("status", "jobs") < state.range(1) / 2)
    state.SkipWithError("most machines are idle");
}

/// `tick_ms` is the time of `tick step` for each tick, until the last is on disk.
void mixed_factory_ticks(benchmark::State& state, FactoryVariant variant) {
  constexpr int step_count = 10;
  constexpr int step_tick_count = 20;
  ServerFixture server;
  Client client = start_factory_scene(state, server, variant);
  const auto start_time = BenchmarkClock::now();
  for ([[maybe_unused]] auto iteration : state) {
    for (int step = 0; step < step_count; ++step) client.run(fmt::format("tick step {}", step_tick_count));
  }
  state.counters["tick_ms"] = get_milliseconds_since(start_time) / (step_count * step_tick_count);
  report_factory_state(state, server, client);
}

BENCHMARK_CAPTURE(mixed_factory_ticks, separate, FactoryVariant::separate)
    ->Apply(add_machine_counts_with_release)
    ->Args({0, 1'000'000});
BENCHMARK_CAPTURE(mixed_factory_ticks, grid, FactoryVariant::grid)->Apply(add_machine_counts_with_release);
BENCHMARK_CAPTURE(mixed_factory_ticks, limited, FactoryVariant::limited)
    ->Apply(add_machine_counts_with_release);
BENCHMARK_CAPTURE(mixed_factory_ticks, modded, FactoryVariant::modded)->Apply(add_machine_counts);

// No period is a multiple of a tick, so that commands arrive in every phase of one.
constexpr std::chrono::microseconds busy_period(49'500);
constexpr std::chrono::microseconds occasional_period(893'000);

/// Runs `make_command(index)` every `period` until `end_time`, and returns the sorted latencies in ms.
std::vector<double> measure_latencies(Client& client, std::chrono::microseconds period,
                                      BenchmarkClock::time_point end_time,
                                      const std::function<std::string(int)>& make_command) {
  std::vector<double> latencies;
  const auto start_time = BenchmarkClock::now();
  for (int index = 0; BenchmarkClock::now() < end_time; ++index) {
    std::this_thread::sleep_until(start_time + index * period);
    latencies.push_back(measure_milliseconds([&] { client.run(make_command(index)); }));
  }
  std::ranges::sort(latencies);
  return latencies;
}

void discard_events(const Client& subscriber, BenchmarkClock::time_point end_time) {
  std::vector<char> buffer(1U << 20U);
  while (BenchmarkClock::now() < end_time &&
         recv(subscriber.get_descriptor(), buffer.data(), buffer.size(), 0) > 0) {
  }
  shutdown(subscriber.get_descriptor(), SHUT_RDWR);
}

/// The factory runs in real time. One client edits every `edit_period`, one reads, and one may receive every
/// event.
void run_factory_with_player(benchmark::State& state, std::chrono::microseconds edit_period,
                             bool has_subscriber) {
  // It spans several checkpoints, and all the ticks that `status` summarises.
  const std::chrono::seconds duration(state.range(1) >= 10'000 ? 65 : 1);
  ServerFixture server;
  Client player = start_factory_scene(state, server, FactoryVariant::separate);
  Client reader = server.connect();
  Client subscriber = server.connect();
  if (has_subscriber) subscriber.run("subscribe");
  player.run("tick unfreeze");
  const double initial_written_bytes = read_process_counter(server, "io", "wchar");
  const auto start_time = BenchmarkClock::now();
  const auto end_time = start_time + duration;
  std::vector<double> edits;
  std::vector<double> reads;
  for ([[maybe_unused]] auto iteration : state) {
    const std::jthread subscriber_thread([&] {
      if (has_subscriber) discard_events(subscriber, end_time);
    });
    const std::jthread reader_thread([&] {
      reads = measure_latencies(reader, busy_period, end_time, [](int) { return "getblock 0 1 1"; });
    });
    edits = measure_latencies(player, edit_period, end_time, [](int index) {
      return fmt::format("setblock {} 50 {} stone", index % 100, index / 100);
    });
  }
  state.counters["written_MB_per_s"] = (read_process_counter(server, "io", "wchar") - initial_written_bytes) /
                                       get_milliseconds_since(start_time) / 1000;
  state.counters["edit_median_ms"] = edits[edits.size() / 2];
  state.counters["edit_max_ms"] = edits.back();
  state.counters["read_max_ms"] = reads.back();
  state.counters["tick_ms"] = std::stod(player.query_field("status", "tick_ms.mean"));
  state.counters["tick_max_ms"] = std::stod(player.query_field("status", "tick_ms.max"));
  state.counters["commit_max_ms"] = std::stod(player.query_field("status", "commit_ms.max"));
  if (state.range(0) == 0) {
    state.counters["snapshot_max_ms"] = std::stod(player.query_field("status", "snapshot_ms.max"));
    state.counters["sync_max_ms"] = std::stod(player.query_field("status", "sync_ms.max"));
  }
  report_factory_state(state, server, player);
}

void mixed_factory_with_player(benchmark::State& state) {
  run_factory_with_player(state, busy_period, true);
}
BENCHMARK(mixed_factory_with_player)->Apply(add_machine_counts_with_release);

/// Neither edits nor events cause frequent commits.
void mixed_factory_with_occasional_player(benchmark::State& state) {
  run_factory_with_player(state, occasional_period, false);
}
BENCHMARK(mixed_factory_with_occasional_player)->Apply(add_machine_counts_with_release);

}  // namespace
}  // namespace millwright
