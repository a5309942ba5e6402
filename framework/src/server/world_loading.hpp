#pragma once

// How a world directory is opened, for the server and the C API.

#include "millwright/server/server.hpp"
#include "server/reloader.hpp"
#include "storage/storage.hpp"

namespace millwright {

/// A save that has been read, and the functions that its writer needs.
struct OpenedSave {
  std::unique_ptr<Storage> storage;
  /// Whether nothing has been committed to it.
  bool is_empty;
  Storage::WriteRows write_changes;
  Storage::WriteRows write_all;
};

/// Returns absolute paths, so that diagnostics do not depend on a client's working directory.
std::vector<std::string> get_pack_paths(const ServerOptions& options);

/// Creates the default pack directory of a new world. Precondition: `options.world` is locked.
void prepare_world_directory(const ServerOptions& options, const Reloader& reloader);

/// Loads the packs and the save of `options.world` into the empty simulation of `commands`, and creates the
/// save if there is none. `commands` and `reloader` must outlive the result. Throws std::runtime_error.
OpenedSave load_world(const ServerOptions& options, Commands& commands, Reloader& reloader);

}  // namespace millwright
