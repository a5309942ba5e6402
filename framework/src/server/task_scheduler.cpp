#include "server/task_scheduler.hpp"

namespace millwright {
namespace {

constexpr std::chrono::milliseconds progress_interval(200);

}  // namespace

void TaskScheduler::add_task(Reply reply, Callbacks callbacks) {
  const auto running_task =
      tasks_.emplace_back(std::make_shared<RunningTask>(RunningTask{std::move(reply), std::move(callbacks)}));
  update_exclusivity(running_task);
  if (tasks_.size() == 1) progress_timer_.schedule_after(progress_interval, [this] { report_progress(); });
  loop_.post([this, running_task] { run_time_slice(running_task, false); });
}

void TaskScheduler::set_paused(bool paused, bool including_queries) {
  paused_ = paused;
  holds_queries_ = including_queries;
  for (auto& resume : std::exchange(resume_callbacks_, {})) loop_.post(std::move(resume));
}

size_t TaskScheduler::interrupt_tasks(std::string_view command_prefix, const Error& error) {
  size_t interrupted_count = 0;
  for (const TaskHandle& running_task : std::list(tasks_)) {
    if (!running_task->reply.command->parsed_syntax.name.starts_with(command_prefix)) continue;
    finish_task(running_task, Failure(error));
    ++interrupted_count;
  }
  return interrupted_count;
}

void TaskScheduler::run_time_slice(const TaskHandle& running_task, bool background_done) {
  if (running_task->finished) return;
  const bool is_paused =
      paused_ && (holds_queries_ || running_task->reply.command->access == Access::read_write);
  if (exclusive_task_ != nullptr ? exclusive_task_ != running_task : is_paused) {
    resume_callbacks_.emplace_back([=, this] { run_time_slice(running_task, background_done); });
    return;
  }
  Task& task = *running_task->reply.task;
  for (const Instant deadline = SteadyClock::now() + time_slice;
       SteadyClock::now() < deadline || background_done;) {
    running_task->background_job =
        std::exchange(background_done, false) ? nullptr : task.get_background_work();
    if (running_task->background_job) {
      BackgroundQueue& queue = running_task->reply.deferred ? read_queue_ : general_queue_;
      queue.tasks.push_back(running_task);
      if (queue.tasks.size() == 1) dispatch_background_job(queue);
      return;
    }
    if (auto result = task.run_step()) return finish_task(running_task, std::move(*result));
    update_exclusivity(running_task);
  }
  loop_.post([this, running_task] { run_time_slice(running_task, false); });
}

void TaskScheduler::dispatch_background_job(BackgroundQueue& queue) {
  queue.worker.add_job([this, &queue, job = std::move(queue.tasks.front()->background_job)] {
    std::optional<Error> error;
    try {
      job();
    } catch (const std::exception& cause) {
      error = fail<"failed", "The command failed: {0}">(cause.what()).value();
    }
    loop_.post([this, &queue, error] {
      const TaskHandle running_task = queue.tasks.front();
      if (error) {
        finish_task(running_task, Failure(*error));
      } else {
        run_time_slice(running_task, true);
      }
      queue.tasks.pop_front();
      if (!queue.tasks.empty()) dispatch_background_job(queue);
    });
  });
}

// The task object stays alive until the worker, which may be using it, has finished.
void TaskScheduler::finish_task(const TaskHandle& running_task, Result<Value> result) {
  if (std::exchange(running_task->finished, true)) return;
  tasks_.remove(running_task);
  update_exclusivity(running_task);
  running_task->callbacks.on_done({std::move(result), running_task->reply.command});
}

void TaskScheduler::update_exclusivity(const TaskHandle& running_task) {
  const bool is_exclusive = !running_task->finished && running_task->reply.task->is_exclusive();
  if (is_exclusive == (exclusive_task_ == running_task)) return;
  exclusive_task_ = is_exclusive ? running_task : nullptr;
  set_paused(paused_, holds_queries_);
  on_exclusivity_change();
}

void TaskScheduler::report_progress() {
  for (const TaskHandle& running_task : tasks_) {
    const auto progress = running_task->reply.task->get_progress();
    if (progress && running_task->callbacks.on_progress) running_task->callbacks.on_progress(*progress);
  }
  if (!tasks_.empty()) progress_timer_.schedule_after(progress_interval, [this] { report_progress(); });
}

}  // namespace millwright
