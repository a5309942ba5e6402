#include "simulation/summaries.hpp"

#include "core/containers.hpp"

namespace millwright {

InstanceSummary summarize_instance(const Instance& instance) {
  const bool has_pattern =
      instance.resolved_definition != nullptr && !instance.resolved_definition->shapeless;
  return {.id = instance.id,
          .definition = instance.definition,
          .state = instance.state,
          .bounds = instance.bounds,
          .core = instance.core,
          .facing = instance.placement->orientation.get_facing(),
          .stats = instance.stats,
          .variant = has_pattern ? instance.placement->get_pattern().name : std::string(),
          .formed_by = instance.formed_by};
}

AssemblySummary summarize_assembly(const Assembly& assembly) {
  return {assembly.id, assembly.definition, std::string(assembly.get_state()), assembly.size()};
}

AssemblyDetails get_assembly_details(const Assembly& assembly) {
  AssemblyDetails details{
      .master = assembly.get_master().id, .stats = assembly.get_stats(), .formed_by = assembly.formed_by};
  if (assembly.resolved_definition) {
    for (const Role& role : assembly.resolved_definition->roles) {
      details.roles.try_emplace(role.name);
      if (role.is_assembly) details.assembly_roles.push_back(role.name);
    }
  }
  for (const auto& [role, members] : assembly.get_roles()) {
    std::vector<InstanceId>& ids = details.roles[role];
    for (const auto& [id, instance] : members) ids.push_back(id);
  }
  for (const auto& [role, children] : assembly.get_child_roles()) {
    std::vector<AssemblyId>& ids = details.roles[role];
    for (const auto& [id, child] : children) ids.push_back(id);
    details.assembly_roles.push_back(role);
  }
  sort_unique(details.assembly_roles);
  return details;
}

}  // namespace millwright
