#pragma once

#include <cstdint>
#include <vector>

#include "millwright/value.hpp"

namespace millwright::power {

class FlowNetwork;

/// A shortcut for a small imbalance that is spread over many vertices, as when all producers share one change
/// of demand. A search for them covers the whole network each time. Instead they are joined once, by a
/// Steiner tree of edges with capacity to spare in both directions, and each later imbalance is one pass over
/// that tree.
///
/// It only improves the warm start: whatever it leaves is routed by the exact algorithm.
class RoutingTree {
public:
  /// Matches the surpluses and deficits that `flow` has collected, if their amount suits the tree. Returns
  /// whether the flow may have changed. Every call must pass the same network.
  bool route_excess(FlowNetwork& flow);

private:
  static constexpr uint32_t none = UINT32_MAX;

  struct Node {
    uint32_t parent;
    /// The arc from the node's vertex to that of its parent.
    uint32_t arc;
    /// The surplus to move to the parent, or negative for a deficit.
    Int128 amount = 0;
  };

  static uint32_t get_flow_arc(const FlowNetwork& flow, uint32_t arc, Int128 amount);
  Int128 get_unassigned_surplus(const FlowNetwork& flow, uint32_t vertex) const;
  void sample_edges(const FlowNetwork& flow);
  void reset_tree(const FlowNetwork& flow);
  bool add_surplus(FlowNetwork& flow, uint32_t vertex, Int128 amount);
  uint32_t find_path(const FlowNetwork& flow, uint32_t start, Int128 amount);
  bool push_to_root(FlowNetwork& flow);

  /// An edge is wide if it has this residual capacity in both directions.
  Int128 wide_residual_ = 0;
  /// A parent precedes its children. Empty if there is no tree.
  std::vector<Node> nodes_;
  /// Indexed by vertex.
  std::vector<uint32_t> node_indices_;
  /// For each vertex in `queue_`, the arc by which the last search reached it.
  std::vector<uint32_t> path_arcs_;
  std::vector<uint32_t> queue_;
  /// The arcs that are not wide, which the search defers.
  std::vector<uint32_t> narrow_arcs_;
  /// How many more vertices the searches of the current call may visit.
  int64_t search_budget_ = 0;
  /// How many passes over this tree have met an edge that could not carry its amount.
  uint32_t overflow_count_ = 0;
  /// How many suitable calls to decline: at first, because a network that is edited on every tick would never
  /// reuse its tree, and then after a call that has exceeded its budget.
  uint32_t backoff_count_ = 3;
};

}  // namespace millwright::power
