#include "c_api/blocking_committer.hpp"

#include <future>

namespace millwright {

BlockingCommitter::BlockingCommitter(OpenedSave save, World& world) : world_(world), save_(std::move(save)) {
  const auto store_report = [this](CommitReport report) {
    const std::lock_guard lock(mutex_);
    report_ = std::move(report);
    condition_.notify_one();
  };
  save_.storage->start_writer(store_report, save_.write_all);
}

CommitReport BlockingCommitter::wait_for_report() {
  std::unique_lock lock(mutex_);
  condition_.wait(lock, [this] { return report_.has_value(); });
  return std::exchange(report_, std::nullopt).value();
}

std::string BlockingCommitter::commit() {
  is_failing_ = true;
  for (bool has_rewritten = false;;) {
    const bool is_new_transaction = !is_in_flight_;
    if (is_new_transaction && !save_.storage->commit(world_, save_.write_changes)) break;
    const CommitReport report = wait_for_report();
    is_in_flight_ = !report.error_message.empty() && !report.needs_rewrite;
    if (report.needs_rewrite && !std::exchange(has_rewritten, true)) continue;
    if (!report.error_message.empty()) return report.error_message;
    if (is_new_transaction) break;
  }
  is_failing_ = false;
  return {};
}

std::string BlockingCommitter::checkpoint() {
  if (std::string error_message = commit(); !error_message.empty()) return error_message;
  const auto promise = std::make_shared<std::promise<std::string>>();
  auto future = promise->get_future();
  is_in_flight_ = save_.storage->commit(
      world_, save_.write_changes,
      [promise](const std::string& error_message) { promise->set_value(error_message); });
  if (std::string error_message = commit(); !error_message.empty()) return error_message;
  return future.get();
}

std::string BlockingCommitter::close() {
  std::string error_message = save_.storage->close(world_, save_.write_changes);
  // If this fails, the write-ahead log still has every commit.
  if (error_message.empty()) save_.storage->checkpoint();
  return error_message;
}

}  // namespace millwright
