#pragma once

// The server inside a game's own program. Link millwright::server.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "millwright/command.hpp"
#include "millwright/definitions.hpp"
#include "millwright/simulation/handle.hpp"

namespace millwright {

/// Returns the loader of `millwright serve`, `check` and `test`: it runs scripts, and checks functions.
Loader create_standard_loader();

/// The settings of a Server. Most are also options of `millwright serve`.
struct ServerOptions {
  /// The world directory.
  std::string world;
  /// Paths of packs, or of directories of packs. Defaults to `datapacks` in the world directory.
  std::vector<std::string> datapacks;
  /// The console socket path. Defaults to `console.sock` in the world directory.
  std::string socket;
  /// The id of a function to run if the world is new. The world is saved only if it succeeds.
  std::string setup_function;
  /// Whether the clock starts stopped.
  bool frozen = false;
  /// Whether to reload when a pack file is saved.
  bool watch = false;
  /// Whether SIGINT, SIGTERM and SIGHUP stop the server, and SIGPIPE and SIGXFSZ are ignored. Otherwise no
  /// signal disposition of the process is changed.
  bool install_signal_handlers = false;
  /// Runs at every load of the packs. A game inserts its Declarations into `loader.sources`.
  Loader loader = create_standard_loader();
  /// Whether to open a save that has lost acknowledged commits.
  bool accept_data_loss = false;
  /// The path of a second console socket, for the process of another user. Empty for none.
  std::string shared_socket;
  /// The name or number of the group that may connect to `shared_socket`. If empty, only the owner may.
  std::string shared_socket_group;
  /// The permission level of its clients, from 0 to 4.
  int shared_socket_level = 2;
  /// The age at which an entry of the history expires, and the size of all entries. 0 turns history off.
  uint32_t history_days = 30;
  uint32_t history_mebibytes = 128;
  /// An edit is refused if it would take the process close to this resident size, or to a limit of its own. 0
  /// for no further limit.
  uint32_t memory_mebibytes = 0;
};

/// Serves one world. Construct it, add commands and callbacks, and call `run`, all on one thread.
class Server {
public:
  /// Locks the directory `options.world`. Throws a std::runtime_error with a message for the administrator.
  explicit Server(ServerOptions options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Opens the world and serves it until it is stopped. Throws a std::runtime_error if opening the world or
  /// the final save fails.
  void run();
  /// Makes `run` save and return. Any thread may call it.
  void stop();

  /// Returns the simulation, from which a Machinery can be constructed.
  SimulationHandle& simulation() const;
  /// Returns the commands that clients can run.
  CommandRegistry& commands() const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace millwright
