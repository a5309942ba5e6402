#pragma once

#include <span>

#include "core/value.hpp"
#include "multiblock/instance.hpp"

namespace millwright {

/// A multiblock or an assembly that is selected for export.
struct CapturedMember {
  Id definition;
  bool is_assembly = false;
  /// The multiblock itself, or those that the assembly contains.
  std::vector<const Instance*> multiblocks;
};

/// Returns a JSON definition under which `members` form a complete assembly at their current positions. Each
/// member definition gets a role, and the first is the master role. Precondition: `members` is non-empty
/// and has no duplicates.
Result<Object> capture_assembly(std::span<const CapturedMember> members);

}  // namespace millwright
