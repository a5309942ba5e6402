#include "command/structure_replies.hpp"

namespace millwright {

Object describe_instance(const InstanceSummary& instance) {
  Object data;
  data.members.reserve(10);
  data.add("id", instance.id).add("definition", instance.definition).add("state", instance.state);
  data.add("min", instance.bounds.min).add("max", instance.bounds.max).add("core", instance.core);
  data.add("facing", instance.facing).add("stats", to_object(instance.stats));
  if (!instance.variant.empty()) data.add("variant", instance.variant);
  if (!instance.formed_by.empty()) data.add("formed_by", instance.formed_by);
  return data;
}

Object describe_instance(const Instance& instance) {
  return describe_instance(summarize_instance(instance));
}

Object describe_assembly_summary(const AssemblySummary& assembly) {
  return Object()
      .with("id", assembly.id)
      .with("definition", assembly.definition)
      .with("state", assembly.state)
      .with("members", assembly.member_count);
}

Object describe_assembly_details(const AssemblyDetails& details) {
  Object roles;
  Object counts;
  for (const auto& [role, members] : details.roles) {
    roles.add(role, to_array(members));
    counts.add(role, members.size());
  }
  Object data = Object().with("roles", std::move(roles)).with("counts", std::move(counts));
  if (!details.assembly_roles.empty()) data.add("assembly_roles", to_array(details.assembly_roles));
  data.add("master", details.master).add("stats", to_object(details.stats));
  if (!details.formed_by.empty()) data.add("formed_by", details.formed_by);
  return data;
}

Object describe_assembly(const Assembly& assembly) {
  const auto describe_level = [](const Assembly& level) {
    Object data = describe_assembly_summary(summarize_assembly(level));
    data.append(describe_assembly_details(get_assembly_details(level)));
    return data;
  };
  Array parents;
  for (const Assembly* parent = assembly.get_parent(); parent != nullptr; parent = parent->get_parent())
    parents.emplace_back(describe_level(*parent));
  return describe_level(assembly).with("parents", std::move(parents));
}

}  // namespace millwright
