#include "script/program.hpp"

#include <utility>

#include <fmt/core.h>

#include "script/sandbox.hpp"
#include "script/stored_proxy.hpp"

namespace millwright::script {
namespace {

/// Applies to each script separately.
constexpr ExecutionBudget loading_budget{100'000'000, std::chrono::seconds(10)};
constexpr int64_t handler_cost = 1000;

bool is_storage_key(lua_State* lua, int key) {
  return lua_type(lua, key) == LUA_TSTRING && check_string(lua, key) == "storage";
}

// `millwright.storage` is not a plain field, because a table that replaced it would silently not be saved.
// The upvalue of both accessors is the storage proxy.

int get_field(lua_State* lua) {
  if (is_storage_key(lua, 2)) {
    lua_pushvalue(lua, lua_upvalueindex(1));
  } else {
    lua_pushnil(lua);
  }
  return 1;
}

int set_field(lua_State* lua) {
  if (!is_storage_key(lua, 2)) {
    lua_rawset(lua, 1);
  } else if (lua_rawequal(lua, 3, lua_upvalueindex(1)) == 0) {
    raise_error(lua, "millwright.storage cannot be replaced; set its fields");
  }
  return 0;
}

/// Returns a registry reference to the storage proxy.
int open_millwright(lua_State* lua, const StoredTables& storage) {
  push_proxy(lua, storage.get_root());
  lua_newtable(lua);
  add_definition_functions(lua);
  add_handler_functions(lua);
  add_world_functions(lua);
  lua_newtable(lua);
  lua_pushvalue(lua, -3);
  constexpr std::array<luaL_Reg, 3> accessors{
      {{"__index", call_guarded<get_field>}, {"__newindex", call_guarded<set_field>}, {}}};
  luaL_setfuncs(lua, accessors.data(), 1);
  lua_pushboolean(lua, 0);
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, -2);
  lua_setglobal(lua, "millwright");
  return luaL_ref(lua, LUA_REGISTRYINDEX);
}

}  // namespace

Program::Program(Sources& sources, Diagnostics& diagnostics, StoredTables* storage, ScriptPhase phase)
    : call_state{phase}, sources_(&sources), storage_(storage != nullptr ? storage : &empty_storage_) {
  run_setup([&](lua_State* lua) {
    open_stored_proxies(lua);
    open_sandbox(lua);
    storage_proxy_ = open_millwright(lua, *storage_);
  });
  for (const auto& entry : sources[SourceKind::script]) {
    const std::shared_ptr<const Document>& script = entry.second;
    if (script == nullptr) continue;
    ExecutionBudget budget = loading_budget;
    const auto error = run_protected(budget, [&](lua_State* lua) {
      compile_script(lua, entry.first, script);
      lua_call(lua, 0, 0);
    });
    if (error) {
      diagnostics.report(Severity::error,
                         error->location.script != nullptr ? error->location.create_excerpt() : *script, 0,
                         error->message);
    }
    if (get_retained_bytes() > max_retained_bytes) collect_garbage();
    if (get_retained_bytes() <= max_retained_bytes) continue;
    if (!error)
      diagnostics.report_file_error(
          script->file,
          fmt::format("scripts may retain at most {} MiB of memory in total", max_retained_bytes >> 20U));
    break;
  }
  sources_ = nullptr;
}

void Program::run_setup(const std::function<void(lua_State*)>& callback) {
  ExecutionBudget budget = loading_budget;
  if (const auto error = run_protected(budget, callback))
    throw std::runtime_error("cannot set up Lua: " + error->message);
}

void Program::attach_context(ScriptContext& context) {
  context_ = &context;
  if (std::exchange(storage_, &context.storage) == &context.storage) return;
  empty_storage_.clear();
  run_setup([&](lua_State* lua) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, storage_proxy_);
    bind_proxy(lua, -1, storage_->get_root());
  });
}

std::optional<ScriptError> Program::call_handler(const Handler& handler, ExecutionBudget& budget,
                                                 const std::function<void(lua_State*)>& callback) {
  const ScopedValue state(call_state,
                          {handler.get_node_type() ? ScriptPhase::power_callback : ScriptPhase::handling});
  auto error = run_protected(budget, [&](lua_State* lua) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, handler.function_reference);
    callback(lua);
  });
  if (error && error->location.script == nullptr) error->location = handler.location;
  return error;
}

void Program::set_random_state(uint64_t state) {
  if (is_loading()) {
    loading_random_state_ = state;
  } else {
    context_->state.set({state, context_->state.get().is_initialised});
  }
}

bool Program::exceeds_memory_limit() {
  if (get_retained_bytes() <= 2 * max_retained_bytes) return false;
  collect_garbage();
  return get_retained_bytes() > max_retained_bytes;
}

std::optional<size_t> Program::find_handler(Handler::Trigger trigger, const std::string& name) const {
  const size_t* index = find_or_null(unique_handler_indexes_, std::pair(trigger, name));
  return index != nullptr ? std::optional(*index) : std::nullopt;
}

Sources& Program::require_sources(lua_State* lua, std::string_view function_name) const {
  if (sources_ == nullptr)
    raise_error(lua, fmt::format("millwright.{} works only while scripts are loading", function_name));
  return *sources_;
}

ScriptContext& Program::require_context(lua_State* lua, std::string_view function_name) const {
  if (is_loading()) {
    raise_error(
        lua, fmt::format("millwright.{} does not work while scripts are loading; call it from a handler, a "
                         "timer or a command",
                         function_name));
  }
  return *context_;
}

void Program::add_handler(lua_State* lua, std::string_view function_name, Handler handler) {
  require_sources(lua, function_name);
  luaL_checktype(lua, lua_gettop(lua), LUA_TFUNCTION);
  const Command& command = handler.command;
  charge_instructions(lua, handler_cost + std::ssize(handler.name) + std::ssize(command.syntax) +
                               std::ssize(command.help) + std::ssize(command.feedback));
  if (const auto existing_index = find_handler(handler.trigger, handler.name)) {
    const ScriptLocation& existing_location = handlers_[*existing_index].location;
    raise_error(lua, fmt::format("the {} '{}' is already declared at {}:{}", get_enum_name(handler.trigger),
                                 handler.name, existing_location.script->file, existing_location.line));
  }
  handler.location = require_caller_location(lua);
  handler.function_reference = luaL_ref(lua, LUA_REGISTRYINDEX);
  if (handler.is_unique()) unique_handler_indexes_[{handler.trigger, handler.name}] = handlers_.size();
  handlers_.push_back(std::move(handler));
}

}  // namespace millwright::script
