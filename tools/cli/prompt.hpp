#pragma once

#include <string>

#include "console_connection.hpp"

namespace millwright {

struct PromptOptions {
  std::string socket_path;
  bool color;
  bool json;
};

/// Runs an interactive line editor until the user exits or the server disconnects. Returns the exit status.
int run_prompt(ConsoleConnection& connection, const PromptOptions& options);

}  // namespace millwright
