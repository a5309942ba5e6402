#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace millwright {

/// Runs the checkpoints of SQLite's write-ahead log on its own thread, and keeps that log bounded.
///
/// The log starts again only if a pass has copied all of it before the next transaction begins. Each pass has
/// less to copy than the last, so one soon fits between two commits. Only commits that leave no gap have to
/// wait for a pass.
class WalCheckpointer {
public:
  /// `run_pass` returns false if an error or another program's read transaction held it back.
  explicit WalCheckpointer(std::function<bool()> run_pass);
  WalCheckpointer(const WalCheckpointer&) = delete;
  ~WalCheckpointer();

  /// Call it between transactions, with the length of the log.
  void handle_log_length(int frame_count);
  /// Starts a pass after any that is running, and waits for it. Returns its result.
  bool run_pass_and_wait();
  void wait_until_idle();
  bool has_last_pass_succeeded() const { return has_pass_succeeded_; }
  bool is_running() const { return is_running_; }

private:
  void start_pass();
  void run_thread();

  std::function<bool()> run_pass_;
  // The caller's.
  int last_frame_count_ = 0;
  int frame_count_at_pass_start_ = 0;
  /// Since the log last started again.
  int pass_count_ = 0;

  std::mutex mutex_;
  std::condition_variable condition_;
  std::atomic<bool> is_running_ = false;
  std::atomic<bool> has_pass_succeeded_ = true;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace millwright
