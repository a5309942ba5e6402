#include "script/interpreter.hpp"

#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "core/scoped_value.hpp"

namespace millwright::script {
namespace {

/// The number of instructions between two limit checks.
constexpr int hook_interval = 100;
/// Above this, garbage is collected to measure the reachable memory.
constexpr size_t collection_threshold_bytes = Interpreter::max_live_bytes * 3 / 2;
/// Above this, allocations fail. Only a single very large allocation can reach it.
constexpr size_t allocation_limit_bytes = Interpreter::max_live_bytes * 5 / 2;
/// Caps the time charged per check, so that a suspension of the process is not charged to the running script.
constexpr std::chrono::milliseconds max_charged_interval(200);
constexpr size_t max_message_bytes = 2000;

/// Calls `visit` with the table of metatables, one metatable and its value on top of the stack.
void for_each_metatable(lua_State* lua, void (*visit)(lua_State*)) {
  const int top = lua_gettop(lua);
  if (lua_getfield(lua, LUA_REGISTRYINDEX, Interpreter::metatables_name) == LUA_TTABLE) {
    for (lua_pushnil(lua); lua_next(lua, top + 1) != 0; lua_settop(lua, top + 2)) visit(lua);
  }
  lua_settop(lua, top);
}

/// Exchanges the metatable's `__mode` with its value in the table of metatables. Both keys exist, so nothing
/// is allocated and no iteration is disturbed.
void swap_mode(lua_State* lua) {
  const int metatable = lua_absindex(lua, -2);
  lua_pushvalue(lua, metatable);
  lua_pushliteral(lua, "__mode");
  lua_rawget(lua, metatable);
  lua_rawset(lua, metatable - 1);
  lua_pushliteral(lua, "__mode");
  lua_pushvalue(lua, metatable + 1);
  lua_rawset(lua, metatable);
}

void hide_mode(lua_State* lua) {
  lua_pushliteral(lua, "__mode");
  const bool is_weak = lua_rawget(lua, -3) == LUA_TSTRING;
  lua_pop(lua, 1);
  if (is_weak) swap_mode(lua);
}

void restore_mode(lua_State* lua) {
  if (lua_type(lua, -1) == LUA_TSTRING) swap_mode(lua);
}

}  // namespace

Document ScriptLocation::create_excerpt(Value root) const {
  return {script->file, std::string(text.substr(0, 200)), std::move(root), line};
}

Interpreter::Interpreter() {
  main_thread_ = current_thread_ = lua_newstate(allocate, this);
  if (main_thread_ == nullptr) throw std::bad_alloc();
  *static_cast<Interpreter**>(lua_getextraspace(main_thread_)) = this;
  lua_gc(main_thread_, LUA_GCSTOP);
}

Interpreter::~Interpreter() {
  lua_close(std::exchange(main_thread_, nullptr));
}

// Each block is prefixed with its allocation sequence number. For a new block, Lua passes the type of the
// object as `old_size`.
void* Interpreter::allocate(void* self, void* block, size_t old_size, size_t size) {
  Interpreter& interpreter = *static_cast<Interpreter*>(self);
  const size_t previous_size = block != nullptr ? old_size : 0;
  uint64_t* header = block != nullptr ? static_cast<uint64_t*>(block) - 1 : nullptr;
  if (size == 0) {
    std::free(header);
    interpreter.allocated_bytes_ -= previous_size;
    return nullptr;
  }
  if (size > previous_size) {
    interpreter.record_allocation(size, block == nullptr && old_size == LUA_TSTRING);
    if (size - previous_size > allocation_limit_bytes - interpreter.allocated_bytes_) return nullptr;
  }
  auto* new_header = static_cast<uint64_t*>(std::realloc(header, size + sizeof *header));
  if (new_header == nullptr) return nullptr;
  if (block == nullptr) *new_header = ++interpreter.allocation_count_;
  interpreter.allocated_bytes_ += size - previous_size;
  return new_header + 1;
}

// An allocator cannot raise an error, so this schedules a limit check at the next instruction. Short strings
// are not charged, because whether one is allocated depends on when garbage was last collected.
void Interpreter::record_allocation(size_t size, bool is_string) {
  if (size < 256 || budget_ == nullptr) return;
  if (is_string) budget_->instructions -= static_cast<int64_t>(std::min(size, allocation_limit_bytes) / 64);
  // A string's block starts with a small header.
  if (is_string && size > max_string_bytes + 64) string_limit_exceeded_ = true;
  if (size >= max_string_bytes / 4) lua_sethook(current_thread_, handle_count_hook, LUA_MASKCOUNT, 1);
}

void Interpreter::handle_count_hook(lua_State* lua, lua_Debug* /*record*/) {
  Interpreter& self = from_state(lua);
  const int count = lua_gethookcount(lua);
  self.check_limits(lua);
  self.charge_instructions(lua, count);
  if (count != hook_interval) lua_sethook(lua, handle_count_hook, LUA_MASKCOUNT, hook_interval);
}

void Interpreter::charge_elapsed_time() {
  const Clock::time_point start_time = std::exchange(last_charge_time_, Clock::now());
  if (budget_ != nullptr)
    budget_->time -= std::min<std::chrono::nanoseconds>(last_charge_time_ - start_time, max_charged_interval);
}

// Lua reads `__mode` during a collection, and a script can add it to a metatable that is already in use. When
// a weak table is cleared depends on the collector, so collections run only here, with that field disabled.
void Interpreter::collect_garbage(lua_State* lua) {
  if (lua_checkstack(lua, 8) == 0) return;
  for_each_metatable(lua, hide_mode);
  lua_gc(lua, LUA_GCCOLLECT);
  for_each_metatable(lua, restore_mode);
  next_collection_bytes_ = std::clamp(2 * allocated_bytes_, min_collection_bytes, collection_threshold_bytes);
}

void Interpreter::check_limits(lua_State* lua) {
  if (limit_error_) raise_limit_error(lua, {});
  if (string_limit_exceeded_)
    raise_limit_error(lua, fmt::format("it created a string of more than {} MiB", max_string_bytes >> 20U));
  if (allocated_bytes_ > next_collection_bytes_) {
    const bool is_limit_checked = allocated_bytes_ > collection_threshold_bytes;
    collect_garbage(lua);
    if (is_limit_checked && allocated_bytes_ > max_live_bytes)
      raise_limit_error(lua, fmt::format("it used more than {} MiB of memory", max_live_bytes >> 20U));
  }
  charge_elapsed_time();
  if (budget_->time.count() < 0) raise_limit_error(lua, "it ran for too long");
}

// A script could catch the error and continue, so from here the hook runs, and fails, at every instruction.
void Interpreter::raise_limit_error(lua_State* lua, std::string_view reason) {
  if (!limit_error_)
    limit_error_ = ScriptError{find_current_location(lua), "stopped because " + std::string(reason)};
  lua_sethook(lua, handle_count_hook, LUA_MASKCOUNT, 1);
  raise_error(lua, limit_error_->message);
}

int Interpreter::invoke_callback(lua_State* lua) {
  const auto& callback = *static_cast<const std::function<void(lua_State*)>*>(lua_touserdata(lua, 1));
  lua_pop(lua, 1);
  callback(lua);
  return 0;
}

int Interpreter::handle_error(lua_State* lua) {
  from_state(lua).error_location_ = from_state(lua).find_current_location(lua);
  return 1;
}

std::optional<ScriptError> Interpreter::run_protected(ExecutionBudget& budget,
                                                      const std::function<void(lua_State*)>& callback) {
  lua_State* const lua = current_thread_;
  const int top = lua_gettop(lua);
  charge_elapsed_time();
  ExecutionBudget* const outer_budget = std::exchange(budget_, &budget);
  lua_sethook(lua, handle_count_hook, LUA_MASKCOUNT, hook_interval);
  lua_pushcfunction(lua, handle_error);
  lua_pushcfunction(lua, call_guarded<invoke_callback>);
  lua_pushlightuserdata(lua, const_cast<void*>(static_cast<const void*>(&callback)));
  const bool failed = lua_pcall(lua, 1, 0, top + 1) != LUA_OK;
  std::optional<ScriptError> error = std::exchange(limit_error_, {});
  try {
    if (failed && !error) error = read_script_error(lua);
  } catch (const std::bad_alloc&) {
    note_out_of_memory();
  }
  lua_settop(lua, top);
  if (allocated_bytes_ > next_collection_bytes_) collect_garbage(lua);
  charge_elapsed_time();
  budget_ = outer_budget;
  string_limit_exceeded_ = false;
  error_location_ = {};
  // It stays set for the outer calls.
  const bool is_out_of_memory = std::exchange(is_out_of_memory_, is_out_of_memory_ && is_running());
  if (is_out_of_memory) throw std::bad_alloc();
  return error;
}

void Interpreter::call_host(lua_State* lua, const std::function<void()>& callback) {
  check_limits(lua);
  const ScopedValue thread(current_thread_, lua);
  callback();
}

// Lua prefixes a message with `chunk:line: `. That location is preferred, because a rethrow preserves it.
ScriptError Interpreter::read_script_error(lua_State* lua) const {
  if (lua_type(lua, -1) != LUA_TSTRING) {
    return {error_location_,
            fmt::format("error() was given a {}; expected a string", luaL_typename(lua, -1))};
  }
  std::string_view message = check_string(lua, -1).substr(0, max_message_bytes);
  const auto parts = split(message, ':');
  const auto line = parts.size() > 2 ? parse_integer(parts[1]) : std::nullopt;
  if (!line || !parts[0].ends_with(".lua")) return {error_location_, std::string(message)};
  const ScriptLocation message_location = find_location(parts[0], *line);
  message.remove_prefix(parts[0].size() + parts[1].size() + 2);
  return {message_location.script != nullptr ? message_location : error_location_,
          std::string(trim(message))};
}

void Interpreter::compile_script(lua_State* lua, const Id& id, std::shared_ptr<const Document> script) {
  // Lua truncates chunk names in messages, so a long name is truncated here, with a numeric prefix to keep it
  // unique.
  std::string chunk = fmt::format("{}/scripts/{}.lua", id.get_namespace(), id.get_path());
  if (chunk.size() >= LUA_IDSIZE - 1)
    chunk = fmt::format("{}...{}", scripts_.size(), chunk.substr(chunk.size() - 40));
  const std::string& text = script->text;
  scripts_[chunk] = {std::move(script), split(text, '\n')};
  if (luaL_loadbufferx(lua, text.data(), text.size(), ('=' + chunk).c_str(), "t") != LUA_OK) lua_error(lua);
}

ScriptLocation Interpreter::find_location(std::string_view chunk, int64_t line) const {
  const auto it = scripts_.find(chunk);
  if (it == scripts_.end()) return {};
  const auto& [document, lines] = it->second;
  const auto line_number =
      static_cast<size_t>(std::clamp<int64_t>(line, 1, std::max<int64_t>(1, std::ssize(lines))));
  return {document.get(), line_number, lines.empty() ? "" : lines[line_number - 1]};
}

ScriptLocation Interpreter::find_current_location(lua_State* lua) const {
  lua_Debug frame;
  for (int level = 0; level < 100 && lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "Sl", &frame);
    const ScriptLocation location = find_location(frame.short_src, frame.currentline);
    if (location.script != nullptr) return location;
  }
  return {};
}

ScriptLocation Interpreter::require_caller_location(lua_State* lua) const {
  const ScriptLocation location = find_current_location(lua);
  if (location.script == nullptr) raise_error(lua, "this function must be called by a line of a script");
  return location;
}

void raise_error(lua_State* lua, std::string_view message) {
  luaL_checkstack(lua, 2, nullptr);
  luaL_where(lua, 1);
  push_string(lua, message);
  lua_concat(lua, 2);
  lua_error(lua);
  std::abort();  // lua_error does not return, but is not declared noreturn.
}

void raise_error(lua_State* lua, const Error& error) {
  raise_error(lua, to_diagnostic_message(error));
}

}  // namespace millwright::script
