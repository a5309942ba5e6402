#include "assembly/definition.hpp"

#include <fmt/core.h>

namespace millwright {
namespace {

constexpr int32_t max_radius = world_bounds.size().x;

Role read_role(const Field::Entry& entry, const RoleCheck& check_role) {
  const Field& field = entry.value;
  Role role{.name = std::string(entry.name)};
  if (role.name.empty() || escape_control_characters(role.name) != role.name) {
    entry.key.report_error("a role needs a name, without control characters");
  }
  if (!field.expect_fields(make_names("definition", "assembly", "min", "max"))) return role;
  if (field["definition"] && field["assembly"]) {
    field["assembly"].report_stricter_error(
        fmt::format("the role '{}' has both 'definition' and 'assembly'; remove one", role.name));
  }
  role.is_assembly = field["assembly"] && !field["definition"];
  const Field id_field = role.is_assembly ? field["assembly"] : field.get_required("definition");
  if (const auto id = id_field.read_id()) {
    role.definition = *id;
    if (const auto validation = check_role(role); !validation) id_field.report_error(validation.error());
  }
  role.min = field["min"].read_integer(0, INT32_MAX).value_or(1);
  role.max = field["max"].read_integer(0, INT32_MAX).value_or(std::max<size_t>(1, role.min));
  if (role.min > role.max) {
    field["max"].report_error(
        fmt::format("the role '{}' has a 'min' of {} but a 'max' of {}; raise 'max' or lower 'min'",
                    role.name, role.min, role.max));
  }
  return role;
}

std::vector<Role> read_roles(const Field& field, const RoleCheck& check_role) {
  std::vector<Role> roles;
  for (const auto& entry : field.read_entries()) roles.push_back(read_role(entry, check_role));
  std::ranges::sort(roles, {}, &Role::name);
  if (field.is<Object>() && std::ranges::none_of(roles, [](const Role& role) { return role.min >= 1; })) {
    field.report_error("an assembly needs at least one role with a 'min' of 1 or more");
  }
  if (roles.size() > AssemblyDefinition::max_roles) {
    field.report_error(fmt::format("an assembly can have at most {} roles", AssemblyDefinition::max_roles));
  }
  return roles;
}

std::optional<size_t> read_role_name(const Field& field, const AssemblyDefinition& definition) {
  const auto name = field.read_string();
  if (!name) return std::nullopt;
  if (const auto role = definition.find_role(*name)) return role;
  SpellChecker spelling(*name);
  for (const Role& role : definition.roles) spelling.add_candidate(role.name);
  field.report_error(fmt::format("unknown role '{}': it is not in 'roles'", *name),
                     spelling.get_suggestion());
  return std::nullopt;
}

RoleConnection read_connection(const Field& field, const AssemblyDefinition& definition) {
  field.expect_fields(make_names("from", "to", "type", "radius", "required"));
  RoleConnection connection{
      .from = read_role_name(field.get_required("from"), definition).value_or(0),
      .to = read_role_name(field.get_required("to"), definition).value_or(0),
      .type = field["type"].read_enum<ConnectionType>().value_or(ConnectionType::adjacency),
      .required = field["required"].read_boolean().value_or(true)};
  const auto radius = field["radius"].read_integer(0, max_radius);
  if (connection.type == ConnectionType::proximity) {
    connection.radius = static_cast<int32_t>(radius.value_or(1));
    if (!field["radius"])
      field.report_warning("with no 'radius', a proximity connection links only boxes that touch");
  } else if (radius.value_or(0) > 0) {
    field["radius"].report_warning("'radius' is ignored unless 'type' is proximity");
  }
  return connection;
}

}  // namespace

std::optional<size_t> AssemblyDefinition::find_role(std::string_view name) const {
  const auto found = std::ranges::lower_bound(roles, name, {}, &Role::name);
  if (found == roles.end() || found->name != name) return std::nullopt;
  return found - roles.begin();
}

AssemblyDefinition read_assembly(const Id& id, const Field& root, const RoleCheck& check_role) {
  AssemblyDefinition definition{.id = id, .fingerprint = Hash::from_value(root.value())};
  root.expect_fields(make_names("roles", "connections", "master_role", "break_policy", "formation_policy",
                                "same_owner", "priority", "aggregate_stats", "hooks"));
  definition.roles = read_roles(root.get_required("roles"), check_role);
  for (const Field& item : root["connections"].read_items()) {
    definition.connections.push_back(read_connection(item, definition));
  }
  definition.master_role = read_role_name(root["master_role"], definition);
  definition.break_policy = root["break_policy"].read_enum<BreakPolicy>().value_or(BreakPolicy::degrade);
  definition.formation_policy =
      root["formation_policy"].read_enum<FormationPolicy>().value_or(FormationPolicy::aggregate);
  definition.same_owner = root["same_owner"].read_boolean().value_or(false);
  definition.priority = root["priority"].read_integer(INT32_MIN, INT32_MAX).value_or(0);
  for (const auto& [stat, key, merge] : root["aggregate_stats"].read_entries()) {
    definition.aggregate_stats.emplace(stat, merge.read_enum<StatMerge>().value_or(StatMerge::sum));
  }
  return definition;
}

Object serialize_assembly_definition(const AssemblyDefinition& definition) {
  Object roles;
  for (const Role& role : definition.roles) {
    roles.add(role.name, Object()
                             .with(role.is_assembly ? "assembly" : "definition", role.definition)
                             .with("min", role.min)
                             .with("max", role.max));
  }
  const auto describe_connection = [&](const RoleConnection& connection) {
    Object object = Object()
                        .with("from", definition.roles[connection.from].name)
                        .with("to", definition.roles[connection.to].name)
                        .with("type", connection.type);
    if (connection.type == ConnectionType::proximity) object.add("radius", connection.radius);
    return std::move(object).with("required", connection.required);
  };
  return Object()
      .with("roles", std::move(roles))
      .with("connections", to_array(definition.connections, describe_connection))
      .with("master_role", definition.master_role ? definition.roles[*definition.master_role].name : Value())
      .with("break_policy", definition.break_policy)
      .with("formation_policy", definition.formation_policy)
      .with("same_owner", definition.same_owner)
      .with("priority", definition.priority)
      .with("aggregate_stats", to_object(definition.aggregate_stats));
}

}  // namespace millwright
