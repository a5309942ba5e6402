#pragma once

#include <memory>
#include <span>

#include "assembly/assembly_counts.hpp"
#include "assembly/structure_id.hpp"

namespace millwright::linking {

/// A union-find over the waiting structures that could fill the roles of one definition, grouped by their
/// links. Without it, building a long pipe before its reactor would traverse the entire pipe for each new
/// segment. Clusters merge and never split, so a cluster is a superset of what a traversal can reach and can
/// only prove a traversal unnecessary.
class Clusters {
public:
  /// Creates a cluster for `structure`, which could fill `roles`.
  void add(StructureId structure, std::span<const size_t> roles, const AssemblyDefinition& definition);
  /// `roles` must equal those passed to add.
  void remove(StructureId structure, std::span<const size_t> roles);
  /// Does nothing if `other` has not been added yet.
  void merge_clusters(StructureId structure, StructureId other);
  /// Whether the cluster of `structure` has at least `min` candidates for every role.
  bool has_enough_candidates(StructureId structure, const AssemblyDefinition& definition);

private:
  struct Cluster {
    /// The cluster that absorbed this one.
    std::shared_ptr<Cluster> parent;
    /// The number of structures ever added. Union by weight keeps parent chains short.
    size_t weight = 1;
    SmallVector<size_t, 4> candidate_counts;
  };

  static const std::shared_ptr<Cluster>& find_root(std::shared_ptr<Cluster>& cluster);

  HashMap<StructureId, std::shared_ptr<Cluster>> clusters_;
};

}  // namespace millwright::linking
