#pragma once

#include "assembly/assemblies.hpp"

namespace millwright {

class Simulation;

/// Forms the atomic assemblies that can contain the block at `pos`, together with their unformed members. A
/// definition that fails changes nothing. If all fail, returns their reasons. Call it inside
/// Simulation::apply_change, before any other modification.
std::vector<FormationError> form_atomic_assemblies(Simulation& simulation, Pos pos, std::string_view actor);

}  // namespace millwright
