#pragma once

#include <map>
#include <optional>
#include <string>

#include "assembly/structure_id.hpp"
#include "core/id.hpp"

namespace millwright {

/// What one entry of the history did to assemblies.
struct AssemblyUndo {
  /// An assembly that existed before the entry.
  struct OldAssembly {
    Id definition;
    bool was_formed = false;
    std::string custom_state;
    std::string formed_by;
    /// Unset if the entry broke it.
    std::optional<std::string> custom_state_after;
  };
  struct MembershipChange {
    /// Each is 0 if the structure was in no assembly.
    AssemblyId assembly_before = 0;
    AssemblyId assembly_after = 0;
    std::string role_before;
  };

  std::map<AssemblyId, OldAssembly> assemblies;
  std::map<StructureId, MembershipChange> memberships;
  /// Whether all blocks and multiblocks of the entry have been restored. If not, no member is removed.
  bool is_exact = false;
  /// Whether no later entry is in force.
  bool is_newest = false;
};

}  // namespace millwright
