#include "script/key_order.hpp"

#include <bit>

#include "script/stored_proxy.hpp"

namespace millwright::script {
namespace {

struct KeySortOrder {
  int type;
  /// Wide enough to represent both Lua integers and floats exactly.
  long double number = 0;
  std::string_view text;

  friend auto operator<=>(const KeySortOrder&, const KeySortOrder&) = default;
};

KeySortOrder get_sort_order(lua_State* lua, int key) {
  const int type = lua_type(lua, key);
  if (lua_isinteger(lua, key) != 0) return {0, static_cast<long double>(lua_tointeger(lua, key))};
  if (type == LUA_TNUMBER) return {0, lua_tonumber(lua, key)};
  if (type == LUA_TSTRING) return {1, 0, check_string(lua, key)};
  if (type == LUA_TBOOLEAN) return {2, static_cast<long double>(lua_toboolean(lua, key))};
  if (type == LUA_TTHREAD || lua_iscfunction(lua, key) != 0) {
    raise_error(lua,
                "a table whose keys are coroutines or built-in functions cannot be iterated in a "
                "deterministic order");
  }
  return {3, static_cast<long double>(Interpreter::get_allocation_sequence(lua_topointer(lua, key)))};
}

/// Calls `visit(order)` with each key on top of the stack, in Lua's native order.
template <class Visitor>
void for_each_key(lua_State* lua, int table, Visitor&& visit) {
  lua_pushnil(lua);
  while (lua_next(lua, table) != 0) {
    lua_pop(lua, 1);
    const KeySortOrder order = get_sort_order(lua, -1);
    charge_instructions(lua, 2 + std::ssize(order.text) / 16);
    visit(order);
  }
}

int handle_next(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_settop(lua, 2);
  if (is_stored_proxy(lua, 1)) return push_next_stored_item(lua);
  const auto previous_order = lua_isnil(lua, 2) ? std::nullopt : std::optional(get_sort_order(lua, 2));
  std::optional<KeySortOrder> next_order;
  lua_pushnil(lua);
  for_each_key(lua, 1, [&](const KeySortOrder& order) {
    if (order <= previous_order || (next_order && order > *next_order)) return;
    next_order = order;
    lua_copy(lua, -1, 3);
  });
  if (!next_order) return 1;
  lua_pushvalue(lua, 3);
  lua_rawget(lua, 1);
  return 2;
}

/// Upvalues: the table, its sorted key list, and the number of keys already visited.
int advance_key_iterator(lua_State* lua) {
  lua_Integer visited_count = lua_tointeger(lua, lua_upvalueindex(3));
  bool found = false;
  while (!found && lua_rawgeti(lua, lua_upvalueindex(2), visited_count + 1) != LUA_TNIL) {
    ++visited_count;
    lua_pushvalue(lua, -1);
    found = lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL;
    if (!found) lua_pop(lua, 2);
  }
  lua_pushinteger(lua, visited_count);
  lua_replace(lua, lua_upvalueindex(3));
  return found ? 2 : 1;
}

int handle_pairs(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_settop(lua, 1);
  if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) {
    lua_insert(lua, 1);
    lua_call(lua, 1, 3);
    return 3;
  }
  if (is_stored_proxy(lua, 1)) {
    lua_pushcfunction(lua, call_guarded<handle_next>);
  } else {
    lua_pushvalue(lua, 1);
    push_sorted_keys(lua, 1);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, advance_key_iterator, 3);
  }
  lua_pushvalue(lua, 1);
  lua_pushnil(lua);
  return 3;
}

}  // namespace

lua_Integer push_sorted_keys(lua_State* lua, int table) {
  table = lua_absindex(lua, table);
  luaL_checkstack(lua, 6, nullptr);
  if (is_stored_proxy(lua, table)) return push_stored_keys(lua, table);
  std::vector<std::pair<KeySortOrder, lua_Integer>> keys;
  lua_newtable(lua);
  for_each_key(lua, table, [&](const KeySortOrder& order) {
    keys.emplace_back(order, std::ssize(keys) + 1);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, -3, std::ssize(keys));
  });
  charge_instructions(lua, std::ssize(keys) * static_cast<int64_t>(std::bit_width(keys.size())));
  std::sort(keys.begin(), keys.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  lua_createtable(lua, static_cast<int>(keys.size()), 0);
  for (lua_Integer sorted_index = 0; const auto& [order, unsorted_index] : keys) {
    lua_rawgeti(lua, -2, unsorted_index);
    lua_rawseti(lua, -2, ++sorted_index);
  }
  lua_remove(lua, -2);
  return std::ssize(keys);
}

void set_iteration_functions(lua_State* lua) {
  set_functions(lua, {{"next", call_guarded<handle_next>}, {"pairs", call_guarded<handle_pairs>}});
}

}  // namespace millwright::script
