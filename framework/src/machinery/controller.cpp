#include "machinery/state.hpp"
#include "machinery/transfer.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/multiblock_system.hpp"

namespace millwright {
namespace {

StoreView get_controller_stores(Simulation& simulation, const Controller& controller,
                                Controller::RoleName role) {
  std::vector<const Instance*> structures;
  if (const Assembly* assembly = controller.assembly()) {
    structures = assembly->get_members(role);
  } else if (!role && !controller.is_parent_handle() && controller.instance() != nullptr) {
    structures.push_back(controller.instance());
  }
  return simulation.get_system<MachineSystem>().machines.get_store_view(structures);
}

/// Returns the energy moved, with the sign of `amount`. `assembly` may be null.
Energy add_assembly_energy(Simulation& simulation, const Assembly* assembly, Energy amount) {
  if (assembly == nullptr) return 0;
  return static_cast<Energy>(simulation.get_system<PowerSystem>().add_energy(*assembly, amount));
}

}  // namespace

const Instance* Controller::instance() const {
  return machinery_->state_->get_system<MultiblockSystem>().multiblocks.find(id_).get();
}

const Assembly* Controller::assembly() const {
  const Assembly* result = machinery_->state_->get_system<AssemblySystem>().assemblies.find_by_member(id_);
  for (int index = 0; index < parent_index_ && result != nullptr; ++index) result = result->get_parent();
  return result;
}

std::vector<Controller> Controller::members(RoleName role) const {
  std::vector<Controller> controllers;
  if (const Assembly* owning_assembly = assembly()) {
    for (const Instance* member : owning_assembly->get_members(role))
      controllers.push_back(machinery_->get_controller(member->id));
  }
  return controllers;
}

StoredEnergy Controller::energy() const {
  if (assembly() == nullptr) return {};
  const EnergyLevel level = machinery_->state_->get_system<PowerSystem>().get_energy(*assembly());
  return {level.stored, level.capacity};
}

Result<Energy> Controller::insert_energy(Energy amount) const {
  Simulation& simulation = machinery_->state_->get_simulation();
  return apply_transfer(simulation, amount,
                        [&] { return add_assembly_energy(simulation, assembly(), amount); });
}

Result<Energy> Controller::extract_energy(Energy amount) const {
  Simulation& simulation = machinery_->state_->get_simulation();
  return apply_transfer(simulation, amount,
                        [&] { return -add_assembly_energy(simulation, assembly(), -amount); });
}

Contents Controller::contents(RoleName role) const {
  return get_controller_stores(machinery_->state_->get_simulation(), *this, role).get_contents();
}

Result<int64_t> Controller::insert(std::string_view resource, int64_t amount, RoleName role) const {
  Simulation& simulation = machinery_->state_->get_simulation();
  return apply_transfer(simulation, resource, amount, [&](const Id& id) {
    return get_controller_stores(simulation, *this, role).insert(id, amount);
  });
}

Result<int64_t> Controller::extract(std::string_view resource, int64_t amount, RoleName role) const {
  Simulation& simulation = machinery_->state_->get_simulation();
  return apply_transfer(simulation, resource, amount, [&](const Id& id) {
    return get_controller_stores(simulation, *this, role).extract(id, amount);
  });
}

}  // namespace millwright
