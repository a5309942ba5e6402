#include "server/long_read_task.hpp"

#include <utility>

namespace millwright {

std::function<void()> LongReadTask::get_background_work() {
  // The snapshot is also freed on the worker.
  if (slot_owner_ != nullptr) return [this] { text_ = std::exchange(build_reply_, {})(); };
  // An empty job waits behind that of the task which has the slot.
  return slot_.expired() ? nullptr : std::function([] {});
}

std::optional<Result<Value>> LongReadTask::run_step() {
  if (std::exchange(slot_owner_, nullptr) != nullptr) return Value(std::move(text_));
  if (!slot_.expired()) return std::nullopt;
  slot_ = slot_owner_ = std::make_shared<bool>();
  build_reply_ = take_snapshot_();
  return std::nullopt;
}

}  // namespace millwright
