#pragma once

#include <set>

#include "script/program.hpp"

namespace millwright::script {

/// The console commands that scripts have added. They never replace or extend a host command.
class ScriptCommands {
public:
  /// Calls the script's function. `callback` is as in Program::call_handler.
  using Invoker = std::function<std::optional<ScriptError>(const std::function<void(lua_State*)>& callback)>;

  explicit ScriptCommands(Commands& commands) : commands_(commands) {}

  Result<> add_command(const Handler& handler, Invoker invoke);
  void clear();

private:
  Commands& commands_;
  std::set<std::string, std::less<>> names_;
};

}  // namespace millwright::script
