#pragma once

// The single list of systems. Each may depend on those listed before it.

namespace millwright {

class Simulation;
struct Compilation;

/// Reads the definitions of every system.
void compile_systems(Compilation& compilation);
/// Adds every system, in the order in which they process edits and ticks.
void add_systems(Simulation& simulation);

}  // namespace millwright
