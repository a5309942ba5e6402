#include "machine/machine_data.hpp"

#include "assembly/assemblies.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {

MachineContext MachineData::create_context(MachineId id, const Instance& master) const {
  return {id.scope, master, find_assembly(id), io_cache};
}

const Assembly* MachineData::find_assembly(MachineId id) const {
  return id.scope == MachineScope::assembly ? assemblies.find(id.id) : assemblies.find_by_member(id.id);
}

SmallVector<MachineId, 2> MachineData::list_machine_ids_at(Pos pos) const {
  SmallVector<MachineId, 2> ids;
  for (const auto& instance : multiblocks.find_instances_at(pos)) {
    ids.push_back({MachineScope::multiblock, instance->id});
    for (const Assembly* assembly : assemblies.list_enclosing(instance->id))
      ids.push_back({MachineScope::assembly, assembly->id});
  }
  return ids;
}

}  // namespace millwright
