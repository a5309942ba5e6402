#include "simulation/signal_system.hpp"

#include <map>

#include "simulation/compilation.hpp"
#include "simulation/definitions.hpp"
#include "simulation/simulation.hpp"
#include "simulation/structure_sensors.hpp"

namespace millwright {

void compile_signals(Compilation& compilation) {
  const auto types = std::make_shared<SignalTypes>();
  compilation.for_each_document(SourceKind::block, [&](const Id& id, const Field& root) {
    const auto type = read_signal_type(root["signal"]);
    if (type) types->emplace(id, *type);
    const bool cannot_raise_hooks = type ? type->kind != SignalKind::device : !root["signal"];
    if (cannot_raise_hooks && compilation.result.hooks[SourceKind::block].contains(id)) {
      root["hooks"].report_warning(
          R"(these hooks never run unless the block has "signal": {"type": "device"})");
    }
  });
  compilation.result.signals = types;
}

SignalSystem::SignalSystem(Simulation& simulation)
    : signals(simulation.get_world(), simulation.get_change_set(), std::make_shared<SignalTypes>()),
      sensors(simulation.get_world(), signals),
      simulation_(simulation) {
  add_structure_evaluators(simulation, sensors);
  signals.set_link_observer([this](Pos from, Pos to, bool is_added) {
    simulation_.raise_link_event({LinkType::signal, from, to}, is_added);
    if (!lit_tracker_) return;
    for (const Pos end : {from, to}) lit_tracker_->add_link_end(end);
  });
}

bool SignalSystem::needs_lit_tracker() const {
  return simulation_.has_listener(EventKind::lit_changed) ||
         simulation_.has_listener(EventKind::lever_changed);
}

void SignalSystem::handle_new_listener() {
  if (!lit_tracker_ && needs_lit_tracker()) lit_tracker_.emplace(signals);
}

void SignalSystem::raise_lit_events() {
  if (!needs_lit_tracker()) return lit_tracker_.reset();
  LitTracker::Changes changes = lit_tracker_->take_changes();
  std::ranges::sort(changes);
  std::map<std::pair<Pos, bool>, std::vector<Pos>> positions_by_section;
  for (const auto& [pos, on] : changes) {
    positions_by_section[{Section::get_key(pos), on}].push_back(pos);
    if (!is_operable(signals.find_type(pos)->kind)) continue;
    const auto make_event = [this, pos = pos, on = on] {
      return SignalEvent{pos, on, simulation_.get_world().get_block_state(pos).name};
    };
    simulation_.raise_event(EventKind::lever_changed, Box::from_pos(pos), make_event);
  }
  for (auto& entry : positions_by_section) {
    Box bounds = Box::from_pos(entry.second.front());
    for (const Pos pos : entry.second) bounds = bounds.unite(Box::from_pos(pos));
    simulation_.raise_event(EventKind::lit_changed, bounds, [&] {
      return LitEvent{entry.first.second, std::move(entry.second)};
    });
  }
}

void SignalSystem::apply_edit(const Edit& edit, Contents& /*dropped*/) {
  revert_edit(edit);
}

void SignalSystem::revert_edit(const Edit& edit) {
  signals.apply(edit);
  sensors.invalidate_region(edit.cells.get_bounds());
}

void SignalSystem::apply_definitions(const Definitions& definitions, RevalidationResult& /*result*/) {
  signals.set_types(definitions.signals);
}

bool SignalSystem::propagate_changes() {
  // Evaluate sensors first, so that a device never observes a stale sensor output.
  if (signals.has_changed_sensors()) {
    for (const Pos pos : signals.take_changed_sensors()) sensors.update_registration(pos);
  }
  if (sensors.has_pending()) {
    sensors.evaluate_pending();
    return true;
  }
  if (lit_tracker_) raise_lit_events();
  if (!signals.has_changes()) return false;
  const SignalChanges changes = signals.take_changes();
  for (const auto& [pos, control] : changes.controls) control_changed.publish(pos, control);
  for (const auto& [pos, on] : changes.devices) raise_event_and_hook(pos, on);
  return true;
}

void SignalSystem::raise_event_and_hook(Pos device, bool on) {
  const World& world = simulation_.get_world();
  simulation_.raise_event(EventKind::signal_changed, Box::from_pos(device), [&] {
    return SignalEvent{device, on, world.get_block_state(device).name};
  });
  if (simulation_.get_definitions()->hooks[SourceKind::block].empty()) return;
  simulation_.raise_hook(SourceKind::block, world.get_block_id(device), on ? "on_signal" : "off_signal",
                         device);
}

void SignalSystem::read(RowReader& reader) {
  lit_tracker_.reset();
  signals.read(reader, simulation_.get_current_tick());
  handle_new_listener();
}

}  // namespace millwright
