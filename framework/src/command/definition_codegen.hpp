#pragma once

#include <string>

#include "simulation/sources.hpp"

namespace millwright {

// Converts a valid JSON definition of a multiblock or an assembly to Lua or C++ source code.

/// Returns a Lua statement for a pack's script.
std::string to_lua(SourceKind kind, const Id& id, const Object& definition);
/// Returns a C++ statement that adds the definition to a Declarations named `declarations`.
std::string to_cpp(SourceKind kind, const Id& id, const Object& definition);

}  // namespace millwright
