// Durable edits over the socket of the server executable, compared with Redis with `appendfsync always` on a
// Unix socket and the same disk, and with the program that MILLWRIGHT_RELEASED names, if it is set. One
// client loop drives all, in alternating rounds so that all see the same noise.

#include <span>

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/epoll.h>

#include "measurement.hpp"
#include "server_scene.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

constexpr Box region{{0, 0, 0}, {127, 63, 127}};
constexpr std::array blocks{"stone", "dirt", "glass", "oak_log", "sand", "gravel", "bricks", "clay"};

/// Clients that each send a batch of requests, and send the next batch once all replies have arrived. Every
/// reply is one line.
class LoadGenerator {
public:
  /// Every successful reply starts with `success_prefix`.
  LoadGenerator(std::vector<Client> clients, int pipeline_depth, std::string success_prefix)
      : clients_(std::move(clients)),
        pipeline_depth_(pipeline_depth),
        success_prefix_(std::move(success_prefix)),
        progress_(clients_.size()) {
    for (uint32_t index = 0; const Client& client : clients_) {
      epoll_event event{EPOLLIN, {.u32 = index++}};
      epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, client.get_descriptor(), &event);
    }
  }

  void run_batches(std::span<const std::string> batches) {
    const auto start_time = BenchmarkClock::now();
    size_t sent_count = 0;
    for (const Client& client : clients_) client.write(batches[sent_count++]);
    std::array<epoll_event, 64> events{};
    for (size_t completed_count = 0; completed_count < batches.size();) {
      const int ready_count = epoll_wait(epoll_.get(), events.data(), events.size(), -1);
      for (const epoll_event& event : std::span(events).first(std::max(ready_count, 0))) {
        if (!read_replies(event.data.u32)) continue;
        ++completed_count;
        if (sent_count < batches.size()) clients_[event.data.u32].write(batches[sent_count++]);
      }
    }
    seconds += get_seconds_since(start_time);
  }

  double seconds = 0;

private:
  struct ReadProgress {
    int line_count = 0;
    size_t column = 0;
  };

  /// Returns whether the batch of the client at `client_index` is complete.
  bool read_replies(size_t client_index) {
    const ssize_t size = recv(clients_[client_index].get_descriptor(), buffer_.data(), buffer_.size(), 0);
    if (size <= 0) throw Client::ConnectionClosed();
    auto& [line_count, column] = progress_[client_index];
    for (std::string_view remaining(buffer_.data(), size); !remaining.empty();) {
      const size_t length = std::min(remaining.find('\n'), remaining.size() - 1) + 1;
      if (column == 0 && length >= success_prefix_.size() && !remaining.starts_with(success_prefix_))
        throw std::runtime_error(std::string(remaining));
      column = remaining[length - 1] == '\n' ? 0 : length;
      if (column == 0) ++line_count;
      remaining.remove_prefix(length);
    }
    return (line_count %= pipeline_depth_) == 0 && column == 0;
  }

  std::vector<Client> clients_;
  int pipeline_depth_;
  std::string success_prefix_;
  std::vector<ReadProgress> progress_;
  FileDescriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  std::string buffer_ = std::string(1U << 16U, '\0');
};

/// Starts `server`, and connects `client_count` clients to it.
LoadGenerator start_server_load(ServerFixture& server, int64_t client_count, int pipeline_depth) {
  server.start({});
  std::vector<Client> clients;
  while (std::ssize(clients) < client_count) clients.push_back(server.connect());
  return {std::move(clients), pipeline_depth, R"({"ok":true)"};
}

/// Arguments: the clients, the commands that each has in flight, and the commands in a round.
void saved_setblock(benchmark::State& state) {
  const auto pipeline_depth = static_cast<int>(state.range(1));
  ServerFixture server;
  LoadGenerator millwright_load = start_server_load(server, state.range(0), pipeline_depth);
  ServerFixture released_server;
  std::optional<LoadGenerator> released_load;
  if (const char* program = find_released_program()) {
    released_server.program_path = program;
    released_load = start_server_load(released_server, state.range(0), pipeline_depth);
  }
  const std::string redis_socket = server.directory / "redis.sock";
  const Process redis({"redis-server", "--port", "0", "--unixsocket", redis_socket, "--dir",
                       server.directory.get_path(), "--save", "", "--appendonly", "yes", "--appendfsync",
                       "always"});
  if (!redis.wait_for_output("ready to accept")) return state.SkipWithError("redis-server did not start");
  std::vector<Client> redis_clients;
  while (std::ssize(redis_clients) < state.range(0)) redis_clients.emplace_back(connect_unix(redis_socket));
  LoadGenerator redis_load(std::move(redis_clients), pipeline_depth, "+OK");

  Random random(1);
  bool is_release_first = false;
  std::vector<bool> placed(region.get_volume());
  for ([[maybe_unused]] auto iteration : state) {
    std::vector<std::string> commands(state.range(2) / pipeline_depth);
    std::vector<std::string> redis_commands(commands.size());
    for (int64_t index = 0; index < state.range(2); ++index) {
      const Pos pos = random.next_pos(region);
      const std::string key = to_text(pos);
      const std::string_view block = random.choose(blocks);
      placed[region.get_index(pos)] = true;
      commands[index / pipeline_depth] += fmt::format("setblock {} {}\n", key, block);
      redis_commands[index / pipeline_depth] +=
          fmt::format("*3\r\n$3\r\nSET\r\n${}\r\n{}\r\n${}\r\n{}\r\n", key.size(), key, block.size(), block);
    }
    // Of two equal programs, the one that runs first is about 4% slower.
    is_release_first = !is_release_first;
    if (released_load && is_release_first) released_load->run_batches(commands);
    const double seconds_before = millwright_load.seconds;
    millwright_load.run_batches(commands);
    state.SetIterationTime(millwright_load.seconds - seconds_before);
    if (released_load && !is_release_first) released_load->run_batches(commands);
    redis_load.run_batches(redis_commands);
  }

  const auto total = static_cast<double>(state.iterations() * state.range(2));
  state.counters["per_commit"] =
      total / static_cast<double>(server.connect().query_integer("status", "commits"));
  state.counters["ours_per_s"] = total / millwright_load.seconds;
  state.counters["redis_per_s"] = total / redis_load.seconds;
  state.counters["ratio"] = redis_load.seconds / millwright_load.seconds;
  if (released_load) state.counters["times_released"] = released_load->seconds / millwright_load.seconds;
  // Starting again kills the server.
  if (server.start().query_integer("status", "blocks") != std::ranges::count(placed, true))
    state.SkipWithError("blocks were lost");
}
BENCHMARK(saved_setblock)
    ->ArgNames({"clients", "in_flight", "round"})
    ->Args({1, 1000, 200'000})
    ->Args({50, 1, 20'000})
    ->Args({1, 1, 2000})
    ->Iterations(6)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

/// Reloads many multiblock definitions, one of them changed, while the clock runs, and counts the late ticks.
void reload_one_changed(benchmark::State& state) {
  const auto format_definition = [](int64_t number, int64_t priority) {
    return fmt::format(R"({{"layers":[["CCC","CCC","CCC"],["CCC","C C","COC"],["CCC","CCC","CCC"]],
                           "keys":{{"C":"a:casing","O":"a:core{}"}},"core":"O","priority":{}}})",
                       number, priority);
  };
  ServerFixture server;
  for (int64_t number = 0; number < state.range(0); ++number) {
    server.define(fmt::format("a/multiblocks/m{}.json", number), format_definition(number, 0));
  }
  Client client = server.start({});
  const int64_t initial_late_ticks = client.query_integer("status", "late_ticks");
  Client probe = server.connect();
  double longest_pause_ms = 0;
  for (int64_t priority = 0; [[maybe_unused]] auto iteration : state) {
    server.define("a/multiblocks/m0.json", format_definition(0, ++priority));
    client.send_line("reload");
    for (char byte = 0; recv(client.get_descriptor(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0; usleep(500)) {
      longest_pause_ms = std::max(longest_pause_ms, measure_milliseconds([&] { probe.run("tick query"); }));
    }
    if (get_field(client.read_reply(), "data.changed") != R"(["a:m0"])")
      state.SkipWithError("the reload did not report a:m0 as changed");
  }
  state.counters["late_ticks"] =
      static_cast<double>(client.query_integer("status", "late_ticks") - initial_late_ticks);
  state.counters["longest_pause_ms"] = longest_pause_ms;
  state.counters["memory_MiB"] = static_cast<double>(client.query_integer("status", "memory") >> 20U);
}
BENCHMARK(reload_one_changed)
    ->Arg(1000)
    ->Arg(10'000)
    ->Iterations(5)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace millwright
