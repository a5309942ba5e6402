#pragma once

#include "machine/job.hpp"
#include "machine/machine_stores.hpp"

namespace millwright {

/// Identifies the job of the machine `definition`, whose core is that of `master`.
inline JobOwner make_job_owner(MachineScope scope, const Id& definition, const Instance& master) {
  return {scope, definition, scope == MachineScope::assembly ? master.definition : Id()};
}

using PowerNodeList = SmallVector<Pos, 2>;

/// A temporary view of a formed multiblock or assembly with its stores, power nodes and stats. It is valid
/// for one update.
class MachineContext {
public:
  /// `master` is the multiblock itself, or the master of the assembly. `assembly` may be null if `scope` is
  /// multiblock.
  MachineContext(MachineScope scope, const Instance& master, const Assembly* assembly,
                 MachineIoCache& io_cache);

  const MachineScope scope;
  const Instance& master;
  /// Null if the machine is in no assembly or in a dormant one.
  const Assembly* const assembly;
  const MachineStores machine_stores;

  const Id& get_definition() const {
    return scope == MachineScope::assembly ? assembly->definition : master.definition;
  }
  JobOwner get_job_owner() const { return make_job_owner(scope, get_definition(), master); }
  /// Whether other machines may compete for its stores.
  bool shares_stores() const { return assembly != nullptr || machine_stores.structure_io.is_shareable; }

  /// The master's nodes, and for an assembly then those of the other members.
  PowerNodeList list_power_nodes(PowerUse use) const;
  bool has_power_node(PowerUse use) const { return find_node_owner(use) != nullptr; }
  std::optional<Decimal> find_stat(std::string_view key) const;
  /// Returns the first requirement that the stats do not meet, or null. A missing stat is 0.
  const StatRequirement* find_unmet_requirement(const Recipe& recipe) const;
  /// Returns the power of the whole `batch` under the current stats.
  Milliwatts compute_watts(const Recipe& recipe, int64_t batch) const;
  /// Returns the power that the generator `job` offers while it has enough energy left.
  Milliwatts compute_rated_watts(const Job& job) const;

private:
  /// Returns the structure that holds the first node, or null.
  const Instance* find_node_owner(PowerUse use) const;
  std::optional<Decimal> find_assembly_stat(std::string_view key) const;
};

}  // namespace millwright
