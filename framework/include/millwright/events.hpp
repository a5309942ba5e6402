#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "millwright/types.hpp"
#include "millwright/units.hpp"

namespace millwright {

/// The names are those that clients and scripts subscribe to. docs/clients.md says when each is raised.
enum class EventKind : uint8_t {
  block_changed,
  multiblock_formed,
  multiblock_broken,
  multiblock_changed,
  assembly_formed,
  assembly_broken,
  assembly_member_joined,
  assembly_member_left,
  assembly_state_changed,
  power_changed,
  signal_changed,
  store_changed,
  store_dropped,
  machine_started,
  machine_finished,
  machine_cancelled,
  said,
  reloaded,
  switch_changed,
  lever_changed,
  lit_changed,
  link_added,
  link_removed,
  setting_changed,
  area_created,
  area_changed,
  area_removed
};
constexpr auto get_enum_names(EventKind) {
  return make_names("block.changed", "multiblock.formed", "multiblock.broken", "multiblock.changed",
                    "assembly.formed", "assembly.broken", "assembly.member_joined", "assembly.member_left",
                    "assembly.state_changed", "power.changed", "signal.changed", "store.changed",
                    "store.dropped", "machine.started", "machine.finished", "machine.cancelled", "said",
                    "reloaded", "switch.changed", "lever.changed", "lit.changed", "link.added",
                    "link.removed", "setting.changed", "area.created", "area.changed", "area.removed");
}

/// A set of kinds, indexed by EventKind.
using EventKinds = std::bitset<get_enum_names(EventKind{}).size()>;
/// Returns the kinds whose names start with `prefix`. Fails if there are none.
Result<EventKinds> find_events_by_prefix(std::string_view prefix);

/// A copy of a multiblock instance, without its cells.
struct InstanceSummary {
  InstanceId id = 0;
  Id definition;
  InstanceState state = InstanceState::formed;
  Box bounds;
  Pos core;
  Direction facing = Direction::north;
  Stats stats;
  /// The name of the variant that matched. Empty if it has no name, or while the instance is dormant.
  std::string variant;
  /// The actor that formed it, or empty.
  std::string formed_by;
};

/// A copy of the part of an assembly whose size is constant.
struct AssemblySummary {
  AssemblyId id = 0;
  Id definition;
  /// `formed`, `partial`, `dormant`, `unformed`, `running`, or the id that `assembly state` has set.
  std::string state;
  size_t member_count = 0;
};

/// A copy of the rest of an assembly.
struct AssemblyDetails {
  /// The members of each role, oldest first. Includes the roles that have none.
  std::map<std::string, std::vector<InstanceId>, std::less<>> roles;
  InstanceId master = 0;
  Stats stats;
  /// The actor that formed it, or empty.
  std::string formed_by;
  /// The names in `roles` whose members are assemblies, and so are listed by AssemblyId.
  std::vector<std::string> assembly_roles;
};

/// `block.changed`. Event::bounds covers the edit, and any `formed_property` that it changed.
struct BlockEvent {
  uint64_t changed_count = 0;
  /// The new block, as `ns:id[property=value]`, if the bounds are one block. Otherwise empty.
  std::string block;
};

/// `multiblock.formed`, `multiblock.broken` and `multiblock.changed`.
struct MultiblockEvent {
  InstanceSummary instance;
  /// The icon and sounds of the definition, as its file gives them. Empty while the instance is dormant.
  Object display;
};

/// Every `assembly` event.
struct AssemblyEvent {
  AssemblySummary assembly;
  /// The core of `member` if there is one, or else that of the master.
  Pos pos;
  /// Only for `assembly.formed` and `assembly.broken`.
  std::optional<AssemblyDetails> details;
  /// The member that joined or left, and its role. It is an AssemblyId if `member_scope` is `assembly`.
  std::optional<InstanceId> member;
  std::string role;
  /// Only for `assembly.state_changed`.
  std::string previous_state;
  MachineScope member_scope = MachineScope::multiblock;
};

/// `power.changed`, for a consumer.
struct ConsumerEvent {
  Pos pos;
  /// The name of the node in its block.
  std::string node;
  bool powered = false;
  uint64_t network = 0;
};

/// `power.changed`, for a channel of an area. Event::bounds is the area.
struct ChannelEvent {
  std::string area;
  Channel channel = Channel::equipment;
  bool powered = false;
};

/// `signal.changed`, `lever.changed` and `switch.changed`.
struct SignalEvent {
  Pos pos;
  bool on = false;
  /// The block at `pos`, as `ns:id[property=value]`.
  std::string block;
};

/// `lit.changed`: signal blocks of one section, other than devices, have turned on or off.
struct LitEvent {
  bool on = false;
  /// Sorted.
  std::vector<Pos> positions;
};

enum class LinkType : uint8_t { power, signal, store };
constexpr auto get_enum_names(LinkType) {
  return make_names("power", "signal", "store");
}

/// `link.added` and `link.removed`.
struct LinkEvent {
  LinkType type = LinkType::power;
  Pos from;
  Pos to;
};

enum class SettingType : uint8_t { power, pipe, lock };
constexpr auto get_enum_names(SettingType) {
  return make_names("power", "pipe", "lock");
}

/// `setting.changed`: the watts, priority, charge or load mode of a block, the settings of a pipe, or the
/// lock of the machine whose core is `pos`.
struct SettingEvent {
  SettingType type = SettingType::power;
  Pos pos;
};

/// `area.created`, `area.changed` and `area.removed`. Event::bounds is the area.
struct AreaEvent {
  std::string area;
};

/// `store.changed` and `store.dropped`.
struct StoreEvent {
  Pos pos;
  /// What the store now holds, or what was dropped.
  Contents contents;
};

/// `machine.started`, `machine.finished` and `machine.cancelled`.
struct JobEvent {
  Pos core;
  /// The definition of the multiblock or assembly.
  Id machine;
  MachineScope scope = MachineScope::multiblock;
  /// An InstanceId or an AssemblyId, according to `scope`. Empty for a cancelled job whose machine no longer
  /// exists.
  std::optional<int64_t> machine_id;
  Id recipe;
  int64_t batch = 1;
  /// The duration at full power.
  int64_t ticks = 1;
  /// For the whole batch, without per-tick entries: what a finished job consumed and produced. For any other
  /// job, what it took and what it would produce if every chance succeeded.
  Contents inputs;
  Contents outputs;
  /// What a cancelled job returned to the input stores.
  Contents returned;
};

/// `said`.
struct MessageEvent {
  std::string text;
};

/// `reloaded`.
struct ReloadEvent {
  /// What the source of the definitions reports about them, such as a server's `added` and `warnings`. The
  /// simulation does not read it.
  Object loader_report;
  RevalidationResult instances;
};

using EventData = std::variant<BlockEvent, MultiblockEvent, AssemblyEvent, ConsumerEvent, ChannelEvent,
                               SignalEvent, StoreEvent, JobEvent, MessageEvent, ReloadEvent, LitEvent,
                               LinkEvent, SettingEvent, AreaEvent>;

/// A record of one change to the world. It holds copies of the values at that time, so it may be kept. A
/// listener receives it after the change and its hooks have run, when the world may already differ.
///
///     if (const auto* job = std::get_if<JobEvent>(&event.data)) play_sound(job->core);
struct Event {
  EventKind kind = EventKind::block_changed;
  /// The number of the tick that raised it, or of the last tick before the command that did.
  int64_t tick = 0;
  /// The affected region. A global event has the bounds of the world.
  Box bounds;
  /// Who caused a `block`, `multiblock`, `assembly` or `store.dropped` event. Empty if the change names
  /// nobody.
  std::string actor;
  EventData data;
};

}  // namespace millwright
