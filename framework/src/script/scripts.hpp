#pragma once

#include "simulation/sources.hpp"

// Lua scripts. This is the layer's only public header, and it does not include Lua.

namespace millwright {

class Commands;
struct Definitions;

/// The last step of Loader::sources. Runs the scripts, which add and modify definitions, and attaches their
/// handlers to `sources` for the simulation that will use them. May run on any thread.
void load_scripts(Sources& sources, Diagnostics& diagnostics);

/// For Loader::checks. Reports power callbacks for blocks that have no such node, and commands that cannot be
/// added to `commands`. The other commands are added as stubs, so that functions can be checked against them.
void check_scripts(const Sources& sources, const Definitions* definitions, Commands& commands,
                   Diagnostics& diagnostics);

/// Makes the simulation of `commands` run the handlers of the scripts that its definitions were loaded with.
/// Call it before the simulation receives any definitions. A command that replaces definitions must require
/// level 3, so that no script can run it.
void attach_scripts(Commands& commands);

}  // namespace millwright
