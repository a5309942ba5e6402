#pragma once

#include <span>

#include "core/value.hpp"
#include "script/interpreter.hpp"

namespace millwright::script {

/// Null becomes nil, and an array becomes a 1-based table.
void push_value(lua_State* lua, const Value& value);

/// Raises an error for a value that JSON cannot represent. Object keys are sorted. An empty table becomes an
/// object, unless its key is in `list_fields`.
Value to_value(lua_State* lua, int index, std::span<const std::string_view> list_fields = {});

/// Copies from `original` to `value` what a round trip through Lua loses: the key order, and the full
/// precision of unchanged numbers.
void restore_order_and_precision(Value& value, const Value& original);

}  // namespace millwright::script
