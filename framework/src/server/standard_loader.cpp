#include "command/function.hpp"
#include "command/localizer.hpp"
#include "millwright/server/server.hpp"
#include "planning/plan_commands.hpp"
#include "script/scripts.hpp"
#include "server/server.hpp"

namespace millwright {
namespace {

/// Uses a separate command registry, because a running server's registry belongs to another thread.
void check_functions_for_server(const Sources& sources, const Definitions* definitions,
                                Diagnostics& diagnostics) {
  Simulation simulation;
  TickControl tick_control;
  Commands commands(simulation);
  add_tick_commands(commands, tick_control);
  add_plan_commands(commands);
  add_session_commands(commands);
  add_server_commands(commands, nullptr);
  Reloader::add_commands(commands, nullptr);
  check_scripts(sources, definitions, commands, diagnostics);
  check_functions(sources, definitions, commands, diagnostics);
  check_languages(sources, commands, diagnostics);
}

}  // namespace

Loader create_standard_loader() {
  Loader loader;
  loader.sources.emplace_back(load_scripts);
  loader.checks.emplace_back(check_functions_for_server);
  return loader;
}

}  // namespace millwright
