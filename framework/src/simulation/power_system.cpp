#include "simulation/power_system.hpp"

#include "simulation/assembly_system.hpp"
#include "simulation/compilation.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/signal_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {

void compile_power(Compilation& compilation) {
  const auto types = std::make_shared<PowerTypes>();
  compilation.for_each_document(SourceKind::block, [&](const Id& id, const Field& root) {
    if (auto type = read_power_type(root)) types->emplace(id, std::move(*type));
  });
  compilation.result.power = types;
}

PowerSystem::PowerSystem(Simulation& simulation)
    : power(simulation.get_world(), simulation.get_change_set()),
      simulation_(simulation),
      signal_system_(simulation.get_system<SignalSystem>()) {
  simulation.get_system<MultiblockSystem>().changed.subscribe([this](std::span<const InstanceChange> batch) {
    for (const InstanceChange& change : batch) {
      power.settings.invalidate_stats(change.instance->bounds);
      if (change.previous_bounds != change.instance->bounds)
        power.settings.invalidate_stats(change.previous_bounds);
    }
  });
  simulation.get_system<AssemblySystem>().changed.subscribe(
      [this](const AssemblyChange& change) { handle_assembly_change(change); });
  power.set_link_observer([this](Pos from, Pos to, bool is_added) {
    simulation_.raise_link_event({LinkType::power, from, to}, is_added);
  });
  power.commands.setting_observer = [this](Pos pos) {
    simulation_.raise_setting_event(SettingType::power, pos);
  };
  power.commands.area_observer = [this](EventKind kind, std::string_view area, const Box& box) {
    simulation_.raise_event(
        kind, box, [&] { return AreaEvent{std::string(area)}; }, simulation_.get_actor());
  };
  signal_system_.control_changed.subscribe([this](Pos pos, Control control) {
    if (switches_.contains(pos)) sync_switch_with_signal(pos, control);
  });
  signal_system_.sensors.add_evaluator(SensorQuantity::powered,
                                       [this](const Sensor& sensor) { return read_powered(sensor); });
  signal_system_.sensors.add_evaluator(SensorQuantity::charge,
                                       [this](const Sensor& sensor) { return read_charge(sensor); });
}

void PowerSystem::apply_definitions(const Definitions& definitions, RevalidationResult& /*result*/) {
  power.blocks.set_types(definitions.power);
}

void PowerSystem::read(RowReader& reader) {
  power.read(reader, simulation_.get_current_tick());
  passes_until_recompute_ = 2;
}

bool PowerSystem::tick() {
  power.notifier.set_flip_reporting(simulation_.has_listener(EventKind::power_changed));
  before_tick.publish();
  power.tick();
  return true;
}

bool PowerSystem::propagate_changes() {
  is_publishing_tick_ = false;
  read_stale_stats();
  const bool loading = passes_until_recompute_ > 0;
  if (loading && --passes_until_recompute_ == 0) power.recompute_last_tick();
  if (!power.notifier.has_changes()) return loading;

  const PowerChanges changes = power.notifier.take_changes();
  is_publishing_tick_ = !changes.ticked.empty();
  publish_changes(changes);
  for (const Pos pos : changes.switches) sync_switch_with_signal(pos);
  for (const Pos pos : changes.modified) signal_system_.sensors.invalidate_region(Box::from_pos(pos));
  for (const Pos pos : changes.ticked) invalidate_sensors(pos);
  if (!changes.ticked.empty()) ticked.publish(changes.ticked);
  return true;
}

// Changing watts invalidates the last tick, so the stats are read before that SavedValue is restored.
void PowerSystem::roll_back() {
  power.roll_back();
  read_stale_stats();
}

void PowerSystem::read_stale_stats() {
  if (!power.settings.has_stale_stats()) return;
  power.settings.read_stats(
      [this](Pos pos, const StatWatts& stat_source) { return find_stat(pos, stat_source); });
}

// In a shared wall, the oldest structure that has the stat provides it. Among nested assemblies, the
// innermost does.
std::optional<Decimal> PowerSystem::find_stat(Pos pos, const StatWatts& stat_source) {
  for (const auto& instance : simulation_.get_system<MultiblockSystem>().multiblocks.find_instances_at(pos)) {
    if (instance->state != InstanceState::formed) continue;
    if (!stat_source.is_assembly_stat) {
      if (const Decimal* value = find_or_null(instance->stats, stat_source.key)) return *value;
      continue;
    }
    for (const Assembly* assembly =
             simulation_.get_system<AssemblySystem>().assemblies.find_by_member(instance->id);
         assembly != nullptr; assembly = assembly->get_parent()) {
      stat_readers_[assembly->id].insert(pos);
      const Stats stats = assembly->get_stats();
      if (const Decimal* value = find_or_null(stats, stat_source.key)) return *value;
    }
  }
  return std::nullopt;
}

void PowerSystem::handle_assembly_change(const AssemblyChange& change) {
  if (!power.settings.uses_stats()) return;
  for (const Instance* member : change.list_moved_multiblocks())
    power.settings.invalidate_stats(member->bounds);
  if (change.kind == AssemblyChange::Kind::formed) {
    for (const Instance* member : change.assembly->get_members())
      power.settings.invalidate_stats(member->bounds);
  }
  if (const HashSet<Pos>* readers = find_or_null(stat_readers_, change.assembly->id)) {
    for (const Pos pos : *readers) power.settings.invalidate_stats(Box::from_pos(pos));
    stat_readers_.erase(change.assembly->id);
  }
}

// Oldest member first, then by position. A battery in a shared wall is listed once.
std::vector<Pos> PowerSystem::list_batteries(const Assembly& assembly) const {
  std::vector<Pos> batteries;
  HashSet<Pos> seen;
  for (const Instance* member : assembly.get_members()) {
    if (member->state != InstanceState::formed) continue;
    for (const Pos pos : power.queries.find_batteries(member->bounds)) {
      if (member->cells.contains(pos) && seen.insert(pos).second) batteries.push_back(pos);
    }
  }
  return batteries;
}

EnergyLevel PowerSystem::get_energy(const Assembly& assembly) const {
  EnergyLevel sum;
  for (const Pos pos : list_batteries(assembly)) {
    const EnergyLevel level = power.queries.get_energy_level(pos, false);
    sum = {sum.stored + level.stored, sum.capacity + level.capacity, sum.rate + level.rate};
  }
  return sum;
}

Int128 PowerSystem::add_energy(const Assembly& assembly, Int128 amount) {
  Int128 moved = 0;
  for (const Pos pos : list_batteries(assembly)) moved += power.commands.add_energy(pos, amount - moved);
  return moved;
}

void PowerSystem::publish_changes(const PowerChanges& changes) {
  for (const PowerNode node : changes.flips) {
    const NodeName name = power.get_wiring().get_node_name(node);
    simulation_.raise_event(EventKind::power_changed, Box::from_pos(name.pos), [&] {
      return ConsumerEvent{name.pos, name.node, power.get_grid().is_powered(node),
                           power.get_grid().get_network_id(node)};
    });
  }
  for (const ChannelFlip& flip : changes.channels) {
    simulation_.raise_event(EventKind::power_changed, flip.box, [&] {
      return ChannelEvent{flip.area, flip.channel, flip.on};
    });
  }
  for (const auto& [node, message] : changes.failures) {
    simulation_.log(LogLevel::error, "The power callback at " + to_text(power.get_grid().get_pos(node)) +
                                         " failed and was skipped: " + escape_control_characters(message));
  }
}

bool PowerSystem::is_signal_controlled(Pos pos) const {
  return signal_system_.signals.get_control(pos) != Control::unwired;
}

Result<> PowerSystem::set_switch(Pos pos, bool on) {
  if (switches_.contains(pos) && is_signal_controlled(pos)) {
    return fail<"switch_wired", "The switch at {0} follows a signal; remove the wire to set it manually">(
        pos);
  }
  return apply_switch_state(pos, on);
}

Result<> PowerSystem::apply_switch_state(Pos pos, bool on) {
  if (power.queries.get_switch_state(pos) == !on) {
    simulation_.raise_event(EventKind::switch_changed, Box::from_pos(pos), [&] {
      return SignalEvent{pos, on, simulation_.get_world().get_block_state(pos).name};
    });
  }
  return power.commands.set_switch(pos, on);
}

// A switch that is disconnected from its wire keeps its last state.
void PowerSystem::sync_switch_with_signal(Pos pos, std::optional<Control> control) {
  if (!power.queries.get_switch_state(pos)) {
    if (switches_.erase(pos) != 0) signal_system_.signals.unwatch(pos);
    return;
  }
  if (switches_.insert(pos).second) signal_system_.signals.watch(pos);
  if (!control) control = signal_system_.signals.get_control(pos);
  if (control != Control::unwired) apply_switch_state(pos, control == Control::on);
}

void PowerSystem::watch_sensor_target(Pos target) {
  if (sensor_targets_.insert_or_assign(target, true).second) power.notifier.watch(target);
}

// Sensor removal is not reported, so the watch on `target` ends when an invalidation is not followed by a
// read.
void PowerSystem::invalidate_sensors(Pos target) {
  bool* was_read = find_or_null(sensor_targets_, target);
  if (was_read == nullptr) return;
  if (std::exchange(*was_read, false)) return signal_system_.sensors.invalidate_region(Box::from_pos(target));
  sensor_targets_.erase(target);
  power.notifier.unwatch(target);
}

// Between an edit and the next tick, a restart could recompute the last tick differently. Sensor outputs are
// saved, so in that interval the sensor keeps its output until the next tick.
bool PowerSystem::read_powered(const Sensor& sensor) {
  watch_sensor_target(sensor.target);
  const PowerType* type = power.queries.find_type(sensor.target);
  if (type == nullptr || type->nodes.empty() || is_publishing_tick_ || power.queries.is_last_tick_current())
    return power.queries.is_powered(sensor.target);
  power.notifier.schedule_wakeup(sensor.target, simulation_.get_current_tick() + 1);
  return sensor.on;
}

bool PowerSystem::read_charge(const Sensor& sensor) {
  watch_sensor_target(sensor.target);
  const auto [stored, capacity, rate] = power.queries.get_energy_level(sensor.target, true);
  // Undoing an edit that removed the battery must restore the sensor's previous output.
  if (capacity == 0) return sensor.on && power.queries.has_orphaned_charge(sensor.target);
  const LevelReading reading = sensor.read_level(stored, capacity, rate, simulation_.get_current_tick());
  if (reading.next_flip_tick != never_tick)
    power.notifier.schedule_wakeup(sensor.target, reading.next_flip_tick);
  return reading.on;
}

}  // namespace millwright
