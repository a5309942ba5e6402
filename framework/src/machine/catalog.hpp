#pragma once

#include "machine/recipe_index.hpp"
#include "store/store_catalog.hpp"

namespace millwright {

/// Identifies a machine by its instance id or assembly id.
struct MachineId {
  MachineScope scope;
  int64_t id;

  friend auto operator<=>(MachineId, MachineId) = default;
  friend size_t hash_value(MachineId machine) { return machine.id * 2 + static_cast<size_t>(machine.scope); }
};

/// Machines are updated in this order: the one that started a job longest ago, and then the oldest.
struct MachineOrder {
  int64_t turn;
  MachineId id;

  friend auto operator<=>(MachineOrder, MachineOrder) = default;
};

template <class T>
using PerPowerUse = EnumArray<PowerUse, T>;

/// All definitions that the machine system uses.
struct MachineCatalog {
  std::shared_ptr<const StoreCatalog> stores = std::make_shared<StoreCatalog>();
  /// By block id: whether the block has a consumer node and a producer node.
  HashMap<Id, PerPowerUse<bool>> power_nodes;
  /// By machine definition id.
  HashMap<Id, RecipeIndex> recipe_indexes;
  /// By recipe id: one for each machine that it names.
  std::map<Id, SmallVector<RecipePtr, 1>> recipes;

  /// Returns null if `machine` has no recipes in `scope`.
  const RecipeIndex* find_recipe_index(MachineScope scope, const Id& machine) const {
    const RecipeIndex* index = find_or_null(recipe_indexes, machine);
    return index != nullptr && index->get_scope() == scope ? index : nullptr;
  }
};

}  // namespace millwright
