#include <fmt/core.h>

#include "script/program.hpp"
#include "script/value_conversion.hpp"

// millwright.on, every, timer, command, acceptor and producer.

namespace millwright::script {
namespace {

using Trigger = Handler::Trigger;

int register_handler(lua_State* lua, std::string_view function_name, int last_argument, Handler handler) {
  lua_settop(lua, last_argument);
  Program::from_state(lua).add_handler(lua, function_name, std::move(handler));
  return 0;
}

int handle_on(lua_State* lua) {
  const std::string prefix(check_string(lua, 1));
  return register_handler(lua, "on", 2,
                          {.trigger = Trigger::event,
                           .name = prefix,
                           .events = unwrap_or_raise(lua, find_events_by_prefix(prefix))});
}

int handle_every(lua_State* lua) {
  const int64_t ticks = luaL_checkinteger(lua, 1);
  luaL_argcheck(lua, ticks >= 1, 1, "the number of ticks must be 1 or more");
  return register_handler(lua, "every", 2,
                          {.trigger = Trigger::interval, .name = to_text(ticks), .period = ticks});
}

int handle_timer(lua_State* lua) {
  const std::string name(check_string(lua, 1));
  luaL_argcheck(lua, !name.empty() && name.size() <= Id::max_length, 1,
                "the name must be 1 to 255 bytes long");
  return register_handler(lua, "timer", 2, {.trigger = Trigger::timer, .name = name});
}

template <Trigger trigger>
int handle_power_callback(lua_State* lua) {
  return register_handler(
      lua, get_enum_name(trigger), 2,
      {.trigger = trigger, .name = unwrap_or_raise(lua, Id::parse(check_string(lua, 1))).get_text()});
}

/// Returns the leading words of `syntax` that are not placeholders or choices.
std::string parse_command_name(lua_State* lua, std::string_view syntax) {
  std::vector<std::string_view> name_words;
  bool in_name = true;
  for (const std::string_view word : split(syntax, ' ')) {
    if (word.empty() || escape_control_characters(word) != word)
      raise_error(lua, "the words of a syntax must be separated by single spaces");
    in_name = in_name && Syntax::is_name_word(word);
    if (in_name) name_words.push_back(word);
  }
  std::string text = join(name_words, " ");
  if (name_words.empty() || name_words.size() > 2 ||
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.: ") != std::string::npos) {
    raise_error(
        lua, "a syntax must start with a name of one or two words in lower case, such as 'plant report POS'");
  }
  return text;
}

/// The argument at `index` is a help string, or a table with `help`, `feedback` and `level`.
void read_settings(lua_State* lua, int index, Command& command) {
  const Value argument = to_value(lua, index);
  const Object settings =
      argument.get<Object>() != nullptr ? *argument.get<Object>() : Object().with("help", argument);
  for (const Member& member : settings.members) {
    const auto* text = member.value.get<std::string>();
    const auto* level = member.value.get<int64_t>();
    if (text != nullptr && (member.key == "help" || member.key == "feedback")) {
      (member.key == "help" ? command.help : command.feedback) = escape_control_characters(*text);
    } else if (level != nullptr && member.key == "level" && *level >= 0 && *level <= 4) {
      command.level = static_cast<int>(*level);
    } else {
      raise_error(
          lua, fmt::format(
                   "invalid setting '{}': expected the string 'help' or 'feedback', or a 'level' from 0 to 4",
                   member.key));
    }
  }
}

int handle_command(lua_State* lua) {
  const std::string syntax(check_string(lua, 1));
  Handler handler{.trigger = Trigger::command,
                  .name = parse_command_name(lua, syntax),
                  .command = {.syntax = syntax, .help = "Added by a script."}};
  const bool has_settings = lua_gettop(lua) > 2;
  if (has_settings) read_settings(lua, 2, handler.command);
  return register_handler(lua, "command", has_settings ? 3 : 2, std::move(handler));
}

}  // namespace

void add_handler_functions(lua_State* lua) {
  set_functions(lua, {{"on", call_guarded<handle_on>},
                      {"every", call_guarded<handle_every>},
                      {"timer", call_guarded<handle_timer>},
                      {"command", call_guarded<handle_command>},
                      {"acceptor", call_guarded<handle_power_callback<Trigger::acceptor>>},
                      {"producer", call_guarded<handle_power_callback<Trigger::producer>>}});
}

}  // namespace millwright::script
