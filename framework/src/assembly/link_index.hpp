#pragma once

#include "assembly/clusters.hpp"
#include "assembly/member_graph.hpp"
#include "assembly/nesting.hpp"
#include "assembly/structure.hpp"
#include "core/id_map.hpp"

namespace millwright::linking {

/// The far end of a connection, relative to one role.
struct ConnectionEndpoint {
  size_t role;
  ConnectionType type;
  int32_t radius;
  /// Index into the definition's connections; nullopt for the implicit adjacency used when none are declared.
  std::optional<size_t> connection;
};

/// An assembly definition, preprocessed for searching.
struct AssemblyPlan {
  std::shared_ptr<const AssemblyDefinition> definition;
  /// Both vectors are indexed by role.
  std::vector<StructureType*> structure_types;
  std::vector<std::vector<ConnectionEndpoint>> endpoints;
  Clusters clusters;
  MemberGraph member_graph;
  /// A reload may change these without changing `definition`.
  int level = 1;
  InnerDefinitions inner_definitions;
};

/// The roles of one plan that accept a structure type, sorted by name.
struct EligibleRoles {
  AssemblyPlan* plan;
  SmallVector<size_t, 1> roles;

  std::span<const size_t> as_span() const { return {roles.data(), roles.size()}; }
};

/// The data for one multiblock or assembly definition, as the type of a member.
struct StructureType {
  /// Sorted by descending priority and then by id.
  std::vector<EligibleRoles> eligible_roles;
  /// Spatial indexes of its structures, one per scale required by a search radius.
  std::map<int, ScaledBoxIndex<Structure*>> indexes;
  bool uses_ports = false;
};

/// Indexes every structure in the world, and finds the structures that each connection links.
class LinkIndex {
public:
  explicit LinkIndex(std::function<bool(Pos)> is_port) : is_port_(std::move(is_port)) {}

  Structure* find(StructureId id) const;
  Structure& add(std::shared_ptr<const Instance> instance);
  /// The new structure is dormant and has an empty footprint until it is updated.
  Structure& add(AssemblyGroup& assembly);
  void erase(Structure& structure);
  /// Returns the difference between the stored footprint of the multiblock `structure` and its current one.
  FootprintUpdate compute_footprint_update(const Structure& structure) const;
  /// The same for an assembly, in which only the multiblocks `stale_parts` may differ.
  FootprintUpdate compute_footprint_update(const Structure& structure,
                                           std::span<const InstanceId> stale_parts) const;
  static void update_footprint(Structure& structure, FootprintUpdate update);

  /// Whether any role accepts assemblies of `definition`.
  bool is_nestable(const Id& definition) const;
  AssemblyPlan* find_plan(const Id& definition);
  /// Returns the ids of the added, changed and removed definitions.
  std::set<Id> find_changed_definitions(const AssemblyDefinitions& definitions) const;
  /// Replaces the plans of the `changed` definitions. Precondition: no group uses them. Returns the
  /// structures that their old or new roles accept, oldest first.
  std::vector<Structure*> rebuild_plans(const AssemblyDefinitions& definitions, const std::set<Id>& changed);

  /// Calls `visit(other, endpoint)` for each link that `structure` would have in `role` if `other` were in
  /// `endpoint.role`. Only pairs that satisfy `filter(other, endpoint)` are tested. The order is unspecified.
  template <class Filter, class Visit>
  static void for_each_link(const AssemblyPlan& plan, const Structure& structure, size_t role,
                            Filter&& filter, Visit&& visit) {
    const Box& bounds = structure.get_bounds();
    if (bounds.empty()) return;
    const bool same_owner = plan.definition->same_owner;
    for (const ConnectionEndpoint& endpoint : plan.endpoints[role]) {
      const auto& index = plan.structure_types[endpoint.role]->indexes.at(get_index_scale(endpoint.radius));
      for (Structure* other : index.list_overlapping(bounds.expand(endpoint.radius))) {
        if (other != &structure && filter(*other, endpoint) &&
            (!same_owner || structure.get_owner() == other->get_owner()) &&
            are_connected(endpoint.type, structure, *other)) {
          visit(*other, endpoint);
        }
      }
    }
  }

private:
  /// Selects index cells at least as wide as the search diameter, so that a query visits about eight cells
  /// for any `radius`.
  static int get_index_scale(int32_t radius) { return std::max<int>(3, std::bit_width(2U * radius)); }

  void find_ports(Footprint& footprint, const StructureType& structure_type) const;
  std::unique_ptr<Footprint> compute_footprint(const Instance& instance,
                                               const StructureType& structure_type) const;
  void reset_footprint(Structure& structure) const;
  static void insert_into_indexes(Structure& structure);
  static void erase_from_indexes(Structure& structure);
  void compute_levels();
  AssemblyPlan create_plan(std::shared_ptr<const AssemblyDefinition> definition);
  static void reset_indexes(StructureType& structure_type);

  std::function<bool(Pos)> is_port_;
  IdMap<Structure> structures_;
  std::map<Id, StructureType> multiblock_types_;
  std::map<Id, StructureType> assembly_types_;
  std::map<Id, AssemblyPlan> plans_;
  std::set<Id> ports_;
};

}  // namespace millwright::linking
