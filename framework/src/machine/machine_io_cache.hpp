#pragma once

#include "core/id_map.hpp"
#include "machine/inventory_index.hpp"
#include "machine/structure_io.hpp"
#include "machine/wait_queue.hpp"
#include "store/store_data.hpp"

namespace millwright {

struct MemberNodes {
  const Instance* member;
  SmallVector<Pos, 1> positions;
};

/// The combined stores and power nodes of an assembly's formed members.
struct AssemblyIo {
  /// Oldest member first, then by position.
  InventoryIndex inventory;
  /// The members that have such a node.
  PerPowerUse<std::map<InstanceId, MemberNodes>> power_nodes;
  InstanceId newest_member = 0;
  WaitQueue wait_queue;
  /// The machines whose jobs depend on the assembly's stats or members.
  std::set<MachineId> subscribers;
};

/// Returns the assembly with which the members of `assembly` share their stores next, or null. A dormant one
/// shares nothing.
inline const Assembly* get_sharing_parent(const Assembly& assembly) {
  const Assembly* parent = assembly.get_parent();
  return parent != nullptr && parent->resolved_definition ? parent : nullptr;
}

/// Returns the assembly that has every store which the members of `assembly` can use. They wait in its queue.
inline const Assembly& get_sharing_root(const Assembly& assembly) {
  const Assembly* parent = get_sharing_parent(assembly);
  return parent != nullptr ? get_sharing_root(*parent) : assembly;
}

/// Lazily computes the stores and power nodes of structures and assemblies, and caches them until they are
/// invalidated.
class MachineIoCache {
public:
  explicit MachineIoCache(StoreData& stores) : stores_(stores) {}

  /// `catalog` must stay alive until it is replaced. The caller must invalidate the structures whose block
  /// definitions changed.
  void set_catalog(const MachineCatalog& catalog);
  void reset_state_caches() { power_nodes_by_state_.clear(); }

  StructureIo& get_structure_io(const Instance& instance);
  /// Returns null if structure `id` is not cached.
  StructureIo* find_structure_io(InstanceId id) const { return structures_.find(id); }
  /// Caches nothing, so `instance` need not be formed.
  StructureIo collect_structure_io(const Instance& instance);
  AssemblyIo& get_assembly_io(const Assembly& assembly);
  /// Returns null if assembly `id` is not cached.
  AssemblyIo* find_assembly_io(AssemblyId id) const;
  bool has_assembly_io() const { return !assemblies_.empty(); }
  /// Returns the entry of the sharing root of `assembly`, or null if that is not cached.
  AssemblyIo* find_shared_io(const Assembly& assembly) const {
    return find_assembly_io(get_sharing_root(assembly).id);
  }
  /// Returns the store blocks of the formed instances in `members`, without duplicates.
  std::vector<StoreBlock*> list_member_blocks(const std::vector<const Instance*>& members);
  /// Precondition: `member` is newer than every member already in `assembly_io`.
  void append_member(AssemblyIo& assembly_io, const Instance& member);

  /// Call it when what may enter the stores of `structure_io` has changed. Wakes the links and extractors
  /// that wait on them.
  void wake_transfers(const StructureIo& structure_io);
  /// Returns whether structure `id` was cached.
  bool invalidate_structure(InstanceId id);
  void invalidate_assembly(AssemblyId id) { assemblies_.erase(id); }

private:
  PerPowerUse<bool> get_power_node_flags(StateId state);

  StoreData& stores_;
  const MachineCatalog* catalog_ = nullptr;
  std::vector<PerPowerUse<bool>> power_nodes_by_state_;
  IdMap<StructureIo> structures_;
  HashMap<AssemblyId, std::unique_ptr<AssemblyIo>> assemblies_;
};

}  // namespace millwright
