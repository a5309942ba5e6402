#include "power/commands.hpp"

namespace millwright {

using power::BlockOverrides;
using power::NodeOverrides;

Result<std::optional<FoundNode>> PowerCommands::apply_settings(NodeRef ref, const PowerSettings& settings) {
  std::optional<FoundNode> node;
  if (settings.watts || settings.priority || settings.stored || !ref.node.empty()) {
    const auto found = selector_.find_node_for_settings(ref, settings);
    if (!found) return fail(found);
    node = *found;
  }
  if (settings.idle || settings.active) {
    const auto changed = modify_load(ref.pos, [&](BlockOverrides& overrides) {
      if (settings.idle) overrides.idle = settings.idle;
      if (settings.active) overrides.active = settings.active;
    });
    if (!changed) return fail(changed);
  }
  if (settings.stored) set_stored(*node, *settings.stored);
  if (settings.watts || settings.priority) {
    NodeOverrides& node_overrides = modify_overrides(ref.pos).get_or_create_node(node->get_definition().name);
    if (settings.watts) node_overrides.watts = settings.watts;
    if (settings.priority) node_overrides.priority = settings.priority;
    components_.settings.update_node(*node);
  }
  setting_observer(ref.pos);
  return node;
}

BlockOverrides& PowerCommands::modify_overrides(Pos pos) {
  components_.last_tick.invalidate();
  return components_.overrides.modify(pos);
}

Result<> PowerCommands::reset_settings(Pos pos) {
  if (queries_.find_type(pos) == nullptr) return fail(selector_.find_node({pos}));
  if (queries_.get_load_info(pos))
    modify_load(pos, [](BlockOverrides& overrides) { overrides.idle = overrides.active = std::nullopt; });
  for (NodeOverrides& node : modify_overrides(pos).nodes) {
    node.watts.reset();
    node.priority.reset();
  }
  components_.wiring.for_each_node(pos,
                                   [&](const FoundNode& found) { components_.settings.update_node(found); });
  setting_observer(pos);
  return {};
}

void PowerCommands::set_stored(const FoundNode& found, Energy stored) {
  components_.last_tick.invalidate();
  const PowerGrid& grid = components_.grid;
  blocks_.set_grid_charge(found.node, {stored, grid.get_current_tick(), grid.get_charge(found.node).rate});
  components_.overrides.copy_charges(found.pos, grid);
  components_.areas.handle_notification(found.pos);
  components_.notifier.report_modified(found.pos);
}

Int128 PowerCommands::add_energy(Pos pos, Int128 amount) {
  Int128 transferred = 0;
  components_.wiring.for_each_node(pos, [&](const FoundNode& found) {
    const NodeSpec& spec = found.get_definition().spec;
    if (spec.type != NodeType::battery || found.type->is_cell(found.index)) return;
    const Energy stored = components_.grid.get_stored(found.node);
    const auto delta =
        std::clamp<Int128>(amount - transferred, -stored, std::max<Energy>(spec.capacity - stored, 0));
    if (delta != 0) set_stored(found, stored + static_cast<Energy>(delta));
    transferred += delta;
  });
  if (transferred != 0) setting_observer(pos);
  return transferred;
}

Result<> PowerCommands::modify_load(Pos pos, const std::function<void(BlockOverrides&)>& modify) {
  if (!queries_.get_load_info(pos)) {
    return fail<"no_load", "There is no load at {0}; the block there is {1}">(
        pos, components_.world.get_block_state(pos).name);
  }
  blocks_.update_area_load(pos, *queries_.find_type(pos), -1);
  modify(modify_overrides(pos));
  blocks_.update_area_load(pos, *queries_.find_type(pos), 1);
  return {};
}

Result<> PowerCommands::set_mode(Pos pos, LoadMode mode) {
  return modify_load(pos, [&](BlockOverrides& overrides) { overrides.mode = mode; }).map([&] {
    setting_observer(pos);
  });
}

Result<> PowerCommands::set_switch(Pos pos, bool on) {
  const auto previous_state = queries_.get_switch_state(pos);
  if (!previous_state) {
    return fail<"no_switch", "There is no power switch at {0}; the block there is {1}">(
        pos, components_.world.get_block_state(pos).name);
  }
  if (previous_state == on) return {};
  modify_overrides(pos).switch_on = on;
  components_.wiring.set_switch(pos, on);
  return {};
}

Result<PowerLink> PowerCommands::link_nodes(NodeRef from, NodeRef to, std::optional<Milliwatts> limit,
                                            bool one_way) {
  const auto start = selector_.find_link_endpoint(from);
  if (!start) return fail(start);
  const auto end = selector_.find_link_endpoint(to);
  if (!end) return fail(end);
  if (start->node == end->node) return fail<"invalid_link.node", "A node cannot be linked to itself">();
  PowerLink link{
      {from.pos, start->get_definition().name}, {to.pos, end->get_definition().name}, limit, one_way};
  // The overrides at each end identify the block whose removal removes the link.
  for (const Pos pos : {from.pos, to.pos}) modify_overrides(pos);
  components_.links.add_link(link);
  return link;
}

Result<size_t> PowerCommands::unlink_nodes(NodeRef a, NodeRef b) {
  const auto matches_ref = [](const NodeName& end, NodeRef ref) {
    return end.pos == ref.pos && (ref.node.empty() || end.node == ref.node);
  };
  std::vector<PowerLink> links = components_.links.get_links_between(a.pos, b.pos);
  std::erase_if(links, [&](const PowerLink& link) {
    return !(matches_ref(link.from, a) && matches_ref(link.to, b)) &&
           !(matches_ref(link.from, b) && matches_ref(link.to, a));
  });
  if (links.empty()) return fail<"no_link.power", "No power link joins {0} and {1}">(a.pos, b.pos);
  components_.last_tick.invalidate();
  for (const PowerLink& link : links) components_.links.remove_link(link);
  return links.size();
}

Result<FoundNode> PowerCommands::queue_power(NodeRef ref, Milliwatts production, Milliwatts demand) {
  auto found = selector_.find_node(ref);
  if (!found) return found;
  const NodeDefinition& definition = found->get_definition();
  if (const NodeOverrides* existing = components_.overrides.find_node(ref.pos, definition.name)) {
    production += existing->feed;
    demand += existing->drain;
  }
  if (std::max(production, demand) > max_watts) {
    return fail<"invalid_value.queued", "At most {0} W can be queued at one node">(as_watts(max_watts));
  }
  components_.last_tick.invalidate();
  components_.overrides.set_queued(ref.pos, definition.name, production, demand);
  components_.grid.set_queued(found->node, production, demand, definition.rank);
  return found;
}

Result<> PowerCommands::create_area(std::string_view name, const Box& box) {
  return components_.areas.create(name, box).map([&] {
    components_.last_tick.invalidate();
    blocks_.add_area_loads(box);
    area_observer(EventKind::area_created, name, box);
  });
}

Result<> PowerCommands::remove_area(std::string_view name) {
  return components_.areas.find(name).and_then([&](const Area* area) {
    components_.last_tick.invalidate();
    for (const Channel channel : all_channels) components_.areas.set_mode(name, channel, ChannelMode::off);
    components_.notifier.report_channel_flips();
    area_observer(EventKind::area_removed, name, area->box);
    return components_.areas.remove(name);
  });
}

Result<> PowerCommands::set_channel(std::string_view area, Channel channel, ChannelMode mode) {
  return components_.areas.set_mode(area, channel, mode).map([&] {
    components_.last_tick.invalidate();
    area_observer(EventKind::area_changed, area, (*components_.areas.find(area))->box);
  });
}

Result<> PowerCommands::use_energy(std::string_view area, Channel channel, Energy energy) {
  return components_.areas.use_energy(area, channel, energy).map([&] { components_.last_tick.invalidate(); });
}

}  // namespace millwright
