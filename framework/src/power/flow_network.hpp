#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "millwright/value.hpp"
#include "power/routing_tree.hpp"

namespace millwright::power {

/// The 0-based index of a sub-network within its network.
using Vertex = uint32_t;

/// Which imbalance is routed: downstream moves a surplus along the edges, upstream moves a deficit against
/// them.
enum class FlowDirection : uint8_t { downstream, upstream };

/// Returns the sign of the surplus of a vertex that has excess to route in `direction`.
constexpr int get_excess_sign(FlowDirection direction) {
  return direction == FlowDirection::upstream ? -1 : 1;
}

/// A flow network with a supply or demand at each vertex. The flow persists between queries. It always
/// satisfies the edge capacities but need not be conserved at the vertices, so any previous flow is a valid
/// warm start and a small change is cheap. Only properties common to every maximum flow are exposed, so
/// results do not depend on the warm start.
class FlowNetwork {
public:
  /// Exceeds the total output of all possible nodes in a world.
  static constexpr Int128 unlimited = Int128{1} << 100U;

  struct Edge {
    Vertex from;
    Vertex to;
    /// The capacity; negative means unlimited.
    int64_t limit;
    /// The initial flow from `from` to `to`. It must be within `limit`.
    int64_t flow;
    bool one_way;
  };
  /// An index range of the internal vertex order. No flow may enter or leave it.
  struct Region {
    uint32_t begin;
    uint32_t end;
    uint32_t size() const { return end - begin; }
  };

  explicit FlowNetwork(uint32_t vertex_count = 1, std::span<const Edge> edges = {});

  Region get_full_region() const { return {0, static_cast<uint32_t>(surplus_.size())}; }
  std::span<const Vertex> get_vertices(Region region) const {
    return {vertex_order_.data() + region.begin, region.size()};
  }
  bool contains(Region region, Vertex vertex) const {
    return order_indices_[vertex] - region.begin < region.size();
  }
  /// Returns the unused capacity of `edge` in its forward direction.
  Int128 get_residual_capacity(size_t edge) const { return get_arc_residual(edge_arcs_[edge]); }
  template <class Visitor>
  void for_each_neighbour(Vertex vertex, Visitor&& visit) const {
    for (uint32_t arc = first_arc_[vertex]; arc < first_arc_[vertex + 1]; ++arc) visit(arcs_[arc].head);
  }
  /// Returns the `from` and `to` vertices of `edge`.
  std::pair<Vertex, Vertex> get_endpoints(size_t edge) const {
    return {get_arc_tail(edge_arcs_[edge]), arcs_[edge_arcs_[edge]].head};
  }

  /// Sets or adjusts the supply of `vertex`. A negative `amount` is a demand.
  void set_supply(Vertex vertex, Int128 amount) { add_supply(vertex, amount - supplies_[vertex]); }
  void add_supply(Vertex vertex, Int128 amount) {
    supplies_[vertex] += amount;
    add_surplus(vertex, amount);
  }
  /// Returns the supply of `vertex` plus its net inflow.
  Int128 get_surplus(Vertex vertex) const { return surplus_[vertex]; }
  /// Returns the net amount that `vertices` have to route in `direction`.
  Int128 sum_excess(std::span<const Vertex> vertices, FlowDirection direction) const;

  /// Routes as much excess as possible within `region`. Returns the vertices reachable from the remaining
  /// excess, or an empty span if none remains. Every edge that leaves them in `direction` is saturated. The
  /// span is valid until the next call.
  std::span<const Vertex> route_flow(Region region, FlowDirection direction);
  /// Like route_flow for the full region. `start_vertices` must include every vertex with excess. The cost is
  /// proportional to the number of vertices searched.
  std::span<const Vertex> route_flow_from(std::span<const Vertex> start_vertices, FlowDirection direction);
  /// Appends to `cut_vertices` the vertices that route_flow would return for `start`, if a bounded local
  /// search can determine them.
  void probe_local_cut(Vertex start, FlowDirection direction, std::vector<Vertex>& cut_vertices);

  /// Moves `vertices` from `region` into a new region just before it, and returns the new region.
  Region split_region(Region& region, std::span<const Vertex> vertices);
  /// Undoes all splits among the vertices of `region`.
  void merge_region(Region region);

private:
  friend class RoutingTree;

  static constexpr uint32_t unreached = UINT32_MAX;

  struct Arc {
    Vertex head;
    uint32_t reverse;
    /// The low 64 bits of the residual capacity.
    uint64_t residual_low;
  };

  Vertex get_arc_tail(uint32_t arc) const { return arcs_[arcs_[arc].reverse].head; }
  Int128 get_arc_residual(uint32_t arc) const {
    const Int128 high = residual_highs_.empty() ? 0 : residual_highs_[arc];
    return high << 64U | arcs_[arc].residual_low;
  }
  /// Like get_arc_residual, but 0 for an arc between regions.
  Int128 get_usable_residual(uint32_t arc) const {
    return open_heads_[static_cast<size_t>(FlowDirection::downstream)][arc] == arcs_[arc].head
               ? get_arc_residual(arc)
               : 0;
  }
  Int128 get_two_way_residual(uint32_t arc) const {
    return std::min(get_usable_residual(arc), get_usable_residual(arcs_[arc].reverse));
  }
  void set_arc_residual(uint32_t arc, Int128 residual);
  void set_arc_open(uint32_t arc, bool is_open);
  void set_edge_enabled(uint32_t arc, bool is_enabled);
  void add_surplus(Vertex vertex, Int128 amount) {
    const Int128 surplus = surplus_[vertex] += amount;
    surplus_signs_[vertex] = static_cast<int8_t>((surplus > 0 ? 1 : 0) - (surplus < 0 ? 1 : 0));
  }
  /// Returns the amount that `vertex` has to route in `direction`; negative if it can absorb flow.
  Int128 get_excess(Vertex vertex, FlowDirection direction) const {
    return direction == FlowDirection::upstream ? -surplus_[vertex] : surplus_[vertex];
  }
  std::vector<Vertex>& get_excess_vertices(FlowDirection direction) {
    return excess_vertices_[static_cast<size_t>(direction)];
  }
  std::vector<Vertex>& get_open_heads(FlowDirection direction) {
    return open_heads_[static_cast<size_t>(direction)];
  }
  std::span<const Vertex> get_reached_vertices() const { return {reached_.data(), reached_count_}; }

  void collect_excess_vertices();
  std::span<const Vertex> route_excess(FlowDirection direction, bool both_collected);
  bool search_breadth_first(std::span<const Vertex> roots, FlowDirection direction,
                            size_t max_vertex_count = SIZE_MAX);
  void discharge_active_vertices(FlowDirection direction, uint32_t max_relabel);
  void prefetch_for_discharge(std::span<const Vertex> vertices, FlowDirection direction);
  void activate_vertex(Vertex vertex);
  void discharge_vertex(Vertex vertex, FlowDirection direction, uint32_t max_relabel);
  void push_flow(uint32_t arc, Int128 amount);
  void reset_search();

  // Each edge is a pair of arcs, grouped by tail vertex.
  std::vector<uint32_t> first_arc_;
  std::vector<Arc> arcs_;
  /// The high bits of each residual capacity. Empty unless an edge is unlimited.
  std::vector<int64_t> residual_highs_;
  /// The only per-arc data that a search reads, indexed by direction: the head of each arc along which excess
  /// can move, and for the others a sentinel, the vertex count, which is never reached.
  std::array<std::vector<Vertex>, 2> open_heads_;
  std::vector<uint32_t> edge_arcs_;
  /// The arcs between regions.
  std::vector<uint32_t> disabled_arcs_;

  std::vector<Int128> supplies_;
  std::vector<Int128> surplus_;
  /// -1, 0 or 1. Unlike `surplus_`, it stays in the processor's cache.
  std::vector<int8_t> surplus_signs_;
  std::vector<Vertex> vertex_order_;
  std::vector<uint32_t> order_indices_;
  RoutingTree routing_tree_;

  // The state of one route_flow call.
  Region region_{};
  /// Indexed by direction: the vertices with excess, excluding those known to be blocked.
  std::array<std::vector<Vertex>, 2> excess_vertices_;
  std::vector<Vertex> blocked_vertices_;
  /// The vertices that the last search reached, in order of distance.
  std::vector<Vertex> reached_;
  size_t reached_count_ = 0;
  /// 1 for each vertex that the running search has not queued, and for all vertices between searches.
  std::vector<uint8_t> unqueued_flags_;
  /// The search distance of each vertex plus its relabel amount.
  std::vector<uint32_t> heights_;
  std::vector<uint32_t> relabel_amounts_;
  std::vector<Vertex> relabeled_vertices_;
  /// The arc at which the last discharge of each vertex ended. Resuming there skips the saturated arcs of a
  /// high-degree vertex.
  std::vector<uint32_t> current_arcs_;
  /// The vertices awaiting discharge, as one linked list per height.
  std::vector<Vertex> first_active_;
  std::vector<Vertex> next_active_;
  /// The vertices that the discharges since the last search have left with excess.
  std::vector<Vertex> stuck_vertices_;
  /// Varies the order in which a discharge tries the arcs of a vertex.
  uint32_t search_count_ = 0;
};

}  // namespace millwright::power
