#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/field.hpp"
#include "core/hash.hpp"
#include "millwright/definitions.hpp"

namespace millwright {

/// A slot for formed multiblocks or assemblies of one definition.
struct Role {
  std::string name;
  Id definition;
  size_t min = 1;
  size_t max = 1;
  /// Whether `definition` names an assembly instead of a multiblock.
  bool is_assembly = false;
};

/// A symmetric rule by which members of two roles can be linked.
struct RoleConnection {
  /// Indexes of roles.
  size_t from = 0;
  size_t to = 0;
  ConnectionType type = ConnectionType::adjacency;
  /// The maximum distance between the bounds of two linked members.
  int32_t radius = 1;
  bool required = true;
};

struct AssemblyDefinition {
  static constexpr size_t max_roles = 256;
  /// An assembly of multiblocks has level 1. Any other is one level above its highest role.
  static constexpr int max_level = 8;

  Id id;
  /// Hash of the source. A reload does not affect the assemblies of a definition whose fingerprint is
  /// unchanged.
  Hash fingerprint;
  /// Sorted by name.
  std::vector<Role> roles;
  /// In declaration order. If empty, members are linked by adjacency.
  std::vector<RoleConnection> connections;
  std::optional<size_t> master_role;
  BreakPolicy break_policy = BreakPolicy::degrade;
  int64_t priority = 0;
  std::map<std::string, StatMerge, std::less<>> aggregate_stats;
  FormationPolicy formation_policy = FormationPolicy::aggregate;
  /// Whether a link also requires both structures to have the same `formed_by`.
  bool same_owner = false;

  std::optional<size_t> find_role(std::string_view name) const;
};

struct AssemblyDefinitions {
  /// Includes every assembly that a role names, and has no cycles.
  std::map<Id, std::shared_ptr<const AssemblyDefinition>> by_id;
  /// The blocks that are ports. A change here changes every definition that has a `port_link`.
  std::set<Id> ports;
};

/// Checks that the multiblock or assembly definition that a role names exists.
using RoleCheck = std::function<Result<>(const Role&)>;

/// Reads every field except `hooks`. The result is invalid if an error was reported.
AssemblyDefinition read_assembly(const Id& id, const Field& root, const RoleCheck& check_role);

/// Returns the JSON form of `definition`, with every default filled in.
Object serialize_assembly_definition(const AssemblyDefinition& definition);

}  // namespace millwright
