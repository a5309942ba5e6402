#include "simulation/machine_system.hpp"

#include "machine/machine_reasons.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/definitions.hpp"
#include "simulation/history/history.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/power_system.hpp"
#include "simulation/signal_system.hpp"
#include "simulation/simulation.hpp"
#include "statistics/bottleneck/bottleneck_finder.hpp"

namespace millwright {
namespace {

EventKind get_event_kind(MachineChanges::JobChange::Kind kind) {
  using enum MachineChanges::JobChange::Kind;
  if (kind == started) return EventKind::machine_started;
  return kind == finished ? EventKind::machine_finished : EventKind::machine_cancelled;
}

JobEvent make_job_event(const MachineChanges::JobChange& job) {
  JobEvent data{.core = job.core,
                .machine = job.recipe->machine,
                .scope = job.machine.scope,
                .recipe = job.recipe->id,
                .batch = job.batch,
                .ticks = job.ticks,
                .inputs = job.inputs,
                .outputs = job.outputs,
                .returned = job.returned};
  if (job.machine.id != 0) data.machine_id = job.machine.id;
  return data;
}

}  // namespace

void MachineSystem::DropScope::add_drop(const Contents& contents, Epoch epoch) {
  if (drops_.empty() || drops_.back().first != epoch) drops_.emplace_back(epoch, Contents());
  drops_.back().second.add(contents);
  total_.add(contents);
}

void MachineSystem::DropScope::remove_drops_since(Epoch epoch) {
  for (; !drops_.empty() && drops_.back().first >= epoch; drops_.pop_back())
    total_.add(drops_.back().second, -1);
}

MachineSystem::MachineSystem(Simulation& simulation)
    : statistics(simulation.get_change_set()),
      machines(simulation.get_world(), simulation.get_change_set(),
               simulation.get_system<MultiblockSystem>().multiblocks,
               simulation.get_system<AssemblySystem>().assemblies, *this, statistics),
      simulation_(simulation),
      multiblocks_(simulation.get_system<MultiblockSystem>().multiblocks),
      assembly_system_(simulation.get_system<AssemblySystem>()),
      signal_system_(simulation.get_system<SignalSystem>()),
      power_(simulation.get_system<PowerSystem>().power),
      store_sensors_(machines.stores, signal_system_.sensors) {
  machines.stores.set_link_observer([this](Pos from, Pos to, bool is_added) {
    simulation_.raise_link_event({LinkType::store, from, to}, is_added);
  });
  machines.stores.pipes.setting_observer = [this](Pos pos) {
    simulation_.raise_setting_event(SettingType::pipe, pos);
  };
  machines.set_lock_observer([this](Pos core) { simulation_.raise_setting_event(SettingType::lock, core); });
  simulation.get_system<PowerSystem>().before_tick.subscribe([this] { machines.split_power(); });
  simulation.get_system<MultiblockSystem>().changed.subscribe([this](std::span<const InstanceChange> batch) {
    for (const InstanceChange& change : batch) machines.apply_instance_change(change);
  });
  assembly_system_.changed.subscribe(
      [this](const AssemblyChange& change) { machines.apply_assembly_change(change); });
  simulation.get_system<PowerSystem>().ticked.subscribe(
      [this](std::span<const Pos> positions) { machines.handle_supply_changes(positions); });
  signal_system_.control_changed.subscribe([this](Pos pos, Control) { machines.handle_signal_change(pos); });
  signal_system_.sensors.add_evaluator(SensorQuantity::running, [this](const Sensor& sensor) {
    may_have_running_sensors_ = true;
    return std::ranges::any_of(multiblocks_.find_instances_at(sensor.target), [&](const auto& instance) {
      return machines.is_running({MachineScope::multiblock, instance->id});
    });
  });
}

Result<MachineInfo> MachineSystem::require_machine(Pos pos, const std::optional<Id>& definition) const {
  for (MachineInfo& info : machines.get_machine_infos(pos)) {
    if (!definition || info.definition == *definition) return std::move(info);
  }
  if (definition) return fail<"no_machine.definition", "There is no {1} at {0}">(pos, *definition);
  return make_no_machine_failure(pos);
}

Bottleneck MachineSystem::find_bottleneck(const MachineInfo& info) {
  return BottleneckFinder{
      machines,   multiblocks_, assembly_system_.assemblies, *simulation_.get_definitions()->machines,
      statistics, *this}
      .find_bottleneck(info);
}

void MachineSystem::apply_edit(const Edit& edit, Contents& dropped) {
  if (edit.is_plain()) return;
  const Drops drops = machines.apply_edit(edit);
  if (drops.empty()) return;
  raise_drop_events(drops, edit.actor);
  for (const auto& [pos, contents] : drops) dropped.add(contents);
}

void MachineSystem::raise_drop_events(const Drops& drops, std::string_view actor) {
  for (const auto& drop : drops) {
    simulation_.get_history().note_drop(drop.second);
    for (DropScope* scope : drop_scopes_)
      scope->add_drop(drop.second, simulation_.get_change_set().get_epoch());
    simulation_.raise_event(
        EventKind::store_dropped, Box::from_pos(drop.first),
        [&] {
          return StoreEvent{drop.first, drop.second};
        },
        actor);
  }
}

void MachineSystem::apply_definitions(const Definitions& definitions, RevalidationResult& /*result*/) {
  if (machines.set_catalog(definitions.machines)) store_sensors_.handle_reload();
}

bool MachineSystem::tick() {
  statistics.tick();
  machines.tick();
  store_sensors_.tick();
  return machines.has_pending_changes() || store_sensors_.has_pending_changes();
}

void MachineSystem::read(RowReader& reader) {
  machines.read(reader, simulation_.get_current_tick());
  // Sensors are evaluated before this system's first propagate_changes call, and must see the restored
  // running state.
  publish_changes(machines.take_changes());
}

void MachineSystem::roll_back() {
  machines.roll_back();
  // The events are discarded with the rest of the rollback, so none may be left for the next change.
  publish_changes(machines.take_changes());
  for (DropScope* scope : drop_scopes_)
    scope->remove_drops_since(simulation_.get_change_set().get_rollback_epoch());
}

bool MachineSystem::propagate_changes() {
  if (!machines.has_pending_changes() && !store_sensors_.has_pending_changes()) return false;
  // Between the grid's tick and this system's, energy has been transferred but progress is not yet counted.
  // A job that a sensor started or paused now would gain or lose one tick of progress for its energy.
  if (power_.get_grid().get_current_tick() > machines.stores.get_current_tick()) return false;
  machines.update_pending_machines();
  publish_changes(machines.take_changes());
  return true;
}

void MachineSystem::publish_changes(MachineChanges changes) {
  store_sensors_.publish_changes();
  for (const MachineId machine : changes.running_changed) publish_running_state(machine);
  for (const MachineChanges::JobChange& job : changes.jobs) {
    simulation_.raise_event(get_event_kind(job.kind), Box::from_pos(job.core),
                            [&] { return make_job_event(job); });
  }
  raise_drop_events(changes.dropped, {});
  if (!simulation_.has_listener(EventKind::store_changed)) return;
  sort_unique(changes.stores);
  for (const Pos pos : changes.stores) {
    simulation_.raise_event(EventKind::store_changed, Box::from_pos(pos), [&] {
      return StoreEvent{pos, machines.stores.get_contents(pos)};
    });
  }
}

void MachineSystem::publish_running_state(MachineId machine) {
  if (machine.scope == MachineScope::multiblock) {
    const auto instance = may_have_running_sensors_ ? multiblocks_.find(machine.id) : nullptr;
    if (instance != nullptr) signal_system_.sensors.invalidate_region(instance->bounds);
  } else if (assembly_system_.assemblies.find(machine.id) != nullptr) {
    assembly_system_.assemblies.set_working(machine.id, machines.is_running(machine));
  }
}

void MachineSystem::set_watts(Pos pos, PowerUse use, std::optional<Milliwatts> watts) {
  power_.settings.set_job_watts(pos, to_node_type(use), watts);
  // Force a notification: the grid reports no change if only the split between jobs differs and the total is
  // the same.
  if (watts) power_.notifier.schedule_wakeup(pos, power_.get_grid().get_current_tick() + 1);
}

int64_t MachineSystem::get_supply(Pos pos, PowerUse use) const {
  const PowerNode node = power_.settings.find_job_node(pos, to_node_type(use));
  if (node == no_power_node) return 0;
  return use == PowerUse::consumer ? int64_t{power_.get_grid().is_powered(node)}
                                   : power_.get_grid().get_flow(node);
}

std::optional<PowerConnection> MachineSystem::find_connection(Pos pos, PowerUse use) const {
  const PowerGrid& grid = power_.get_grid();
  const auto found = power_.get_wiring().find_first_node(pos, to_node_type(use));
  if (!found || (use == PowerUse::consumer ? grid.is_sourceless(found->node) : grid.is_sinkless(found->node)))
    return std::nullopt;
  return PowerConnection{grid.get_network_id(found->node), grid.get_subnetwork_id(found->node)};
}

uint64_t MachineSystem::get_topology_revision() const {
  return power_.get_grid().get_topology_revision();
}

Milliwatts MachineSystem::get_unserved_demand(Pos pos, Milliwatts limit, BatteryRole batteries) {
  const auto producer = power_.get_wiring().find_first_node(pos, NodeType::producer);
  return producer ? power_.get_unserved_demand(*producer, limit, batteries) : 0;
}

Milliwatts MachineSystem::get_spare_power(Pos pos, Milliwatts limit, int64_t ticks) {
  const auto consumer = power_.get_wiring().find_first_node(pos, NodeType::consumer);
  return consumer ? power_.get_spare_power(*consumer, limit, ticks) : 0;
}

void MachineSystem::set_supply_watched(Pos pos, bool watched) {
  if (watched) {
    power_.notifier.watch(pos);
  } else {
    power_.notifier.unwatch(pos);
  }
}

bool MachineSystem::is_job_change_reported(MachineChanges::JobChange::Kind kind) const {
  return simulation_.has_listener(get_event_kind(kind));
}

bool MachineSystem::is_switched_off(Pos pos) const {
  return signal_system_.signals.get_control(pos) == Control::off;
}

void MachineSystem::set_signal_watched(Pos pos, bool watched) {
  if (watched) {
    signal_system_.signals.watch(pos);
  } else {
    signal_system_.signals.unwatch(pos);
  }
}

}  // namespace millwright
