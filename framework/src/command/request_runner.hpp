#pragma once

#include "command/commands.hpp"

namespace millwright {

/// Parses and runs the request `line`. The reply has `request_json`, even after a failure, and never a task.
Reply run_request(Commands& commands, const Caller& caller, std::string_view line);

}  // namespace millwright
