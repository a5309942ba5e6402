#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "command/commands.hpp"
#include "command/function_run.hpp"
#include "command/localizer.hpp"
#include "core/json.hpp"
#include "script/program.hpp"
#include "script/sandbox.hpp"
#include "script/value_conversion.hpp"
#include "simulation/simulation.hpp"

// millwright.run, try, run_transaction, after, cancel and tick, and the globals that access the world: print
// and math.random.

namespace millwright::script {
namespace {

/// Large enough that a handler that runs commands in an infinite loop leaves most of the chain limit to other
/// handlers.
constexpr int64_t command_cost = 500;
constexpr int64_t timer_cost = 50;
constexpr int64_t print_cost = 1000;
constexpr size_t max_printed_bytes = 2000;
constexpr size_t max_printed_lines = 200;
constexpr int64_t max_delay_ticks = 1'000'000'000'000;

/// An array, such as a position, appends one word per item.
void append_words(lua_State* lua, const Value& value, Array& words) {
  if (const auto* items = value.get<Array>()) {
    for (const Value& item : *items) append_words(lua, item, words);
    return;
  }
  if (value.is_null() || value.get<Object>() != nullptr) {
    raise_error(lua, "an argument of a command must be a string, a number, a boolean or a list of them");
  }
  words.emplace_back(to_unquoted_text(value));
}

/// The first argument is tokenized as a command line. The others are never split, so a player's text stays
/// one word.
std::string build_command_line(lua_State* lua) {
  const bool starts_as_line = !lua_istable(lua, 1);
  if (starts_as_line && lua_gettop(lua) <= 1) return std::string(check_string(lua, 1));
  Array words;
  if (starts_as_line) words = to_array(unwrap_or_raise(lua, Words::parse(check_string(lua, 1))).get_all());
  for (int index = starts_as_line ? 2 : 1; index <= lua_gettop(lua); ++index)
    append_words(lua, to_value(lua, index), words);
  return to_json(std::move(words));
}

/// Charges for one command. Raises an error where `function_name` may not change the world.
Commands& require_commands(lua_State* lua, std::string_view function_name) {
  Program& program = Program::from_state(lua);
  Commands& commands = program.require_context(lua, function_name).commands;
  if (program.call_state.phase == ScriptPhase::power_callback) {
    raise_error(
        lua, fmt::format("millwright.{} does not work in a power callback; set a timer with millwright.after",
                         function_name));
  }
  charge_instructions(lua, command_cost);
  return commands;
}

/// Pushes the command's data on success; returns `{code, message}` on failure.
std::optional<Object> try_run_command(lua_State* lua, std::string_view function_name) {
  Commands& commands = require_commands(lua, function_name);
  const std::string line = build_command_line(lua);
  Result<Value> result;
  Program::from_state(lua).call_host(lua, [&] {
    Caller caller(hook_level);
    result = commands.run(caller, line).result;
  });
  if (!result) {
    const Localizer wording(*commands.get_simulation().get_definitions(), "");
    return Object().with("code", result.error().code()).with("message", wording.format_error(result.error()));
  }
  push_value(lua, *result);
  return std::nullopt;
}

int handle_run(lua_State* lua) {
  if (auto error = try_run_command(lua, "run")) {
    raise_error(lua, fmt::format("{} ({})", *(*error)["message"].get<std::string>(),
                                 *(*error)["code"].get<std::string>()));
  }
  return 1;
}

int handle_try(lua_State* lua) {
  auto error = try_run_command(lua, "try");
  if (!error) return 1;
  lua_pushnil(lua);
  push_value(lua, std::move(*error));
  return 2;
}

/// Returns the results of the function. An error, which is raised again, or `nil, reason` rolls it back.
int handle_run_transaction(lua_State* lua) {
  Simulation& simulation = require_commands(lua, "run_transaction").get_simulation();
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  lua_settop(lua, 1);
  std::optional<int> call_status;
  const auto call_function = [&]() -> Result<> {
    call_status = lua_pcall(lua, 0, LUA_MULTRET, 0);
    const bool is_refused = lua_gettop(lua) >= 2 && lua_toboolean(lua, 1) == 0 && !lua_isnil(lua, 2);
    if (call_status != LUA_OK || is_refused)
      return fail<"refused.transaction", "The transaction was rolled back">();
    // The hooks that run next may call other handlers on this stack.
    if (lua_checkstack(lua, LUA_MINSTACK) == 0) throw std::bad_alloc();
    return {};
  };
  Result<> result;
  Program::from_state(lua).call_host(lua, [&] { result = simulation.run_transaction(call_function); });
  if (!call_status) raise_error(lua, result.error());
  return call_status == LUA_OK ? lua_gettop(lua) : lua_error(lua);
}

int handle_after(lua_State* lua) {
  Program& program = Program::from_state(lua);
  ScriptContext& context = program.require_context(lua, "after");
  const int64_t ticks = luaL_checkinteger(lua, 1);
  luaL_argcheck(lua, ticks >= 1 && ticks <= max_delay_ticks, 1,
                "the number of ticks must be from 1 to 10^12");
  luaL_argcheck(lua, !lua_isfunction(lua, 2), 2,
                "a function cannot be saved; name it with millwright.timer, and pass the name");
  std::string name(check_string(lua, 2));
  if (!program.find_handler(Handler::Trigger::timer, name)) {
    raise_error(lua, fmt::format("no timer is named '{}'; declare it with millwright.timer", name));
  }
  charge_instructions(lua, timer_cost);
  lua_settop(lua, 3);
  Timer timer{context.commands.get_simulation().get_current_tick() + ticks, std::move(name),
              to_json(to_value(lua, 3))};
  lua_pushinteger(lua, unwrap_or_raise(lua, context.timers.add_timer(std::move(timer))));
  return 1;
}

int handle_cancel(lua_State* lua) {
  Timers& timers = Program::from_state(lua).require_context(lua, "cancel").timers;
  lua_pushboolean(lua, static_cast<int>(timers.cancel_timer(luaL_checkinteger(lua, 1))));
  return 1;
}

int handle_tick(lua_State* lua) {
  lua_pushinteger(
      lua,
      Program::from_state(lua).require_context(lua, "tick").commands.get_simulation().get_current_tick());
  return 1;
}

int handle_print(lua_State* lua) {
  Program& program = Program::from_state(lua);
  charge_instructions(lua, print_cost);
  std::string line = "[script]";
  for (int index = 1; index <= lua_gettop(lua) && line.size() < max_printed_bytes; ++index) {
    line += ' ' + escape_control_characters(push_as_string(lua, index).substr(0, max_printed_bytes));
    lua_pop(lua, 1);
  }
  if (!program.is_loading()) {
    program.require_context(lua, "print").commands.get_simulation().log(LogLevel::info, line);
  } else if (program.printed_lines.size() < max_printed_lines) {
    program.printed_lines.push_back(std::move(line));
  }
  return 0;
}

uint64_t draw_random_bits(Program& program) {
  uint64_t state = program.get_random_state();
  const uint64_t bits = generate_random_bits(state);
  program.set_random_state(state);
  return bits;
}

int handle_random(lua_State* lua) {
  Program& program = Program::from_state(lua);
  const int argument_count = lua_gettop(lua);
  if (argument_count > 2) raise_error(lua, "wrong number of arguments to 'random'");
  if (argument_count == 0) {
    lua_pushnumber(lua, std::ldexp(static_cast<double>(draw_random_bits(program) >> 11U), -53));
    return 1;
  }
  const lua_Integer high = luaL_checkinteger(lua, argument_count);
  const lua_Integer low = argument_count == 2 ? luaL_checkinteger(lua, 1) : 1;
  const bool any_integer = argument_count == 1 && high == 0;
  luaL_argcheck(lua, low <= high || any_integer, argument_count, "interval is empty");
  const __uint128_t range_size = __uint128_t{static_cast<uint64_t>(high) - static_cast<uint64_t>(low)} + 1;
  const auto offset = static_cast<uint64_t>(draw_random_bits(program) * range_size >> 64U);
  lua_pushinteger(lua, std::bit_cast<lua_Integer>(static_cast<uint64_t>(low) + offset));
  return 1;
}

/// Without a seed, Lua would use the clock. Here the sequence continues unchanged instead.
int handle_randomseed(lua_State* lua) {
  if (lua_gettop(lua) > 0)
    Program::from_state(lua).set_random_state(std::bit_cast<uint64_t>(luaL_checknumber(lua, 1)));
  return 0;
}

}  // namespace

void add_world_functions(lua_State* lua) {
  set_functions(lua, {{"run", call_guarded<handle_run>},
                      {"try", call_guarded<handle_try>},
                      {"run_transaction", call_guarded<handle_run_transaction>},
                      {"after", call_guarded<handle_after>},
                      {"cancel", call_guarded<handle_cancel>},
                      {"tick", call_guarded<handle_tick>}});
  lua_register(lua, "print", call_guarded<handle_print>);
  lua_getglobal(lua, LUA_MATHLIBNAME);
  set_functions(lua,
                {{"random", call_guarded<handle_random>}, {"randomseed", call_guarded<handle_randomseed>}});
  lua_pop(lua, 1);
}

}  // namespace millwright::script
