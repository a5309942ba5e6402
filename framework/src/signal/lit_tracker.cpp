#include "signal/lit_tracker.hpp"

namespace millwright {

LitTracker::LitTracker(Signals& signals) : signals_(signals) {
  signals.set_activity_logging(true);
  if (signals.size() == 0) return;
  for (const Pos pos : signals.find_active_blocks(world_bounds)) {
    if (is_tracked(pos)) lit_.insert(pos);
  }
}

LitTracker::~LitTracker() {
  signals_.set_activity_logging(false);
}

bool LitTracker::is_tracked(Pos pos) const {
  const SignalType* type = signals_.find_type(pos);
  return type != nullptr && type->kind != SignalKind::device;
}

LitTracker::Changes LitTracker::take_changes() {
  Changes changes;
  const auto add_if_lit_differs = [&](Pos pos) {
    if (world_bounds.contains(pos) && signals_.is_on(pos) != lit_.contains(pos)) pending_.push_back(pos);
  };
  const SignalActivity activity = signals_.take_activity();
  for (const Pos pos : activity.rebuilt) {
    if (lit_.erase(pos) != 0 && is_tracked(pos) && !signals_.is_on(pos)) changes.emplace_back(pos, false);
    Box::from_pos(pos).expand(1).for_each(add_if_lit_differs);
  }
  for (const Pos pos : activity.flipped) {
    add_if_lit_differs(pos);
    for (const Direction side : all_directions) add_if_lit_differs(pos + to_offset(side));
  }
  while (!pending_.empty()) {
    const Pos pos = pending_.back();
    pending_.pop_back();
    const bool on = signals_.is_on(pos);
    if (!is_tracked(pos) || !(on ? lit_.insert(pos).second : lit_.erase(pos) != 0)) continue;
    changes.emplace_back(pos, on);
    signals_.get_wiring().append_joined_wires(pos, pending_);
  }
  return changes;
}

}  // namespace millwright
