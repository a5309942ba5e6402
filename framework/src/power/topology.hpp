#pragma once

#include <map>
#include <tuple>

#include "power/networks.hpp"

namespace millwright::power {

/// Tracks the partition of nodes into sub-networks. There are two graphs: nodes joined by plain edges, and in
/// `networks` the sub-networks joined by all other edges. A switch modifies only the second. A node stores
/// only its position unless it has a device or a non-plain edge.
class Topology {
  /// `networks` refers to these, so they are initialized first.
  Pool<Edge> edges_;
  std::vector<SubNetwork> subnetworks_;

public:
  /// A node's own device, and the devices for its queued production and demand.
  enum class DeviceRole : uint8_t { primary, feed, drain };

  /// The packed position of an erased node.
  static constexpr uint64_t erased_pos = UINT64_MAX;

  PowerNode add_node(Pos pos, PowerNode neighbour);
  void erase_nodes(std::span<const PowerNode> nodes);
  void join(PowerNode a, PowerNode b);
  void unjoin(PowerNode a, PowerNode b);
  PowerEdge connect(PowerNode from, PowerNode to, const EdgeSpec& spec);
  void disconnect(PowerEdge edge);
  void set_closed(PowerEdge edge, bool closed);

  /// Returns `no_index` if `node` has no device in `role`.
  DeviceId get_device(PowerNode node, DeviceRole role = DeviceRole::primary) const;
  DeviceId add_device(PowerNode node, DeviceRole role, Device device);
  void remove_device(PowerNode node, DeviceRole role);
  /// Gives the new `node` the feed and drain that an erased node with the same position and `rank` had on the
  /// last tick, so that erasing and adding a node leaves the reports unchanged. Returns whether there were
  /// any.
  bool adopt_queued_devices(PowerNode node, uint16_t rank);
  /// Call it when a tick starts.
  void clear_orphaned_devices() { orphaned_devices_.clear(); }

  uint64_t get_packed_pos(PowerNode node) const { return packed_positions_[node]; }
  const Graph& get_node_graph() const { return node_graph_; }
  const Edge& get_edge(PowerEdge edge) const { return edges_[edge]; }
  std::span<const EdgeEnd> get_edge_ends(PowerNode node) const;
  const SubNetwork& get_subnetwork(SubNetworkId id) const { return subnetworks_[id]; }
  NetworkId get_network_id(PowerNode node) const {
    return networks.get_subnetwork_network_id(node_graph_.get_component(node));
  }

  Devices devices;
  Networks networks{subnetworks_, edges_};

private:
  struct Terminal {
    std::array<DeviceId, 3> devices{no_index, no_index, no_index};
    EdgeEnds ends;
  };

  Terminal& get_or_create_terminal(PowerNode node);
  void set_device(PowerNode node, DeviceRole role, DeviceId id);
  void release_terminal(PowerNode node);
  void add_to_subnetwork(DeviceId device, SubNetworkId id);
  void remove_from_subnetwork(DeviceId device, SubNetworkId id);
  void attach_edge_end(EdgeEnd end, SubNetworkId id);
  void detach_edge_end(EdgeEnd end);
  void remove_edge(PowerEdge id);
  void orphan_device(PowerNode node, DeviceRole role);

  void split_subnetwork(const Graph::Transfer& transfer);
  void transfer_terminals(const Graph::Transfer& transfer);

  Graph node_graph_;
  Pool<uint64_t> packed_positions_;
  /// By node, a copy from its terminal, which takes several cache misses to reach.
  Pool<DeviceId> primary_devices_;
  Pool<Terminal> terminals_;
  /// The last tick's feeds and drains of erased nodes, by packed position, rank and role.
  std::map<std::tuple<uint64_t, uint16_t, DeviceRole>, Device> orphaned_devices_;
};

}  // namespace millwright::power
