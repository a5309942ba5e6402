#include "assembly/link_index.hpp"

#include "assembly/assembly_group.hpp"

namespace millwright::linking {
namespace {

bool has_port_link(const AssemblyDefinition& definition) {
  return std::ranges::count(definition.connections, ConnectionType::port_link, &RoleConnection::type) > 0;
}

bool has_higher_precedence(const EligibleRoles& a, const EligibleRoles& b) {
  const AssemblyDefinition& first = *a.plan->definition;
  const AssemblyDefinition& second = *b.plan->definition;
  return std::tie(second.priority, first.id) < std::tie(first.priority, second.id);
}

}  // namespace

Structure* LinkIndex::find(StructureId id) const {
  return structures_.find(id);
}

Structure& LinkIndex::add(std::shared_ptr<const Instance> instance) {
  Structure& structure = structures_.insert_or_assign(instance->id, {.id = instance->id});
  structure.structure_type = &multiblock_types_[instance->definition];
  structure.dormant = instance->state == InstanceState::dormant;
  structure.instance = std::move(instance);
  reset_footprint(structure);
  return structure;
}

Structure& LinkIndex::add(AssemblyGroup& assembly) {
  const StructureId id = to_structure_id(assembly.id);
  Structure& structure = structures_.insert_or_assign(id, {.id = id, .assembly = &assembly});
  structure.structure_type = &assembly_types_[assembly.definition];
  structure.dormant = true;
  reset_footprint(structure);
  assembly.as_structure = &structure;
  return structure;
}

void LinkIndex::erase(Structure& structure) {
  if (structure.assembly != nullptr) structure.assembly->as_structure = nullptr;
  erase_from_indexes(structure);
  structures_.erase(structure.id);
}

void LinkIndex::insert_into_indexes(Structure& structure) {
  for (auto& [scale, index] : structure.structure_type->indexes)
    index.insert(structure.get_bounds(), &structure);
}

void LinkIndex::erase_from_indexes(Structure& structure) {
  for (auto& [scale, index] : structure.structure_type->indexes)
    index.erase(structure.get_bounds(), &structure);
}

void LinkIndex::find_ports(Footprint& footprint, const StructureType& structure_type) const {
  footprint.ports.clear();
  if (!structure_type.uses_ports) return;
  footprint.cells.for_each([&](Pos pos) {
    if (is_port_(pos)) footprint.ports.push_back(pos);
  });
}

std::unique_ptr<Footprint> LinkIndex::compute_footprint(const Instance& instance,
                                                        const StructureType& structure_type) const {
  auto footprint = std::make_unique<Footprint>(instance);
  find_ports(*footprint, structure_type);
  return footprint;
}

/// Gives `structure` the footprint that its type requires. Precondition: it is in no index.
void LinkIndex::reset_footprint(Structure& structure) const {
  const StructureType& structure_type = *structure.structure_type;
  if (structure_type.eligible_roles.empty()) {
    structure.footprint.reset();
    structure.composite.reset();
  } else if (structure.instance) {
    structure.footprint = compute_footprint(*structure.instance, structure_type);
  } else if (structure.composite) {
    // The link counts of its parent depend on the stored parts, so stale ones are left to update_footprint.
    for (auto& [id, part] : structure.composite->get_parts()) find_ports(*part, structure_type);
  } else {
    structure.composite = std::make_unique<CompositeFootprint>();
  }
  insert_into_indexes(structure);
}

FootprintUpdate LinkIndex::compute_footprint_update(const Structure& structure) const {
  FootprintUpdate update;
  if (!structure.footprint) return update;
  auto footprint = compute_footprint(*structure.instance, *structure.structure_type);
  if (*footprint != *structure.footprint) update.emplace_back(structure.id, std::move(footprint));
  return update;
}

FootprintUpdate LinkIndex::compute_footprint_update(const Structure& structure,
                                                    std::span<const InstanceId> stale_parts) const {
  FootprintUpdate update;
  for (const InstanceId id : stale_parts) {
    const Structure* multiblock = find(id);
    const Assembly* ancestor = multiblock != nullptr ? multiblock->group : nullptr;
    while (ancestor != nullptr && ancestor != structure.assembly) ancestor = ancestor->get_parent();
    auto part =
        ancestor != nullptr ? compute_footprint(*multiblock->instance, *structure.structure_type) : nullptr;
    const auto* stored_part = find_or_null(structure.composite->get_parts(), id);
    if (stored_part != nullptr ? !part || *part != **stored_part : part != nullptr)
      update.emplace_back(id, std::move(part));
  }
  return update;
}

void LinkIndex::update_footprint(Structure& structure, FootprintUpdate update) {
  erase_from_indexes(structure);
  if (structure.composite) {
    for (auto& [id, part] : update) structure.composite->set_part(id, std::move(part));
  } else {
    structure.footprint = std::move(update.front().second);
  }
  insert_into_indexes(structure);
}

bool LinkIndex::is_nestable(const Id& definition) const {
  const StructureType* structure_type = find_or_null(assembly_types_, definition);
  return structure_type != nullptr && !structure_type->eligible_roles.empty();
}

AssemblyPlan* LinkIndex::find_plan(const Id& definition) {
  return find_or_null(plans_, definition);
}

std::set<Id> LinkIndex::find_changed_definitions(const AssemblyDefinitions& definitions) const {
  std::set<Id> changed;
  const bool ports_differ = definitions.ports != ports_;
  for (const auto& [id, plan] : plans_) {
    if (!definitions.by_id.contains(id)) changed.insert(id);
  }
  for (const auto& [id, definition] : definitions.by_id) {
    const AssemblyPlan* plan = find_or_null(plans_, id);
    if (plan == nullptr || plan->definition->fingerprint != definition->fingerprint ||
        (ports_differ && has_port_link(*definition))) {
      changed.insert(id);
    }
  }
  return changed;
}

AssemblyPlan LinkIndex::create_plan(std::shared_ptr<const AssemblyDefinition> definition) {
  AssemblyPlan plan;
  plan.endpoints.resize(definition->roles.size());
  for (size_t role = 0; role < definition->roles.size(); ++role) {
    auto& structure_types = definition->roles[role].is_assembly ? assembly_types_ : multiblock_types_;
    plan.structure_types.push_back(&structure_types[definition->roles[role].definition]);
    if (!definition->connections.empty()) continue;
    for (auto& endpoints : plan.endpoints)
      endpoints.push_back({role, ConnectionType::adjacency, 1, std::nullopt});
  }
  for (size_t index = 0; index < definition->connections.size(); ++index) {
    const auto& [from, to, type, radius, required] = definition->connections[index];
    plan.endpoints[from].push_back({to, type, radius, index});
    if (from != to) plan.endpoints[to].push_back({from, type, radius, index});
  }
  plan.definition = std::move(definition);
  return plan;
}

/// Sorts `structure_type.eligible_roles` and creates the empty indexes that they need.
void LinkIndex::reset_indexes(StructureType& structure_type) {
  std::ranges::sort(structure_type.eligible_roles, has_higher_precedence);
  structure_type.indexes.clear();
  structure_type.uses_ports = false;
  for (const auto& [plan, roles] : structure_type.eligible_roles) {
    for (const size_t role : roles) {
      // Connections are symmetric, so this type is queried with the same radii with which it queries others.
      for (const ConnectionEndpoint& endpoint : plan->endpoints[role]) {
        structure_type.indexes.try_emplace(get_index_scale(endpoint.radius),
                                           get_index_scale(endpoint.radius));
        structure_type.uses_ports |= endpoint.type == ConnectionType::port_link;
      }
    }
  }
}

/// Each pass raises a plan above its roles, so there are at most max_level passes that change a level.
void LinkIndex::compute_levels() {
  for (auto& [id, plan] : plans_) plan.level = 1;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (auto& [id, plan] : plans_) {
      for (const Role& role : plan.definition->roles) {
        if (!role.is_assembly || plans_.at(role.definition).level < plan.level) continue;
        plan.level = plans_.at(role.definition).level + 1;
        has_changed = true;
      }
    }
  }
}

std::vector<Structure*> LinkIndex::rebuild_plans(const AssemblyDefinitions& definitions,
                                                 const std::set<Id>& changed) {
  ports_ = definitions.ports;
  HashSet<StructureType*> structure_types;
  for (const Id& id : changed) {
    if (const AssemblyPlan* old_plan = find_plan(id)) {
      for (StructureType* structure_type : old_plan->structure_types) {
        std::erase_if(structure_type->eligible_roles,
                      [&](const EligibleRoles& eligible) { return eligible.plan == old_plan; });
        structure_types.insert(structure_type);
      }
      plans_.erase(id);
    }
    const auto* definition = find_or_null(definitions.by_id, id);
    if (definition == nullptr) continue;
    AssemblyPlan& plan = plans_[id] = create_plan(*definition);
    for (size_t role = 0; role < plan.structure_types.size(); ++role) {
      auto& eligible_roles = plan.structure_types[role]->eligible_roles;
      if (eligible_roles.empty() || eligible_roles.back().plan != &plan) eligible_roles.push_back({&plan});
      eligible_roles.back().roles.push_back(role);
      structure_types.insert(plan.structure_types[role]);
    }
  }

  std::vector<Structure*> affected;
  if (structure_types.empty()) return affected;
  compute_levels();
  for (auto& [id, plan] : plans_)
    plan.inner_definitions = collect_inner_definitions(definitions, *plan.definition);
  for (StructureType* structure_type : structure_types) reset_indexes(*structure_type);
  structures_.for_each([&](Structure& structure) {
    if (!structure_types.contains(structure.structure_type)) return;
    reset_footprint(structure);
    affected.push_back(&structure);
  });
  std::ranges::sort(affected, {}, &Structure::id);
  return affected;
}

}  // namespace millwright::linking
