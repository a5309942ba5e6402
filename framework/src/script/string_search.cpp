#include <cstring>

#include "script/pattern_matcher.hpp"

// The functions of the string library that take patterns, as the Lua manual describes them.

namespace millwright::script {
namespace {

/// Converts the argument at `index`, which is 1-based, or relative to the end if negative, to an offset in
/// `subject`.
size_t get_start_offset(lua_State* lua, int index, std::string_view subject) {
  const lua_Integer position = luaL_optinteger(lua, index, 1);
  if (position > 0) return static_cast<size_t>(position - 1);
  return position == 0 || position < -std::ssize(subject)
             ? 0
             : static_cast<size_t>(std::ssize(subject) + position);
}

bool remove_anchor(std::string_view& pattern) {
  const bool anchored = pattern.starts_with('^');
  if (anchored) pattern.remove_prefix(1);
  return anchored;
}

int push_range(lua_State* lua, size_t start, size_t end) {
  lua_pushinteger(lua, static_cast<lua_Integer>(start) + 1);
  lua_pushinteger(lua, static_cast<lua_Integer>(end));
  return 2;
}

int push_no_match(lua_State* lua) {
  lua_pushnil(lua);
  return 1;
}

// Unlike string_view::find, memmem takes linear time on any input.
int find_plain(lua_State* lua, std::string_view subject, std::string_view text, size_t start) {
  const auto* found = static_cast<const char*>(
      memmem(subject.data() + start, subject.size() - start, text.data(), text.size()));
  const size_t offset = found != nullptr ? found - subject.data() : subject.size();
  charge_instructions(lua, static_cast<int64_t>((offset - start + text.size()) / 16));
  return found != nullptr ? push_range(lua, offset, offset + text.size()) : push_no_match(lua);
}

template <bool with_range>
int handle_search(lua_State* lua) {
  const std::string_view subject = check_string(lua, 1);
  std::string_view pattern = check_string(lua, 2);
  size_t start = get_start_offset(lua, 3, subject);
  if (start > subject.size()) return push_no_match(lua);
  if (with_range &&
      (lua_toboolean(lua, 4) != 0 || pattern.find_first_of("^$*+?.([%-") == std::string_view::npos)) {
    return find_plain(lua, subject, pattern, start);
  }
  const size_t last_start = remove_anchor(pattern) ? start : subject.size();
  PatternMatcher matcher(lua, subject, pattern);
  for (; start <= last_start; ++start) {
    if (!matcher.match_at(start)) continue;
    const int pushed_count = with_range ? push_range(lua, start, matcher.get_match_end()) : 0;
    return pushed_count + matcher.push_captures(!with_range);
  }
  return push_no_match(lua);
}

/// Upvalues: the subject, the pattern, the next start offset, and the end offset of the previous match.
int advance_match_iterator(lua_State* lua) {
  const std::string_view subject = check_string(lua, lua_upvalueindex(1));
  PatternMatcher matcher(lua, subject, check_string(lua, lua_upvalueindex(2)));
  const auto last_end = static_cast<size_t>(lua_tointeger(lua, lua_upvalueindex(4)));
  for (size_t start = lua_tointeger(lua, lua_upvalueindex(3)); start <= subject.size(); ++start) {
    if (!matcher.match_at(start) || matcher.get_match_end() == last_end) continue;
    for (const int upvalue : {3, 4}) {
      lua_pushinteger(lua, static_cast<lua_Integer>(matcher.get_match_end()));
      lua_replace(lua, lua_upvalueindex(upvalue));
    }
    return matcher.push_captures(true);
  }
  return 0;
}

int handle_gmatch(lua_State* lua) {
  const size_t start = get_start_offset(lua, 3, check_string(lua, 1));
  check_string(lua, 2);
  lua_settop(lua, 2);
  lua_pushinteger(lua, static_cast<lua_Integer>(start));
  lua_pushinteger(lua, -1);
  lua_pushcclosure(lua, call_guarded<advance_match_iterator>, 4);
  return 1;
}

constexpr int replacement_index = 3;

void append_template(lua_State* lua, const PatternMatcher& matcher, luaL_Buffer& buffer) {
  const std::string_view text = check_string(lua, replacement_index);
  charge_instructions(lua, std::ssize(text));
  for (size_t offset = 0; offset < text.size(); ++offset) {
    const bool escaped = text[offset] == '%';
    const char character = !escaped ? text[offset] : ++offset < text.size() ? text[offset] : '\0';
    if (!escaped || character == '%') {
      luaL_addchar(&buffer, character);
      continue;
    }
    if (character < '0' || character > '9') raise_error(lua, "invalid use of '%' in replacement string");
    if (character == '0') {
      push_string(lua, matcher.get_matched_text());
    } else {
      matcher.push_capture(character - '1');
    }
    luaL_addvalue(&buffer);
  }
}

void append_replacement(lua_State* lua, const PatternMatcher& matcher, luaL_Buffer& buffer) {
  if (lua_isstring(lua, replacement_index) != 0) return append_template(lua, matcher, buffer);
  if (lua_istable(lua, replacement_index)) {
    matcher.push_capture(0);
    lua_gettable(lua, replacement_index);
  } else {
    lua_pushvalue(lua, replacement_index);
    lua_call(lua, matcher.push_captures(true), 1);
  }
  if (lua_toboolean(lua, -1) == 0) {
    lua_pop(lua, 1);
    push_string(lua, matcher.get_matched_text());
  }
  if (lua_isstring(lua, -1) == 0) luaL_error(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
  luaL_addvalue(&buffer);
}

int handle_gsub(lua_State* lua) {
  const std::string_view subject = check_string(lua, 1);
  std::string_view pattern = check_string(lua, 2);
  luaL_argexpected(lua,
                   lua_isstring(lua, replacement_index) || lua_istable(lua, replacement_index) ||
                       lua_isfunction(lua, replacement_index),
                   replacement_index, "string/function/table");
  const lua_Integer limit = luaL_optinteger(lua, 4, LUA_MAXINTEGER);
  const bool anchored = remove_anchor(pattern);
  PatternMatcher matcher(lua, subject, pattern);
  luaL_Buffer buffer;
  luaL_buffinit(lua, &buffer);
  lua_Integer count = 0;
  size_t offset = 0;
  for (size_t last_end = std::string_view::npos; count < limit;) {
    if (matcher.match_at(offset) && matcher.get_match_end() != last_end) {
      ++count;
      append_replacement(lua, matcher, buffer);
      offset = last_end = matcher.get_match_end();
    } else if (offset < subject.size()) {
      luaL_addchar(&buffer, subject[offset++]);
    } else {
      break;
    }
    if (anchored) break;
  }
  luaL_addlstring(&buffer, subject.data() + offset, subject.size() - offset);
  luaL_pushresult(&buffer);
  lua_pushinteger(lua, count);
  return 2;
}

}  // namespace

void set_search_functions(lua_State* lua) {
  set_functions(lua, {{"find", call_guarded<handle_search<true>>},
                      {"match", call_guarded<handle_search<false>>},
                      {"gmatch", call_guarded<handle_gmatch>},
                      {"gsub", call_guarded<handle_gsub>}});
}

}  // namespace millwright::script
