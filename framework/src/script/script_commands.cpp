#include "script/script_commands.hpp"

#include "command/commands.hpp"
#include "script/value_conversion.hpp"

namespace millwright::script {
namespace {

Value get_argument_value(const Call& call, const Slot& slot, Arguments::Key key) {
  using Type = Placeholder::Type;
  if (!call.has(key)) return {};
  if (slot.variadic && slot.key.empty()) return to_array(call.get<WordSpan>(key));
  switch (slot.placeholder != nullptr ? slot.placeholder->type : Type::word) {
    case Type::position: return call.pos(key);
    case Type::duration:
    case Type::integer: return call.get<int64_t>(key);
    case Type::decimal: return call.get<Decimal>(key);
    case Type::boolean: return call.get_flag(key);
    case Type::id: return call.get<Id>(key);
    default: return call.get_text(key);
  }
}

/// Returns each positional argument, followed by a table of the options.
Array collect_arguments(const Call& call, const Syntax& syntax) {
  Array arguments;
  Object options;
  for (const Slot& slot : syntax.slots) {
    if (slot.key.empty()) {
      arguments.push_back(get_argument_value(call, slot, static_cast<int>(arguments.size())));
    } else {
      options.add(slot.key, get_argument_value(call, slot, slot.key.c_str()));
    }
  }
  arguments.emplace_back(std::move(options));
  return arguments;
}

/// Converts the function's two return values, which are on top of the stack.
Result<Value> read_command_result(lua_State* lua) {
  if (lua_toboolean(lua, -2) == 0 && lua_type(lua, -1) == LUA_TSTRING) {
    return fail<"refused", "{0}">(*to_value(lua, -1).get<std::string>());
  }
  Value data = to_value(lua, -2);
  if (data.is_null()) return Object();
  return data.get<Object>() != nullptr ? std::move(data) : Value(Object().with("result", std::move(data)));
}

Result<Value> run_script_command(const Array& arguments, const ScriptCommands::Invoker& invoke) {
  Result<Value> result;
  const auto error = invoke([&](lua_State* lua) {
    for (const Value& value : arguments) push_value(lua, value);
    lua_call(lua, static_cast<int>(arguments.size()), 2);
    result = read_command_result(lua);
  });
  if (!error) return result;
  return fail<"script_error", "{2} (in the script at {0}:{1})">(error->location.script->file,
                                                                error->location.line, error->message);
}

Result<Syntax> parse_syntax(const std::string& text, const Placeholders& placeholders) try {
  Syntax syntax(text, placeholders);
  const auto is_positional = [](const Slot& slot) { return slot.key.empty(); };
  if (std::ranges::count_if(std::span(syntax.slots).first(syntax.positional_count), is_positional) !=
      static_cast<ptrdiff_t>(syntax.positional_count)) {
    return fail<"invalid_syntax.order", "The options of a command come last, as in '[key=N]'">();
  }
  return syntax;
} catch (const std::invalid_argument& error) {
  std::vector<std::string_view> placeholder_names;
  for (const auto& [name, placeholder] : placeholders) placeholder_names.push_back(name);
  return fail<"invalid_syntax", "The syntax has an {0}; expected one of {1}">(error.what(),
                                                                              join(placeholder_names, " "));
}

}  // namespace

Result<> ScriptCommands::add_command(const Handler& handler, Invoker invoke) {
  const std::string_view first_word = split(handler.name, ' ')[0];
  const auto it = commands_.get_all().lower_bound(first_word);
  const bool is_built_in = it != commands_.get_all().end() && split(it->first, ' ')[0] == first_word &&
                           !names_.contains(it->first);
  if (is_built_in || first_word == "multilib") {
    return fail<"invalid_syntax.taken", "The command '{0}' is built in; choose another first word">(
        first_word);
  }
  const auto syntax = parse_syntax(handler.command.syntax, commands_.get_placeholders());
  if (!syntax) return fail(syntax);
  Command command = handler.command;
  command.run = [syntax = *syntax, invoke = std::move(invoke)](Call& call) {
    return run_script_command(collect_arguments(call, syntax), invoke);
  };
  commands_.add(std::move(command));
  names_.insert(handler.name);
  return {};
}

void ScriptCommands::clear() {
  for (const std::string& name : names_) commands_.remove(name);
  names_.clear();
}

}  // namespace millwright::script
