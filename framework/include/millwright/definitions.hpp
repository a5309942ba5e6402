#pragma once

// Definitions that a game declares in code, and the steps that load them.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "millwright/value.hpp"

namespace millwright {

// A game passes these between loader steps, and never needs their members.
class Diagnostics;
class Sources;
struct Definitions;
struct Packs;

/// The kinds of source document. Those before `function` are JSON definitions.
enum class SourceKind : uint8_t {
  block,
  tag,
  multiblock,
  assembly,
  recipe,
  resource,
  item_tag,
  fluid_tag,
  function,
  script,
  structure,
  language,
  function_tag
};
constexpr auto get_enum_names(SourceKind) {
  return make_names("block", "tag", "multiblock", "assembly", "recipe", "resource", "item_tag", "fluid_tag",
                    "function", "script", "structure", "language", "function_tag");
}

/// The values of a multiblock's `rotations`.
enum class Rotations : uint8_t { none, horizontal, all };
constexpr auto get_enum_names(Rotations) {
  return make_names("none", "horizontal", "all");
}

/// The values of a multiblock's `formation_mode`.
enum class FormationMode : uint8_t { automatic, wrench, automatic_and_wrench };
constexpr auto get_enum_names(FormationMode) {
  return make_names("automatic", "wrench", "automatic_and_wrench");
}

/// The values of a connection's `type`.
enum class ConnectionType : uint8_t { adjacency, proximity, port_link, shared_block };
constexpr auto get_enum_names(ConnectionType) {
  return make_names("adjacency", "proximity", "port_link", "shared_block");
}

/// The values of an assembly's `formation_policy`.
enum class FormationPolicy : uint8_t { aggregate, atomic };
constexpr auto get_enum_names(FormationPolicy) {
  return make_names("aggregate", "atomic");
}

/// The values of an assembly's `break_policy`.
enum class BreakPolicy : uint8_t { degrade, break_all, partial_hold };
constexpr auto get_enum_names(BreakPolicy) {
  return make_names("degrade", "break_all", "partial_hold");
}

/// How an entry of `aggregate_stats` combines the members' values.
enum class StatMerge : uint8_t { sum, min, max, avg };
constexpr auto get_enum_names(StatMerge) {
  return make_names("sum", "min", "max", "avg");
}

/// A definition built in code that is not yet registered or validated.
struct Declaration {
  SourceKind kind;
  std::string id;
  /// The document that its JSON file would contain.
  Value root;
};

/// Returns the shortest decimal that round-trips to `number`, as an integer if it is integral. `number` must
/// be finite.
Value make_number_value(double number);

/// The definitions that a host has registered. As a Loader step they are added on every load, so they persist
/// across reloads.
class Declarations {
public:
  /// Adds `declaration`, which replaces any pack definition or earlier declaration with the same id. Tags are
  /// merged instead.
  Declarations& add(Declaration declaration);

  /// Adds each declaration to `sources` as JSON text, so that a diagnostic can quote the invalid field.
  void operator()(Sources& sources, Diagnostics& diagnostics) const;

private:
  std::vector<Declaration> declarations_;
};

/// Compiles packs into definitions. Its steps run at every load, on any thread, so they must not access a
/// live simulation.
struct Loader {
  /// Each step extends or modifies the output of the packs and earlier steps, for example with scripts or a
  /// host's definitions.
  std::vector<std::function<void(Sources&, Diagnostics&)>> sources;
  /// Additional validation steps. They run even if the definitions had errors (and are null), so that one
  /// pass reports every problem.
  std::vector<std::function<void(const Sources&, const Definitions*, Diagnostics&)>> checks;

  /// Runs the steps on `packs`. Returns null if `diagnostics` contains an error, including one reported
  /// before this call.
  std::shared_ptr<const Definitions> load(const Packs& packs, Diagnostics& diagnostics) const;
};

}  // namespace millwright
