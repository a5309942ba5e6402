#pragma once

#include "assembly/assembly_group.hpp"

// Operations on a waiting structure: joining a nearby assembly, or creating one with other waiting
// structures.

namespace millwright::linking {

/// Marks the non-member `structure` as waiting, unless it is dormant.
void start_waiting(Structure& structure);
/// Adds the waiting `structure` to the caches of one plan. start_waiting calls this for every plan.
void register_waiting(const Structure& structure, const EligibleRoles& eligible);
/// Does nothing if `structure` is not waiting.
void stop_waiting(Structure& structure);

/// Returns the assemblies of `eligible.plan` with a member that `structure` would be linked to, oldest first.
SmallVector<AssemblyGroup*, 2> find_linked_groups(const Structure& structure, const EligibleRoles& eligible);

/// The result of a breadth-first search over waiting structures.
struct CandidateAssembly {
  /// Each structure with its role, in visit order.
  std::vector<std::pair<const Structure*, size_t>> members;
  AssemblyCounts counts;
};

/// Searches from `structure` in each eligible role. Returns the first complete result, or else the first with
/// the most members.
CandidateAssembly collect_candidates(const Structure& structure, const EligibleRoles& eligible);

}  // namespace millwright::linking
