#pragma once

#include "assembly/assemblies.hpp"
#include "multiblock/multiblocks.hpp"

namespace millwright {

/// A multiblock that has formed, or that the wrench would form.
struct MemberLocation {
  const MultiblockDefinition* definition;
  /// One of its blocks.
  Pos pos;
};

struct MemberCandidate {
  InstanceId id;
  MemberLocation location;
};

/// Finds and forms the multiblocks that could be in one assembly of a definition, at any depth. It tests only
/// distances, so the result may include multiblocks that the assembly does not take. The caller must be able
/// to roll those back.
class MemberSearch {
public:
  /// The arguments must outlive the search.
  MemberSearch(const World& world, Multiblocks& multiblocks, const Assemblies& assemblies,
               const AssemblyDefinitions& definitions, const AssemblyDefinition& definition,
               std::string_view actor);

  const std::set<Id>& get_inner_definitions() const { return inner_definitions_; }
  /// Whether the assembly can contain multiblocks of `definition`.
  bool accepts_multiblock(const Id& definition) const { return summary_->multiblocks.contains(definition); }
  /// Returns the innermost assembly that contains multiblock `id` and is not of an inner definition, or null.
  const Assembly* find_claiming_assembly(InstanceId id) const;

  /// Returns the multiblock at `location`, which it forms if necessary, or null if there is no match.
  std::shared_ptr<const Instance> find_or_form_multiblock(const MemberLocation& location);
  /// Returns `start` and the multiblocks that could be linked to it, in breadth-first order.
  std::vector<MemberCandidate> collect_candidates(const MemberCandidate& start);

private:
  /// Upper bounds on what a member or an assembly contains.
  struct Summary {
    std::set<Id> multiblocks;
    int64_t max_multiblock_count = 0;
    int64_t max_side_length = 0;
  };

  Summary summarize_role(const Role& role);
  const Summary& summarize_definition(const AssemblyDefinition& definition);
  void add_search_radii(const Summary& from, const Summary& to, int64_t radius);
  void form_multiblocks_near(const Box& bounds, const MultiblockDefinition& definition, int32_t radius);
  std::vector<const Instance*> find_neighbours(const Instance& instance);

  const World& world_;
  Multiblocks& multiblocks_;
  const Assemblies& assemblies_;
  const AssemblyDefinitions& definitions_;
  std::string_view actor_;
  const std::set<Id>& inner_definitions_;
  std::map<Id, Summary> summaries_;
  /// For each pair of multiblock definitions, the maximum distance at which they can be part of a link.
  std::map<Id, std::map<Id, int32_t>> search_radii_;
  const Summary* summary_ = nullptr;
  std::set<std::pair<const MultiblockDefinition*, Pos>> tried_locations_;
  /// The position at which each multiblock was formed by this search.
  HashMap<InstanceId, Pos> formation_positions_;
};

}  // namespace millwright
