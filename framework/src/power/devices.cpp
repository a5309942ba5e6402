#include "power/devices.hpp"

#include <algorithm>

namespace millwright::power {

SortKey Devices::get_sort_key(DeviceId id) const {
  const Device& device = devices_[id];
  const Milliwatts watts = device.kind == DeviceKind::consumer ? device.watts : 0;
  return {-int64_t{device.priority}, watts, device.packed_pos, device.rank, id};
}

DeviceId Devices::add(const Device& device) {
  const DeviceId id = devices_.allocate();
  devices_[id] = device;
  return id;
}

void Devices::erase(DeviceId id) {
  if (devices_[id].battery != no_index) batteries.erase(devices_[id].battery);
  devices_.erase(id);
}

void Devices::update_group_totals(const Device& device, int sign) {
  DeviceGroup& group = groups[device.group];
  group.device_count += sign;
  if (device.kind == DeviceKind::feed || device.kind == DeviceKind::producer)
    group.production += sign * device.watts;
  if (device.kind != DeviceKind::consumer) return;
  group.demand += sign * device.watts;
  if (device.watched) group.watched_consumer_count += sign;
}

void Devices::add_to_group(DeviceId id, uint32_t group) {
  Device& device = devices_[id];
  if (device.kind == DeviceKind::consumer) {
    mark_dirty(id);
    device.version = latest_version_;
  }
  device.group = group;
  device.slot = groups[group].get_list(device.kind).add(get_sort_key(id));
  groups[group].kind_mask |= get_kind_bit(device.kind);
  update_group_totals(device, 1);
}

void Devices::remove_from_group(DeviceId id) {
  Device& device = devices_[id];
  device.flow = get_flow(device);
  device.powered = is_powered(device);
  update_group_totals(device, -1);
  DeviceGroup& group = groups[device.group];
  SortedDeviceList& list = group.get_list(device.kind);
  devices_[list.remove(get_sort_key(id), device.slot)].slot = device.slot;
  if (list.get_members().empty()) group.kind_mask &= ~get_kind_bit(device.kind);
  device.group = no_index;
}

void Devices::set_watched(DeviceId id, bool watched) {
  update_group_totals(devices_[id], -1);
  devices_[id].watched = watched;
  update_group_totals(devices_[id], 1);
  if (watched) queue_notification(id);
}

bool Devices::uses_group_result(const Device& device) const {
  return device.kind == DeviceKind::consumer && device.group != no_index &&
         device.version < groups[device.group].version;
}

bool Devices::is_powered(const Device& device) const {
  if (!uses_group_result(device)) return device.powered;
  return groups[device.group].powered_state == PoweredState::all || device.watts == 0;
}

Milliwatts Devices::get_flow(const Device& device) const {
  if (!uses_group_result(device)) return device.flow;
  return is_powered(device) ? device.watts : 0;
}

void Devices::set_group_powered_state(uint32_t index, PoweredState powered_state) {
  DeviceGroup& group = groups[index];
  if (powered_state != group.powered_state && powered_state != PoweredState::some &&
      (watching_all || group.watched_consumer_count > 0)) {
    for (const DeviceId id : group.get_list(DeviceKind::consumer).get_members()) mark_dirty(id);
  }
  group.powered_state = powered_state;
  group.published_by_chunks = false;
  group.version = powered_state == PoweredState::some ? 0 : ++latest_version_;
}

void Devices::set_powered(DeviceId id, bool powered) {
  Device& device = devices_[id];
  if (powered != is_powered(device)) mark_dirty(id);
  device.powered = powered;
  device.flow = powered ? device.watts : 0;
  device.version = latest_version_;
}

void Devices::mark_dirty(DeviceId id) {
  Device& device = devices_[id];
  if (device.dirty) return;
  device.dirty = true;
  device.was_powered = is_powered(device);
  dirty_devices_.push_back(id);
}

void Devices::queue_notification(DeviceId id) {
  mark_dirty(id);
  devices_[id].notification_pending = true;
}

void Devices::reset_flip_baseline() {
  for (const DeviceId id : dirty_devices_) devices_[id].was_powered = is_powered(devices_[id]);
}

void Devices::drain_notifications(const std::function<void(const Device&)>& visit) {
  for (const DeviceId id : dirty_devices_) {
    Device& device = devices_[id];
    if (!device.dirty) continue;
    if (device.notification_pending ||
        ((device.watched || watching_all) && device.kind == DeviceKind::consumer &&
         device.was_powered != is_powered(device))) {
      visit(device);
    }
    device.dirty = device.notification_pending = false;
  }
  dirty_devices_.clear();
}

}  // namespace millwright::power
