#pragma once

namespace millwright {

class Commands;
class Reloader;

/// Registers `texture list`, which reads the packs of `reloader`. That may be null if the command is never
/// run.
void add_texture_commands(Commands& commands, const Reloader* reloader);

}  // namespace millwright
