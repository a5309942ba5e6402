#include "power/block_lifecycle.hpp"

#include "core/map_diff.hpp"

namespace millwright::power {

void BlockLifecycle::apply_edit(const Edit& edit) {
  const BlockStates& states = components_.world.get_states();
  std::vector<PlacedBlock> removed_blocks;
  std::vector<PlacedBlock> added_blocks;
  for (const auto& [pos, before, after] : edit.defined_changes) {
    const PowerType* old_type = components_.wiring.find_type(before);
    const PowerType* new_type = components_.wiring.find_type(after);
    if (old_type == new_type && (old_type == nullptr || states[before].facing == states[after].facing))
      continue;
    if (old_type != nullptr) removed_blocks.push_back({pos, before});
    if (new_type != nullptr) added_blocks.push_back({pos, after});
  }
  if (!removed_blocks.empty()) remove_blocks(removed_blocks);
  for (const Pos pos : components_.overrides.find_replaced(edit)) {
    components_.links.remove_links_at(pos);
    components_.overrides.erase(pos);
  }
  if (removed_blocks.empty() && added_blocks.empty()) return;
  add_blocks(added_blocks);
  components_.areas.power_off_uncontrolled(true);
}

void BlockLifecycle::set_types(std::shared_ptr<const PowerTypes> types) {
  Wiring& wiring = components_.wiring;
  HashSet<Id> changed_ids;
  collect_differing_keys(wiring.get_types(), *types, changed_ids);
  if (changed_ids.empty()) return;
  const auto is_changed = [&](StateId state) {
    return changed_ids.contains(components_.world.get_states()[state].block.id);
  };
  remove_blocks(wiring.find_blocks(is_changed));
  wiring.set_types(std::move(types));
  add_blocks(wiring.find_blocks(is_changed));
  components_.areas.power_off_uncontrolled(false);
}

void BlockLifecycle::add_loaded_blocks() {
  add_blocks(components_.wiring.find_blocks([](StateId) { return true; }));
  components_.areas.power_off_uncontrolled(false);
}

// The world already contains the blocks that replace `blocks`.
void BlockLifecycle::remove_blocks(std::span<const PlacedBlock> blocks) {
  const World& world = components_.world;
  std::vector<Pos> node_positions;
  for (const auto& [pos, state] : blocks) {
    const PowerType& type = *components_.wiring.find_type(state);
    components_.last_tick.invalidate();
    components_.notifier.report_modified(pos);
    update_area_load(pos, type, -1);
    if (type.nodes.empty()) continue;
    node_positions.push_back(pos);
    const bool is_rebuilt = world.get_block_id(pos) == world.get_states()[state].block.id;
    if (type.controller) components_.areas.remove_controller(pos);
    if (type.has_switch()) components_.notifier.report_switch(pos);
    components_.powered_consumers.remove_block(pos, type);
    components_.settings.remove_block(pos, type, is_rebuilt);
    components_.last_tick.save_results(pos, type, is_rebuilt);
    components_.links.mark_disconnected(pos);
    if (is_rebuilt) components_.overrides.detach_batteries(pos);
  }
  components_.wiring.remove_blocks(node_positions);
}

void BlockLifecycle::add_blocks(std::span<const PlacedBlock> blocks) {
  for (const auto& [pos, state] : blocks) {
    const PowerType& type = *components_.wiring.find_type(state);
    components_.last_tick.invalidate();
    components_.notifier.report_modified(pos);
    update_area_load(pos, type, 1);
    if (type.nodes.empty()) continue;
    components_.wiring.add_block(pos, state);
    const bool has_overrides = components_.overrides.find(pos) != nullptr;
    if (has_overrides) components_.links.connect_links_at(pos);
    const bool is_cable = type.nodes.size() == 1 && type.nodes[0].spec.type == NodeType::connector;
    if (has_overrides || !is_cable) add_nodes(pos, type);
  }
  components_.last_tick.restore_rebuilt_results();
  // While loading, the set of powered consumers is the source of the grid's results.
  if (!components_.powered_consumers.is_enabled() || components_.last_tick.is_loading()) return;
  for (const PlacedBlock& block : blocks) components_.powered_consumers.add_block(block.pos);
}

// Registers the new nodes at `pos` with the other components.
void BlockLifecycle::add_nodes(Pos pos, const PowerType& type) {
  if (type.has_switch()) components_.notifier.report_switch(pos);
  if (type.controller) {
    const auto nodes = components_.wiring.get_nodes(pos);
    components_.areas.add_controller(pos, nodes[*type.controller], nodes[*type.controller + 1]);
  }
  components_.settings.add_block(pos, type);
  components_.wiring.for_each_node(pos, [&](const FoundNode& found) {
    components_.notifier.attach_watch(found);
    components_.callbacks.attach_callbacks(found);
  });
  apply_overrides(pos);
}

// Precondition: the batteries at `pos` are detached.
void BlockLifecycle::apply_overrides(Pos pos) {
  OverrideStore& overrides = components_.overrides;
  const BlockOverrides* block = overrides.find(pos);
  components_.wiring.set_switch(pos, block != nullptr && block->switch_on);
  components_.wiring.for_each_node(pos, [&](const FoundNode& found) {
    const NodeDefinition& definition = found.get_definition();
    if (definition.spec.type == NodeType::battery)
      set_grid_charge(found.node, overrides.attach_battery(pos, definition.name, found.node));
    const NodeOverrides* node = overrides.find_node(pos, definition.name);
    components_.grid.set_queued(found.node, node != nullptr ? node->feed : 0,
                                node != nullptr ? node->drain : 0, definition.rank);
    components_.settings.update_node(found);
  });
}

void BlockLifecycle::roll_back_overrides() {
  for (auto& old : components_.overrides.get_old_values()) replace_overrides(std::move(old));
}

void BlockLifecycle::modify_overrides(Pos pos, const std::function<void(BlockOverrides&)>& modify) {
  components_.last_tick.invalidate();
  BlockOverrides overrides = components_.overrides.modify(pos);
  modify(overrides);
  replace_overrides({pos, std::move(overrides)});
}

void BlockLifecycle::replace_overrides(OverrideStore::Records::OldValue replacement) {
  const Pos pos = replacement.key;
  const PowerType* type = components_.wiring.find_type(pos);
  if (type != nullptr) update_area_load(pos, *type, -1);
  components_.overrides.restore(std::move(replacement));
  if (type == nullptr) return;
  update_area_load(pos, *type, 1);
  apply_overrides(pos);
  components_.areas.handle_notification(pos);
  components_.notifier.report_modified(pos);
}

void BlockLifecycle::update_area_load(Pos pos, const PowerType& type, int sign) {
  if (!type.load) return;
  components_.areas.add_load(pos, type.load->channel,
                             sign * components_.overrides.get_load(pos, *type.load).get_watts());
}

void BlockLifecycle::add_area_loads(const Box& box) {
  const Wiring& wiring = components_.wiring;
  const auto is_load = [&](StateId state) { return wiring.find_type(state)->load.has_value(); };
  for (const auto& [pos, state] : wiring.find_blocks(is_load, box))
    update_area_load(pos, *wiring.find_type(state), 1);
}

void BlockLifecycle::set_grid_charge(PowerNode battery, Charge charge) {
  PowerGrid& grid = components_.grid;
  const Milliwatts flow = grid.get_flow(battery);
  grid.set_charge(battery, charge);
  if (grid.get_flow(battery) != flow) grid.restore_last_tick(battery, flow, flow != 0);
}

}  // namespace millwright::power
