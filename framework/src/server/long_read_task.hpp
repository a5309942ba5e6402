#pragma once

#include <functional>
#include <memory>
#include <string>

#include "command/command.hpp"

namespace millwright {

/// Answers one long read-only command: it takes a snapshot on the simulation thread, and builds the text of
/// the reply from that on the worker. Only one such task holds a snapshot at a time.
class LongReadTask : public Task {
public:
  /// Returns the text of the reply. It runs on the worker thread.
  using ReplyBuilder = std::function<std::string()>;
  /// Shared by the tasks of one server. It has expired while none holds a snapshot.
  using SnapshotSlot = std::weak_ptr<void>;

  /// The result of the task is the string that the ReplyBuilder returns.
  LongReadTask(SnapshotSlot& slot, std::function<ReplyBuilder()> take_snapshot)
      : slot_(slot), take_snapshot_(std::move(take_snapshot)) {}

  std::function<void()> get_background_work() override;
  std::optional<Result<Value>> run_step() override;

private:
  SnapshotSlot& slot_;
  std::function<ReplyBuilder()> take_snapshot_;
  std::shared_ptr<void> slot_owner_;
  ReplyBuilder build_reply_;
  std::string text_;
};

}  // namespace millwright
