#include "script/value_conversion.hpp"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "core/containers.hpp"
#include "core/json.hpp"
#include "millwright/definitions.hpp"
#include "script/key_order.hpp"

namespace millwright::script {
namespace {

/// Together with one instruction per byte of text, this bounds the memory that a call can allocate outside
/// Lua.
constexpr int64_t value_cost = 40;
/// A key in the Lua registry.
constexpr const char* empty_lists_key = "empty lists";

/// Pushes the set of tables that were created from empty arrays, which Lua cannot distinguish from empty
/// objects.
void push_empty_lists(lua_State* lua) {
  luaL_checkstack(lua, 4, nullptr);
  if (lua_getfield(lua, LUA_REGISTRYINDEX, empty_lists_key) != LUA_TNIL) return;
  lua_pop(lua, 1);
  add_weak_table(lua, empty_lists_key, "k");
  lua_getfield(lua, LUA_REGISTRYINDEX, empty_lists_key);
}

double to_double(std::string_view digits) {
  double number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

class LuaValueReader {
public:
  LuaValueReader(lua_State* lua, std::span<const std::string_view> list_fields)
      : lua_(lua), list_fields_(list_fields) {}

  /// Converts and pops the top of the stack. `field` is its key in the parent table.
  Value pop_value(std::string_view field, size_t depth) {
    charge_instructions(lua_, value_cost);
    Value value = read_value(field, depth);
    lua_pop(lua_, 1);
    return value;
  }

private:
  Value read_value(std::string_view field, size_t depth) {
    switch (lua_type(lua_, -1)) {
      case LUA_TNIL: return {};
      case LUA_TBOOLEAN: return lua_toboolean(lua_, -1) != 0;
      case LUA_TSTRING: return read_string(field);
      case LUA_TTABLE: return read_table(field, depth);
      case LUA_TNUMBER:
        if (lua_isinteger(lua_, -1) != 0) return lua_tointeger(lua_, -1);
        if (!std::isfinite(lua_tonumber(lua_, -1))) raise_field_error(field, "is not a finite number");
        return make_number_value(lua_tonumber(lua_, -1));
      default:
        raise_field_error(field,
                          fmt::format("is a {}, which JSON cannot represent", luaL_typename(lua_, -1)));
    }
  }

  std::string_view read_string(std::string_view field) const {
    const std::string_view bytes = check_string(lua_, -1);
    charge_instructions(lua_, std::ssize(bytes));
    if (!is_utf8(bytes)) raise_field_error(field, "contains text that is not valid UTF-8");
    return bytes;
  }

  Value read_table(std::string_view field, size_t depth) {
    if (depth == max_json_depth)
      raise_field_error(field,
                        fmt::format("contains itself, or exceeds the maximum nesting depth of {}", depth));
    const int table_index = lua_gettop(lua_);
    const lua_Integer key_count = push_sorted_keys(lua_, table_index);
    Array items;
    Object object;
    for (lua_Integer key_index = 1; key_index <= key_count; ++key_index) {
      const bool is_string_key = lua_rawgeti(lua_, table_index + 1, key_index) == LUA_TSTRING;
      if (is_string_key ? !items.empty()
                        : lua_isinteger(lua_, -1) == 0 || lua_tointeger(lua_, -1) != key_index) {
        raise_field_error(field, "must be a list with no gaps, or have only strings as keys");
      }
      // The key list keeps the string alive.
      const std::string_view name = is_string_key ? read_string(field) : field;
      lua_gettable(lua_, table_index);
      if (is_string_key) {
        object.add(name, pop_value(name, depth + 1));
      } else {
        items.push_back(pop_value(name, depth + 1));
      }
    }
    lua_pop(lua_, 1);
    const bool is_list =
        key_count == 0 ? contains(list_fields_, field) || is_marked_empty_list(table_index) : !items.empty();
    return is_list ? Value(std::move(items)) : Value(std::move(object));
  }

  bool is_marked_empty_list(int index) const {
    push_empty_lists(lua_);
    lua_pushvalue(lua_, index);
    const bool is_registered = lua_rawget(lua_, -2) != LUA_TNIL;
    lua_pop(lua_, 2);
    return is_registered;
  }

  [[noreturn]] void raise_field_error(std::string_view field, std::string_view reason) const {
    raise_error(lua_,
                field.empty() ? fmt::format("the value {}", reason) : fmt::format("'{}' {}", field, reason));
  }

  lua_State* lua_;
  std::span<const std::string_view> list_fields_;
};

void restore_member_order(Object& object, const Object& original) {
  StringMap<size_t> indexes_by_key;
  for (const Member& member : original.members) indexes_by_key.emplace(member.key, indexes_by_key.size());
  const auto get_original_index = [&](const Member& member) {
    const size_t* index = find_or_null(indexes_by_key, member.key);
    return index != nullptr ? *index : SIZE_MAX;
  };
  std::ranges::stable_sort(object.members, {}, get_original_index);
  for (const Member& original_member : original.members) {
    const auto it =
        std::ranges::lower_bound(object.members, get_original_index(original_member), {}, get_original_index);
    if (it != object.members.end() && it->key == original_member.key)
      restore_order_and_precision(it->value, original_member.value);
  }
}

}  // namespace

void push_value(lua_State* lua, const Value& value) {
  luaL_checkstack(lua, 3, nullptr);
  if (const auto* object = value.get<Object>()) {
    lua_createtable(lua, 0, static_cast<int>(object->members.size()));
    for (const Member& member : object->members) {
      push_string(lua, member.key);
      push_value(lua, member.value);
      lua_rawset(lua, -3);
    }
  } else if (const auto* items = value.get<Array>()) {
    lua_createtable(lua, static_cast<int>(items->size()), 0);
    for (lua_Integer item_index = 0; const Value& item : *items) {
      push_value(lua, item);
      lua_rawseti(lua, -2, ++item_index);
    }
    if (!items->empty()) return;
    push_empty_lists(lua);
    lua_pushvalue(lua, -2);
    lua_pushboolean(lua, 1);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
  } else if (const auto* text = value.get<std::string>()) {
    push_string(lua, *text);
  } else if (const auto* integer = value.get<int64_t>()) {
    lua_pushinteger(lua, *integer);
  } else if (const auto* number = value.get<Number>()) {
    lua_pushnumber(lua, to_double(number->text));
  } else if (const auto* flag = value.get<bool>()) {
    lua_pushboolean(lua, static_cast<int>(*flag));
  } else {
    lua_pushnil(lua);
  }
}

Value to_value(lua_State* lua, int index, std::span<const std::string_view> list_fields) {
  lua_pushvalue(lua, index);
  return LuaValueReader(lua, list_fields).pop_value({}, 0);
}

void restore_order_and_precision(Value& value, const Value& original) {
  if (auto* object = value.get<Object>(); object != nullptr && original.get<Object>() != nullptr) {
    restore_member_order(*object, *original.get<Object>());
  } else if (auto* items = value.get<Array>(); items != nullptr && original.get<Array>() != nullptr) {
    const Array& original_items = *original.get<Array>();
    for (size_t index = 0; index < std::min(items->size(), original_items.size()); ++index)
      restore_order_and_precision((*items)[index], original_items[index]);
  } else if (const auto* original_number = original.get<Number>()) {
    const auto digits = value.get_number_text();
    if (digits && to_double(*digits) == to_double(original_number->text)) value = *original_number;
  }
}

}  // namespace millwright::script
