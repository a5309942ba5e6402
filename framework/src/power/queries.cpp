#include "power/queries.hpp"

namespace millwright {

std::optional<LoadInfo> PowerQueries::get_load_info(Pos pos) const {
  const PowerType* type = find_type(pos);
  if (type == nullptr || !type->load) return std::nullopt;
  LoadInfo info = components_.overrides.get_load(pos, *type->load);
  info.area = components_.areas.find_at(pos);
  return info;
}

std::optional<bool> PowerQueries::get_switch_state(Pos pos) const {
  const PowerType* type = find_type(pos);
  if (type == nullptr || !type->has_switch()) return std::nullopt;
  const power::BlockOverrides* overrides = components_.overrides.find(pos);
  return overrides != nullptr && overrides->switch_on;
}

bool PowerQueries::is_powered(Pos pos) const {
  const PowerType* type = find_type(pos);
  if (type == nullptr) return false;
  const auto nodes = components_.wiring.get_nodes(pos);
  if (const auto consumer = type->find_first_node(NodeType::consumer))
    return components_.grid.is_powered(nodes[*consumer]);
  if (type->controller) return components_.grid.is_powered(nodes[*type->controller]);
  if (type->load) return get_load_info(pos)->is_powered();
  return std::ranges::any_of(nodes, [&](PowerNode node) { return components_.grid.is_powered(node); });
}

Milliwatts PowerQueries::get_flow(Pos pos, NodeType type) const {
  const auto found = components_.wiring.find_first_node(pos, type);
  return found ? components_.grid.get_flow(found->node) : 0;
}

EnergyLevel PowerQueries::get_energy_level(Pos pos, bool include_cell) const {
  EnergyLevel level;
  components_.wiring.for_each_node(pos, [&](const FoundNode& found) {
    const NodeSpec& spec = found.get_definition().spec;
    if (spec.type != NodeType::battery || (found.type->is_cell(found.index) && !include_cell)) return;
    level.stored += components_.grid.get_stored(found.node);
    level.capacity += spec.capacity;
    level.rate += components_.grid.get_charge(found.node).rate;
  });
  return level;
}

bool PowerQueries::has_orphaned_charge(Pos pos) const {
  const power::BlockOverrides* overrides = components_.overrides.find(pos);
  return overrides != nullptr && std::ranges::any_of(overrides->nodes, [&](const power::NodeOverrides& node) {
           return node.battery == no_power_node &&
                  node.charge.get_stored_at(components_.grid.get_current_tick()) > 0;
         });
}

std::vector<PowerNode> PowerQueries::list_networks() const {
  const auto get_index_in_block = [&](PowerNode node) {
    const auto nodes = components_.wiring.get_nodes(components_.grid.get_pos(node));
    const auto get_network_id = [&](PowerNode other) { return components_.grid.get_network_id(other); };
    return std::ranges::find(nodes, get_network_id(node), get_network_id) - nodes.begin();
  };
  std::vector<PowerNode> representatives = components_.grid.list_networks();
  for (auto begin = representatives.begin(); begin != representatives.end();) {
    const auto end = std::find_if(begin, representatives.end(), [&](PowerNode node) {
      return components_.grid.get_pos(node) != components_.grid.get_pos(*begin);
    });
    std::ranges::sort(std::exchange(begin, end), end, {}, get_index_in_block);
  }
  return representatives;
}

std::vector<Pos> PowerQueries::find_batteries(const Box& box) const {
  const auto has_battery = [&](StateId state) {
    return components_.wiring.find_type(state)->find_first_node(NodeType::battery).has_value();
  };
  std::vector<Pos> positions;
  for (const PlacedBlock& block : components_.wiring.find_blocks(has_battery, box))
    positions.push_back(block.pos);
  std::ranges::sort(positions);
  return positions;
}

}  // namespace millwright
