#pragma once

#include <array>
#include <vector>

#include "core/pool.hpp"
#include "power/node.hpp"
#include "power/sorted_device_list.hpp"

namespace millwright::power {

inline constexpr uint32_t no_index = UINT32_MAX;

/// Acceptors and batteries are both surplus sinks, because the surplus is allocated to them in a single
/// order.
enum class DeviceKind : uint8_t { feed, producer, drain, consumer, surplus_sink };

constexpr uint8_t get_kind_bit(DeviceKind kind) {
  return 1U << static_cast<unsigned>(kind);
}

/// A source or sink at a node: the node itself, or the production or demand queued there.
struct Device {
  Milliwatts watts = 0;
  /// The flow on the last tick. For a consumer, use Devices::get_flow.
  Milliwatts flow = 0;
  union {
    /// Consumer: the group version at which `flow` and `powered` were written.
    int64_t version = 0;
    /// Feed or drain: its watts on the next tick.
    Milliwatts queued;
    /// Acceptor: the part of `watts` that its callback has just declined.
    Milliwatts declined;
  };
  uint64_t packed_pos = 0;
  int32_t priority = 0;
  PowerNode node = no_index;
  uint32_t group = no_index;
  uint32_t slot = 0;
  uint32_t battery = no_index;
  uint16_t rank = 0;
  DeviceKind kind = DeviceKind::consumer;
  bool powered = false;
  bool watched = false;
  /// Whether it is in Devices::dirty_devices_, and whether it must be reported even if it has not flipped.
  bool dirty = false;
  bool notification_pending = false;
  bool was_powered = false;
};

struct Battery {
  Energy capacity = 0;
  Milliwatts max_output = 0;
  /// The power drawn from it on each tick, outside the network.
  Milliwatts draw = 0;
  Charge charge;
};

/// The devices of one sub-network. Usually either all of its consumers are powered or none is. That result is
/// stored once per group, so neither a switch nor a changed demand has to visit the consumers.
struct DeviceGroup {
  SortedDeviceList& get_list(DeviceKind kind) { return lists[static_cast<size_t>(kind)]; }
  const SortedDeviceList& get_list(DeviceKind kind) const { return lists[static_cast<size_t>(kind)]; }

  /// The total watts of the producers and feeds, and of the consumers.
  Int128 production = 0;
  Int128 demand = 0;
  uint32_t device_count = 0;
  uint32_t watched_consumer_count = 0;
  /// Unless it is `some`, this applies to each consumer whose `version` is older than the group's.
  PoweredState powered_state = PoweredState::some;
  /// Whether the last result was published per chunk, so that Chunk::powered_state is valid.
  bool published_by_chunks = false;
  /// One bit for each DeviceKind in the group.
  uint8_t kind_mask = 0;
  int64_t version = 0;
  std::array<SortedDeviceList, 5> lists;
};

/// All devices and device groups, with the result of the last tick.
class Devices {
public:
  Device& operator[](DeviceId id) { return devices_[id]; }
  const Device& operator[](DeviceId id) const { return devices_[id]; }
  SortKey get_sort_key(DeviceId id) const;

  /// The new device belongs to no group.
  DeviceId add(const Device& device);
  void erase(DeviceId id);
  /// A device must be out of its group while its sort key or sub-network changes. It keeps its result.
  void add_to_group(DeviceId id, uint32_t group);
  void remove_from_group(DeviceId id);
  void set_watched(DeviceId id, bool watched);

  bool is_powered(const Device& device) const;
  Milliwatts get_flow(const Device& device) const;
  /// The maximum output of a battery, and the maximum input of a surplus sink, on the tick after `tick`.
  Milliwatts get_max_output(const Device& sink, int64_t tick) const {
    if (sink.battery == no_index) return 0;
    const Battery& battery = batteries[sink.battery];
    return std::clamp<Milliwatts>(battery.charge.get_stored_at(tick), 0, battery.max_output);
  }

  Milliwatts get_max_input(const Device& sink, int64_t tick) const {
    if (sink.battery == no_index) return sink.watts - sink.declined;
    const Battery& battery = batteries[sink.battery];
    return std::clamp<Milliwatts>(battery.capacity - battery.charge.get_stored_at(tick), 0, sink.watts);
  }

  // Setters for the results of the current tick.
  void set_group_powered_state(uint32_t group_index, PoweredState powered_state);
  void set_powered(DeviceId id, bool powered);
  void set_flow(DeviceId id, Milliwatts flow) {
    Device& device = devices_[id];
    if (device.watched && device.flow != flow && device.battery == no_index) queue_notification(id);
    device.flow = flow;
  }

  /// Includes the device in the next drain_notifications call, whether or not it has changed.
  void queue_notification(DeviceId id);
  /// Makes each consumer's current state the baseline for detecting its next flip.
  void reset_flip_baseline();
  /// Calls `visit` once for each device with a pending notification and each watched consumer that has
  /// flipped.
  void drain_notifications(const std::function<void(const Device&)>& visit);

  Pool<DeviceGroup> groups;
  Pool<Battery> batteries;
  /// The number of ticks that have started.
  int64_t now = 0;
  /// Whether every consumer counts as watched.
  bool watching_all = false;

private:
  bool uses_group_result(const Device& device) const;
  void mark_dirty(DeviceId id);
  void update_group_totals(const Device& device, int sign);

  Pool<Device> devices_;
  std::vector<DeviceId> dirty_devices_;
  /// The highest version of any group.
  int64_t latest_version_ = 0;
};

}  // namespace millwright::power
