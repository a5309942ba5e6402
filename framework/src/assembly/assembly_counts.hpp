#pragma once

#include "assembly/definition.hpp"
#include "core/containers.hpp"

namespace millwright::linking {

/// The counts that determine whether a connected set of members is a complete assembly.
struct AssemblyCounts {
  AssemblyCounts() = default;
  explicit AssemblyCounts(const AssemblyDefinition& definition)
      : member_counts(definition.roles.size()), link_counts(definition.connections.size()) {}

  /// Indexed by role.
  SmallVector<size_t, 4> member_counts;
  /// The number of linked pairs, indexed by connection.
  SmallVector<size_t, 4> link_counts;

  bool has_capacity(const AssemblyDefinition& definition, size_t role) const {
    return member_counts[role] < definition.roles[role].max;
  }
  bool is_below_minimum(const AssemblyDefinition& definition, size_t role) const {
    return member_counts[role] < definition.roles[role].min;
  }

  /// Whether connection `index` is required and links no pair, although its roles have enough members for
  /// one.
  bool is_connection_unmet(const AssemblyDefinition& definition, size_t index) const {
    const RoleConnection& connection = definition.connections[index];
    const size_t required_members = connection.from == connection.to ? 2 : 1;
    return connection.required && link_counts[index] == 0 &&
           member_counts[connection.from] >= required_members &&
           member_counts[connection.to] >= required_members;
  }

  /// A role never exceeds its `max`, so that bound is not checked.
  bool satisfies_definition(const AssemblyDefinition& definition) const {
    for (size_t role = 0; role < member_counts.size(); ++role) {
      if (is_below_minimum(definition, role)) return false;
    }
    for (size_t connection = 0; connection < link_counts.size(); ++connection) {
      if (is_connection_unmet(definition, connection)) return false;
    }
    return true;
  }
};

}  // namespace millwright::linking
