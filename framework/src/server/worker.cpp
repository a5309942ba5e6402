#include "server/worker.hpp"

#include <utility>

#include <malloc.h>

namespace millwright {

void Worker::add_job(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  condition_.notify_one();
}

void Worker::release_in_background(std::shared_ptr<const void> object) {
  add_job([object = std::move(object)]() mutable {
    // Otherwise glibc permanently retains enough memory for three sets of definitions.
    if (std::exchange(object, nullptr).use_count() == 1) malloc_trim(0);
  });
}

void Worker::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  condition_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Worker::run_jobs() {
  for (;;) {
    std::unique_lock lock(mutex_);
    condition_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    const auto job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
  }
}

}  // namespace millwright
