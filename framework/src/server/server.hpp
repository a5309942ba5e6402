#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "command/commands.hpp"
#include "millwright/server/server.hpp"
#include "server/reloader.hpp"
#include "server/session_manager.hpp"
#include "server/sockets.hpp"
#include "server/task_scheduler.hpp"
#include "server/tick_clock.hpp"
#include "server/worker.hpp"
#include "simulation/simulation.hpp"

namespace millwright {

class PackWatcher;

/// The implementation of Server. Serves one world. Construct it, register any custom systems, commands,
/// listeners and transports, then call `run`, all on one thread.
class ServerRuntime {
public:
  /// Locks the world directory. Throws a std::runtime_error with a message for the administrator.
  explicit ServerRuntime(ServerOptions options);
  ServerRuntime(const ServerRuntime&) = delete;
  ~ServerRuntime();

  /// Opens the world and serves it until `stop`. Throws a std::runtime_error if opening
  /// the world or the final save fails.
  void run();
  /// Stops accepting commands, and makes `run` save and return. Other threads must post this call to the
  /// event loop.
  void stop();

  /// Called once the world is open and saved, just before the console socket is created. Transports start
  /// here.
  std::vector<std::function<void()>> ready_callbacks;
  /// The URL that the `viewer` command returns. Empty if HTTP is disabled.
  std::string viewer_url;

  EventLoop& get_loop() { return loop_; }
  Simulation& simulation() { return simulation_; }
  Commands& commands() { return commands_; }
  SessionManager& get_session_manager() { return session_manager_; }
  TickClock& get_clock() { return clock_; }
  CommitScheduler& get_commit_scheduler() { return commit_scheduler_; }
  TaskScheduler& get_task_scheduler() { return task_scheduler_; }
  Worker& get_worker() { return worker_; }
  Reloader& get_reloader() { return reloader_; }
  std::string get_save_path() const { return millwright::get_save_path(options_.world); }

private:
  void reserve_shared_socket();
  void open_world();
  void run_setup_function();
  void start_serving();
  void update_pause_state();
  void apply_backpressure();
  void reload_changed_packs();

  ServerOptions options_;
  std::optional<FileDescriptor> directory_lock_;
  std::optional<SocketFile> socket_file_;
  std::optional<SocketFile> shared_socket_file_;
  EventLoop loop_;
  Simulation simulation_;
  Commands commands_{simulation_};
  Worker worker_;
  CommitScheduler commit_scheduler_{loop_};
  TickClock clock_{loop_, simulation_, commit_scheduler_, options_.frozen};
  TaskScheduler task_scheduler_{loop_, worker_};
  SessionManager session_manager_{loop_, commands_, commit_scheduler_, task_scheduler_};
  Reloader reloader_;
  std::unique_ptr<PackWatcher> pack_watcher_;
  bool reload_pending_ = false;
  bool stopping_ = false;
};

/// Registers `save`, `stop`, `backup`, `viewer` and `tick stop`, and the server's fields of `status`.
/// `server` may be null if the commands are never run.
void add_server_commands(Commands& commands, ServerRuntime* server);

}  // namespace millwright
