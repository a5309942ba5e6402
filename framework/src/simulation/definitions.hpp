#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "simulation/sources.hpp"
#include "world/tag_registry.hpp"

namespace millwright {

struct AssemblyDefinitions;
class MultiblockCatalog;
struct MachineCatalog;
struct PowerTypes;
struct SignalTypes;

/// Maps each hook name of a definition to its function id.
using Hooks = std::map<std::string, Id, std::less<>>;

/// All definitions, validated and compiled. Immutable, so any thread may read it.
struct Definitions {
  Sources sources;
  /// Hash of each JSON definition's text and of the tags that it uses.
  PerSourceKind<std::map<Id, Hash>> fingerprints;
  PerSourceKind<HashMap<Id, Hooks>> hooks;
  /// By locale, then by message key: the translated format string.
  std::map<std::string, StringMap<std::string>, std::less<>> languages;

  std::shared_ptr<const BlockTypes> blocks;
  TagRegistry tags;
  TagRegistry function_tags;
  std::shared_ptr<const MultiblockCatalog> multiblocks;
  std::shared_ptr<const AssemblyDefinitions> assemblies;
  std::shared_ptr<const SignalTypes> signals;
  std::shared_ptr<const PowerTypes> power;
  std::shared_ptr<const MachineCatalog> machines;
};

/// Validates and compiles `sources` in one pass. Returns null if `diagnostics` contains any error, including
/// earlier ones. It accesses no simulation, so it can run on any thread.
std::shared_ptr<const Definitions> compile(Sources sources, Diagnostics& diagnostics);

/// The ids of the definitions that differ; each list is sorted. A changed tag is reported only through the
/// definitions that use it.
struct DefinitionChanges {
  std::vector<Id> added;
  std::vector<Id> changed;
  std::vector<Id> removed;
};
DefinitionChanges compare_definitions(const Definitions& before, const Definitions& after);

}  // namespace millwright
