#include "power/notifier.hpp"

namespace millwright::power {

void Notifier::watch(Pos pos) {
  bool has_device = false;
  ++watch_counts_[pos];
  wiring_.for_each_node(pos, [&](const FoundNode& found) {
    if (found.get_definition().spec.type == NodeType::connector) return;
    grid_.set_watched(found.node, true);
    has_device = true;
  });
  if (!has_device) schedule_wakeup(pos, grid_.get_current_tick() + 1);
}

void Notifier::unwatch(Pos pos) {
  uint32_t* count = watch_counts_.find(pos);
  if (count == nullptr || --*count > 0) return;
  watch_counts_.erase(pos);
  wiring_.for_each_node(pos, [&](const FoundNode& found) {
    // Areas watches the nodes of its controllers.
    if (found.get_definition().spec.type != NodeType::connector &&
        !found.type->is_controller_node(found.index)) {
      grid_.set_watched(found.node, false);
    }
  });
}

void Notifier::attach_watch(const FoundNode& found) {
  if (found.get_definition().spec.type != NodeType::connector && watch_counts_.contains(found.pos))
    grid_.set_watched(found.node, true);
}

void Notifier::report_modified(Pos pos) {
  if (!watch_counts_.contains(pos)) return;
  changes_.modified.push_back(pos);
  schedule_wakeup(pos, grid_.get_current_tick() + 1);
}

void Notifier::report_flip(PowerNode consumer) {
  if (is_reporting_flips_) changes_.flips.push_back(consumer);
  powered_consumers_.handle_flip(consumer);
}

void Notifier::end_tick() {
  collect_channel_flips(changes_.ticked);
  wakeups_.take_due(grid_.get_current_tick(), changes_.ticked);
  changes_.failures.insert(changes_.failures.end(), grid_.get_callback_failures().begin(),
                           grid_.get_callback_failures().end());
}

// Appends the watched loads of each flipped channel to `changed_positions`.
void Notifier::collect_channel_flips(std::vector<Pos>& changed_positions) {
  if (!areas_.has_flips()) return;
  for (const auto& [area, channel] : areas_.take_flips()) {
    changes_.channels.push_back({area->name, area->box, channel, area->is_on(channel)});
    watch_counts_.for_each(area->box, [&, channel = channel](Pos pos, uint32_t) {
      const PowerType* type = wiring_.find_type(pos);
      if (type != nullptr && type->load && type->load->channel == channel) changed_positions.push_back(pos);
    });
  }
}

bool Notifier::has_changes() const {
  return !changes_.ticked.empty() || !changes_.modified.empty() || !changes_.switches.empty() ||
         !changes_.flips.empty() || !changes_.channels.empty() || !changes_.failures.empty() ||
         areas_.has_flips() || !areas_.are_demands_current();
}

PowerChanges Notifier::take_changes() {
  areas_.update_demands();
  report_channel_flips();
  for (auto* positions : {&changes_.ticked, &changes_.modified, &changes_.switches}) sort_unique(*positions);
  std::ranges::sort(changes_.flips, [&](PowerNode a, PowerNode b) {
    return grid_.get_pos(a) != grid_.get_pos(b) ? grid_.get_pos(a) < grid_.get_pos(b)
                                                : wiring_.get_node_name(a) < wiring_.get_node_name(b);
  });
  return std::exchange(changes_, {});
}

}  // namespace millwright::power
