#include <algorithm>
#include <stdexcept>

#include "millwright/power/grid.hpp"
#include "power/solver.hpp"

namespace millwright {

using namespace power;

namespace {

void add_to_report(NetworkReport& report, const Device& device, const Devices& devices) {
  const Milliwatts flow = devices.get_flow(device);
  if (device.kind == DeviceKind::feed) report.queued_production += device.queued;
  if (device.kind == DeviceKind::drain) report.queued_demand += device.queued;
  if (device.kind == DeviceKind::consumer) report.consumed += flow;
  if (device.kind != DeviceKind::feed && device.kind != DeviceKind::producer && flow > 0)
    report.delivered += flow;
  if (device.battery == no_index) return;
  report.available += devices.get_max_output(device, devices.now);
  report.stored += devices.batteries[device.battery].charge.get_stored_at(devices.now);
  report.capacity += devices.batteries[device.battery].capacity;
}

bool has_source(const Topology& topology, SubNetworkId id) {
  const Devices& devices = topology.devices;
  if (topology.get_subnetwork(id).group == no_index) return false;
  const DeviceGroup& group = devices.groups[topology.get_subnetwork(id).group];
  return group.production > 0 ||
         std::ranges::any_of(group.get_list(DeviceKind::surplus_sink).get_members(), [&](DeviceId sink) {
           return devices.get_max_output(devices[sink], devices.now) > 0;
         });
}

/// Production minus demand, without queued production.
Int128 get_producer_balance(const Devices& devices, const DeviceGroup& group) {
  Int128 balance = group.production - group.demand;
  for (const DeviceId feed : group.get_list(DeviceKind::feed).get_members()) balance -= devices[feed].watts;
  return balance;
}

/// The output that the batteries of `group` can sustain for `ticks` ticks.
Int128 get_battery_output(const Devices& devices, const DeviceGroup& group, int64_t ticks) {
  Int128 output = 0;
  for (const DeviceId id : group.get_list(DeviceKind::surplus_sink).get_members()) {
    if (devices[id].battery == no_index) continue;
    const Battery& battery = devices.batteries[devices[id].battery];
    output +=
        std::clamp<Milliwatts>(battery.charge.get_stored_at(devices.now) / ticks, 0, battery.max_output);
  }
  return output;
}

/// The demand that a maximum flow leaves unserved.
Int128 compute_deficit(FlowNetwork& flow) {
  Int128 deficit = 0;
  for (const Vertex vertex : flow.route_flow(flow.get_full_region(), FlowDirection::upstream))
    deficit -= flow.get_surplus(vertex);
  return deficit;
}

/// Returns by how much adding `change` to the supply at `device` changes the demand that its network leaves
/// unserved. `get_balance(group)` gives the supply of each group, and `device` counts as having no watts.
template <class BalanceGetter>
Int128 measure_deficit_change(Topology& topology, const Device& device, Int128 change,
                              BalanceGetter&& get_balance) {
  const Layout& layout = topology.networks.get_or_create_layout(topology.get_network_id(device.node));
  const Milliwatts own_balance = device.kind == DeviceKind::consumer ? -device.watts : device.watts;
  if (layout.flow == nullptr) {
    const Int128 balance = get_balance(topology.devices.groups[device.group]) - own_balance;
    return std::min<Int128>(balance, 0) - std::min<Int128>(balance + change, 0);
  }
  for (const Layout::Member& member : layout.members)
    layout.flow->set_supply(member.vertex, get_balance(topology.devices.groups[member.group]));
  const Vertex vertex = std::ranges::find(layout.members, device.group, &Layout::Member::group)->vertex;
  layout.flow->add_supply(vertex, -own_balance);
  const Int128 previous_deficit = compute_deficit(*layout.flow);
  layout.flow->add_supply(vertex, change);
  return compute_deficit(*layout.flow) - previous_deficit;
}

/// Whether the network of `node` is known to have no surplus sink and no device of `kind`.
bool lacks_devices(const Topology& topology, PowerNode node, DeviceKind kind) {
  const NetworkId network = topology.get_network_id(node);
  const auto has_kind = [&](SubNetworkId id) {
    const DeviceGroup& group = topology.devices.groups[topology.get_subnetwork(id).group];
    return (group.kind_mask & (get_kind_bit(kind) | get_kind_bit(DeviceKind::surplus_sink))) != 0;
  };
  return topology.networks.get_subnetwork_count(network) <= 64 &&
         std::ranges::none_of(topology.networks.get_subnetworks_with_devices(network), has_kind);
}

}  // namespace

int64_t PowerGrid::get_current_tick() const {
  return topology_->devices.now;
}

Pos PowerGrid::get_pos(PowerNode node) const {
  return unpack_position(topology_->get_packed_pos(node));
}

NodeSpec PowerGrid::get_spec(PowerNode node) const {
  if (topology_->get_device(node) == no_index) return {};
  const Device& device = topology_->devices[require_device(node)];
  if (device.battery != no_index) {
    const Battery& battery = topology_->devices.batteries[device.battery];
    return {NodeType::battery, 0, 0, battery.capacity, device.watts, battery.max_output};
  }
  if (device.kind == DeviceKind::surplus_sink) return {NodeType::acceptor, device.watts};
  return {device.kind == DeviceKind::producer ? NodeType::producer : NodeType::consumer, device.watts,
          device.priority};
}

Milliwatts PowerGrid::get_flow(PowerNode node) const {
  const DeviceId id = topology_->get_device(node);
  return id == no_index ? 0 : topology_->devices.get_flow(topology_->devices[id]);
}

bool PowerGrid::is_powered(PowerNode node) const {
  const DeviceId id = topology_->get_device(node);
  if (id == no_index) return false;
  const Device& device = topology_->devices[id];
  return device.kind == DeviceKind::consumer ? topology_->devices.is_powered(device) : device.flow != 0;
}

Charge PowerGrid::get_charge(PowerNode node) const {
  const uint32_t battery = topology_->devices[require_device(node)].battery;
  return battery == no_index ? Charge() : topology_->devices.batteries[battery].charge;
}

PowerGrid::EdgeState PowerGrid::get_edge(PowerEdge id) const {
  const Edge& edge = topology_->get_edge(id);
  const auto limit = edge.limit == Edge::no_limit ? std::nullopt : std::optional(edge.limit);
  return {edge.nodes[0], edge.nodes[1], limit, edge.one_way, edge.closed};
}

size_t PowerGrid::get_node_count() const {
  return topology_->get_node_graph().get_vertex_count();
}

size_t PowerGrid::get_subnetwork_count() const {
  return topology_->get_node_graph().get_component_count();
}

size_t PowerGrid::get_subnetwork_count(PowerNode node) const {
  return topology_->networks.get_subnetwork_count(topology_->get_network_id(node));
}

size_t PowerGrid::get_network_count() const {
  return topology_->networks.get_network_count();
}

uint64_t PowerGrid::get_network_id(PowerNode node) const {
  return topology_->networks.get_network(topology_->get_network_id(node)).id;
}

NetworkReport PowerGrid::get_network_report(PowerNode node) const {
  const Devices& devices = topology_->devices;
  const Network& network = topology_->networks.get_network(topology_->get_network_id(node));
  NetworkReport report{.id = network.id, .solve_count = network.solve_count, .node = node};
  for (const SubNetworkId id :
       topology_->networks.collect_subnetworks(topology_->get_node_graph().get_component(node))) {
    ++report.subnetwork_count;
    report.node_count += topology_->get_node_graph().get_component_size(id);
    if (topology_->get_subnetwork(id).group == no_index) continue;
    const DeviceGroup& group = devices.groups[topology_->get_subnetwork(id).group];
    report.available += group.production;
    report.demand += group.demand;
    for (const SortedDeviceList& list : group.lists) {
      for (const DeviceId member : list.get_members()) add_to_report(report, devices[member], devices);
    }
  }
  return report;
}

std::vector<PowerNode> PowerGrid::list_networks() const {
  std::vector<PowerNode> representatives;
  for (PowerNode node = 0; node < topology_->get_node_graph().get_vertex_limit(); ++node) {
    if (topology_->get_packed_pos(node) == Topology::erased_pos) continue;
    const NetworkId id = topology_->get_network_id(node);
    if (id >= representatives.size()) representatives.resize(id + 1, no_index);
    if (representatives[id] == no_index ||
        topology_->get_packed_pos(node) < topology_->get_packed_pos(representatives[id]))
      representatives[id] = node;
  }
  std::erase(representatives, no_index);
  std::ranges::sort(representatives, {}, [&](PowerNode node) { return topology_->get_packed_pos(node); });
  return representatives;
}

bool PowerGrid::has_available_source(PowerNode node) const {
  return std::ranges::any_of(
      topology_->networks.get_subnetworks_with_devices(topology_->get_network_id(node)),
      [&](SubNetworkId id) { return has_source(*topology_, id); });
}

bool PowerGrid::is_sourceless(PowerNode node) const {
  return lacks_devices(*topology_, node, DeviceKind::producer);
}

bool PowerGrid::is_sinkless(PowerNode node) const {
  return lacks_devices(*topology_, node, DeviceKind::consumer);
}

uint32_t PowerGrid::get_subnetwork_id(PowerNode node) const {
  return topology_->get_node_graph().get_component(node);
}

PowerDiagnosis PowerGrid::diagnose_consumer(PowerNode consumer) {
  const DeviceId device = require_device(consumer);
  if (get_spec(consumer).type != NodeType::consumer)
    throw std::invalid_argument("diagnose_consumer: node is not a consumer");
  Layout& layout = topology_->networks.get_or_create_layout(topology_->get_network_id(consumer));
  const Solver::Shortage shortage = solver_->compute_shortage(layout, device);
  if (shortage.missing == 0) return {};

  PowerDiagnosis diagnosis{PowerObstacle::shortfall, shortage.missing, {}, find_switches_to_source(consumer)};
  if (!has_available_source(consumer)) {
    diagnosis.obstacle = diagnosis.switches.empty() ? PowerObstacle::no_source : PowerObstacle::open_switch;
  }
  if (!shortage.has_surplus_elsewhere) return diagnosis;

  diagnosis.obstacle = PowerObstacle::one_way;
  const HashSet<Vertex> deficit_vertices(shortage.vertices.begin(), shortage.vertices.end());
  for (size_t edge_index = 0; edge_index < layout.edges.size(); ++edge_index) {
    const auto [from, to] = layout.flow->get_endpoints(edge_index);
    if (deficit_vertices.contains(from) == deficit_vertices.contains(to)) continue;
    diagnosis.edges.push_back(layout.edges[edge_index]);
    if (deficit_vertices.contains(to) || !get_edge(layout.edges[edge_index]).one_way)
      diagnosis.obstacle = PowerObstacle::edge_limit;
  }
  return diagnosis;
}

Milliwatts PowerGrid::get_spare_power(PowerNode consumer, Milliwatts limit, int64_t ticks) {
  const Devices& devices = topology_->devices;
  const Device& device = devices[require_device(consumer)];
  const auto get_balance = [&](const DeviceGroup& group) {
    const Int128 balance = get_producer_balance(devices, group);
    const bool is_enough =
        topology_->networks.get_subnetwork_count(topology_->get_network_id(consumer)) == 1 &&
        balance + device.watts >= limit;
    return is_enough ? balance : balance + get_battery_output(devices, group, ticks);
  };
  return static_cast<Milliwatts>(limit - measure_deficit_change(*topology_, device, -limit, get_balance));
}

Milliwatts PowerGrid::get_unserved_demand(PowerNode producer, Milliwatts limit, BatteryRole batteries) {
  const Devices& devices = topology_->devices;
  const auto get_balance = [&](const DeviceGroup& group) {
    Int128 balance = get_producer_balance(devices, group);
    if (batteries == BatteryRole::source) balance += get_battery_output(devices, group, 1);
    if (batteries != BatteryRole::sink) return balance;
    for (const DeviceId sink : group.get_list(DeviceKind::surplus_sink).get_members())
      balance -= devices.get_max_input(devices[sink], devices.now);
    return balance;
  };
  return static_cast<Milliwatts>(
      -measure_deficit_change(*topology_, devices[require_device(producer)], limit, get_balance));
}

// Breadth-first search across open switches. Returns the switches on the paths to the nearest sources.
std::vector<PowerEdge> PowerGrid::find_switches_to_source(PowerNode node) const {
  struct ReachedNetwork {
    size_t depth;
    bool leads_to_source = false;
    /// Each switch that leads here from the previous depth, with the network at its other end.
    std::vector<std::pair<PowerEdge, NetworkId>> predecessors;
  };
  HashMap<NetworkId, ReachedNetwork> reached{{topology_->get_network_id(node), {0}}};
  std::vector<SubNetworkId> order{topology_->get_node_graph().get_component(node)};
  size_t source_depth = SIZE_MAX;
  for (size_t index = 0; index < order.size(); ++index) {
    const NetworkId network = topology_->networks.get_subnetwork_network_id(order[index]);
    const size_t depth = reached[network].depth;
    if (depth > source_depth) break;
    for (const SubNetworkId id : topology_->networks.collect_subnetworks(order[index])) {
      if (index > 0 && has_source(*topology_, id)) reached[network].leads_to_source = true;
      for (const EdgeEnd end : topology_->get_subnetwork(id).ends) {
        const Edge& edge = topology_->get_edge(end / 2);
        if (edge.closed || (edge.one_way && end % 2 == 0)) continue;
        const SubNetworkId adjacent_subnetwork = edge.subnetworks[1 - end % 2];
        const auto [next, added] = reached.emplace(
            topology_->networks.get_subnetwork_network_id(adjacent_subnetwork), ReachedNetwork{depth + 1});
        if (added) order.push_back(adjacent_subnetwork);
        if (next->second.depth == depth + 1) next->second.predecessors.emplace_back(end / 2, network);
      }
    }
    if (reached[network].leads_to_source) source_depth = depth;
  }
  std::vector<PowerEdge> switches;
  for (size_t index = order.size(); index-- > 0;) {
    const ReachedNetwork& current = reached[topology_->networks.get_subnetwork_network_id(order[index])];
    if (!current.leads_to_source) continue;
    for (const auto& [edge, predecessor] : current.predecessors) {
      switches.push_back(edge);
      reached[predecessor].leads_to_source = true;
    }
  }
  return switches;
}

}  // namespace millwright
