#pragma once

#include "script/interpreter.hpp"
#include "script/stored_tables.hpp"

// To a script, a stored table is an empty Lua table whose metamethods access a StoredTable. An ordinary table
// that is assigned into one is converted to such a proxy in place, so existing references to it remain valid.

namespace millwright::script {

/// The storage limit, as measured by StoredTables. Above half of it, a call may add only a few bytes, so that
/// one script that fills the storage does not block small updates by the others.
inline constexpr int64_t max_stored_bytes = int64_t{64} << 20U;

void open_stored_proxies(lua_State* lua);

/// Pushes the unique proxy of `table`.
void push_proxy(lua_State* lua, const std::shared_ptr<StoredTable>& table);
/// Makes the Lua table at `index` the proxy of `table`, replacing any previous binding.
void bind_proxy(lua_State* lua, int index, const std::shared_ptr<StoredTable>& table);
bool is_stored_proxy(lua_State* lua, int index);

/// Implements Lua's `next` for a proxy.
int push_next_stored_item(lua_State* lua);
/// Implements push_sorted_keys for a proxy.
lua_Integer push_stored_keys(lua_State* lua, int index);

}  // namespace millwright::script
