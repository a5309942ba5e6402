#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/containers.hpp"
#include "core/timer_queue.hpp"
#include "graph/graph.hpp"
#include "power/devices.hpp"
#include "power/flow_network.hpp"

namespace millwright::power {

using SubNetworkId = Graph::Component;
using NetworkId = Graph::Component;

/// An edge that is not plain. In each array, index 0 is the `from` end and index 1 the `to` end.
struct Edge {
  static constexpr Milliwatts no_limit = -1;

  Milliwatts limit = no_limit;
  /// The flow of an earlier solve, used as a warm start for the next.
  Milliwatts flow = 0;
  std::array<PowerNode, 2> nodes{};
  std::array<SubNetworkId, 2> subnetworks{};
  std::array<uint32_t, 2> node_slots{};
  std::array<uint32_t, 2> subnetwork_slots{};
  bool one_way = false;
  bool closed = true;
};

/// `2 * edge` for the `from` end of an edge, and `2 * edge + 1` for its `to` end.
using EdgeEnd = uint32_t;
using EdgeEnds = SmallVector<EdgeEnd, 4>;

struct SubNetwork {
  /// Its vertex in the sub-network graph, or `no_index` if this id is unused.
  Graph::Vertex vertex = no_index;
  uint32_t group = no_index;
  /// The position of a current or former node, used as a locality hint.
  uint64_t packed_pos = 0;
  EdgeEnds ends;
};

/// The solver's representation of a network. It is built on demand and cached until the topology changes.
struct Layout {
  struct Member {
    uint32_t group;
    Vertex vertex;
  };
  std::vector<Member> members;
  /// Indexed by FlowNetwork edge.
  std::vector<PowerEdge> edges;
  /// Null if there is only one vertex.
  std::unique_ptr<FlowNetwork> flow;
};

struct Network {
  uint64_t id = 0;
  uint64_t solve_count = 0;
  /// The tick on which a battery's charge invalidates the last result.
  int64_t expiry_tick = never_tick;
  TimerHandle expiry_timer = no_timer;
  bool dirty = false;
  std::unique_ptr<Layout> layout;
};

/// Groups the sub-networks of a Topology into networks, and tracks which networks need solving.
class Networks {
public:
  Networks(std::vector<SubNetwork>& subnetworks, Pool<Edge>& edges)
      : subnetworks_(subnetworks), edges_(edges) {}

  /// Links the new sub-network to the vertex `neighbour`, unless that is `no_index`.
  void add_subnetwork(SubNetworkId id, uint64_t packed_pos, Graph::Vertex neighbour);
  void erase_subnetworks(std::span<const SubNetworkId> ids);
  /// Call it when sub-network `id` has gained or lost its device group.
  void handle_group_change(SubNetworkId id);
  void link_subnetworks(const Edge& edge);
  void link_subnetworks(Graph::Vertex a, Graph::Vertex b);
  /// Unlinks take effect at flush_unlinks, which searches for splits only once.
  void queue_unlink(const Edge& edge);
  void queue_unlink(Graph::Vertex a, Graph::Vertex b) { pending_unlinks_.emplace_back(a, b); }
  void flush_unlinks();

  NetworkId get_subnetwork_network_id(SubNetworkId id) const {
    return subnetwork_graph_.get_component(subnetworks_[id].vertex);
  }
  Network& get_network(NetworkId id) { return networks_[id]; }
  const Network& get_network(NetworkId id) const { return networks_[id]; }
  size_t get_network_count() const { return subnetwork_graph_.get_component_count(); }
  size_t get_subnetwork_count(NetworkId id) const { return subnetwork_graph_.get_component_size(id); }
  /// Returns the sub-networks in the same network as `start`, in unspecified order.
  std::vector<SubNetworkId> collect_subnetworks(SubNetworkId start) const;
  /// Returns the sub-networks of network `id` that have devices.
  std::vector<SubNetworkId> get_subnetworks_with_devices(NetworkId id) const;
  Layout& get_or_create_layout(NetworkId id);
  void invalidate_layout(NetworkId id);

  /// Records that an input of network `id` has changed.
  void mark_dirty(NetworkId id);
  void set_expiry(NetworkId id, int64_t tick);
  /// Fills `dirty` with the networks to solve on `tick`, in unspecified order, and clears their dirty
  /// flags.
  void take_dirty_networks(int64_t tick, std::vector<NetworkId>& dirty);

private:
  void add_network(NetworkId id);
  void erase_network(NetworkId id);

  std::vector<SubNetwork>& subnetworks_;
  Pool<Edge>& edges_;
  /// Sub-networks that have devices are marked, with their id as the tag.
  Graph subnetwork_graph_;
  std::vector<std::pair<Graph::Vertex, Graph::Vertex>> pending_unlinks_;
  std::vector<Network> networks_;
  uint64_t last_network_id_ = 0;
  std::vector<NetworkId> dirty_;
  TimerQueue<NetworkId> expiries_;
  /// The index of each sub-network in the last result of collect_subnetworks.
  mutable std::vector<Vertex> vertex_indices_;
};

}  // namespace millwright::power
