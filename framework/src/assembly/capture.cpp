#include "assembly/capture.hpp"

#include "assembly/composite_footprint.hpp"
#include "core/containers.hpp"

namespace millwright {
namespace {

using Members = std::span<const CapturedMember>;
using linking::CompositeFootprint;

constexpr size_t max_members = AssemblyDefinition::max_roles;

/// The role is named after the definition of `member`, with the namespace only where needed to disambiguate.
size_t get_or_add_role(const CapturedMember& member, AssemblyDefinition& definition) {
  const Id& id = member.definition;
  std::vector<Role>& roles = definition.roles;
  const auto existing = std::ranges::find_if(roles, [&](const Role& role) {
    return role.definition == id && role.is_assembly == member.is_assembly;
  });
  if (existing != roles.end()) {
    existing->max = ++existing->min;
    return existing - roles.begin();
  }
  const std::string_view name = id.get_path().substr(id.get_path().rfind('/') + 1);
  const bool usable =
      !name.empty() && !is_comment_key(name) && std::ranges::count(roles, name, &Role::name) == 0;
  const std::string prefix = member.is_assembly ? "the assembly " : "the ";
  roles.push_back({.name = usable ? std::string(name) : prefix + id.get_text(),
                   .definition = id,
                   .is_assembly = member.is_assembly});
  return roles.size() - 1;
}

/// Returns the edges of a minimum spanning tree of `members` (Prim's algorithm), which minimizes each radius.
std::vector<std::pair<size_t, size_t>> compute_minimum_spanning_tree(
    std::span<const CompositeFootprint> members) {
  std::vector<std::pair<size_t, size_t>> frontier_edges;
  std::vector<std::pair<size_t, size_t>> tree;
  for (size_t index = 1; index < members.size(); ++index) frontier_edges.emplace_back(0, index);
  const auto get_length = [&](std::pair<size_t, size_t> edge) {
    return linking::compute_box_distance(members[edge.first].get_bounds(), members[edge.second].get_bounds());
  };
  while (!frontier_edges.empty()) {
    const auto nearest = std::ranges::min_element(frontier_edges, {}, get_length);
    const size_t added_vertex = tree.emplace_back(*nearest).second;
    frontier_edges.erase(nearest);
    for (auto& edge : frontier_edges) {
      if (get_length({added_vertex, edge.second}) < get_length(edge)) edge.first = added_vertex;
    }
  }
  return tree;
}

/// Extends `connection` so that it also links `a` and `b`.
void extend_connection(RoleConnection& connection, const CompositeFootprint& a, const CompositeFootprint& b) {
  const int32_t gap = linking::compute_box_distance(a.get_bounds(), b.get_bounds());
  connection.radius = std::max(connection.radius, gap);
  if (gap > 1 || !a.is_connected(ConnectionType::adjacency, b)) {
    connection.type = ConnectionType::proximity;
  }
}

}  // namespace

Result<Object> capture_assembly(Members members) {
  if (members.size() > max_members) {
    return fail<"too_large.members", "An export may select at most {0} structures">(max_members);
  }
  AssemblyDefinition definition{.master_role = 0};
  std::vector<size_t> roles;
  std::vector<CompositeFootprint> footprints(members.size());
  for (const CapturedMember& member : members) {
    for (const Instance* multiblock : member.multiblocks)
      footprints[roles.size()].set_part(multiblock->id, std::make_unique<linking::Footprint>(*multiblock));
    roles.push_back(get_or_add_role(member, definition));
  }
  std::map<std::pair<size_t, size_t>, RoleConnection> connections;
  for (const auto& [a, b] : compute_minimum_spanning_tree(footprints)) {
    const auto [from, to] = std::minmax(roles[a], roles[b]);
    extend_connection(connections.try_emplace({from, to}, RoleConnection{from, to}).first->second,
                      footprints[a], footprints[b]);
  }
  for (const auto& [role_pair, connection] : connections) definition.connections.push_back(connection);
  Object json = serialize_assembly_definition(definition);
  std::erase_if(json.members, [&](const Member& field) {
    return field.key == "connections"
               ? connections.empty()
               : !contains(make_names("roles", "master_role", "break_policy"), field.key);
  });
  return json;
}

}  // namespace millwright
