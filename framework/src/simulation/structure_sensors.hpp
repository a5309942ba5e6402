#pragma once

namespace millwright {

class Sensors;
class Simulation;

/// Registers evaluators for the `formed` and `running` readings, driven by multiblock and assembly changes.
/// Precondition: both systems have been added to `simulation`.
void add_structure_evaluators(const Simulation& simulation, Sensors& sensors);

}  // namespace millwright
