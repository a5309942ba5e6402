#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>

#include "command/command.hpp"
#include "server/event_loop.hpp"
#include "server/worker.hpp"

namespace millwright {

/// How long one client or task may occupy the event loop before it must yield.
inline constexpr std::chrono::microseconds time_slice(500);

/// Runs long commands in time slices, interleaved with other work. Each worker runs one background job at a
/// time, and its task executes a step before the next job starts, so each of several concurrent reloads sees
/// the result of the previous one. Long reads have their own worker, so they never wait for a reload or a
/// backup.
class TaskScheduler {
public:
  struct Callbacks {
    std::function<void(Reply)> on_done;
    /// Called several times per second with the completed fraction, from 0 to 1, if that is known.
    std::function<void(double)> on_progress;
  };

  TaskScheduler(EventLoop& loop, Worker& worker)
      : loop_(loop), progress_timer_(loop), general_queue_{worker} {}
  TaskScheduler(const TaskScheduler&) = delete;

  /// Precondition: `reply.task` is not null.
  void add_task(Reply reply, Callbacks callbacks);
  /// While `held` is set, the tasks that make changes take no steps. `including_queries` extends it to all.
  void set_paused(bool paused, bool including_queries);
  /// Fails with `error` each task whose command name starts with `command_prefix`. Returns the number of such
  /// tasks.
  size_t interrupt_tasks(std::string_view command_prefix, const Error& error);

  Worker& get_read_worker() { return read_worker_; }

  /// See Task::is_exclusive. The other tasks wait for it, and it is never paused.
  bool has_exclusive_task() const { return exclusive_task_ != nullptr; }
  std::function<void()> on_exclusivity_change = [] {};

private:
  struct RunningTask {
    Reply reply;
    Callbacks callbacks;
    std::function<void()> background_job;
    bool finished = false;
  };
  using TaskHandle = std::shared_ptr<RunningTask>;
  struct BackgroundQueue {
    Worker& worker;
    /// The worker is running the job of the front task.
    std::deque<TaskHandle> tasks;
  };

  void run_time_slice(const TaskHandle& running_task, bool background_done);
  void dispatch_background_job(BackgroundQueue& queue);
  void finish_task(const TaskHandle& running_task, Result<Value> result);
  void update_exclusivity(const TaskHandle& running_task);
  void report_progress();

  EventLoop& loop_;
  Timer progress_timer_;
  std::list<TaskHandle> tasks_;
  TaskHandle exclusive_task_;
  BackgroundQueue general_queue_;
  BackgroundQueue read_queue_{read_worker_};
  bool paused_ = false;
  bool holds_queries_ = false;
  std::vector<std::function<void()>> resume_callbacks_;
  /// Declared last, so that its thread is joined before the task that it is running is destroyed.
  Worker read_worker_;
};

}  // namespace millwright
