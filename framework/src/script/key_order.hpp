#pragma once

#include "script/interpreter.hpp"

// Lua's native key order differs between runs. The order here is deterministic: numbers, ascending; then
// strings, bytewise; then false and true; then tables and functions, in allocation order.

namespace millwright::script {

/// Pushes a sorted list of the keys of `table`, and returns the key count.
lua_Integer push_sorted_keys(lua_State* lua, int table);

/// Sets `pairs` and `next` in the table on top of the stack.
void set_iteration_functions(lua_State* lua);

}  // namespace millwright::script
