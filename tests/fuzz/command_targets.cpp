// What a client sends.

#include "command/render.hpp"
#include "command/request.hpp"
#include "core/json.hpp"
#include "fuzz/demo_pack.hpp"
#include "fuzz/targets.hpp"
#include "server/in_memory_world.hpp"
#include "server/rcon.hpp"
#include "server/server.hpp"

#include "support/demo_commands.hpp"
#include "support/nbt_bytes.hpp"

namespace millwright {
namespace {

/// Large boxes and long tick counts are valid, but would only slow each run down.
bool is_slow_command(std::string_view line) {
  const auto contains_name = [&](std::string_view name) { return line.find(name) != std::string_view::npos; };
  const auto has_digits = [&](int count) {
    return !std::ranges::search_n(line, count, true, {}, [](char c) { return c >= '0' && c <= '9'; }).empty();
  };
  return (std::ranges::any_of(make_names("fill", "clone", "getblocks"), contains_name) && has_digits(3)) ||
         (contains_name("tick") && has_digits(5));
}

const std::shared_ptr<const Definitions>& get_demo_definitions() {
  static const auto definitions = [] {
    Diagnostics diagnostics;
    return create_standard_loader().load(get_demo_packs(), diagnostics);
  }();
  return definitions;
}

void check_command_reply(const Reply& reply, Caller caller) {
  std::string text;
  caller.format = Format::text;
  render_reply(reply, caller, *get_demo_definitions(), text);
  require_invariant(text.find("\n\n") == text.size() - 2,
                    "a text reply must contain an empty line only at its end");
  std::string json;
  caller.format = Format::json;
  render_reply(reply, caller, *get_demo_definitions(), json);
  require_invariant(json.find('\n') == json.size() - 1 && parse_json(json).value,
                    "a JSON reply must be one line of valid JSON");
}

/// Returns whether it succeeded.
bool run_command_line(InMemoryWorld& world, std::string_view line) {
  const Hash digest_before = world.simulation.digest();
  Caller caller(3);
  caller.origin = Pos{};
  const Reply reply = world.commands.run(caller, line);
  const bool runs_nested_commands =
      reply.command && contains(make_names("function", "expect"), reply.command->parsed_syntax.name);
  require_invariant(reply.result || runs_nested_commands || world.simulation.digest() == digest_before,
                    "a failed command must not change the digest");
  check_command_reply(reply, caller);
  return reply.result.has_value();
}

/// Returns whether it succeeded.
bool run_request_line(InMemoryWorld& world, std::string_view line) {
  const Hash digest_before = world.simulation.digest();
  Caller caller(3);
  const Reply reply = world.commands.run(caller, line);
  const std::optional<Value> json = parse_json(reply.request_json).value;
  require_invariant(json && json->find("ok") != nullptr && reply.request_json.find('\n') == std::string::npos,
                    "the reply to a request must be one line of JSON with ok");
  require_invariant(reply.result || reply.result.error().code() != "failed", "a request must not throw");
  CommandRequest request;
  const bool is_dry_run = request.parse(line) && request.is_dry_run;
  const bool is_applied = reply.result && json->find("replayed") == nullptr && !is_dry_run;
  require_invariant(is_applied || world.simulation.digest() == digest_before,
                    "a failed, replayed or dry request must not change the digest");
  return reply.result.has_value();
}

/// The built demo, in which every command that cannot be rolled back is rejected.
struct RunningDemo : InMemoryWorld {
  RunningDemo() {
    load_definitions(get_demo_definitions());
    for (const char* line : {"function demo:build", "tick step"})
      require_invariant(run_command_line(*this, line), "the demo must build and tick");
    commands.check_write_allowed = [](const RegisteredCommand& command) -> Result<> {
      if (command.is_transactional) return {};
      return fail<"not_fuzzed", "This command is left to the target 'sessions'">();
    };
  }
};

/// Building a world takes far longer than a command, so all inputs share one, and each is rolled back.
bool run_commands(std::string_view input) {
  static RunningDemo world;
  if (is_blank_or_comment(input) || is_request_line(input) || is_slow_command(input)) return false;
  const Hash digest_before = world.simulation.digest();
  bool is_accepted = true;
  world.simulation.apply_change([&]() -> Result<> {
    for (const std::string_view line : split(input, '\n')) {
      if (!is_blank_or_comment(line) && !is_request_line(line)) is_accepted &= run_command_line(world, line);
    }
    return fail<"fuzzed", "The input is rolled back">();
  });
  require_invariant(world.simulation.digest() == digest_before, "a rollback must restore the digest");
  return is_accepted;
}

/// A seed includes the few preceding commands whose effects it needs.
Seeds create_command_seeds() {
  Seeds seeds{R"(["setblock", 1, 2, 3, "stone[facing=up]", "by=A B"])",
              "multiblock export -1 1 -1 1 4 1 as=lua", "assembly export 1 as=cpp", "help power",
              "setblock 0 2 -1 air by=a\nhistory undo actor=a"};
  constexpr size_t max_line_count = 4;
  std::vector<std::string_view> lines = split(demo_command_lines, '\n');
  std::ranges::copy(split(demo_report_lines, '\n'), std::back_inserter(lines));
  for (size_t end = 1; end <= lines.size(); ++end) {
    if (lines[end - 1].starts_with("tick")) continue;
    const auto join_lines = [&](size_t count) { return join(std::span(lines).first(end).last(count), "\n"); };
    size_t line_count = 1;
    while (line_count < std::min(end, max_line_count) && !run_commands(join_lines(line_count))) ++line_count;
    seeds.push_back(join_lines(line_count));
  }
  return seeds;
}

/// Runs commands and requests in a new world, so that ticks and commits are covered too.
bool run_session(std::string_view input) {
  InMemoryWorld world;
  world.load_definitions(get_demo_definitions());
  bool is_accepted = true;
  for (const std::string_view line : split(input, '\n')) {
    if (is_blank_or_comment(line) || is_slow_command(line)) continue;
    is_accepted &= is_request_line(line) ? run_request_line(world, line) : run_command_line(world, line);
  }
  return is_accepted;
}

/// Parses without a world, and so runs far more inputs than run_session.
bool run_request_parser(std::string_view input) {
  CommandRequest request;
  const bool is_valid = request.parse(input.substr(0, input.find('\n'))).has_value();
  for (const Value& value : {request.id.value_or(Value()), request.memo}) {
    const std::string json = to_json(value);
    require_invariant(json.find('\n') == std::string::npos && parse_json(json).value,
                      "an id or a memo must be written as one line of valid JSON");
  }
  require_invariant(!is_valid || request.client.empty() == (request.sequence == 0),
                    "a request must have both client and sequence, or neither");
  if (is_valid) request.hash_commands();
  return is_valid;
}

Seeds create_request_seeds() {
  const std::string numbered =
      R"({"client": "a", "sequence": 1, "memo": {"n": [1.5]}, "commands": [["setblock", 0, 0, 0, "sand", "if=air"]]})";
  return {
      R"({"id": 7, "by": "alice", "dry_run": true, "commands": ["fill 0 0 0 3 3 3 stone", "digest"]})",
      R"({"commands": ["stream create s block", "setblock 0 0 0 sand", "stream read s since=0 wait=1"]})",
      R"({"id": "\u00e9\ud83d\ude00", "memo": [-1e3, null], "commands": [["say", "a\nb", true], "expect block == minecraft:air run getblock 0 0 0"]})",
      R"({"by": "a", "commands": ["function demo:build", "fill 0 0 0 20 5 20 air by=b", "history list since=1h", "history undo actor=b"]})",
      join(std::array<std::string, 3>{numbered, numbered,
                                      R"({"commands": ["client log a", "client ack a 1"]})"},
           "\n")};
}

Seeds create_session_seeds() {
  Seeds seeds = create_request_seeds();
  for (const auto& [path, text] : get_demo_packs().all.front().files) {
    if (path.find("function/test/") != std::string::npos) seeds.push_back(text);
  }
  return seeds;
}

struct RecordingStream : Stream {
  void send_bytes(std::string bytes) override { sent += bytes; }
  size_t get_unsent_bytes() const override { return 0; }
  void schedule_receive() override {}
  void close_after_flush() override { open = false; }
  void close() override { open = false; }
  void close_on_hangup() override {}

  std::string sent;
  bool open = true;
};

/// Delivers `input` in small chunks, without a socket.
bool run_rcon(std::string_view input) {
  if (is_slow_command(input)) return false;
  EventLoop loop;
  Simulation simulation;
  Commands commands(simulation);
  Worker worker;
  CommitScheduler saver(loop);
  TaskScheduler tasks(loop, worker);
  SessionManager sessions(loop, commands, saver, tasks);
  RecordingStream stream;
  const auto protocol = create_rcon_protocol_factory(loop, sessions, {.password = "secret"})(stream);
  size_t consumed = 0;
  for (size_t received = 0; stream.open && received < input.size();) {
    received = std::min(input.size(), received + 7);
    for (size_t previous_consumed = SIZE_MAX;
         stream.open && std::exchange(previous_consumed, consumed) != consumed;) {
      std::string_view pending = input.substr(consumed, received - consumed);
      protocol->receive_input(pending, received == input.size());
      consumed = received - pending.size();
    }
  }
  require_invariant(stream.sent.empty() || input.find("secret") != std::string_view::npos,
                    "an unauthenticated client must get no immediate reply");
  return consumed == input.size() && !stream.sent.empty();
}

Seeds create_rcon_seeds() {
  const auto encode_packet = [](int type, const std::string& body) {
    std::string bytes;
    for (const int64_t field : {std::ssize(body) + 10, int64_t{7}, int64_t{type}}) {
      const std::string big_endian = nbt_bytes::encode_integer(field, 4);
      bytes.append(big_endian.rbegin(), big_endian.rend());
    }
    return bytes + body + std::string(2, '\0');
  };
  return {encode_packet(3, "secret") + encode_packet(2, "help") + encode_packet(0, ""),
          encode_packet(3, "secret") + encode_packet(2, "gétblock 0")};
}

}  // namespace

const FuzzTarget commands_target{"commands", run_commands, create_command_seeds};
const FuzzTarget sessions_target{"sessions", run_session, create_session_seeds};
const FuzzTarget request_parser_target{"request_parser", run_request_parser, create_request_seeds};
const FuzzTarget rcon_target{"rcon", run_rcon, create_rcon_seeds};

}  // namespace millwright
