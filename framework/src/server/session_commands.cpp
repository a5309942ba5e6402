#include "command/commands.hpp"
#include "server/session_manager.hpp"

namespace millwright {
namespace {

Object describe_subscription(EventKinds kinds) {
  Array events;
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    if (kinds[kind]) events.emplace_back(static_cast<EventKind>(kind));
  }
  return Object().with("events", std::move(events));
}

Result<Value> subscribe_to_stream(const Call& call, Session& session) {
  if (call.has(0) || call.has("from") || call.has("to"))
    return fail<"usage.stream", "stream= goes with no prefix or region; the stream has its own">();
  const std::string_view name = call.get_text("stream");
  return session.follow_stream(name, call.find<int64_t>("since")).map([&](int64_t position) {
    const EventStream& stream = **call.simulation.get_system<EventStreams>().require_stream(name);
    return Value(describe_subscription(stream.kinds).with("stream", name).with("since", position));
  });
}

Result<Value> run_subscribe(Call& call) {
  const auto session = require_session(call);
  if (!session) return fail(session);
  if (call.has("stream")) return subscribe_to_stream(call, **session);
  if (call.has("since")) return fail<"usage.since", "since= goes only with stream=">();
  const auto kinds = find_events_by_prefixes(call.find<WordSpan>(0).value_or(WordSpan()));
  if (!kinds) return fail(kinds);
  const auto region = call.get_region();
  if (!region) return fail(region);
  return (*session)->subscribe(*kinds, *region).map([&] { return Value(describe_subscription(*kinds)); });
}

/// Returns a command handler that only applies `setter` to the caller's session.
auto create_session_setter(void (*setter)(Session&)) {
  return [setter](Call& call) {
    return require_session(call).map([&](Session* session) {
      setter(*session);
      return Value(Object());
    });
  };
}

}  // namespace

void add_session_commands(Commands& commands) {
  commands.add(
      {.syntax = "subscribe [PREFIX...] [from=X,Y,Z] [to=X,Y,Z] [stream=STREAM] [since=N]",
       .help =
           "Adds events, all or those named, anywhere or in a region, to this connection as lines of JSON. "
           "With `stream`, that stream's events after `since`.",
       .feedback = "Subscribed to {events}",
       .access = Access::read_only,
       .is_transactional = false,
       .run = run_subscribe});
  commands.add({.syntax = "unsubscribe",
                .help = "Ends this connection's events.",
                .access = Access::read_only,
                .level = 0,
                .is_transactional = false,
                .run = create_session_setter([](Session& session) { session.unsubscribe(); })});
  commands.add(
      {.syntax = "envelope",
       .help =
           "Wraps each reply in one line of JSON with `ok` and `text`, and reports `progress` on long work.",
       .access = Access::read_only,
       .level = 0,
       .is_transactional = false,
       .run = create_session_setter([](Session& session) { session.envelope_enabled = true; })});
}

Result<Session*> require_session(Call& call) {
  if (auto* session = dynamic_cast<Session*>(&call.caller)) return session;
  return fail<"unavailable", "Only a connected client can run this command, not a function or a script">();
}

}  // namespace millwright
