#pragma once

#include "core/error.hpp"
#include "millwright/value.hpp"

namespace millwright {

class Commands;
class Simulation;

// The replies to which every system contributes.

/// Returns the reply to `inspect`.
Object inspect_block(const Simulation& simulation, Pos pos, const ErrorFormatter& format_error);
/// Returns the number of blocks and of each system's objects, including those of Commands::count_providers.
Object describe_world_counts(Commands& commands);

}  // namespace millwright
