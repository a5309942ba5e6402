#include "simulation/structure_sensors.hpp"

#include "simulation/assembly_system.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/sensors.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

void invalidate_member_sensors(const AssemblyChange& change, Sensors& sensors) {
  using enum AssemblyChange::Kind;
  if (sensors.empty()) return;
  for (const Instance* member : change.list_moved_multiblocks()) sensors.invalidate_region(member->bounds);
  // Iterate over all members only for these changes.
  if (!change.has_running_changed && change.kind != broken) return;
  for (const Instance* member : change.assembly->get_members()) sensors.invalidate_region(member->bounds);
}

}  // namespace

void add_structure_evaluators(const Simulation& simulation, Sensors& sensors) {
  auto& multiblock_system = simulation.get_system<MultiblockSystem>();
  multiblock_system.changed.subscribe([&](std::span<const InstanceChange> changes) {
    for (const InstanceChange& change : changes)
      sensors.invalidate_region(change.instance->bounds.unite(change.previous_bounds));
  });
  sensors.add_evaluator(SensorQuantity::formed, [&](const Sensor& sensor) {
    return std::ranges::any_of(multiblock_system.multiblocks.find_instances_at(sensor.target),
                               [](const auto& instance) { return instance->state == InstanceState::formed; });
  });

  auto& assembly_system = simulation.get_system<AssemblySystem>();
  assembly_system.changed.subscribe(
      [&](const AssemblyChange& change) { invalidate_member_sensors(change, sensors); });
  sensors.add_evaluator(SensorQuantity::running, [&](const Sensor& sensor) {
    return std::ranges::any_of(
        multiblock_system.multiblocks.find_instances_at(sensor.target), [&](const auto& instance) {
          const Assembly* assembly = assembly_system.assemblies.find_by_member(instance->id);
          while (assembly != nullptr && !assembly->is_running()) assembly = assembly->get_parent();
          return assembly != nullptr;
        });
  });
}

}  // namespace millwright
