#include <cstdio>

#include <CLI/CLI.hpp>

#include "core/text.hpp"
#include "subcommand.hpp"

namespace millwright {
namespace {

// CLI11 parses `[a,b]` as two arguments, and this cannot be disabled. An argument that starts with a bracket
// is therefore prefixed with NUL, which no real argument can contain.
std::string escape_argument(const std::string& argument) {
  return argument.starts_with('[') ? '\0' + argument : argument;
}

std::string unescape_argument(const std::string& argument) {
  return argument.substr(argument.starts_with('\0') ? 1 : 0);
}

CLI::Option* add_flag(CLI::App& app, const Flag& flag, bool& target) {
  return app.add_flag(flag.name, target, flag.help);
}

CLI::Option* add_flag(CLI::App& app, const Flag& flag, auto& target) {
  CLI::Option* option =
      app.add_option(flag.name, target, flag.help)->type_name(flag.value_name)->transform(unescape_argument);
  // A repeated option takes one value per occurrence, so the next argument is positional.
  if (flag.name.starts_with('-')) option->allow_extra_args(false);
  if (const auto choices = split(flag.value_name, '|'); choices.size() > 1) {
    option->check(CLI::IsMember(std::vector<std::string>(choices.begin(), choices.end())).description(""));
  }
  return option;
}

int run_cli(int argc, char** argv) {
  const std::vector<Subcommand> subcommands{
      create_serve_subcommand(),   create_console_subcommand(), create_check_subcommand(),
      create_test_subcommand(),    create_plan_subcommand(),    create_new_subcommand(),
      create_restore_subcommand(), create_verify_subcommand(),
  };
  CLI::App app("Millwright: a server for machines in a block world.", "millwright");
  app.set_version_flag("--version", "millwright " MILLWRIGHT_VERSION);
  app.require_subcommand(0, 1);
  for (const Subcommand& subcommand : subcommands) {
    CLI::App& subcommand_app = *app.add_subcommand(subcommand.name, subcommand.help);
    for (const Flag& flag : subcommand.flags) {
      std::visit([&](auto* target) { add_flag(subcommand_app, flag, *target)->required(flag.required); },
                 flag.target);
    }
  }
  try {
    std::vector<std::string> reversed_arguments;
    while (--argc > 0) reversed_arguments.push_back(escape_argument(argv[argc]));
    app.parse(reversed_arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 1;
  }
  for (const Subcommand& subcommand : subcommands) {
    if (app.got_subcommand(subcommand.name)) return subcommand.run();
  }
  std::fputs(app.help().c_str(), stderr);
  return 1;
}

}  // namespace
}  // namespace millwright

int main(int argc, char** argv) try {
  return millwright::run_cli(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "millwright: %s\n", millwright::escape_control_characters(error.what()).c_str());
  return 1;
}
