#pragma once

#include "assembly/definition.hpp"

// The graph of assembly definitions, in which each role with `assembly` is an edge.

namespace millwright {

/// A role that closes a cycle or exceeds AssemblyDefinition::max_level.
struct NestingError {
  Id definition;
  std::string role;
  std::string message;
};

/// Removes the definitions that contain themselves, are nested too deeply, or contain a missing or removed
/// definition. Returns the errors of the first two kinds. The time is O(n log n) in the number of roles.
std::vector<NestingError> remove_invalid_nesting(AssemblyDefinitions& definitions);

/// The definitions that an assembly can contain at any depth.
struct InnerDefinitions {
  std::set<Id> multiblocks;
  std::set<Id> assemblies;
};

InnerDefinitions collect_inner_definitions(const AssemblyDefinitions& definitions,
                                           const AssemblyDefinition& definition);

}  // namespace millwright
