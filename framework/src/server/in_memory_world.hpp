#pragma once

#include "machinery/standalone_world.hpp"
#include "planning/plan_commands.hpp"
#include "script/scripts.hpp"

namespace millwright {

/// An empty in-memory world that runs commands and scripts. Only `tick step` advances its clock.
struct InMemoryWorld : StandaloneWorld {
  InMemoryWorld() {
    add_plan_commands(commands);
    attach_scripts(commands);
  }
};

}  // namespace millwright
