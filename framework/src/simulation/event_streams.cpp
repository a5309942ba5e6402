#include "simulation/event_streams.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "simulation/editor.hpp"
#include "simulation/power_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

constexpr Table streams_table{
    "streams", "name", "prefixes, min_x, min_y, min_z, max_x, max_y, max_z, max_bytes, dropped_sequence",
    TableUpdate::at_checkpoint, false};
constexpr Table stream_events_table{"stream_events", "stream, sequence", "event", TableUpdate::at_checkpoint,
                                    false};

void write_stream_row(RowWriter& writer, const std::string& name, const EventStream& stream) {
  writer.put(streams_table, Row::from_values(name, stream.prefixes, stream.region.min, stream.region.max,
                                             stream.max_bytes, stream.dropped_sequence));
}

void write_stream_event_row(RowWriter& writer, const std::pair<std::string, int64_t>& key,
                            const std::string& json) {
  writer.put(stream_events_table, Row::from_values(key.first, key.second, json));
}

}  // namespace

Result<EventKinds> find_events_by_prefixes(std::span<const std::string_view> prefixes) {
  EventKinds kinds;
  for (const std::string_view prefix : prefixes) {
    auto matching_kinds = find_events_by_prefix(prefix);
    if (!matching_kinds) return matching_kinds;
    kinds |= *matching_kinds;
  }
  return prefixes.empty() ? kinds.set() : kinds;
}

EventStreams::EventStreams(Simulation& simulation)
    : simulation_(simulation),
      streams_(simulation.get_change_set(), write_stream_row),
      events_(simulation.get_change_set(), write_stream_event_row) {}

Result<const EventStream*> EventStreams::require_stream(std::string_view name) const {
  if (const EventStream* stream = streams_.find(name)) return stream;
  SpellChecker checker(name);
  for (const auto& [other_name, stream] : get_streams()) checker.add_candidate(other_name);
  return add_suggestion(checker.get_suggestion(), fail<"unknown_stream", "There is no stream '{0}'">(name));
}

Result<int64_t> EventStreams::check_position(std::string_view name, std::optional<int64_t> since) const {
  const auto found = require_stream(name);
  if (!found) return fail(found);
  const EventStream& stream = **found;
  const int64_t position = since.value_or(stream.dropped_sequence);
  if (position >= stream.dropped_sequence && position <= stream.last_sequence) return position;
  Failure failure =
      fail<"resync_required", "Stream '{0}' cannot continue from since={1}; expected {2} to {3}">(
          name, position, stream.dropped_sequence, stream.last_sequence);
  failure.value().details = std::make_shared<const Value>(
      Object().with("first", stream.dropped_sequence + 1).with("last", stream.last_sequence));
  return failure;
}

void EventStreams::append_event_json(const std::string& name, int64_t sequence, std::string& out) const {
  out += events_.get_all().at({name, sequence});
  out.back() = ',';
  out += R"("sequence":)";
  out += to_text(sequence);
  out += '}';
}

Result<> EventStreams::create_stream(std::string_view name, std::span<const std::string_view> prefixes,
                                     const Box& region, int64_t max_bytes) {
  if (name.empty()) return fail<"invalid_argument.stream", "The name of a stream must not be empty">();
  if (auto valid = check_name_length("name", name); !valid) return valid;
  const auto kinds = find_events_by_prefixes(prefixes);
  if (!kinds) return fail(kinds);
  if (streams_.find(name) != nullptr) return fail<"stream_exists", "The stream '{0}' already exists">(name);
  if (get_streams().size() >= max_stream_count)
    return fail<"too_large.streams", "A world may have at most {0} streams">(max_stream_count);
  std::vector<std::string_view> distinct_prefixes(prefixes.begin(), prefixes.end());
  sort_unique(distinct_prefixes);
  streams_.put(
      std::string(name),
      {.prefixes = join(distinct_prefixes, " "), .region = region, .max_bytes = max_bytes, .kinds = *kinds});
  is_listener_stale_ = true;
  simulation_.queue_callback(CallbackPhase::after_commit, {}, [this] { update_flip_saving(); });
  return {};
}

Result<> EventStreams::remove_stream(std::string_view name) {
  const auto stream = require_stream(name);
  if (!stream) return fail(stream);
  const std::string key(name);
  for (int64_t sequence = (*stream)->last_sequence; sequence > (*stream)->dropped_sequence; --sequence)
    events_.erase({key, sequence});
  streams_.erase(key);
  is_listener_stale_ = true;
  simulation_.queue_callback(CallbackPhase::after_commit, {}, [this, key] {
    update_flip_saving();
    changed.publish(key, true);
  });
  return {};
}

bool EventStreams::propagate_changes() {
  if (std::exchange(is_listener_stale_, false)) update_listener();
  return false;
}

void EventStreams::update_listener() {
  EventKinds kinds;
  for (const auto& [name, stream] : get_streams()) kinds |= stream.kinds;
  if (std::exchange(listened_kinds_, kinds) == kinds) return;
  simulation_.remove_listener(listener_);
  listener_ = simulation_.add_listener(kinds, [this](const Event& event) { record_event(event); });
}

// Without it, a restart between an edit and the next tick would lose the `power.changed` of that edit.
void EventStreams::update_flip_saving() {
  simulation_.get_system<PowerSystem>().power.notifier.set_flip_saving(
      listened_kinds_[static_cast<size_t>(EventKind::power_changed)], power::FlipObserver::streams);
}

void EventStreams::record_event(const Event& event) {
  if (write_event == nullptr) return;
  std::string json;
  for (const auto& [name, stream] : get_streams()) {
    if (!stream.kinds[static_cast<size_t>(event.kind)] || !stream.region.overlaps(event.bounds)) continue;
    if (json.empty()) write_event(event, json);
    append_event(name, json);
    changed.publish(name, false);
  }
}

void EventStreams::append_event(const std::string& name, std::string json) {
  EventStream stream = *streams_.find(name);
  stream.byte_count += std::ssize(json);
  events_.put({name, ++stream.last_sequence}, std::move(json));
  while (stream.byte_count > stream.max_bytes && stream.dropped_sequence + 1 < stream.last_sequence) {
    const std::pair key(name, ++stream.dropped_sequence);
    stream.byte_count -= std::ssize(*events_.find(key));
    events_.erase(key);
  }
  streams_.put(name, std::move(stream));
}

void EventStreams::write_all(RowWriter& writer) const {
  streams_.write_all(writer);
  events_.write_all(writer);
}

void EventStreams::read(RowReader& reader) {
  reader.for_each_row(streams_table, [&](RowCursor& row) {
    const std::string name = row.read_text();
    EventStream stream{.prefixes = row.read_text()};
    const auto kinds = find_events_by_prefixes(split(stream.prefixes, ' '));
    if (!kinds) row.throw_corrupt_save();
    stream.kinds = *kinds;
    stream.region = {row.read_pos(), row.read_pos()};
    stream.max_bytes = row.read_integer(1, max_retained_bytes);
    stream.last_sequence = stream.dropped_sequence = row.read_integer(0, INT64_MAX / 2);
    streams_.put(name, std::move(stream));
  });
  reader.for_each_row(stream_events_table, [&](RowCursor& row) {
    const std::string name = row.read_text();
    const EventStream* stream = streams_.find(name);
    if (stream == nullptr) row.throw_corrupt_save();
    row.read_integer(stream->last_sequence + 1, stream->last_sequence + 1);
    std::string json = row.read_text();
    if (!json.starts_with("{\"") || !json.ends_with('}') || json.find('\n') != std::string::npos)
      row.throw_corrupt_save();
    append_event(name, std::move(json));
  });
  update_listener();
  if (listened_kinds_[static_cast<size_t>(EventKind::power_changed)])
    simulation_.get_system<PowerSystem>().power.notifier.resume_flip_saving(power::FlipObserver::streams);
}

}  // namespace millwright
