#include <fmt/core.h>

#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/completion.hpp"
#include "command/family_name.hpp"

namespace millwright {
namespace {

Value describe_command(const RegisteredCommand& command) {
  return Object()
      .with("name", command.parsed_syntax.name)
      .with("syntax", command.syntax)
      .with("help", command.help)
      .with("level", command.level)
      .with("read_only", command.access == Access::read_only);
}

/// Without arguments, lists every command that the caller may run. Otherwise lists the commands whose name
/// starts with the arguments.
Result<Value> handle_help(Call& call) {
  const WordSpan words = call.find<WordSpan>(0).value_or(WordSpan());
  const auto match = call.commands.find(words);
  std::string topic = match ? match->command->parsed_syntax.name : join(words, " ");
  if (!words.empty() && parse_family_name(words).word_count == words.size())
    topic = parse_family_name(words).name;
  Array commands;
  commands.reserve(call.commands.get_all().size());
  Object arguments;
  for (const auto& [name, command] : call.commands.get_all()) {
    if (words.empty() ? command->level > call.caller.level : !(name + ' ').starts_with(topic + ' ')) continue;
    commands.push_back(describe_command(*command));
    if (words.empty()) continue;
    for (const Slot& slot : command->parsed_syntax.slots) {
      if (slot.placeholder != nullptr) arguments[slot.token] = slot.placeholder->help;
    }
  }
  if (commands.empty()) return fail(match);
  return Object()
      .with("commands", std::move(commands))
      .with("arguments", std::move(arguments))
      .with("topic", std::move(topic));
}

/// One line for each family, so that the whole list fits an RCON packet.
std::vector<std::string> render_command_index(const Array& commands) {
  std::map<std::string_view, std::vector<std::string_view>> families;
  for (const Value& command : commands) {
    const auto [family, member] = split_command_name(*command.find("name")->get<std::string>());
    auto& members = families[family];
    if (!member.empty()) members.push_back(member);
  }
  std::vector<std::string> lines;
  lines.reserve(families.size() + 1);
  for (const auto& [family, members] : families)
    lines.push_back(fmt::format("{}{}{}", family, members.empty() ? "" : " ", join(members, "|")));
  lines.emplace_back("`help COMMAND` explains a command, or all that start with that word.");
  return lines;
}

std::vector<std::string> render_help(const Value& data) {
  if (data.find("topic")->get<std::string>()->empty())
    return render_command_index(*data.find("commands")->get<Array>());
  std::vector<std::string> lines;
  for (const Value& command : *data.find("commands")->get<Array>()) {
    lines.push_back(*command.find("syntax")->get<std::string>());
    lines.push_back("    " + *command.find("help")->get<std::string>());
  }
  for (const Member& argument : data.find("arguments")->get<Object>()->members) {
    lines.push_back(argument.key + ": " + *argument.value.get<std::string>());
  }
  return lines;
}

}  // namespace

void add_help_commands(Commands& commands) {
  commands.add_placeholder("COMMAND", {Placeholder::Type::word, "A command."});
  commands.add({.syntax = "help [COMMAND...]",
                .help = "Lists the commands, or explains one or a family of them.",
                .access = Access::read_only,
                .level = 0,
                .run = handle_help,
                .render_lines = render_help});
  commands.add({.syntax = "complete [NAME]",
                .help = "Lists what the last word of a line, given in quotes, could become.",
                .access = Access::read_only,
                .run = [](Call& call) {
                  return Value(Object().with("completions",
                                             to_array(get_completions(call.commands, call.get_text(0)))));
                }});
}

}  // namespace millwright
