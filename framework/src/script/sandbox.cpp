#include "script/sandbox.hpp"

#include "script/key_order.hpp"
#include "script/pattern_matcher.hpp"
#include "script/stored_proxy.hpp"

namespace millwright::script {
namespace {

// Lua code is metered like any script, so these functions need no accounting of their own.
constexpr std::string_view prelude = R"lua(
local charge, is_stored, max_string, metatables = ...
local error, pcall, select, type, tointeger = error, pcall, select, type, math.tointeger
local rawget, rawset, rawlen, setmetatable = rawget, rawset, rawlen, setmetatable
local concat, rep, create, wrap = table.concat, string.rep, coroutine.create, coroutine.wrap

dofile, loadfile, load, collectgarbage, warn, string.dump, coroutine.close = nil

local function check_type(value, kind)
  if type(value) ~= kind then error(kind .. " expected, got " .. type(value), 3) end
end

-- Lua runs finalizers with hooks off, and when it clears a weak table depends on the collector.
function _G.setmetatable(object, meta)
  if type(meta) == "table" and (rawget(meta, "__gc") ~= nil or rawget(meta, "__mode") ~= nil) then
    error("a metatable cannot have __gc or __mode", 2)
  end
  if type(meta) == "table" then metatables[meta] = true end
  return setmetatable(object, meta)
end

function _G.rawget(object, key) if is_stored(object) then return object[key] end return rawget(object, key) end
function _G.rawlen(object) return is_stored(object) and #object or rawlen(object) end
function _G.rawset(object, key, value)
  if is_stored(object) then object[key] = value else rawset(object, key, value) end
  return object
end

-- A limit error is raised inside a hook, and hooks stay off until a pcall has caught it. So that no code of a
-- script runs meanwhile, a message handler is called afterwards, and a coroutine's body is protected.
local function finish_xpcall(handler, ok, ...)
  if ok then return true, ... end
  return false, (select(2, pcall(handler, (...))))
end
function xpcall(body, handler, ...)
  check_type(handler, "function")
  return finish_xpcall(handler, pcall(body, ...))
end
local function rethrow_on_error(ok, ...)
  if ok then return ... end
  error((...), 0)
end
local function wrap_protected(body)
  check_type(body, "function")
  charge(100)
  return function(...) return rethrow_on_error(pcall(body, ...)) end
end
function coroutine.create(body) return create(wrap_protected(body)) end
function coroutine.wrap(body) return wrap(wrap_protected(body)) end

-- Lua's own versions of the following functions can loop in C, unmetered, for any number of iterations.
function string.rep(text, count, separator)
  local size = #(text .. (separator or ""))
  if size * (count + 0.0) - #("" .. (separator or "")) > max_string then error("resulting string too large", 2) end
  return size == 0 and "" or rep(text, count, separator)
end

function table.concat(list, separator, first, last)
  check_type(list, "table")
  first, last = first or 1, last or #list
  charge(last + 0.0 - first)
  return concat(list, separator, first, last)
end

local function move(source, first, last, to, target)
  target = target or source
  if to > first and to <= last and target == source then
    for index = last, first, -1 do target[to + (index - first)] = source[index] end
  else
    for index = first, last do target[to + (index - first)] = source[index] end
  end
  return target
end
table.move = move

local function check_index(argument, size)
  local index = tointeger(argument)
  if not index or index < 1 or index > size + 1 then error("position out of bounds", 3) end
  return index
end

function table.insert(list, ...)
  check_type(list, "table")
  local size, count = #list, select("#", ...)
  if count == 1 then list[size + 1] = ... return end
  if count ~= 2 then error("wrong number of arguments to 'insert'", 2) end
  local index, value = ...
  index = check_index(index, size)
  move(list, index, size, index + 1)
  list[index] = value
end

function table.remove(list, index)
  check_type(list, "table")
  local size = #list
  index = (index == nil or index == size) and size or check_index(index, size)
  local value = list[index]
  move(list, index + 1, size, index)
  list[index > size and index or size] = nil
  return value
end

-- A merge sort, because Lua's sort seeds its pivots from the clock, so its order of equal items is nondeterministic.
local function is_less(a, b) return a < b end
function table.sort(list, compare)
  check_type(list, "table")
  compare = compare or is_less
  local size, width = #list, 1
  local runs, merged = move(list, 1, size, 1, {}), {}
  while width < size do
    for first = 1, size, 2 * width do
      local left, right, last = first, first + width, first + 2 * width - 1
      if last > size then last = size end
      local middle = right
      for index = first, last do
        if right <= last and (left == middle or compare(runs[right], runs[left])) then
          merged[index], right = runs[right], right + 1
        else
          merged[index], left = runs[left], left + 1
        end
      end
    end
    runs, merged, width = merged, runs, 2 * width
  end
  move(runs, 1, size, 1, list)
end
)lua";

bool is_object(lua_State* lua, int index) {
  return lua_istable(lua, index) || lua_isfunction(lua, index) || lua_isthread(lua, index);
}

int handle_tostring(lua_State* lua) {
  luaL_checkany(lua, 1);
  push_as_string(lua, 1);
  return 1;
}

/// The upvalue is Lua's `string.format`, which would print addresses for `%p`, and for an object passed to
/// `%s`.
int handle_format(lua_State* lua) {
  const std::string_view pattern = check_string(lua, 1);
  charge_instructions(lua, std::ssize(pattern) / 4);
  for (size_t offset = pattern.find('%'); offset < pattern.size(); offset = pattern.find('%', offset + 1)) {
    offset = std::min(pattern.find_first_not_of("-+ #.0123456789", offset + 1), pattern.size());
    if (pattern.substr(offset).starts_with('p')) raise_error(lua, "'%p' is not available");
  }
  const int argument_count = lua_gettop(lua);
  for (int index = 2; index <= argument_count; ++index) {
    if (!is_object(lua, index)) continue;
    push_as_string(lua, index);
    lua_replace(lua, index);
  }
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, argument_count, 1);
  return 1;
}

int handle_prelude_charge(lua_State* lua) {
  const lua_Number instructions = luaL_checknumber(lua, 1);
  if (instructions > 0)
    charge_instructions(lua, static_cast<int64_t>(std::min<lua_Number>(instructions, INT32_MAX)));
  return 0;
}

int handle_prelude_is_stored(lua_State* lua) {
  lua_pushboolean(lua, static_cast<int>(is_stored_proxy(lua, 1)));
  return 1;
}

}  // namespace

std::string_view push_as_string(lua_State* lua, int index) {
  index = lua_absindex(lua, index);
  if (!is_object(lua, index)) {
    luaL_tolstring(lua, index, nullptr);
  } else if (luaL_callmeta(lua, index, "__tostring") == 0) {
    lua_pushstring(lua, luaL_typename(lua, index));
  } else if (lua_isstring(lua, -1) == 0) {
    raise_error(lua, "'__tostring' must return a string");
  }
  return check_string(lua, -1);
}

void open_sandbox(lua_State* lua) {
  const int top = lua_gettop(lua);
  luaL_requiref(lua, LUA_COLIBNAME, luaopen_coroutine, 1);
  luaL_requiref(lua, LUA_MATHLIBNAME, luaopen_math, 1);
  luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, 1);
  luaL_requiref(lua, LUA_UTF8LIBNAME, luaopen_utf8, 1);
  luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, 1);
  set_search_functions(lua);
  lua_getfield(lua, -1, "format");
  lua_pushcclosure(lua, call_guarded<handle_format>, 1);
  lua_setfield(lua, -2, "format");
  luaL_requiref(lua, LUA_GNAME, luaopen_base, 1);
  set_iteration_functions(lua);
  set_functions(lua, {{"tostring", call_guarded<handle_tostring>}});
  lua_settop(lua, top);

  if (luaL_loadbufferx(lua, prelude.data(), prelude.size(), "=library.lua", "t") != LUA_OK) lua_error(lua);
  lua_pushcfunction(lua, call_guarded<handle_prelude_charge>);
  lua_pushcfunction(lua, handle_prelude_is_stored);
  lua_pushinteger(lua, Interpreter::max_string_bytes);
  add_weak_table(lua, Interpreter::metatables_name, "k");
  lua_getfield(lua, LUA_REGISTRYINDEX, Interpreter::metatables_name);
  lua_call(lua, 4, 0);
}

}  // namespace millwright::script
