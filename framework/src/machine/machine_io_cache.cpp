#include "machine/machine_io_cache.hpp"

namespace millwright {

void MachineIoCache::set_catalog(const MachineCatalog& catalog) {
  catalog_ = &catalog;
  reset_state_caches();
}

PerPowerUse<bool> MachineIoCache::get_power_node_flags(StateId state) {
  while (power_nodes_by_state_.size() <= state) {
    const auto* power_nodes = find_or_null(catalog_->power_nodes,
                                           stores_.world.get_states()[power_nodes_by_state_.size()].block.id);
    power_nodes_by_state_.push_back(power_nodes != nullptr ? *power_nodes : PerPowerUse<bool>{});
  }
  return power_nodes_by_state_[state];
}

StructureIo MachineIoCache::collect_structure_io(const Instance& instance) {
  StructureIo structure_io;
  instance.cells.for_each([&](Pos pos) {
    const StateId state = stores_.world.get(pos);
    if (const auto* types = stores_.blocks.find_types(state); types != nullptr && types->front().is_proxy) {
      structure_io.proxies.push_back(pos);
    } else if (types != nullptr) {
      structure_io.blocks.push_back(&stores_.blocks.get_or_create_block(pos));
    }
    const PerPowerUse<bool> has_node = get_power_node_flags(state);
    for (const PowerUse use : {PowerUse::consumer, PowerUse::producer}) {
      if (has_node[use]) structure_io.power_nodes[use].push_back(pos);
    }
  });
  structure_io.index_blocks(instance);
  for (auto& nodes : structure_io.power_nodes)
    std::ranges::sort(nodes, {}, [&](Pos pos) { return std::pair(pos != instance.core, pos); });
  return structure_io;
}

[[gnu::flatten]] StructureIo& MachineIoCache::get_structure_io(const Instance& instance) {
  if (StructureIo* cached = structures_.find(instance.id)) return *cached;
  StructureIo& structure_io = structures_.insert_or_assign(instance.id, collect_structure_io(instance));
  for (StoreBlock* block : structure_io.blocks) {
    block->owners.push_back(instance.id);
    block->may_have_waiting_owner = true;
  }
  wake_transfers(structure_io);
  return structure_io;
}

void MachineIoCache::append_member(AssemblyIo& assembly_io, const Instance& member) {
  const StructureIo& structure_io = get_structure_io(member);
  assembly_io.newest_member = member.id;
  if (member.state != InstanceState::formed) return;
  assembly_io.inventory.add_member(member.id, {structure_io.blocks.data(), structure_io.blocks.size()});
  for (const PowerUse use : {PowerUse::consumer, PowerUse::producer}) {
    if (const auto& nodes = structure_io.power_nodes[use]; !nodes.empty())
      assembly_io.power_nodes[use].emplace(member.id, MemberNodes{&member, nodes});
  }
}

AssemblyIo& MachineIoCache::get_assembly_io(const Assembly& assembly) {
  auto& assembly_io = assemblies_[assembly.id];
  if (assembly_io) return *assembly_io;
  assembly_io = std::make_unique<AssemblyIo>();
  for (const Instance* member : assembly.get_members()) append_member(*assembly_io, *member);
  return *assembly_io;
}

AssemblyIo* MachineIoCache::find_assembly_io(AssemblyId id) const {
  const auto* assembly_io = find_or_null(assemblies_, id);
  return assembly_io != nullptr ? assembly_io->get() : nullptr;
}

std::vector<StoreBlock*> MachineIoCache::list_member_blocks(const std::vector<const Instance*>& members) {
  std::vector<StoreBlock*> blocks;
  HashSet<StoreBlock*> seen;
  for (const Instance* member : members) {
    if (member->state != InstanceState::formed) continue;
    for (StoreBlock* block : get_structure_io(*member).blocks) {
      if (seen.insert(block).second) blocks.push_back(block);
    }
  }
  return blocks;
}

void MachineIoCache::wake_transfers(const StructureIo& structure_io) {
  for (StoreBlock* block : structure_io.blocks) {
    block->feed_cache = {};
    stores_.notifier.notify_watchers(*block);
  }
}

bool MachineIoCache::invalidate_structure(InstanceId id) {
  const StructureIo* structure_io = structures_.find(id);
  if (structure_io == nullptr) return false;
  for (StoreBlock* block : structure_io->blocks) block->owners.erase(std::ranges::find(block->owners, id));
  wake_transfers(*structure_io);
  structures_.erase(id);
  return true;
}

}  // namespace millwright
