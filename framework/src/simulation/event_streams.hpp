#pragma once

#include <optional>
#include <string>

#include "millwright/events.hpp"
#include "simulation/system.hpp"
#include "state/saved_map.hpp"

namespace millwright {

class Simulation;

/// Returns the kinds that start with any of `prefixes`, or every kind if there are none.
Result<EventKinds> find_events_by_prefixes(std::span<const std::string_view> prefixes);

/// A saved subscription.
struct EventStream {
  /// With spaces between. They are saved by name, so they also match the kinds of a later version.
  std::string prefixes;
  Box region;
  /// The oldest events are dropped while their JSON exceeds this.
  int64_t max_bytes = 0;
  /// The retained events are those after `dropped_sequence`, through `last_sequence`.
  int64_t dropped_sequence = 0;
  int64_t last_sequence = 0;
  // The rest is not saved.
  EventKinds kinds;
  int64_t byte_count = 0;
};

/// Numbers and retains the events of each stream. An event is appended before the change that raised it
/// returns, so both are in the same commit. Streams are outside the digest.
class EventStreams final : public System {
public:
  static constexpr size_t max_stream_count = 64;
  static constexpr int64_t max_retained_bytes = int64_t{16} << 20U;

  explicit EventStreams(Simulation& simulation);

  /// Appends an event's JSON. The command layer sets it; until then no event is recorded.
  void (*write_event)(const Event&, std::string&) = nullptr;
  /// Published outside any transaction, with the name of a stream and whether it was removed or has a new
  /// event.
  EventDispatcher<const std::string&, bool> changed;

  const auto& get_streams() const { return streams_.get_all(); }
  Result<const EventStream*> require_stream(std::string_view name) const;
  /// Returns `since`, or if that is empty the number before the oldest retained event. Fails with
  /// `resync_required` unless the stream has every event after it.
  Result<int64_t> check_position(std::string_view name, std::optional<int64_t> since) const;
  /// Appends the JSON of a retained event, with its `sequence`, to `out`.
  void append_event_json(const std::string& name, int64_t sequence, std::string& out) const;

  Result<> create_stream(std::string_view name, std::span<const std::string_view> prefixes, const Box& region,
                         int64_t max_bytes);
  Result<> remove_stream(std::string_view name);

  std::string_view get_name() const override { return {}; }
  void apply_definitions(const Definitions& /*definitions*/, RevalidationResult& /*result*/) override {}
  bool propagate_changes() override;
  void roll_back() override { is_listener_stale_ = true; }
  void write_all(RowWriter& writer) const override;
  void read(RowReader& reader) override;

private:
  void record_event(const Event& event);
  void append_event(const std::string& name, std::string json);
  void update_listener();
  void update_flip_saving();

  Simulation& simulation_;
  SavedMap<std::string, EventStream> streams_;
  SavedMap<std::pair<std::string, int64_t>, std::string> events_;
  SubscriptionId listener_ = 0;
  EventKinds listened_kinds_;
  bool is_listener_stale_ = false;
};

}  // namespace millwright
