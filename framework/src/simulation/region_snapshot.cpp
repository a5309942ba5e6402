#include "simulation/region_snapshot.hpp"

#include "simulation/definitions.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {

RegionSnapshot::RegionSnapshot(const Simulation& simulation, const Box& region)
    : definitions_(simulation.get_definitions()),
      instances_(simulation.get_system<MultiblockSystem>().multiblocks.copy_instances(region)) {
  const World& world = simulation.get_world();
  for (const Pos key : world.get_section_keys(region)) {
    for (const auto& [state, count] :
         sections_.emplace_back(key, *world.find_section(key)).second.get_palette()) {
      if (count > 0) saved_names_.try_emplace(state, world.get_states()[state].saved_name);
    }
  }
}

Result<Value> RegionSnapshot::read(
    const std::function<Result<Value>(const World&, const Multiblocks&)>& reader) const {
  ChangeSet untracked_changes;
  World world(untracked_changes);
  world.get_states().set_types(definitions_->blocks);
  // The catalog is set while the world is empty, so that nothing forms.
  Multiblocks multiblocks(world, untracked_changes);
  multiblocks.set_catalog(definitions_->multiblocks);
  multiblocks.insert_copies(instances_);

  std::vector<StateId> new_ids;
  for (const auto& [state, saved_name] : saved_names_) {
    if (state >= new_ids.size()) new_ids.resize(state + 1);
    new_ids[state] = world.get_states().restore(saved_name).value();
  }
  for (const auto& [key, section] : sections_) {
    Section copy = section;
    copy.renumber_states(new_ids);
    world.restore_section(key, std::move(copy));
  }
  return reader(world, multiblocks);
}

}  // namespace millwright
