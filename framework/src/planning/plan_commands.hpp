#pragma once

namespace millwright {

class Commands;

/// Adds `recipe plan`.
void add_plan_commands(Commands& commands);

}  // namespace millwright
