#include "power/power.hpp"

#include <cassert>

#include "core/prefetch.hpp"

namespace millwright {

void Power::tick() {
  PowerGrid& grid = components_.grid;
  power::Areas& areas = components_.areas;
  assert(!components_.last_tick.is_loading());
  // Queued power and one-time energy are not in the save after this tick, so it could not be recomputed.
  const bool had_queued_power = components_.overrides.expire_transient_state(grid.get_current_tick());
  components_.last_tick.set_current(!had_queued_power && !areas.has_one_time_energy());
  areas.update_demands();
  notifier.begin_tick();
  grid.tick();
  for (std::span upcoming(grid.get_notifications()); !upcoming.empty(); upcoming = upcoming.subspan(1)) {
    prefetch_upcoming(upcoming, [&](const PowerGrid::Notification& next) {
      if (next.is_battery) components_.overrides.prefetch_charge(next.node);
    });
    const PowerGrid::Notification& notification = upcoming.front();
    if (notification.is_battery)
      components_.overrides.set_charge(notification.pos, notification.node, notification.charge);
    if (notification.flipped) notifier.report_flip(notification.node);
    if (!notification.is_watched) continue;
    // Only the nodes of a controller are watched without a call of Notifier::watch.
    if (!areas.handle_notification(notification.pos) || notifier.is_watched(notification.pos))
      notifier.report_ticked(notification.pos);
  }
  for (const Pos pos : areas.run_controllers()) {
    components_.overrides.copy_charges(pos, grid);
    if (notifier.is_watched(pos)) notifier.report_ticked(pos);
  }
  notifier.end_tick();
}

void Power::roll_back() {
  blocks.roll_back_overrides();
  components_.links.roll_back();
  for (const Box& box : components_.areas.roll_back()) blocks.add_area_loads(box);
  components_.last_tick.roll_back();
  components_.powered_consumers.roll_back();
}

void Power::write_all(RowWriter& writer) const {
  components_.overrides.write_all(writer);
  components_.links.write_all(writer);
  components_.areas.write_all(writer);
  components_.last_tick.write_all(writer);
  components_.powered_consumers.write_all(writer);
}

void Power::read(RowReader& reader, int64_t now) {
  assert(components_.grid.get_node_count() == 0);
  components_.grid = PowerGrid(now);
  components_.last_tick.read(reader);
  components_.overrides.read(reader, now);
  components_.areas.read(reader);
  components_.powered_consumers.read(reader);
  for (const Pos end : components_.links.read(reader)) components_.overrides.modify(end);
  blocks.add_loaded_blocks();
}

void Power::recompute_last_tick() {
  components_.areas.update_demands();
  if (components_.grid.get_current_tick() > 0) components_.grid.recompute_last_tick();
  components_.powered_consumers.apply_to_grid();
  components_.last_tick.finish_loading();
}

}  // namespace millwright
