#include "power/areas.hpp"

#include <cassert>

#include "core/box_index.hpp"

namespace millwright::power {
namespace {

constexpr size_t max_name_length = 255;

bool is_valid_area_name(std::string_view name) {
  return !name.empty() && count_characters(name) <= max_name_length &&
         escape_control_characters(name) == name;
}

}  // namespace

Areas::Areas(ChangeSet& changes, PowerGrid& grid)
    : grid_(grid),
      records_(
          changes,
          [this](const std::string& name) {
            const Area* area = find_or_null(areas_, name);
            return area != nullptr ? std::optional(AreaRecord::from_area(*area)) : std::nullopt;
          },
          write_area_record) {}

Result<const Area*> Areas::find(std::string_view name) const {
  if (const Area* area = find_or_null(areas_, name)) return area;
  SpellChecker spelling(name);
  for (const auto& [area_name, area] : areas_) spelling.add_candidate(area_name);
  return add_suggestion(spelling.get_suggestion(),
                        fail<"unknown_area", "There is no area named '{0}'">(name));
}

Result<Area*> Areas::find_for_update(std::string_view name) {
  return find(name).map([&](const Area*) {
    Area* area = find_or_null(areas_, name);
    record_area(*area);
    invalidate_demand(*area);
    return area;
  });
}

void Areas::record_area(Area& area) {
  records_.record(area.name, area.stamp);
  changed_areas_.insert(area.name);
}

void Areas::invalidate_demand(const Area& area) {
  if (!area.controllers.empty()) stale_controllers_.insert(*area.controllers.begin());
}

Result<> Areas::create(std::string_view name, const Box& box) {
  if (!is_valid_area_name(name)) {
    return fail<"invalid_name.area", "An area's name has 1 to {0} characters, and no control characters">(
        max_name_length);
  }
  if (areas_.contains(name)) return fail<"area_exists", "An area named '{0}' already exists">(name);
  if (const Area* other = index_.find_first_overlapping(box)) {
    return fail<"area_overlaps", "That box overlaps the area '{0}', which runs from {1} to {2}">(
        other->name, other->box.min, other->box.max);
  }
  insert_area(std::string(name), box);
  return {};
}

Area& Areas::insert_area(const std::string& name, const Box& box) {
  assert(!areas_.contains(name) && index_.find_first_overlapping(box) == nullptr);
  Area new_area{name, box};
  record_area(new_area);
  Area& area = areas_[name] = std::move(new_area);
  index_.insert(area);
  for_each_in_box(controllers_, box, [&](Pos pos, Controller& controller) {
    area.controllers.insert(pos);
    controller.area = &area;
  });
  invalidate_demand(area);
  return area;
}

Result<> Areas::remove(std::string_view name) {
  return find_for_update(name).map([&](Area* area) { erase_area(*area); });
}

void Areas::erase_area(Area& area) {
  record_area(area);
  invalidate_demand(area);
  one_time_energy_areas_.erase(area.name);
  for (const Pos pos : area.controllers) controllers_.at(pos).area = nullptr;
  index_.erase(area);
  areas_.erase(areas_.find(area.name));
}

Result<> Areas::set_mode(std::string_view name, Channel channel, ChannelMode mode) {
  return find_for_update(name).map([&](Area* area) {
    Area::ChannelState& state = (*area)[channel];
    state.mode = mode;
    if (mode != ChannelMode::automatic) state.shed = false;
  });
}

Result<> Areas::use_energy(std::string_view name, Channel channel, Energy energy) {
  const Area* existing = find_or_null(areas_, name);
  if (existing != nullptr && energy > max_energy - (*existing)[channel].one_time_energy) {
    return fail<"invalid_value.one_off", "A channel can use at most {0} J in one tick">(
        as_joules(max_energy));
  }
  return find_for_update(name).map([&](Area* area) {
    (*area)[channel].one_time_energy += energy;
    if (energy > 0) one_time_energy_areas_.insert(area->name);
  });
}

void Areas::add_load(Pos pos, Channel channel, Milliwatts delta) {
  Area* area = delta != 0 ? index_.find_first_overlapping(Box::from_pos(pos)) : nullptr;
  if (area == nullptr) return;
  (*area)[channel].load += delta;
  invalidate_demand(*area);
}

void Areas::add_controller(Pos pos, PowerNode consumer, PowerNode cell) {
  Area* area = index_.find_first_overlapping(Box::from_pos(pos));
  controllers_[pos] = {consumer, cell, area};
  for (const PowerNode node : {consumer, cell}) grid_.set_watched(node, true);
  stale_controllers_.insert(pos);
  if (area == nullptr) return;
  invalidate_demand(*area);
  area->controllers.insert(pos);
}

void Areas::remove_controller(Pos pos) {
  controllers_.erase(pos);
  if (Area* area = index_.find_first_overlapping(Box::from_pos(pos))) {
    area->controllers.erase(pos);
    invalidate_demand(*area);
    uncontrolled_areas_.insert(area->name);
  }
}

void Areas::power_off_uncontrolled(bool is_permanent) {
  for (const std::string& name : std::exchange(uncontrolled_areas_, {})) {
    Area& area = areas_.at(name);
    if (!area.controllers.empty() || area.supply == AreaSupply::none) continue;
    record_area(area);
    if (is_permanent || area.supply != AreaSupply::blackout) area.supply = AreaSupply::none;
    for (Area::ChannelState& state : area.channels) state.shed &= !is_permanent;
  }
}

void Areas::update_demands() {
  if (stale_controllers_.empty()) return;
  for (const Pos pos : std::exchange(stale_controllers_, {})) {
    const Controller* controller = find_or_null(controllers_, pos);
    if (controller == nullptr) continue;
    const Area* area = controller->find_controlled_area(pos);
    const Int128 demand = area != nullptr ? area->get_demand() : 0;
    // A demand above INT64_MAX can never be met, so it is set to 0.
    grid_.set_watts(controller->consumer, demand <= INT64_MAX ? static_cast<Milliwatts>(demand) : 0);
    due_controllers_.push_back(pos);
  }
}

std::vector<Pos> Areas::run_controllers() {
  timers_.take_due(grid_.get_current_tick(), due_controllers_);
  sort_unique(due_controllers_);
  std::vector<Pos> changed_cells;
  for (const Pos pos : due_controllers_) {
    const Controller* controller = find_or_null(controllers_, pos);
    if (controller == nullptr) continue;
    Area* area = controller->find_controlled_area(pos);
    const Milliwatts cost = area != nullptr ? run_controller(pos, *controller, *area) : 0;
    if (grid_.set_draw(controller->cell, cost)) changed_cells.push_back(pos);
  }
  due_controllers_.clear();
  for (const std::string& name : std::exchange(one_time_energy_areas_, {})) {
    for (Area::ChannelState& state : (*find_for_update(name))->channels) state.one_time_energy = 0;
  }
  return changed_cells;
}

// Returns the power drawn from the cell.
Milliwatts Areas::run_controller(Pos pos, const Controller& controller, Area& area) {
  const AreaRecord previous_state = AreaRecord::from_area(area);
  Milliwatts cost = 0;
  if (grid_.is_powered(controller.consumer) && area.get_demand() <= INT64_MAX) {
    area.run_on_grid();
  } else {
    const Milliwatts input = grid_.get_flow(controller.cell);
    const Energy stored =
        grid_.get_charge(controller.cell).get_stored_at(grid_.get_current_tick() - 1) + input;
    const Area::CellTickResult result = area.run_on_cell(stored, grid_.get_spec(controller.cell).capacity);
    cost = result.cost;
    if (input < cost)
      timers_.schedule(
          pos, grid_.get_current_tick() + 1 + int64_t((stored - result.lower_bound) / (cost - input)));
    if (input > cost && result.upper_bound < never_tick) {
      timers_.schedule(
          pos, grid_.get_current_tick() + 1 + int64_t((result.upper_bound - 1 - stored) / (input - cost)));
    }
  }
  if (previous_state == AreaRecord::from_area(area)) return cost;
  // Most runs change nothing, so the area is recorded only now, with its previous state.
  records_.record(area.name, area.stamp, [&] { return previous_state; });
  changed_areas_.insert(area.name);
  timers_.schedule(pos, grid_.get_current_tick() + 1);
  return cost;
}

std::vector<Areas::Flip> Areas::take_flips() {
  std::vector<Flip> flips;
  for (const std::string& name : std::exchange(changed_areas_, {})) {
    Area* area = find_or_null(areas_, name);
    if (area == nullptr) continue;
    for (const Channel channel : all_channels) {
      const bool on = area->is_on(channel);
      if (std::exchange((*area)[channel].reported_on, on) != on) flips.push_back({area, channel});
    }
  }
  return flips;
}

// Sets the saved state of `area`, without reporting a flip.
void Areas::restore_area(Area& area, const AreaRecord& record) {
  record_area(area);
  invalidate_demand(area);
  one_time_energy_areas_.erase(area.name);
  area.supply = record.supply;
  for (const Channel channel : all_channels) {
    const AreaRecord::ChannelRecord& saved = record.channels[channel];
    Area::ChannelState& state = area[channel];
    state.mode = saved.mode;
    state.shed = saved.shed;
    state.one_time_energy = saved.one_time_energy;
    state.reported_on = area.is_on(channel);
    if (saved.one_time_energy > 0) one_time_energy_areas_.insert(area.name);
  }
}

std::vector<Box> Areas::roll_back() {
  const auto old_values = records_.get_old_values();
  // An area that the transaction created may overlap one that it removed.
  for (const auto& [name, record] : old_values) {
    Area* area = find_or_null(areas_, name);
    if (area != nullptr && (!record || record->box != area->box)) erase_area(*area);
  }
  std::vector<Box> created_boxes;
  for (const auto& [name, record] : old_values) {
    if (!record) continue;
    Area* area = find_or_null(areas_, name);
    if (area == nullptr) area = &insert_area(name, created_boxes.emplace_back(record->box));
    restore_area(*area, *record);
  }
  return created_boxes;
}

void Areas::write_all(RowWriter& writer) const {
  for (const auto& [name, area] : areas_) write_area_record(writer, name, AreaRecord::from_area(area));
}

void Areas::read(RowReader& reader) {
  const auto create_area = [&](const std::string& name, const Box& box) {
    return create(name, box).has_value();
  };
  for (const auto& [name, record] : read_area_records(reader, create_area)) {
    restore_area(areas_.at(name), record);
    uncontrolled_areas_.insert(name);
  }
}

}  // namespace millwright::power
