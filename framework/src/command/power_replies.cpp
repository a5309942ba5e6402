#include "command/power_replies.hpp"

#include "simulation/power_system.hpp"

namespace millwright {
namespace {

Value to_watts_value(std::optional<Milliwatts> watts) {
  return watts ? Value(as_watts(*watts)) : Value();
}

Object describe_load(const LoadInfo& load) {
  Object data = Object().with("watts", as_watts(load.get_watts()));
  data.add("flow", as_watts(load.is_powered() ? load.get_watts() : 0)).add("powered", load.is_powered());
  data.add("mode", load.mode).add("channel", load.definition.channel);
  data.add("idle", as_watts(load.definition.idle)).add("active", as_watts(load.definition.active));
  data.add("area", load.area != nullptr ? Value(load.area->name) : Value());
  return data;
}

void add_storage_fields(Object& data, const Power& power, const FoundNode& found) {
  const bool is_controller = found.type->controller == found.index;
  const size_t index = is_controller ? found.index + 1 : found.index;
  const NodeSpec& spec = found.type->nodes[index].spec;
  const PowerNode node = power.get_wiring().get_nodes(found.pos)[index];
  data.add("stored", as_joules(spec.type == NodeType::battery ? power.get_grid().get_stored(node) : 0));
  if (spec.type != NodeType::battery) return;
  data.add("capacity", as_joules(spec.capacity)).add("max_input", as_watts(spec.max_input));
  if (is_controller) data.add("charging", as_watts(power.get_grid().get_flow(node)));
  if (!found.type->is_controller_node(index)) data.add("max_output", as_watts(spec.max_output));
}

void add_connection_fields(Object& data, const Power& power, const FoundNode& found) {
  const NodeDefinition& definition = found.get_definition();
  const Orientation orientation =
      Orientation::from_facing(power.get_world().get_block_state(found.pos).facing);
  data.add("ports", to_array(definition.faces, [&](Face face) { return orientation.apply(face); }));
  data.add("faces", to_array(definition.faces));
  if (definition.limit) data.add("limit", as_watts(*definition.limit));
  std::vector<PowerLink> links = power.get_links().get_links_at(found.pos);
  const NodeName node_name{found.pos, definition.name};
  std::erase_if(links, [&](const PowerLink& link) { return link.from != node_name && link.to != node_name; });
  data.add("links", to_array(links, describe_power_link));
}

Object describe_power_node(const PowerSystem& power_system, const FoundNode& found) {
  const PowerGrid& grid = power_system.power.get_grid();
  const NodeSpec spec = grid.get_spec(found.node);
  const bool is_cell = found.type->is_cell(found.index);
  Object data = Object().with("pos", found.pos).with("node", found.get_definition().name);
  data.add("type", is_cell ? NodeType::acceptor : spec.type).add("network", grid.get_network_id(found.node));
  data.add("watts", as_watts(is_cell ? spec.max_input : spec.watts))
      .add("flow", as_watts(grid.get_flow(found.node)));
  data.add("powered", spec.type == NodeType::connector ? grid.has_available_source(found.node)
                                                       : grid.is_powered(found.node));
  if (spec.type == NodeType::producer || spec.type == NodeType::consumer) data.add("priority", spec.priority);
  add_storage_fields(data, power_system.power, found);
  if (const auto on = power_system.power.queries.get_switch_state(found.pos)) {
    data.add("switch", *on ? "on" : "off")
        .add("follows_signal", power_system.is_signal_controlled(found.pos));
  }
  add_connection_fields(data, power_system.power, found);
  if (const auto load = power_system.power.queries.get_load_info(found.pos))
    data.add("load", describe_load(*load));
  return data;
}

}  // namespace

Result<Object> describe_power(const PowerSystem& power_system, NodeRef ref) {
  const auto load = power_system.power.queries.get_load_info(ref.pos);
  if (!load || !ref.node.empty() || !power_system.power.queries.find_type(ref.pos)->nodes.empty()) {
    return power_system.power.selector.find_node(ref).map(
        [&](const FoundNode& found) { return describe_power_node(power_system, found); });
  }
  Object data = Object().with("pos", ref.pos).with("type", "load").with("network", Value());
  data.append(describe_load(*load));
  data.add("stored", 0).add("ports", Array()).add("links", Array());
  return data;
}

Object describe_power_block(const PowerSystem& power_system, Pos pos) {
  Object data = *describe_power(power_system, {pos});
  Array nodes;
  power_system.power.get_wiring().for_each_node(pos, [&](const FoundNode& found) {
    if (found.type->nodes.size() > 1) nodes.emplace_back(describe_power_node(power_system, found));
  });
  if (!nodes.empty()) data.add("nodes", std::move(nodes));
  return data;
}

Object describe_network_report(const NetworkReport& network, Pos pos) {
  Object data = Object().with("id", network.id).with("pos", pos);
  data.add("nodes", network.node_count).add("subnetworks", network.subnetwork_count);
  data.add("available", as_watts(network.available)).add("demand", as_watts(network.demand));
  data.add("delivered", as_watts(network.delivered)).add("consumed", as_watts(network.consumed));
  data.add("stored", as_joules(network.stored)).add("capacity", as_joules(network.capacity));
  data.add("queued_production", as_watts(network.queued_production));
  data.add("queued_demand", as_watts(network.queued_demand)).add("solves", network.solve_count);
  return data;
}

Object describe_power_link(const PowerLink& link) {
  Object data = Object().with("from", link.from.pos).with("from_node", link.from.node);
  data.add("to", link.to.pos).add("to_node", link.to.node);
  data.add("limit", to_watts_value(link.limit)).add("one_way", link.one_way);
  return data;
}

Object describe_area(const Area& area, const Power& power) {
  Object channels;
  for (const Channel channel : all_channels) {
    const Area::ChannelState& circuit = area[channel];
    Object state = Object().with("on", area.is_on(channel)).with("mode", circuit.mode);
    state.add("load", as_watts(circuit.load))
        .add("shed", circuit.shed)
        .add("queued", as_joules(circuit.one_time_energy));
    channels.add(get_enum_name(channel), std::move(state));
  }
  std::optional<Pos> controller;
  Energy stored = 0;
  Energy capacity = 0;
  if (!area.controllers.empty()) {
    const FoundNode cell = *power.selector.find_node({*(controller = *area.controllers.begin()), "apc_cell"});
    stored = power.get_grid().get_stored(cell.node);
    capacity = cell.get_definition().spec.capacity;
  }
  Object data = Object().with("name", area.name).with("min", area.box.min).with("max", area.box.max);
  data.add("controller", controller).add("supply", area.supply);
  data.add("stored", as_joules(stored))
      .add("capacity", as_joules(capacity))
      .add("channels", std::move(channels));
  return data;
}

}  // namespace millwright
