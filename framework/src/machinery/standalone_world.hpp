#pragma once

#include "command/commands.hpp"
#include "command/tick_commands.hpp"
#include "simulation/simulation.hpp"

namespace millwright {

/// A simulation and its commands, with no clock. It is initially empty.
struct StandaloneWorld {
  StandaloneWorld() { add_tick_commands(commands, tick_control); }

  void load_definitions(std::shared_ptr<const Definitions> definitions) {
    simulation.apply_definitions(std::move(definitions));
  }

  Simulation simulation;
  TickControl tick_control{.frozen = true, .run_tick = [this] { simulation.tick(); }};
  Commands commands{simulation};
};

}  // namespace millwright
