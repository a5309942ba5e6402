#include "script/stored_proxy.hpp"

#include <fmt/core.h>

#include "core/containers.hpp"
#include "core/json.hpp"
#include "script/program.hpp"

namespace millwright::script {
namespace {

using StoredTablePtr = std::shared_ptr<StoredTable>;

// Keys in the Lua registry.
constexpr const char* proxy_metatable_key = "stored table";
constexpr const char* anchor_metatable_key = "stored anchor";
/// Maps each proxy to the userdata that keeps its table alive. The keys are weak.
constexpr const char* anchors_key = "stored anchors";
/// Maps the address of each table to its proxy. The values are weak.
constexpr const char* proxies_key = "stored proxies";

constexpr int64_t item_cost = 10;
constexpr int64_t small_growth_bytes = 1024;

/// Returns null if the value at `index` is not a proxy.
StoredTablePtr* find_stored_table(lua_State* lua, int index) {
  index = lua_absindex(lua, index);
  lua_getfield(lua, LUA_REGISTRYINDEX, anchors_key);
  lua_pushvalue(lua, index);
  lua_rawget(lua, -2);
  auto* table = static_cast<StoredTablePtr*>(lua_touserdata(lua, -1));
  lua_pop(lua, 2);
  return table;
}

/// Returns the table of the proxy at `index`, and records that a script accessed the storage.
StoredTable& access_stored_table(lua_State* lua, int index) {
  Program::from_state(lua).record_storage_access();
  return **find_stored_table(lua, index);
}

std::optional<StoredKey> to_key(lua_State* lua, int index) {
  if (lua_type(lua, index) == LUA_TSTRING) {
    charge_instructions(lua, std::ssize(check_string(lua, index)) / 16);
    return std::string(check_string(lua, index));
  }
  int is_integer = 0;
  const int64_t number = lua_tointegerx(lua, index, &is_integer);
  return is_integer != 0 ? std::optional<StoredKey>(number) : std::nullopt;
}

StoredKey check_key(lua_State* lua, int index) {
  auto key = to_key(lua, index);
  if (!key) raise_error(lua, "a key in millwright.storage must be a string or an integer");
  return std::move(*key);
}

template <class Variant>
void push_item(lua_State* lua, const Variant& item) {
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>) lua_pushnil(lua);
        if constexpr (std::is_same_v<T, bool>) lua_pushboolean(lua, value);
        if constexpr (std::is_same_v<T, int64_t>) lua_pushinteger(lua, value);
        if constexpr (std::is_same_v<T, double>) lua_pushnumber(lua, value);
        if constexpr (std::is_same_v<T, std::string>) push_string(lua, value);
        if constexpr (std::is_same_v<T, StoredTablePtr>) push_proxy(lua, value);
      },
      item);
}

/// One assignment to a stored table. Nothing is modified until the entire value has been validated.
class StorageAssignment {
public:
  StorageAssignment(lua_State* lua, StoredTables& tables)
      : lua_(lua), tables_(tables), originals_index_(lua_gettop(lua) + 1) {
    lua_newtable(lua);
  }

  StoredValue read_value(int index, size_t depth) {
    switch (lua_type(lua_, index)) {
      case LUA_TNIL: return {};
      case LUA_TBOOLEAN: return lua_toboolean(lua_, index) != 0;
      case LUA_TNUMBER:
        if (lua_isinteger(lua_, index) != 0) return int64_t{lua_tointeger(lua_, index)};
        return lua_tonumber(lua_, index);
      case LUA_TSTRING:
        charge_instructions(lua_, std::ssize(check_string(lua_, index)) / 16);
        return std::string(check_string(lua_, index));
      case LUA_TTABLE: return read_table(lua_absindex(lua_, index), depth);
      default:
        raise_error(lua_,
                    fmt::format("a {} cannot be stored in millwright.storage", luaL_typename(lua_, index)));
    }
  }

  /// Returns how many bytes of tables are added to the save if `value` is assigned into `parent`. Raises an
  /// error on a cycle.
  int64_t compute_added_bytes(const StoredValue& value, const StoredTable& parent) const {
    int64_t bytes = 0;
    HashSet<const StoredTable*> visited;
    for (SmallVector<const StoredValue*, 8> pending{&value}; !pending.empty();) {
      const auto* table = std::get_if<StoredTablePtr>(pending.back());
      pending.pop_back();
      if (table == nullptr || !visited.insert(table->get()).second) continue;
      if (table->get() == &parent) raise_cycle_error();
      charge_instructions(lua_, 2 * std::ssize((*table)->get_items()));
      for (const auto& [key, item] : (*table)->get_items()) {
        if (!(*table)->is_saved()) bytes += StoredTables::estimate_item_bytes(key, item);
        pending.push_back(&item);
      }
    }
    return bytes;
  }

  /// Converts the ordinary tables that were read into proxies.
  void bind_proxies() const {
    for (lua_Integer list_index = 0; const StoredTablePtr& table : created_tables_) {
      lua_rawgeti(lua_, originals_index_, ++list_index);
      bind_proxy(lua_, -1, table);
      lua_pop(lua_, 1);
    }
  }

private:
  StoredTablePtr read_table(int index, size_t depth) {
    luaL_checkstack(lua_, 6, nullptr);
    if (const StoredTablePtr* stored = find_stored_table(lua_, index)) return *stored;
    if (const auto [it, inserted] = tables_by_address_.try_emplace(lua_topointer(lua_, index)); !inserted) {
      if (it->second == nullptr) raise_cycle_error();
      return it->second;
    }
    if (lua_getmetatable(lua_, index) != 0)
      raise_error(lua_, "a table with a metatable cannot be stored in millwright.storage");
    if (depth == max_json_depth)
      raise_error(lua_, fmt::format("the value exceeds the maximum nesting depth of {}", depth));
    StoredTablePtr table = tables_.create_table();
    for (lua_pushnil(lua_); lua_next(lua_, index) != 0; lua_pop(lua_, 1)) {
      charge_instructions(lua_, item_cost);
      const StoredKey key = check_key(lua_, -2);
      tables_.set_item(*table, key, read_value(-1, depth + 1));
    }
    created_tables_.push_back(tables_by_address_[lua_topointer(lua_, index)] = table);
    lua_pushvalue(lua_, index);
    lua_rawseti(lua_, originals_index_, std::ssize(created_tables_));
    return table;
  }

  [[noreturn]] void raise_cycle_error() const {
    raise_error(lua_, "a table in millwright.storage cannot contain itself");
  }

  lua_State* lua_;
  StoredTables& tables_;
  /// The stack index of the list of Lua tables that `created_tables_` were read from.
  int originals_index_;
  std::vector<StoredTablePtr> created_tables_;
  /// A value is null while its table is being read.
  HashMap<const void*, StoredTablePtr> tables_by_address_;
};

void reserve_storage(lua_State* lua, Program& program, int64_t growth) {
  const int64_t total = program.get_storage().get_saved_bytes() + growth;
  const bool is_large_growth = program.call_state.added_storage_bytes + growth > small_growth_bytes;
  if (growth > 0 && total > (is_large_growth ? max_stored_bytes / 2 : max_stored_bytes)) {
    raise_error(lua,
                fmt::format("millwright.storage is full: the limit is {} MiB", max_stored_bytes / 2 >> 20U));
  }
  program.call_state.added_storage_bytes += growth;
}

/// Binds the ordinary table at `index`, and its nested tables, as proxies of the corresponding tables in
/// `stored`.
void rebind_proxies(lua_State* lua, int index, const StoredValue* stored, size_t depth) {
  const StoredTablePtr* table = std::get_if<StoredTablePtr>(stored);
  luaL_checkstack(lua, 6, nullptr);
  if (table == nullptr || !lua_istable(lua, index) || depth == max_json_depth) return;
  if (lua_getmetatable(lua, index) != 0) return lua_pop(lua, 1);
  for (lua_pushnil(lua); lua_next(lua, index) != 0; lua_pop(lua, 1)) {
    charge_instructions(lua, item_cost);
    if (const auto key = to_key(lua, -2))
      rebind_proxies(lua, lua_gettop(lua), find_or_null((*table)->get_items(), *key), depth + 1);
  }
  bind_proxy(lua, index, *table);
}

int set_item(lua_State* lua) {
  Program& program = Program::from_state(lua);
  StoredTable& table = access_stored_table(lua, 1);
  charge_instructions(lua, item_cost);
  const StoredKey key = check_key(lua, 2);
  if (table.is_saved() && program.call_state.phase == ScriptPhase::reopening) {
    rebind_proxies(lua, 3, find_or_null(table.get_items(), key), 0);
    return 0;
  }
  StorageAssignment assignment(lua, program.get_storage());
  StoredValue value = assignment.read_value(3, 0);
  const StoredValue* old_value = find_or_null(table.get_items(), key);
  // `t.list = t.list or {}` must not traverse the list.
  if (old_value != nullptr && std::holds_alternative<StoredTablePtr>(value) && *old_value == value) return 0;
  const int64_t growth = assignment.compute_added_bytes(value, table) +
                         StoredTables::estimate_item_bytes(key, value) -
                         (old_value != nullptr ? StoredTables::estimate_item_bytes(key, *old_value) : 0);
  if (table.is_saved()) reserve_storage(lua, program, growth);
  assignment.bind_proxies();
  program.get_storage().set_item(table, key, std::move(value));
  return 0;
}

int get_item(lua_State* lua) {
  const StoredTable& table = access_stored_table(lua, 1);
  const auto key = to_key(lua, 2);
  const StoredValue* value = key ? find_or_null(table.get_items(), *key) : nullptr;
  if (value != nullptr) {
    push_item(lua, *value);
  } else {
    lua_pushnil(lua);
  }
  return 1;
}

// The highest integer key is a border, as Lua defines length. If key 1 is absent, 0 is a border too.
int get_length(lua_State* lua) {
  const StoredTable::Items& items = access_stored_table(lua, 1).get_items();
  const bool is_list = items.contains(int64_t{1});
  lua_pushinteger(lua, is_list ? std::get<int64_t>(std::prev(items.lower_bound(std::string()))->first) : 0);
  return 1;
}

int destroy_anchor(lua_State* lua) {
  std::destroy_at(static_cast<StoredTablePtr*>(lua_touserdata(lua, 1)));
  return 0;
}

}  // namespace

void open_stored_proxies(lua_State* lua) {
  add_weak_table(lua, anchors_key, "k");
  add_weak_table(lua, proxies_key, "v");
  luaL_newmetatable(lua, anchor_metatable_key);
  set_functions(lua, {{"__gc", destroy_anchor}});
  luaL_newmetatable(lua, proxy_metatable_key);
  set_functions(lua, {{"__index", call_guarded<get_item>},
                      {"__newindex", call_guarded<set_item>},
                      {"__len", call_guarded<get_length>}});
  lua_pushboolean(lua, 0);
  lua_setfield(lua, -2, "__metatable");
  lua_pop(lua, 2);
}

void push_proxy(lua_State* lua, const StoredTablePtr& table) {
  lua_getfield(lua, LUA_REGISTRYINDEX, proxies_key);
  if (lua_rawgetp(lua, -1, table.get()) == LUA_TNIL) {
    lua_pop(lua, 1);
    lua_newtable(lua);
    bind_proxy(lua, -1, table);
  }
  lua_remove(lua, -2);
}

void bind_proxy(lua_State* lua, int index, const StoredTablePtr& table) {
  index = lua_absindex(lua, index);
  lua_getfield(lua, LUA_REGISTRYINDEX, anchors_key);
  lua_pushvalue(lua, index);
  std::construct_at(static_cast<StoredTablePtr*>(lua_newuserdatauv(lua, sizeof(StoredTablePtr), 0)), table);
  luaL_setmetatable(lua, anchor_metatable_key);
  lua_rawset(lua, -3);

  for (lua_pushnil(lua); lua_next(lua, index) != 0;) {
    lua_copy(lua, -2, -1);
    lua_pushnil(lua);
    lua_rawset(lua, index);
  }
  luaL_getmetatable(lua, proxy_metatable_key);
  lua_setmetatable(lua, index);

  lua_getfield(lua, LUA_REGISTRYINDEX, proxies_key);
  lua_pushvalue(lua, index);
  lua_rawsetp(lua, -2, table.get());
  lua_pop(lua, 2);
}

bool is_stored_proxy(lua_State* lua, int index) {
  return lua_istable(lua, index) && find_stored_table(lua, index) != nullptr;
}

int push_next_stored_item(lua_State* lua) {
  const StoredTable::Items& items = access_stored_table(lua, 1).get_items();
  const auto it = lua_isnil(lua, 2) ? items.begin() : items.upper_bound(check_key(lua, 2));
  if (it == items.end()) {
    lua_pushnil(lua);
    return 1;
  }
  push_item(lua, it->first);
  push_item(lua, it->second);
  return 2;
}

lua_Integer push_stored_keys(lua_State* lua, int index) {
  const StoredTable::Items& items = access_stored_table(lua, index).get_items();
  charge_instructions(lua, std::ssize(items));
  lua_createtable(lua, static_cast<int>(items.size()), 0);
  for (lua_Integer list_index = 0; const auto& [key, value] : items) {
    push_item(lua, key);
    lua_rawseti(lua, -2, ++list_index);
  }
  return std::ssize(items);
}

}  // namespace millwright::script
