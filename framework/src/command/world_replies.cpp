#include "command/world_replies.hpp"

#include "command/commands.hpp"
#include "command/machine_replies.hpp"
#include "command/power_replies.hpp"
#include "command/signal_replies.hpp"
#include "command/store_replies.hpp"
#include "command/structure_replies.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/power_system.hpp"
#include "simulation/signal_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

void add_structure_fields(Object& data, const Simulation& simulation, Pos pos) {
  const auto instances = simulation.get_system<MultiblockSystem>().multiblocks.find_instances_at(pos);
  if (instances.empty()) return;
  data.add("multiblocks",
           to_array(instances, [](const auto& instance) { return describe_instance(*instance); }));
  if (const Assembly* assembly = simulation.get_system<AssemblySystem>().find_assembly_at(pos))
    data.add("assembly", describe_assembly(*assembly));
}

void add_signal_fields(Object& data, const Signals& signals, Pos pos) {
  if (signals.find_type(pos) != nullptr) {
    data.add("signal", describe_signal_block(*signals.get_info(pos)));
  } else if (const Control control = signals.get_control(pos); control != Control::unwired) {
    data.add("signal_input", control);
  }
}

void add_power_fields(Object& data, const PowerSystem& power_system, Pos pos) {
  const Power& power = power_system.power;
  if (power.queries.find_type(pos) != nullptr) data.add("power", describe_power_block(power_system, pos));
  if (const Area* area = power.get_areas().find_at(pos)) data.add("area", area->name);
}

void add_machine_fields(Object& data, const Simulation& simulation, Pos pos,
                        const ErrorFormatter& format_error) {
  const Machines& machines = simulation.get_system<MachineSystem>().machines;
  if (const auto endpoint = machines.stores.query_stores(pos))
    data.add("store", describe_store(machines.stores, *endpoint));
  if (const auto pipe = machines.stores.pipes.get_pipe_info(pos)) data.add("pipe", describe_pipe(*pipe));
  const std::vector<MachineInfo> infos = machines.get_machine_infos(pos);
  if (infos.empty() || infos.front().is_plain_structure) return;
  data.add("machine", describe_machines(infos, machines.stores.get_current_tick(), format_error));
}

}  // namespace

Object inspect_block(const Simulation& simulation, Pos pos, const ErrorFormatter& format_error) {
  Object data = Object().with("pos", pos).with("block", simulation.get_world().get_block_state(pos).name);
  add_structure_fields(data, simulation, pos);
  add_signal_fields(data, simulation.get_system<SignalSystem>().signals, pos);
  add_power_fields(data, simulation.get_system<PowerSystem>(), pos);
  add_machine_fields(data, simulation, pos, format_error);
  return data;
}

Object describe_world_counts(Commands& commands) {
  const Simulation& simulation = commands.get_simulation();
  const Power& power = simulation.get_system<PowerSystem>().power;
  const Machines& machines = simulation.get_system<MachineSystem>().machines;
  Object counts = Object().with("blocks", simulation.get_world().get_block_count());
  counts.add("multiblocks", simulation.get_system<MultiblockSystem>().multiblocks.get_all().size());
  counts.add("assemblies", simulation.get_system<AssemblySystem>().assemblies.size());
  counts.add("signal_blocks", simulation.get_system<SignalSystem>().signals.size());
  counts.add("power_networks", power.get_grid().get_network_count());
  counts.add("areas", power.get_areas().get_all().size());
  counts.add("jobs", machines.get_job_count()).add("store_links", machines.stores.get_link_count());
  for (const auto& add_counts : commands.count_providers) add_counts(counts);
  return counts;
}

}  // namespace millwright
