#include "command/stream_commands.hpp"

#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/event_json.hpp"
#include "command/stepped_read.hpp"
#include "core/json.hpp"
#include "simulation/event_streams.hpp"

namespace millwright {
namespace {

constexpr int64_t default_stream_read_limit = 1000;
/// More events than this are decoded on another thread.
constexpr int64_t max_short_stream_read = 1024;
constexpr int64_t max_wait_seconds = 300;

EventStreams& get_event_streams(const Call& call) {
  return call.simulation.get_system<EventStreams>();
}

int64_t get_stream_read_limit(const Call& call) {
  return call.find<int64_t>("limit").value_or(default_stream_read_limit);
}

Value describe_stream(std::string_view name, const EventStream& stream) {
  Object data = Object().with("name", name);
  data.add("prefixes", stream.prefixes.empty() ? Array() : to_array(split(stream.prefixes, ' ')));
  if (stream.region != world_bounds) data.add("min", stream.region.min).add("max", stream.region.max);
  data.add("first", stream.dropped_sequence + 1).add("last", stream.last_sequence);
  data.add("bytes", stream.byte_count).add("max_bytes", stream.max_bytes);
  return data;
}

/// Copies up to `limit` events after `since`. The result decodes them.
SnapshotRead copy_stream_events(const EventStreams& streams, const std::string& name,
                                std::optional<int64_t> since, int64_t limit) {
  const auto position = streams.check_position(name, since);
  if (!position) return [failure = fail(position)]() -> Result<Value> { return failure; };
  const int64_t last = (*streams.require_stream(name))->last_sequence;
  const int64_t next = *position + std::min(limit, last - *position);
  std::string lines;
  for (int64_t sequence = *position + 1; sequence <= next; ++sequence) {
    streams.append_event_json(name, sequence, lines);
    lines += '\n';
  }
  return [next, last, lines = std::move(lines)]() -> Result<Value> {
    std::vector<std::string_view> events = split(lines, '\n');
    events.pop_back();
    return Object()
        .with("events", to_array(events, [](std::string_view event) { return parse_json(event).value; }))
        .with("next", next)
        .with("last", last);
  };
}

SnapshotRead snapshot_stream_read(Call& call) {
  return copy_stream_events(get_event_streams(call), std::string(call.get_text(0)),
                            call.find<int64_t>("since"), get_stream_read_limit(call));
}

/// Returns the number of events that `stream read` would give.
Result<int64_t> count_readable_events(const Call& call) {
  const EventStreams& streams = get_event_streams(call);
  return streams.check_position(call.get_text(0), call.find<int64_t>("since")).map([&](int64_t position) {
    return std::min(get_stream_read_limit(call),
                    (*streams.require_stream(call.get_text(0)))->last_sequence - position);
  });
}

Result<Value> handle_stream_read(Call& call) {
  const Decimal wait = call.find<Decimal>("wait").value_or(Decimal());
  if (wait < Decimal() || wait > Decimal(max_wait_seconds))
    return fail<"invalid_argument.wait", "wait must be from 0 to {0} seconds, not {1}">(max_wait_seconds,
                                                                                        wait);
  const int64_t limit = get_stream_read_limit(call);
  if (wait == Decimal() || limit == 0 || !can_interleave(call) || count_readable_events(call) != 0)
    return snapshot_stream_read(call)();
  const int64_t last = (*get_event_streams(call).require_stream(call.get_text(0)))->last_sequence;
  call.task =
      std::make_unique<StreamWaitTask>(call.simulation, call.get_text(0), last, limit,
                                       std::chrono::milliseconds(static_cast<int64_t>(wait.to_units(1000))));
  return Value();
}

Result<Value> handle_stream_create(Call& call) {
  const auto region = call.get_region();
  if (!region) return fail(region);
  EventStreams& streams = get_event_streams(call);
  const std::string_view name = call.get_text(0);
  return streams
      .create_stream(name, call.find<WordSpan>(1).value_or(WordSpan()), *region,
                     call.find<int64_t>("max_bytes").value_or(EventStreams::max_retained_bytes))
      .map([&] { return describe_stream(name, **streams.require_stream(name)); });
}

Result<Value> handle_stream_list(Call& call) {
  return call.paginate("streams", get_event_streams(call).get_streams(),
                       [](const auto& entry) { return describe_stream(entry.first, entry.second); });
}

Result<Value> handle_stream_remove(Call& call) {
  return get_event_streams(call).remove_stream(call.get_text(0)).map([&] {
    return Value(Object().with("name", call.get_text(0)));
  });
}

void add_stream_placeholders(Commands& commands) {
  using Type = Placeholder::Type;
  constexpr auto event_names = get_enum_names(EventKind{});
  commands.add_placeholder(
      "PREFIX", {Type::word, "The start of the names of events, such as `assembly`.",
                 [=] { return std::vector<std::string>(event_names.begin(), event_names.end()); }});
  const auto list_stream_names = [&streams = commands.get_simulation().get_system<EventStreams>()] {
    std::vector<std::string> names;
    names.reserve(streams.get_streams().size());
    for (const auto& [name, stream] : streams.get_streams()) names.push_back(name);
    return names;
  };
  commands.add_placeholder("STREAM", {Type::word, "The name of an event stream.", list_stream_names});
  commands.add_placeholder("SECONDS", {Type::decimal, "Seconds, from 0 to 300."});
  commands.add_placeholder(
      "BYTES", {Type::integer, "Bytes, from 1 to 16,777,216.", {}, 1, EventStreams::max_retained_bytes});
}

}  // namespace

std::optional<Result<Value>> StreamWaitTask::run_step() {
  return copy_stream_events(simulation.get_system<EventStreams>(), stream_name, since, limit)();
}

void add_stream_commands(Commands& commands) {
  commands.get_simulation().get_system<EventStreams>().write_event = write_event_json;
  add_stream_placeholders(commands);
  commands.add({.syntax = "stream create NAME [PREFIX...] [from=X,Y,Z] [to=X,Y,Z] [max_bytes=BYTES]",
                .help = "Saves and numbers events from now on: all or those named, anywhere or in a region.",
                .feedback = "Created the stream {name}",
                .run = handle_stream_create});
  commands.add(
      {.syntax = "stream read STREAM [since=N] [limit=N] [wait=SECONDS]",
       .help = "Gives a stream's events after `since`. With `wait`, it waits that long for the first.",
       .feedback = "Read through {next} of {last}",
       .access = Access::read_only,
       .waits_for_commit = true,
       .run = handle_stream_read,
       .is_long_running =
           [](const Call& call) { return count_readable_events(call).value_or(0) > max_short_stream_read; },
       .take_snapshot = snapshot_stream_read});
  commands.add({.syntax = "stream list [limit=N] [offset=N]",
                .help = "Lists the streams, with the `first` and `last` events that each retains.",
                .feedback = "{total} {total|stream|streams}",
                .access = Access::read_only,
                .waits_for_commit = true,
                .run = handle_stream_list});
  commands.add({.syntax = "stream remove STREAM",
                .help = "Removes a stream and its events.",
                .feedback = "Removed the stream {name}",
                .run = handle_stream_remove});
}

}  // namespace millwright
