#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include <lua.hpp>

#include "core/diagnostics.hpp"

// Lua is built as C++, so its errors are exceptions, and destructors run when one passes.

namespace millwright::script {

/// A line of a script. Valid for the lifetime of its Interpreter.
struct ScriptLocation {
  const Document* script = nullptr;
  /// 1-based.
  size_t line = 1;
  std::string_view text;

  /// Returns a document that contains only this line, for diagnostics that refer to it.
  Document create_excerpt(Value root = {}) const;
};

struct ScriptError {
  /// `location.script` is null if no script was running.
  ScriptLocation location;
  std::string message;
};

/// The remaining resources of a call.
struct ExecutionBudget {
  /// Library functions are also charged in instructions, in proportion to their work.
  int64_t instructions = 0;
  /// A secondary limit for commands and for slow single instructions, such as comparing long strings. Only a
  /// non-terminating script reaches it, so correct scripts do not depend on the hardware.
  std::chrono::nanoseconds time{};
};

/// One Lua state, with resource limits that scripts cannot catch or bypass.
class Interpreter {
public:
  static constexpr size_t max_string_bytes = size_t{4} << 20U;
  /// The maximum reachable memory during a call.
  static constexpr size_t max_live_bytes = size_t{64} << 20U;

  /// In the registry: a table whose weak keys are the metatables that scripts have set. Each value is true.
  static constexpr const char* metatables_name = "metatables";

  Interpreter();
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  static Interpreter& from_state(lua_State* lua) {
    return **static_cast<Interpreter**>(lua_getextraspace(lua));
  }

  /// Runs `callback` on an empty stack, and aborts it on an error or when `budget` is exhausted. All access
  /// to the Lua state must go through this method.
  std::optional<ScriptError> run_protected(ExecutionBudget& budget,
                                           const std::function<void(lua_State*)>& callback);
  /// Runs the host code `callback` from a script. A nested `run_protected` uses the same Lua thread, so that
  /// Lua's limit on nested C calls covers all of them.
  void call_host(lua_State* lua, const std::function<void()>& callback);
  /// Makes `run_protected` throw std::bad_alloc, even if the script catches the error, so that the command
  /// which it is part of rolls back.
  void note_out_of_memory() { is_out_of_memory_ = true; }
  bool is_running() const { return budget_ != nullptr; }

  /// Deducts `instructions` from the budget of the running call, and aborts the call if that is exhausted.
  void charge_instructions(lua_State* lua, int64_t instructions) {
    budget_->instructions -= std::clamp<int64_t>(instructions, 0, INT32_MAX);
    if (budget_->instructions < 0) raise_limit_error(lua, "it ran too many instructions");
  }

  /// Pushes `script` as a function. Only source text is accepted.
  void compile_script(lua_State* lua, const Id& id, std::shared_ptr<const Document> script);
  /// Returns the innermost script line on the call stack. Raises an error if there is none, as when a library
  /// function is the body of a coroutine.
  ScriptLocation require_caller_location(lua_State* lua) const;

  size_t get_allocated_bytes() const { return allocated_bytes_; }
  void collect_garbage() { collect_garbage(current_thread_); }
  /// Increases in the order in which tables and Lua functions are allocated.
  static uint64_t get_allocation_sequence(const void* object) {
    return static_cast<const uint64_t*>(object)[-1];
  }

private:
  using Clock = std::chrono::steady_clock;
  struct CompiledScript {
    std::shared_ptr<const Document> document;
    std::vector<std::string_view> lines;
  };

  static void* allocate(void* self, void* block, size_t old_size, size_t size);
  static void handle_count_hook(lua_State* lua, lua_Debug* record);
  static int handle_error(lua_State* lua);
  static int invoke_callback(lua_State* lua);

  void record_allocation(size_t size, bool is_string);
  void charge_elapsed_time();
  void collect_garbage(lua_State* lua);
  void check_limits(lua_State* lua);
  [[noreturn]] void raise_limit_error(lua_State* lua, std::string_view reason);
  ScriptLocation find_current_location(lua_State* lua) const;
  ScriptLocation find_location(std::string_view chunk, int64_t line) const;
  ScriptError read_script_error(lua_State* lua) const;

  static constexpr size_t min_collection_bytes = size_t{1} << 20U;

  size_t allocated_bytes_ = 0;
  size_t next_collection_bytes_ = min_collection_bytes;
  uint64_t allocation_count_ = 0;
  bool string_limit_exceeded_ = false;
  bool is_out_of_memory_ = false;
  ExecutionBudget* budget_ = nullptr;
  Clock::time_point last_charge_time_;
  /// Once it is set, every further instruction of the call fails.
  std::optional<ScriptError> limit_error_;
  ScriptLocation error_location_;
  /// Keyed by chunk name.
  std::map<std::string, CompiledScript, std::less<>> scripts_;
  lua_State* main_thread_ = nullptr;
  lua_State* current_thread_ = nullptr;
};

/// Raises a Lua error.
[[noreturn]] void raise_error(lua_State* lua, std::string_view message);
[[noreturn]] void raise_error(lua_State* lua, const Error& error);

/// Returns the value of `result`, or raises its error in Lua.
template <class T>
T unwrap_or_raise(lua_State* lua, Result<T> result) {
  if (!result) raise_error(lua, result.error());
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// Lua would catch a C++ exception and discard its message, so each function that Lua calls is wrapped in
/// this.
template <lua_CFunction function>
int call_guarded(lua_State* lua) {
  try {
    return function(lua);
  } catch (const std::bad_alloc&) {
    Interpreter::from_state(lua).note_out_of_memory();
    return luaL_error(lua, "not enough memory");
  } catch (const std::exception& error) {
    raise_error(lua, error.what());
  }
}

inline void charge_instructions(lua_State* lua, int64_t instructions) {
  Interpreter::from_state(lua).charge_instructions(lua, instructions);
}

inline void push_string(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.data(), text.size());
}

/// Returns the argument at `index`, which must be a string or a number. The view is valid while the value is
/// on the stack.
inline std::string_view check_string(lua_State* lua, int index) {
  size_t size = 0;
  const char* text = luaL_checklstring(lua, index, &size);
  return {text, size};
}

/// Adds to the registry a table whose keys (`k`) or values (`v`) are weak.
inline void add_weak_table(lua_State* lua, const char* name, const char* mode) {
  lua_newtable(lua);
  lua_newtable(lua);
  lua_pushstring(lua, mode);
  lua_setfield(lua, -2, "__mode");
  lua_setmetatable(lua, -2);
  lua_setfield(lua, LUA_REGISTRYINDEX, name);
}

/// Adds functions to the table on top of the stack.
inline void set_functions(lua_State* lua, std::initializer_list<luaL_Reg> functions) {
  for (const auto& [name, function] : functions) {
    lua_pushcfunction(lua, function);
    lua_setfield(lua, -2, name);
  }
}

}  // namespace millwright::script
