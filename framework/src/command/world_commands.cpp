#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/world_replies.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

Result<Value> handle_status(Call& call) {
  Object data = Object().with("tick", call.simulation.get_current_tick());
  data.append(describe_world_counts(call.commands));
  data.add("version", MILLWRIGHT_VERSION);
  for (const auto& add_fields : call.commands.status_providers) add_fields(data);
  return data;
}

Result<Value> handle_say(Call& call) {
  const std::string_view text = call.get_text(0);
  auto write_log = [&simulation = call.simulation, line = "[say] " + escape_control_characters(text)] {
    simulation.log(LogLevel::info, line);
  };
  if (call.simulation.is_in_request()) {
    call.simulation.queue_callback(CallbackPhase::before_commit, {}, std::move(write_log));
  } else {
    write_log();
  }
  call.simulation.raise_event(EventKind::said, world_bounds, [&] { return MessageEvent{std::string(text)}; });
  return Object().with("text", text);
}

}  // namespace

void add_world_commands(Commands& commands) {
  commands.add({.syntax = "status",
                .help = "Counts what the world holds, and shows how the server is doing.",
                .access = Access::read_only,
                .run = handle_status});
  commands.add(
      {.syntax = "digest",
       .help = "Hashes all saved state. The same commands give the same digest, restarts or not.",
       .feedback = "{digest}",
       .access = Access::read_only,
       .run = [](Call& call) { return Value(Object().with("digest", to_text(call.simulation.digest()))); }});
  commands.add({.syntax = "say TEXT",
                .help = "Writes a line to the log and raises the event `said`.",
                .feedback = "{text}",
                .run = handle_say});
}

}  // namespace millwright
