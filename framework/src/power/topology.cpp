#include "power/topology.hpp"

namespace millwright::power {
namespace {

// Swap-removes `end` from `ends`. `slots` selects the field in which each edge stores its indices in such
// lists.
void remove_end(EdgeEnds& ends, EdgeEnd end, Pool<Edge>& edges, std::array<uint32_t, 2> Edge::*slots) {
  const uint32_t slot = (edges[end / 2].*slots)[end % 2];
  const EdgeEnd moved = ends[slot] = ends.back();
  (edges[moved / 2].*slots)[moved % 2] = slot;
  ends.pop_back();
}

}  // namespace

PowerNode Topology::add_node(Pos pos, PowerNode neighbour) {
  const PowerNode node = node_graph_.add_vertex(pos >> 4, neighbour);
  if (node == packed_positions_.get_index_limit()) {
    packed_positions_.allocate();
    primary_devices_.allocate();
  }
  primary_devices_[node] = no_index;
  packed_positions_[node] = pack_position(pos);
  if (neighbour == no_index)
    networks.add_subnetwork(node_graph_.get_component(node), packed_positions_[node], no_index);
  return node;
}

void Topology::erase_nodes(std::span<const PowerNode> nodes) {
  for (const PowerNode node : nodes) {
    packed_positions_[node] = erased_pos;
    if (node_graph_.get_tag(node) == no_index) continue;
    remove_device(node, DeviceRole::primary);
    for (const DeviceRole role : {DeviceRole::feed, DeviceRole::drain}) orphan_device(node, role);
    while (!get_edge_ends(node).empty()) remove_edge(get_edge_ends(node).back() / 2);
  }
  networks.flush_unlinks();
  const Graph::EraseResult erasure = node_graph_.erase(nodes);
  networks.erase_subnetworks(erasure.removed_components);
  for (const Graph::Transfer& transfer : erasure.splits) split_subnetwork(transfer);
  networks.flush_unlinks();
}

void Topology::join(PowerNode a, PowerNode b) {
  const auto merge = node_graph_.link(a, b);
  if (!merge) return;
  if (!merge->marked.empty()) {
    networks.link_subnetworks(subnetworks_[merge->from].vertex, subnetworks_[merge->to].vertex);
    transfer_terminals(*merge);
    networks.flush_unlinks();
  }
  networks.erase_subnetworks({&merge->from, 1});
}

void Topology::unjoin(PowerNode a, PowerNode b) {
  if (a == b) return;
  if (const auto transfer = node_graph_.unlink(a, b)) split_subnetwork(*transfer);
  networks.flush_unlinks();
}

// The new sub-network is initially linked to the old one, so that their network is searched only once, at the
// end.
void Topology::split_subnetwork(const Graph::Transfer& transfer) {
  if (transfer.marked.empty())
    return networks.add_subnetwork(transfer.to, subnetworks_[transfer.from].packed_pos, no_index);
  const Graph::Vertex source_vertex = subnetworks_[transfer.from].vertex;
  networks.add_subnetwork(transfer.to, packed_positions_[transfer.marked.front()], source_vertex);
  transfer_terminals(transfer);
  networks.queue_unlink(source_vertex, subnetworks_[transfer.to].vertex);
}

void Topology::transfer_terminals(const Graph::Transfer& transfer) {
  networks.invalidate_layout(networks.get_subnetwork_network_id(transfer.from));
  for (const PowerNode node : transfer.marked) {
    const Terminal& moved = terminals_[node_graph_.get_tag(node)];
    for (const DeviceId device : moved.devices) {
      if (device == no_index) continue;
      remove_from_subnetwork(device, transfer.from);
      add_to_subnetwork(device, transfer.to);
    }
    for (const EdgeEnd end : moved.ends) {
      networks.queue_unlink(edges_[end / 2]);
      detach_edge_end(end);
      attach_edge_end(end, transfer.to);
      networks.link_subnetworks(edges_[end / 2]);
    }
  }
}

PowerEdge Topology::connect(PowerNode from, PowerNode to, const EdgeSpec& spec) {
  const PowerEdge id = edges_.allocate();
  Edge& edge = edges_[id] = {.limit = spec.limit.value_or(Edge::no_limit),
                             .nodes = {from, to},
                             .one_way = spec.one_way,
                             .closed = !spec.is_switch};
  for (const uint32_t side : {0, 1}) {
    EdgeEnds& ends = get_or_create_terminal(edge.nodes[side]).ends;
    edge.node_slots[side] = ends.size();
    ends.push_back(2 * id + side);
    attach_edge_end(2 * id + side, node_graph_.get_component(edge.nodes[side]));
  }
  networks.link_subnetworks(edge);
  return id;
}

void Topology::disconnect(PowerEdge edge) {
  remove_edge(edge);
  networks.flush_unlinks();
}

void Topology::remove_edge(PowerEdge id) {
  const Edge& edge = edges_[id];
  networks.queue_unlink(edge);
  for (const uint32_t side : {0, 1}) {
    detach_edge_end(2 * id + side);
    remove_end(get_or_create_terminal(edge.nodes[side]).ends, 2 * id + side, edges_, &Edge::node_slots);
    release_terminal(edge.nodes[side]);
  }
  edges_.erase(id);
}

void Topology::set_closed(PowerEdge id, bool closed) {
  Edge& edge = edges_[id];
  if (edge.closed == closed) return;
  networks.queue_unlink(edge);
  networks.flush_unlinks();
  edge.closed = closed;
  edge.flow = 0;
  networks.link_subnetworks(edge);
}

void Topology::attach_edge_end(EdgeEnd end, SubNetworkId id) {
  Edge& edge = edges_[end / 2];
  edge.subnetworks[end % 2] = id;
  edge.subnetwork_slots[end % 2] = subnetworks_[id].ends.size();
  subnetworks_[id].ends.push_back(end);
}

void Topology::detach_edge_end(EdgeEnd end) {
  remove_end(subnetworks_[edges_[end / 2].subnetworks[end % 2]].ends, end, edges_, &Edge::subnetwork_slots);
}

Topology::Terminal& Topology::get_or_create_terminal(PowerNode node) {
  if (node_graph_.get_tag(node) == no_index) node_graph_.mark(node, terminals_.allocate());
  return terminals_[node_graph_.get_tag(node)];
}

void Topology::release_terminal(PowerNode node) {
  const Terminal& node_terminal = get_or_create_terminal(node);
  if (!node_terminal.ends.empty() || node_terminal.devices != Terminal().devices) return;
  terminals_.erase(node_graph_.get_tag(node));
  node_graph_.unmark(node);
}

std::span<const EdgeEnd> Topology::get_edge_ends(PowerNode node) const {
  if (node_graph_.get_tag(node) == no_index) return {};
  const EdgeEnds& ends = terminals_[node_graph_.get_tag(node)].ends;
  return {ends.data(), ends.size()};
}

DeviceId Topology::get_device(PowerNode node, DeviceRole role) const {
  if (role == DeviceRole::primary) return primary_devices_[node];
  const uint32_t tag = node_graph_.get_tag(node);
  return tag == no_index ? no_index : terminals_[tag].devices[static_cast<size_t>(role)];
}

void Topology::set_device(PowerNode node, DeviceRole role, DeviceId id) {
  get_or_create_terminal(node).devices[static_cast<size_t>(role)] = id;
  if (role == DeviceRole::primary) primary_devices_[node] = id;
}

DeviceId Topology::add_device(PowerNode node, DeviceRole role, Device device) {
  device.node = node;
  device.packed_pos = packed_positions_[node];
  const DeviceId id = devices.add(device);
  set_device(node, role, id);
  add_to_subnetwork(id, node_graph_.get_component(node));
  networks.mark_dirty(get_network_id(node));
  return id;
}

void Topology::remove_device(PowerNode node, DeviceRole role) {
  const DeviceId id = get_device(node, role);
  if (id == no_index) return;
  remove_from_subnetwork(id, node_graph_.get_component(node));
  devices.erase(id);
  set_device(node, role, no_index);
  release_terminal(node);
  networks.mark_dirty(get_network_id(node));
}

void Topology::orphan_device(PowerNode node, DeviceRole role) {
  const DeviceId id = get_device(node, role);
  if (id == no_index) return;
  const Device& device = devices[id];
  if (device.watts > 0) {
    orphaned_devices_[{device.packed_pos, device.rank, role}] = {
        .watts = device.watts, .flow = device.flow, .rank = device.rank, .kind = device.kind};
  }
  remove_device(node, role);
}

bool Topology::adopt_queued_devices(PowerNode node, uint16_t rank) {
  if (orphaned_devices_.empty()) return false;
  bool has_adopted = false;
  for (const DeviceRole role : {DeviceRole::feed, DeviceRole::drain}) {
    const auto orphan = orphaned_devices_.extract({packed_positions_[node], rank, role});
    if (orphan.empty()) continue;
    devices[add_device(node, role, orphan.mapped())].queued = 0;
    has_adopted = true;
  }
  return has_adopted;
}

void Topology::add_to_subnetwork(DeviceId device, SubNetworkId id) {
  SubNetwork& subnetwork = subnetworks_[id];
  if (subnetwork.group == no_index) {
    subnetwork.group = devices.groups.allocate();
    networks.handle_group_change(id);
  }
  devices.add_to_group(device, subnetwork.group);
}

void Topology::remove_from_subnetwork(DeviceId device, SubNetworkId id) {
  SubNetwork& subnetwork = subnetworks_[id];
  devices.remove_from_group(device);
  if (devices.groups[subnetwork.group].device_count > 0) return;
  devices.groups.erase(std::exchange(subnetwork.group, no_index));
  networks.handle_group_change(id);
}

}  // namespace millwright::power
