#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace millwright {

/// A background thread for work that would delay a tick. Runs jobs one at a time, in order.
class Worker {
public:
  Worker() : thread_([this] { run_jobs(); }) {}
  ~Worker() { stop(); }

  void add_job(std::function<void()> job);
  /// Releases `object` on the worker thread, because destroying it may be slow.
  void release_in_background(std::shared_ptr<const void> object);

  /// Waits for the current job, and discards the queued ones.
  void stop();
  /// A long-running job should abort when this is true.
  bool is_stopping() const { return stopping_; }

private:
  void run_jobs();

  std::mutex mutex_;
  std::condition_variable condition_;
  std::deque<std::function<void()>> jobs_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace millwright
