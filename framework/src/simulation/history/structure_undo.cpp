#include "simulation/history/structure_undo.hpp"

#include "assembly/assembly_undo.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/history/instance_changes.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright::history {
namespace {

AssemblyUndo read_assembly_undo(std::span<const RecordChange> records) {
  AssemblyUndo undo;
  for (const RecordChange& change : records) {
    if (change.kind == RecordKind::assembly && change.before) {
      const RecordCells& before = *change.before;
      undo.assemblies[change.key.get_integer(0)] = {
          before.get_id(0), before.get_enum<AssemblyCondition>(1) == AssemblyCondition::formed,
          std::string(before.get_text(2)), std::string(before.get_text(3)),
          change.after ? std::optional(std::string(change.after->get_text(2))) : std::nullopt};
    } else if (change.kind == RecordKind::assembly_member || change.kind == RecordKind::assembly_child) {
      const int64_t id = change.key.get_integer(0);
      if (id < -max_object_id || id > max_object_id) throw_corrupt_entry();
      auto& membership =
          undo.memberships[change.kind == RecordKind::assembly_child ? to_structure_id(id) : id];
      if (change.after) membership.assembly_after = change.after->get_integer(0);
      if (!change.before) continue;
      membership.assembly_before = change.before->get_integer(0);
      membership.role_before = change.before->get_text(1);
    }
  }
  return undo;
}

/// For a structure that has lost the restored blocks since the entry.
void clear_property(Multiblocks& multiblocks, const PropertyOwner& owner,
                    std::span<const PlacedBlock> blocks) {
  const auto instance = multiblocks.find(owner.id);
  if (instance != nullptr && instance->bounds == owner.bounds) return;
  for (const PlacedBlock& block : blocks) {
    if (owner.bounds.contains(block.pos))
      multiblocks.invalidate_property({CellSet::from_pos(block.pos), owner.property});
  }
}

}  // namespace

void restore_structures(UndoContext& context, std::span<const PlacedBlock> blocks, bool has_block_conflicts) {
  Multiblocks& multiblocks = context.simulation.get_system<MultiblockSystem>().multiblocks;
  Assemblies& assemblies = context.simulation.get_system<AssemblySystem>().assemblies;
  const InstanceChanges& changes = context.instance_changes;
  AssemblyUndo undo = read_assembly_undo(context.records);
  undo.is_exact =
      multiblocks.finish_undo(changes.records, has_block_conflicts, context.simulation.get_actor()) &&
      !has_block_conflicts;
  undo.is_newest = context.is_newest;
  for (const PropertyOwner& owner : changes.property_owners) clear_property(multiblocks, owner, blocks);
  assemblies.undo_entry(undo, multiblocks.get_pending_changes());
  context.has_restored |= !multiblocks.get_pending_changes().empty() || assemblies.has_changes();
  // The position of an entry of the wrench is the core.
  if (!undo.is_exact && context.entry.changed_block_count == 0)
    context.add_conflict(context.entry.bounds.min);
}

}  // namespace millwright::history
