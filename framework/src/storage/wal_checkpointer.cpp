#include "storage/wal_checkpointer.hpp"

#include <utility>

namespace millwright {
namespace {

/// SQLite's default for automatic checkpoints.
constexpr int checkpoint_frame_count = 1000;
constexpr int max_concurrent_pass_count = 3;
constexpr int max_frames_during_pass = 2000;

}  // namespace

WalCheckpointer::WalCheckpointer(std::function<bool()> run_pass)
    : run_pass_(std::move(run_pass)), thread_([this] { run_thread(); }) {}

WalCheckpointer::~WalCheckpointer() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  condition_.notify_all();
  thread_.join();
}

void WalCheckpointer::handle_log_length(int frame_count) {
  const int previous_count = std::exchange(last_frame_count_, frame_count);
  if (frame_count < previous_count || !has_pass_succeeded_) pass_count_ = 0;
  if (frame_count < checkpoint_frame_count || frame_count == previous_count) return;
  const bool must_wait = is_running_ ? previous_count - frame_count_at_pass_start_ > max_frames_during_pass
                                     : pass_count_ >= max_concurrent_pass_count;
  if (must_wait) {
    run_pass_and_wait();
    pass_count_ = 0;
  } else if (!is_running_) {
    ++pass_count_;
    start_pass();
  }
}

bool WalCheckpointer::run_pass_and_wait() {
  wait_until_idle();
  start_pass();
  wait_until_idle();
  return has_pass_succeeded_;
}

void WalCheckpointer::wait_until_idle() {
  std::unique_lock lock(mutex_);
  condition_.wait(lock, [&] { return !is_running_; });
}

void WalCheckpointer::start_pass() {
  frame_count_at_pass_start_ = last_frame_count_;
  {
    const std::lock_guard lock(mutex_);
    is_running_ = true;
  }
  condition_.notify_all();
}

void WalCheckpointer::run_thread() {
  std::unique_lock lock(mutex_);
  for (;;) {
    condition_.wait(lock, [&] { return is_running_ || is_stopping_; });
    if (is_stopping_) return;
    lock.unlock();
    has_pass_succeeded_ = run_pass_();
    lock.lock();
    is_running_ = false;
    condition_.notify_all();
  }
}

}  // namespace millwright
