#include "server/server.hpp"

#include <csignal>

#include <fmt/core.h>

#include "command/localizer.hpp"
#include "planning/plan_commands.hpp"
#include "script/scripts.hpp"
#include "server/console_protocol.hpp"
#include "server/log.hpp"
#include "server/pack_watcher.hpp"
#include "server/process_memory.hpp"
#include "server/world_loading.hpp"

namespace millwright {
namespace {

/// How long a server that has saved waits for clients that are still reading their last replies.
constexpr std::chrono::seconds shutdown_timeout(10);

}  // namespace

ServerRuntime::ServerRuntime(ServerOptions options)
    : options_(std::move(options)),
      directory_lock_(lock_directory(options_.world)),
      socket_file_(std::in_place,
                   options_.socket.empty() ? get_default_socket_path(options_.world) : options_.socket),
      reloader_(commands_, worker_, options_.loader, get_pack_paths(options_)) {
  reserve_shared_socket();
  if (options_.install_signal_handlers) {
    // A closed pipe or a file-size limit then causes a write error, which is handled.
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
    loop_.on_stop_signal([this] { stop(); });
  }
  simulation_.log = log_line;
  simulation_.get_memory_budget().set_probe(
      [limit = uint64_t{options_.memory_mebibytes} << 20U](uint64_t required_bytes) {
        return get_available_memory_bytes(required_bytes, limit);
      });
  add_tick_commands(commands_, clock_.get_tick_control());
  add_server_commands(commands_, this);
  add_plan_commands(commands_);
  attach_scripts(commands_);
  commit_scheduler_.on_commit = [this] { session_manager_.flush_sessions(); };
  commit_scheduler_.on_health_change = [this] { update_pause_state(); };
  task_scheduler_.on_exclusivity_change = [this] {
    commit_scheduler_.set_paused(task_scheduler_.has_exclusive_task());
    apply_backpressure();
    session_manager_.resume_throttled_lines();
  };
  session_manager_.on_pressure_change = [this] { apply_backpressure(); };
  clock_.has_pending_output = [this] { return session_manager_.has_pending_events(); };
  commands_.check_write_allowed = [this](const RegisteredCommand& command) -> Result<> {
    if (commit_scheduler_.get_error_message().empty() || command.parsed_syntax.name == "stop") return {};
    return fail<"storage_failed",
                "The world cannot be saved ({0}), so changes are rejected until saving succeeds">(
        commit_scheduler_.get_error_message());
  };
}

ServerRuntime::~ServerRuntime() {
  worker_.stop();
  loop_.drain_connections([] { return true; }, {});
}

void ServerRuntime::run() {
  open_world();
  commit_scheduler_.call_after_commit([this] { start_serving(); });
  loop_.run();

  log_info("Stopping");
  pack_watcher_.reset();
  const bool save_succeeded = commit_scheduler_.close([this] { worker_.stop(); });
  std::string warning;
  if (!commit_scheduler_.get_checkpoint_failure().empty()) {
    warning = fmt::format(
        "{0} is incomplete without {0}-wal, because the final checkpoint failed: {1}. Nothing is lost; copy "
        "both files, or start and stop the server again",
        get_save_path(), commit_scheduler_.get_checkpoint_failure());
    log_warning(warning);
  }
  // Release the socket and the lock before replying to `stop`, so that the client can start a new server
  // immediately.
  socket_file_.reset();
  shared_socket_file_.reset();
  directory_lock_.reset();
  session_manager_.answer_stop(warning);
  session_manager_.flush_sessions();
  loop_.drain_connections([this] { return session_manager_.is_all_output_sent(); }, shutdown_timeout);
  if (!save_succeeded) {
    throw std::runtime_error(fmt::format("cannot save to {}: {}. The file contains every acknowledged change",
                                         get_save_path(), commit_scheduler_.get_error_message()));
  }
  log_info(fmt::format("Saved at tick {}", simulation_.get_current_tick()));
}

void ServerRuntime::stop() {
  stopping_ = true;
  session_manager_.stop_accepting_commands();
  clock_.set_paused(true);
  loop_.post([this] {
    task_scheduler_.interrupt_tasks(
        "", fail<"interrupted.stop", "The server stopped before the command completed">().value());
    session_manager_.finish_waiting_reads();
    loop_.stop();
  });
}

void ServerRuntime::reserve_shared_socket() {
  const std::string& group = options_.shared_socket_group;
  if (options_.shared_socket.empty()) {
    if (!group.empty())
      throw std::runtime_error("the shared socket has a group but no path; add --shared-socket");
    return;
  }
  if (options_.shared_socket_level < 0 || options_.shared_socket_level > 4) {
    throw std::runtime_error(
        fmt::format("the level of the shared socket is {}; expected 0 to 4", options_.shared_socket_level));
  }
  if (normalize_path(options_.shared_socket) == normalize_path(socket_file_->get_path()))
    throw std::runtime_error("the shared socket and the console socket have the same path, " +
                             options_.shared_socket);
  shared_socket_file_.emplace(options_.shared_socket,
                              group.empty() ? std::nullopt : std::optional(resolve_group(group)));
}

void ServerRuntime::open_world() {
  prepare_world_directory(options_, reloader_);
  // Start watching before reading, so that no file change is missed in between.
  if (options_.watch) {
    pack_watcher_ = std::make_unique<PackWatcher>(reloader_.get_pack_paths(),
                                                  [this] { loop_.post([this] { reload_changed_packs(); }); });
  }
  OpenedSave save = load_world(options_, commands_, reloader_);
  if (save.is_empty && !options_.setup_function.empty()) run_setup_function();
  commit_scheduler_.start(std::move(save.storage), simulation_.get_mutable_world(), save.write_changes,
                          save.write_all);
}

void ServerRuntime::run_setup_function() {
  Caller caller(3);
  const Reply reply = commands_.run(caller, "function " + options_.setup_function);
  if (!reply.result)
    throw std::runtime_error(
        fmt::format("{} failed: {}", options_.setup_function,
                    Localizer(*simulation_.get_definitions(), "").format_error(reply.result.error())));
}

void ServerRuntime::start_serving() {
  for (const auto& callback : ready_callbacks) callback();
  if (shared_socket_file_) {
    loop_.add_listener(shared_socket_file_->listen(),
                       create_console_protocol_factory(session_manager_, options_.shared_socket_level));
    log_info(fmt::format("The shared socket is at {}, with permission level {}",
                         shared_socket_file_->get_path(), options_.shared_socket_level));
  }
  loop_.add_listener(socket_file_->listen(), create_console_protocol_factory(session_manager_, 4));
  update_pause_state();
  log_info(fmt::format("Ready at tick {} with {} blocks and {} definitions. The console is at {}",
                       simulation_.get_current_tick(), simulation_.get_world().get_block_count(),
                       count_definitions(*simulation_.get_definitions()), socket_file_->get_path()));
}

void ServerRuntime::update_pause_state() {
  const bool storage_failing = !commit_scheduler_.get_error_message().empty();
  clock_.set_paused(storage_failing || stopping_);
  apply_backpressure();
  if (!storage_failing && std::exchange(reload_pending_, false)) reload_changed_packs();
}

void ServerRuntime::apply_backpressure() {
  const OutputPressure pressure = session_manager_.get_pressure();
  clock_.set_throttled(pressure != OutputPressure::normal || task_scheduler_.has_exclusive_task());
  task_scheduler_.set_paused(
      !commit_scheduler_.get_error_message().empty() || pressure != OutputPressure::normal,
      pressure == OutputPressure::full);
}

void ServerRuntime::reload_changed_packs() {
  if (stopping_) return;
  Caller caller(4);
  Reply reply = commands_.start(caller, "reload");
  reload_pending_ = reply.task == nullptr;
  if (reply.task)
    task_scheduler_.add_task(std::move(reply),
                             {[this](const Reply&) { commit_scheduler_.request_commit(); }});
}

}  // namespace millwright
