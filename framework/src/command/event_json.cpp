#include "command/event_json.hpp"

#include <utility>

#include "command/reload_replies.hpp"
#include "command/structure_replies.hpp"
#include "core/json_writer.hpp"
#include "store/contents.hpp"

namespace millwright {
namespace {

/// Has the `add` and `append` of Object, but writes JSON text. The common types of event fields need no
/// allocation.
class JsonObjectWriter {
public:
  explicit JsonObjectWriter(std::string& output) : writer_(output) {}

  template <class Field>
  JsonObjectWriter& add(std::string_view key, const Field& field) {
    write_separator();
    writer_.write_string(key);
    writer_.write_raw(':');
    write_value(field);
    return *this;
  }
  /// Precondition: `key` has no character that JSON escapes.
  template <size_t size, class Field>
  JsonObjectWriter& add(const char (&key)[size], const Field& field) {
    write_separator();
    writer_.write_raw('"');
    writer_.write_raw(key);
    writer_.write_raw("\":");
    write_value(field);
    return *this;
  }

  void append(const Object& object) {
    if (object.members.empty()) return;
    write_separator();
    writer_.write_members(object);
  }

  /// Precondition: there is at least one member.
  void close() {
    writer_.write_raw('}');
    writer_.flush();
  }

private:
  void write_separator() { writer_.write_raw(std::exchange(separator_, ',')); }

  template <class Field>
  void write_value(const Field& field) {
    if constexpr (NamedEnum<Field>) {
      writer_.write_string(get_enum_name(field));
    } else if constexpr (std::integral<Field>) {
      writer_.write_integer(static_cast<int64_t>(field));
    } else if constexpr (std::convertible_to<Field, std::string_view>) {
      writer_.write_string(field);
    } else {
      writer_.write_value(field);
    }
  }
  void write_value(bool flag) {
    if (flag) return writer_.write_raw("true");
    writer_.write_raw("false");
  }
  void write_value(const Id& id) { writer_.write_string(id.get_text()); }

  void write_value(Pos pos) {
    for (char separator = '['; const int32_t coordinate : {pos.x, pos.y, pos.z}) {
      writer_.write_raw(std::exchange(separator, ','));
      writer_.write_integer(coordinate);
    }
    writer_.write_raw(']');
  }

  void write_value(const Contents& contents) {
    if (contents.empty()) return writer_.write_raw("{}");
    separator_ = '{';
    add_pairs(*this, contents);
    writer_.write_raw('}');
  }

  JsonWriter writer_;
  /// What precedes the next member.
  char separator_ = '{';
};

/// The one list of the fields of each event. `Output` is Object or JsonObjectWriter.
template <class Output>
class EventFieldWriter {
public:
  EventFieldWriter(const Event& event, Output& output) : event_(event), output_(output) {}

  void write_fields() {
    output_.add("event", event_.kind).add("tick", event_.tick);
    std::visit([this](const auto& data) { this->write_data(data); }, event_.data);
  }

private:
  void write_actor() {
    if (!event_.actor.empty()) output_.add("by", event_.actor);
  }

  template <size_t size>
  void write_contents(const char (&key)[size], const Contents& contents) {
    if constexpr (std::same_as<Output, Object>) {
      output_.add(key, to_object(contents));
    } else {
      output_.add(key, contents);
    }
  }

  void write_bounds() { output_.add("min", event_.bounds.min).add("max", event_.bounds.max); }

  void write_data(const BlockEvent& data) {
    write_bounds();
    output_.add("changed", data.changed_count);
    if (!data.block.empty()) output_.add("block", data.block);
    write_actor();
  }

  void write_data(const MultiblockEvent& data) {
    output_.append(describe_instance(data.instance));
    write_actor();
    output_.append(data.display);
  }

  void write_data(const AssemblyEvent& data) {
    output_.append(describe_assembly_summary(data.assembly));
    if (data.details) output_.append(describe_assembly_details(*data.details));
    output_.add("pos", data.pos);
    if (data.member) output_.add("member", *data.member).add("role", data.role);
    if (data.member_scope == MachineScope::assembly) output_.add("member_scope", data.member_scope);
    write_actor();
    if (event_.kind == EventKind::assembly_state_changed) output_.add("previous", data.previous_state);
  }

  void write_data(const ConsumerEvent& data) {
    output_.add("pos", data.pos)
        .add("node", data.node)
        .add("powered", data.powered)
        .add("network", data.network);
  }

  void write_data(const ChannelEvent& data) {
    output_.add("area", data.area).add("channel", data.channel).add("powered", data.powered);
    write_bounds();
  }

  void write_data(const SignalEvent& data) {
    output_.add("pos", data.pos).add("on", data.on).add("block", data.block);
  }

  void write_data(const LitEvent& data) {
    write_bounds();
    output_.add("on", data.on).add("positions", Value(to_array(data.positions)));
  }

  void write_data(const LinkEvent& data) {
    output_.add("type", data.type).add("from", data.from).add("to", data.to);
    write_actor();
  }

  void write_data(const SettingEvent& data) {
    output_.add("type", data.type).add("pos", data.pos);
    write_actor();
  }

  void write_data(const AreaEvent& data) {
    output_.add("area", data.area);
    write_bounds();
    write_actor();
  }

  void write_data(const StoreEvent& data) {
    output_.add("pos", data.pos);
    write_contents("contents", data.contents);
    write_actor();
  }

  void write_data(const JobEvent& data) {
    output_.add("pos", data.core)
        .add("machine", data.machine)
        .add(get_enum_name(data.scope), data.machine_id);
    output_.add("recipe", data.recipe).add("batch", data.batch).add("ticks", data.ticks);
    write_contents("inputs", data.inputs);
    write_contents("outputs", data.outputs);
    if (event_.kind == EventKind::machine_cancelled) write_contents("returned", data.returned);
  }

  void write_data(const MessageEvent& data) { output_.add("text", data.text); }

  void write_data(const ReloadEvent& data) {
    output_.append(data.loader_report);
    output_.append(describe_revalidation(data.instances));
  }

  const Event& event_;
  Output& output_;
};

}  // namespace

Object describe_event(const Event& event) {
  Object data;
  data.members.reserve(12);
  EventFieldWriter<Object>(event, data).write_fields();
  return data;
}

void write_event_json(const Event& event, std::string& out) {
  JsonObjectWriter writer(out);
  EventFieldWriter<JsonObjectWriter>(event, writer).write_fields();
  writer.close();
}

}  // namespace millwright
