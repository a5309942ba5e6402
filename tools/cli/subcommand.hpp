#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Each subcommand is declared as plain data, in the file named after it, so that only main.cpp compiles
// CLI11.

namespace millwright {

struct Flag {
  /// `--name` for an option, or `NAME` for a positional argument.
  std::string name;
  /// Receives the parsed value. A bool takes no argument, a port takes a number, and a vector takes several
  /// values.
  std::variant<bool*, std::string*, std::optional<uint16_t>*, std::vector<std::string>*> target;
  std::string help;
  /// The name of the option's value in the help text. Alternatives separated by `|` are the only allowed
  /// values.
  std::string value_name;
  bool required = false;
};

struct Subcommand {
  std::string name;
  std::string help;
  std::vector<Flag> flags;
  /// Owns the targets of the flags, and returns the exit status. An exception is printed, and the exit status
  /// is 1.
  std::function<int()> run;
};

Subcommand create_serve_subcommand();
Subcommand create_console_subcommand();
Subcommand create_check_subcommand();
Subcommand create_test_subcommand();
Subcommand create_plan_subcommand();
Subcommand create_new_subcommand();
Subcommand create_restore_subcommand();
Subcommand create_verify_subcommand();

}  // namespace millwright
