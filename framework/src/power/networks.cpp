#include "power/networks.hpp"

#include <algorithm>
#include <cassert>

namespace millwright::power {

void Networks::add_subnetwork(SubNetworkId id, uint64_t packed_pos, Graph::Vertex neighbour) {
  if (id >= subnetworks_.size()) subnetworks_.resize(id + 1);
  subnetworks_[id] = {.vertex = subnetwork_graph_.add_vertex(unpack_position(packed_pos) >> 4, neighbour),
                      .packed_pos = packed_pos};
  if (neighbour == no_index) add_network(get_subnetwork_network_id(id));
}

// Precondition: the sub-networks have no devices or edges, so no network splits.
void Networks::erase_subnetworks(std::span<const SubNetworkId> ids) {
  if (ids.empty()) return;
  std::vector<Graph::Vertex> vertices;
  for (const SubNetworkId id : ids) {
    assert(subnetworks_[id].group == no_index && subnetworks_[id].ends.empty());
    vertices.push_back(std::exchange(subnetworks_[id], {}).vertex);
  }
  for (const NetworkId erased_id : subnetwork_graph_.erase(vertices).removed_components)
    erase_network(erased_id);
}

void Networks::handle_group_change(SubNetworkId id) {
  if (subnetworks_[id].group != no_index) {
    subnetwork_graph_.mark(subnetworks_[id].vertex, id);
  } else {
    subnetwork_graph_.unmark(subnetworks_[id].vertex);
  }
  invalidate_layout(get_subnetwork_network_id(id));
}

void Networks::link_subnetworks(const Edge& edge) {
  const auto [from, to] = edge.subnetworks;
  if (edge.closed && from != to) link_subnetworks(subnetworks_[from].vertex, subnetworks_[to].vertex);
}

void Networks::link_subnetworks(Graph::Vertex a, Graph::Vertex b) {
  if (const auto merge = subnetwork_graph_.link(a, b)) {
    uint64_t& solve_count = networks_[merge->to].solve_count;
    solve_count = std::max(solve_count, networks_[merge->from].solve_count);
    erase_network(merge->from);
  }
  invalidate_layout(subnetwork_graph_.get_component(a));
}

void Networks::queue_unlink(const Edge& edge) {
  const auto [from, to] = edge.subnetworks;
  if (!edge.closed || from == to) return;
  invalidate_layout(get_subnetwork_network_id(from));
  pending_unlinks_.emplace_back(subnetworks_[from].vertex, subnetworks_[to].vertex);
}

void Networks::flush_unlinks() {
  if (pending_unlinks_.empty()) return;
  for (const Graph::Transfer& split : subnetwork_graph_.unlink(pending_unlinks_)) {
    add_network(split.to);
    networks_[split.to].solve_count = networks_[split.from].solve_count;
    mark_dirty(split.to);
  }
  pending_unlinks_.clear();
}

void Networks::add_network(NetworkId id) {
  if (id >= networks_.size()) networks_.resize(id + 1);
  networks_[id].id = ++last_network_id_;
}

void Networks::erase_network(NetworkId id) {
  if (networks_[id].layout) invalidate_layout(id);
  set_expiry(id, never_tick);
  networks_[id] = {};
}

void Networks::invalidate_layout(NetworkId id) {
  mark_dirty(id);
  const std::unique_ptr<Layout> layout = std::move(networks_[id].layout);
  for (size_t edge_index = 0; layout && edge_index < layout->edges.size(); ++edge_index) {
    Edge& edge = edges_[layout->edges[edge_index]];
    const Int128 limit = edge.limit == Edge::no_limit ? FlowNetwork::unlimited : edge.limit;
    edge.flow = static_cast<Milliwatts>(
        std::clamp<Int128>(limit - layout->flow->get_residual_capacity(edge_index), -max_watts, max_watts));
  }
}

void Networks::mark_dirty(NetworkId id) {
  if (!std::exchange(networks_[id].dirty, true)) dirty_.push_back(id);
}

void Networks::set_expiry(NetworkId id, int64_t tick) {
  Network& network = networks_[id];
  if (std::exchange(network.expiry_tick, tick) == tick) return;
  expiries_.cancel(network.expiry_timer);
  if (tick != never_tick) network.expiry_timer = expiries_.schedule(tick, id);
}

void Networks::take_dirty_networks(int64_t tick, std::vector<NetworkId>& dirty) {
  expiries_.pop_due(tick, [&](NetworkId id) {
    networks_[id].expiry_tick = never_tick;
    networks_[id].expiry_timer = no_timer;
    mark_dirty(id);
  });
  assert(pending_unlinks_.empty());
  dirty.clear();
  for (const NetworkId id : dirty_) {
    if (std::exchange(networks_[id].dirty, false)) dirty.push_back(id);
  }
  dirty_.clear();
}

std::vector<SubNetworkId> Networks::collect_subnetworks(SubNetworkId start) const {
  vertex_indices_.resize(subnetworks_.size());
  std::vector<SubNetworkId> found;
  const NetworkId network = get_subnetwork_network_id(start);
  found.reserve(subnetwork_graph_.get_component_size(network));
  const auto visit_subnetwork = [&](SubNetworkId id) {
    if (vertex_indices_[id] < found.size() && found[vertex_indices_[id]] == id) return;
    vertex_indices_[id] = found.size();
    found.push_back(id);
  };
  // For a large network, a sequential scan of all sub-networks is faster than a traversal.
  if (subnetwork_graph_.get_component_size(network) > subnetworks_.size() / 8) {
    for (SubNetworkId id = 0; id < subnetworks_.size(); ++id) {
      if (subnetworks_[id].vertex != no_index && get_subnetwork_network_id(id) == network)
        visit_subnetwork(id);
    }
    return found;
  }
  visit_subnetwork(start);
  for (size_t visited_count = 0; visited_count < found.size();) {
    for (const EdgeEnd end : subnetworks_[found[visited_count++]].ends) {
      const Edge& edge = edges_[end / 2];
      if (edge.closed) visit_subnetwork(edge.subnetworks[1 - end % 2]);
    }
  }
  return found;
}

std::vector<SubNetworkId> Networks::get_subnetworks_with_devices(NetworkId id) const {
  std::vector<SubNetworkId> found = subnetwork_graph_.get_marked_vertices(id);
  for (SubNetworkId& vertex : found) vertex = subnetwork_graph_.get_tag(vertex);
  return found;
}

Layout& Networks::get_or_create_layout(NetworkId id) {
  std::unique_ptr<Layout>& layout = networks_[id].layout;
  if (layout) return *layout;
  layout = std::make_unique<Layout>();
  const std::vector<SubNetworkId> starts = get_subnetworks_with_devices(id);
  if (starts.empty()) return *layout;

  const std::vector<SubNetworkId> subnetworks = collect_subnetworks(starts.front());
  std::vector<FlowNetwork::Edge> flow_edges;
  for (Vertex vertex = 0; vertex < subnetworks.size(); ++vertex) {
    const SubNetwork& subnetwork = subnetworks_[subnetworks[vertex]];
    if (subnetwork.group != no_index) layout->members.push_back({subnetwork.group, vertex});
    for (const EdgeEnd end : subnetwork.ends) {
      if (end % 2 != 0) continue;
      const Edge& edge = edges_[end / 2];
      if (!edge.closed || edge.subnetworks[0] == edge.subnetworks[1]) continue;
      layout->edges.push_back(end / 2);
      flow_edges.push_back(
          {vertex, vertex_indices_[edge.subnetworks[1]], edge.limit, edge.flow, edge.one_way});
    }
  }
  if (!flow_edges.empty()) layout->flow = std::make_unique<FlowNetwork>(subnetworks.size(), flow_edges);
  return *layout;
}

}  // namespace millwright::power
