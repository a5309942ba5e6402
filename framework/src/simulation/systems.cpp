#include "simulation/systems.hpp"

#include "simulation/assembly_system.hpp"
#include "simulation/client_logs.hpp"
#include "simulation/compilation.hpp"
#include "simulation/event_streams.hpp"
#include "simulation/history/history.hpp"
#include "simulation/machine_compiler.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/power_system.hpp"
#include "simulation/signal_system.hpp"
#include "simulation/simulation.hpp"
#include "simulation/stat_checks.hpp"

namespace millwright {

void compile_systems(Compilation& compilation) {
  compile_multiblocks(compilation);
  compile_assemblies(compilation);
  compile_signals(compilation);
  compile_power(compilation);
  compile_machines(compilation);
  check_stats(compilation);
}

void add_systems(Simulation& simulation) {
  simulation.add_system(std::make_unique<MultiblockSystem>(simulation));
  simulation.add_system(std::make_unique<AssemblySystem>(simulation));
  simulation.add_system(std::make_unique<SignalSystem>(simulation));
  simulation.add_system(std::make_unique<PowerSystem>(simulation));
  simulation.add_system(std::make_unique<MachineSystem>(simulation));
  simulation.add_system(std::make_unique<History>(simulation));
  simulation.add_system(std::make_unique<ClientLogs>(simulation.get_change_set()));
  simulation.add_system(std::make_unique<EventStreams>(simulation));
}

}  // namespace millwright
