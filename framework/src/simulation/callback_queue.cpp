#include "simulation/callback_queue.hpp"

#include "core/scoped_value.hpp"

namespace millwright {

void CallbackQueue::push_callback(CallbackPhase phase, CallbackKey key, std::function<void()> callback) {
  get_stage(phase).entries.push_back(
      {std::move(callback), nullptr, key, budget_.get_depth() + 1, changes_.get_epoch()});
}

void CallbackQueue::push_event(const std::shared_ptr<const Event>& event) {
  for (size_t index = 0; index < stages_.size(); ++index) {
    if (!stages_[index].listeners.has_subscriber(to_topic(event->kind))) continue;
    const CallbackKey key{static_cast<size_t>(event->kind) * stages_.size() + index, event->bounds.min};
    stages_[index].entries.push_back({{}, event, key, budget_.get_depth() + 1, changes_.get_epoch()});
  }
}

void CallbackQueue::discard_since(Epoch epoch) {
  for (Stage& stage : stages_) {
    while (!stage.entries.empty() && stage.entries.back().epoch >= epoch) stage.entries.pop_back();
  }
}

void CallbackQueue::drain(CallbackPhase last_phase) {
  if (is_draining_) return;
  const ScopedValue draining(is_draining_, true);
  while (true) {
    const bool has_hooks = !get_stage(CallbackPhase::before_commit).entries.empty();
    const CallbackPhase phase = has_hooks ? CallbackPhase::before_commit : last_phase;
    if (get_stage(phase).entries.empty()) return;
    run_next(phase);
  }
}

void CallbackQueue::run_next(CallbackPhase phase) {
  Stage& stage = get_stage(phase);
  const Entry entry = std::move(stage.entries.front());
  stage.entries.pop_front();
  const ChainBudget::CallScope scope(budget_, entry.key, entry.depth);
  const auto invoke_guarded = [&](const auto& callback, const auto&... arguments) {
    try {
      callback(arguments...);
    } catch (...) {
      handle_exception_(phase);
    }
  };
  if (entry.event == nullptr) return invoke_guarded(entry.callback);
  stage.listeners.for_each_subscriber(to_topic(entry.event->kind),
                                      [&](const auto& listener) { invoke_guarded(listener, *entry.event); });
}

}  // namespace millwright
