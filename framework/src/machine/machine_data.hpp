#pragma once

#include "machine/generator_remainders.hpp"
#include "machine/jobs.hpp"
#include "machine/machine.hpp"
#include "machine/machine_changes.hpp"
#include "machine/machine_context.hpp"
#include "machine/machine_environment.hpp"
#include "machine/machine_observer.hpp"
#include "machine/machine_settings.hpp"
#include "machine/recipe_rolls.hpp"
#include "store/stores.hpp"

namespace millwright {

class Assemblies;
class Multiblocks;

/// The state and the dependencies that the components of Machines share.
struct MachineData {
  int64_t get_current_tick() const { return stores.get_current_tick(); }
  /// Returns the job that `machine` had at its last update, or null if there is none.
  const Job* find_job(const Machine& machine) const {
    return machine.recipe ? jobs.find(machine.core, machine.owner, machine.job_hint) : nullptr;
  }
  MachineContext create_context(MachineId id, const Instance& master) const;
  /// Returns the assembly `id`, or the innermost assembly of the multiblock `id`. Returns null if there is
  /// none.
  const Assembly* find_assembly(MachineId id) const;
  /// Returns each multiblock that contains `pos`, followed by its assemblies. Some may have no Machine.
  SmallVector<MachineId, 2> list_machine_ids_at(Pos pos) const;

  const World& world;
  const Multiblocks& multiblocks;
  const Assemblies& assemblies;
  MachineEnvironment& environment;
  MachineObserver& observer;
  Stores& stores;
  Jobs jobs;
  GeneratorRemainders remainders;
  MachineSettings settings;
  RecipeRolls rolls;
  /// Mutable because const queries also populate the cache.
  mutable MachineIoCache io_cache;
  std::shared_ptr<const MachineCatalog> catalog = std::make_shared<MachineCatalog>();
  MachineChanges changes;
  /// True while machines are derived from loaded or rolled-back jobs. The `supply` of each job is then
  /// treated as current, and the previous connections of a machine as unknown.
  bool is_restoring = false;
  /// False if no machine has Machine::has_variable_watts.
  bool may_have_variable_watts = false;
};

}  // namespace millwright
