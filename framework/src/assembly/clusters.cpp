#include "assembly/clusters.hpp"

namespace millwright::linking {

const std::shared_ptr<Clusters::Cluster>& Clusters::find_root(std::shared_ptr<Cluster>& cluster) {
  while (cluster->parent) cluster = cluster->parent;
  return cluster;
}

void Clusters::add(StructureId structure, std::span<const size_t> roles,
                   const AssemblyDefinition& definition) {
  auto cluster = std::make_shared<Cluster>();
  cluster->candidate_counts.resize(definition.roles.size());
  for (const size_t role : roles) cluster->candidate_counts[role] = 1;
  clusters_.emplace(structure, std::move(cluster));
}

void Clusters::remove(StructureId structure, std::span<const size_t> roles) {
  const auto found = clusters_.find(structure);
  for (const size_t role : roles) --find_root(found->second)->candidate_counts[role];
  clusters_.erase(found);
}

void Clusters::merge_clusters(StructureId structure, StructureId other) {
  auto* other_cluster = find_or_null(clusters_, other);
  if (other_cluster == nullptr) return;
  const auto* large = &find_root(clusters_.at(structure));
  const auto* small = &find_root(*other_cluster);
  if (*large == *small) return;
  if ((*large)->weight < (*small)->weight) std::swap(large, small);
  Cluster& survivor = **large;
  Cluster& absorbed = **small;
  survivor.weight += absorbed.weight;
  for (size_t role = 0; role < survivor.candidate_counts.size(); ++role)
    survivor.candidate_counts[role] += absorbed.candidate_counts[role];
  absorbed.parent = *large;
}

bool Clusters::has_enough_candidates(StructureId structure, const AssemblyDefinition& definition) {
  const Cluster& cluster = *find_root(clusters_.at(structure));
  for (size_t role = 0; role < definition.roles.size(); ++role) {
    if (cluster.candidate_counts[role] < definition.roles[role].min) return false;
  }
  return true;
}

}  // namespace millwright::linking
