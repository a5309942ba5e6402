#include <filesystem>
#include <fstream>
#include <future>

#include <unistd.h>

#include "server/log.hpp"
#include "server/process_memory.hpp"
#include "server/server.hpp"

namespace millwright {
namespace {

namespace fs = std::filesystem;

/// Requests a checkpoint of all changes so far, for which the worker thread can then wait.
class PendingCheckpoint {
public:
  explicit PendingCheckpoint(ServerRuntime& server) : worker_(server.get_worker()) {
    const auto promise = std::make_shared<std::promise<std::string>>();
    future_ = promise->get_future();
    server.get_commit_scheduler().call_after_checkpoint(
        [promise](const std::string& error_message) { promise->set_value(error_message); });
  }

  /// Returns the error message, or an empty string on success.
  std::string wait_for_result() {
    while (future_.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
      if (worker_.is_stopping()) return "the server is stopping";
    }
    return future_.get();
  }

private:
  const Worker& worker_;
  std::future<std::string> future_;
};

/// Returns `reply` once every table is current.
class SaveTask : public Task {
public:
  SaveTask(ServerRuntime& server, Value reply) : checkpoint_(server), reply_(std::move(reply)) {}

  std::function<void()> get_background_work() override {
    return [this] { error_message_ = checkpoint_.wait_for_result(); };
  }
  std::optional<Result<Value>> run_step() override {
    if (error_message_.empty()) return std::move(reply_);
    return fail<"storage_failed.save", "The save did not complete: {0}">(error_message_);
  }

private:
  PendingCheckpoint checkpoint_;
  Value reply_;
  std::string error_message_;
};

/// Copies the save file on the worker thread, once it has all earlier changes.
class BackupTask : public Task {
public:
  BackupTask(ServerRuntime& server, std::string destination_path)
      : source_path_(server.get_save_path()),
        destination_path_(std::move(destination_path)),
        worker_(server.get_worker()),
        checkpoint_(server) {}

  std::function<void()> get_background_work() override {
    return [this] { result_ = copy_save_file(); };
  }
  std::optional<Result<Value>> run_step() override { return std::move(result_); }
  std::optional<double> get_progress() const override { return progress_; }

private:
  void throw_if_stopping() const {
    if (worker_.is_stopping()) throw std::runtime_error("the server is stopping");
  }

  Result<Value> copy_save_file() try {
    // While commits are failing, this backs up the last successful one.
    checkpoint_.wait_for_result();
    throw_if_stopping();
    back_up_save(source_path_, destination_path_, [&](int64_t copied_pages, int64_t total_pages) {
      throw_if_stopping();
      progress_ = double(copied_pages) / double(total_pages);
    });
    log_info("Backed up to " + destination_path_);
    return Object().with("path", destination_path_).with("bytes", fs::file_size(destination_path_));
  } catch (const std::exception& error) {
    return fail<"backup_failed", "The backup failed: {0}">(error.what());
  }

  const std::string source_path_;
  const std::string destination_path_;
  const Worker& worker_;
  PendingCheckpoint checkpoint_;
  std::atomic<double> progress_ = 0;
  Result<Value> result_;
};

Result<Value> start_backup(ServerRuntime& server, Call& call) {
  // Requires a session: inside a function, the awaited commit could only happen after the function returns.
  if (const auto session = require_session(call); !session) return fail(session);
  std::error_code error;
  const fs::path path = fs::absolute(call.get_text(0), error);
  if (error || !path.has_filename() || call.get_text(0).find('\0') != std::string_view::npos) {
    return fail<"usage.path", "'{0}' is not the path of a file">(call.get_text(0));
  }
  if (fs::exists(fs::symlink_status(path, error))) {
    return fail<"file_exists", "{0} already exists, and a backup never overwrites a file">(path.string());
  }
  const bool is_in_save_directory =
      fs::equivalent(path.parent_path(), fs::absolute(server.get_save_path()).parent_path(), error);
  if (is_in_save_directory && path.filename().string().starts_with("world.db-")) {
    return fail<"usage.reserved",
                "Names that start with world.db- are reserved for SQLite in the world directory">();
  }
  call.task = std::make_unique<BackupTask>(server, path);
  return Value();
}

void add_status_fields(ServerRuntime& server, Object& status) {
  TickClock& clock = server.get_clock();
  Array phases;
  for (const auto& [name, histogram] : clock.get_phase_durations())
    phases.emplace_back(histogram.summarize_recent_samples(Object().with("phase", name)));
  status.add("frozen", clock.get_tick_control().frozen)
      .add("rate", clock.get_tick_control().rate)
      .add("tick_ms", clock.get_tick_durations().summarize_recent_samples())
      .add("phase_ms", std::move(phases))
      .add("late_ticks", clock.get_late_tick_count())
      .add("commits", server.get_commit_scheduler().get_commit_durations().get_sample_count())
      .add("commit_ms", server.get_commit_scheduler().get_commit_durations().summarize_recent_samples())
      .add("sync_ms", server.get_commit_scheduler().get_sync_durations().summarize_recent_samples())
      .add("snapshot_ms", server.get_commit_scheduler().get_snapshot_durations().summarize_recent_samples())
      .add("clients", server.get_session_manager().get_session_count())
      .add("memory", get_resident_memory_bytes());
  if (!server.get_commit_scheduler().get_error_message().empty())
    status.add("storage_error", server.get_commit_scheduler().get_error_message());
}

}  // namespace

void add_server_commands(Commands& commands, ServerRuntime* server) {
  const auto create_tick_reply = [](Call& call) {
    return Value(Object().with("tick", call.simulation.get_current_tick()));
  };
  commands.status_providers.emplace_back([=](Object& status) { add_status_fields(*server, status); });
  commands.add({.syntax = "save",
                .help = "Replies once everything so far, ticks included, is on disk.",
                .feedback = "Saved at tick {tick}",
                .is_transactional = false,
                .run = [=](Call& call) {
                  Value reply = create_tick_reply(call);
                  // A function cannot wait, because the commit starts only after it returns.
                  if (require_session(call)) {
                    call.task = std::make_unique<SaveTask>(*server, reply);
                  } else if (server != nullptr) {
                    server->get_commit_scheduler().call_after_checkpoint([](const std::string&) {});
                  }
                  return reply;
                }});
  commands.add(
      {.syntax = "viewer",
       .help = "Gives the address of the viewer, with the token that holds until a restart.",
       .feedback = "{url}",
       .access = Access::read_only,
       .level = 3,
       .run = [=](Call&) -> Result<Value> {
         if (!server->viewer_url.empty()) return Object().with("url", server->viewer_url);
         return fail<"unavailable.viewer", "The viewer is disabled; start the server with --http-port">();
       }});
  commands.add({.syntax = "stop",
                .help = "Saves the world and ends the server.",
                .feedback = "Saved and stopped at tick {tick}",
                .level = 4,
                .is_transactional = false,
                .run = [=](Call& call) {
                  server->stop();
                  return create_tick_reply(call);
                }});
  commands.add_placeholder(
      "FILE", {Placeholder::Type::word, "A file, from the directory that the server was started in."});
  commands.add({.syntax = "backup FILE",
                .help = "Copies the world, packs included, to one new file that serves as a world.db.",
                .feedback = "Backed up to {path} ({bytes} bytes)",
                .access = Access::read_only,
                .level = 4,
                .is_transactional = false,
                .run = [=](Call& call) { return start_backup(*server, call); }});
  commands.add(
      {.syntax = "tick stop",
       .help = "Ends every `tick step`, `tick sprint` and `function` that is still running.",
       .feedback = "Stopped {stopped} at tick {tick}",
       .level = 3,
       .is_transactional = false,
       .run = [=](Call& call) {
         const Failure reason =
             fail<"interrupted", "Stopped early, at tick {0}">(call.simulation.get_current_tick());
         const size_t stopped_count =
             server->get_task_scheduler().interrupt_tasks("tick ", reason.value()) +
             server->get_task_scheduler().interrupt_tasks("function", reason.value()) +
             server->get_task_scheduler().interrupt_tasks("expect", reason.value());
         return Value(
             Object().with("stopped", stopped_count).with("tick", call.simulation.get_current_tick()));
       }});
}

}  // namespace millwright
