#pragma once

#include "script/interpreter.hpp"

namespace millwright::script {

/// Opens the subset of the Lua standard library that performs no I/O, is deterministic, and respects the
/// budget. `print` and `math.random` need a world, so the caller must set them.
void open_sandbox(lua_State* lua);

/// Pushes the value at `index` as `tostring` converts it. The result never contains a memory address.
std::string_view push_as_string(lua_State* lua, int index);

}  // namespace millwright::script
