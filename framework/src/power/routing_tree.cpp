#include "power/routing_tree.hpp"

#include <algorithm>
#include <array>

#include "power/flow_network.hpp"

namespace millwright::power {
namespace {

/// Below either size, a search costs little more than the tree.
constexpr size_t min_tree_region_size = 1024;
constexpr size_t min_terminal_count = 16;

constexpr size_t sample_count = 64;
constexpr int64_t max_visits_per_vertex = 8;
constexpr uint32_t calls_per_backoff = 64;
/// A new tree costs about as much as the searches that this many overflows cause.
constexpr uint32_t max_overflow_count = 16;

Int128 get_magnitude(Int128 amount) {
  return std::max(amount, -amount);
}

}  // namespace

bool RoutingTree::route_excess(FlowNetwork& flow) {
  std::array directions{FlowDirection::downstream, FlowDirection::upstream};
  const size_t terminal_count =
      flow.get_excess_vertices(directions[0]).size() + flow.get_excess_vertices(directions[1]).size();
  if (terminal_count < min_terminal_count ||
      flow.region_.size() < std::max<size_t>(min_tree_region_size, flow.get_full_region().size() / 2))
    return false;
  const Int128 total_surplus = flow.sum_excess(flow.get_excess_vertices(directions[0]), directions[0]);
  const Int128 total_deficit = flow.sum_excess(flow.get_excess_vertices(directions[1]), directions[1]);
  if (total_deficit < total_surplus) std::swap(directions[0], directions[1]);
  Int128 matched_amount = std::min(total_surplus, total_deficit);
  if (wide_residual_ == 0) sample_edges(flow);
  if (matched_amount == 0 || matched_amount > wide_residual_) return false;
  if (backoff_count_ > 0) {
    --backoff_count_;
    return false;
  }

  if (nodes_.empty()) reset_tree(flow);
  search_budget_ = max_visits_per_vertex * flow.get_full_region().size();
  // The smaller side goes first, and the other supplies as much as the tree has taken from it.
  for (const FlowDirection direction : directions) {
    const int sign = get_excess_sign(direction);
    Int128 remaining = matched_amount;
    for (const Vertex vertex : flow.get_excess_vertices(direction)) {
      const Int128 amount = std::min(remaining, sign * get_unassigned_surplus(flow, vertex));
      if (amount > 0 && add_surplus(flow, vertex, sign * amount)) remaining -= amount;
    }
    matched_amount -= remaining;
  }
  if (search_budget_ < 0) backoff_count_ = calls_per_backoff;
  if (search_budget_ < 0 || (!push_to_root(flow) && ++overflow_count_ > max_overflow_count)) nodes_.clear();
  return true;
}

// Returns the arc that carries flow when a surplus or deficit of `amount` moves along `arc`.
inline uint32_t RoutingTree::get_flow_arc(const FlowNetwork& flow, uint32_t arc, Int128 amount) {
  return amount > 0 ? arc : flow.arcs_[arc].reverse;
}

// Sets `wide_residual_` to half of the median capacity.
void RoutingTree::sample_edges(const FlowNetwork& flow) {
  std::array<Int128, sample_count> capacities{};
  for (size_t index = 0; index < sample_count; ++index) {
    const uint32_t arc = index * flow.arcs_.size() / sample_count;
    capacities[index] = (flow.get_arc_residual(arc) + flow.get_arc_residual(flow.arcs_[arc].reverse)) / 2;
  }
  std::ranges::sort(capacities);
  wide_residual_ = capacities[sample_count / 2] / 2 + 1;
}

// Starts a tree of one vertex, at an edge that is likely to have many usable neighbours.
void RoutingTree::reset_tree(const FlowNetwork& flow) {
  uint32_t best_arc = 0;
  for (size_t index = 0; index < sample_count; ++index) {
    const uint32_t arc = index * flow.arcs_.size() / sample_count;
    if (flow.get_two_way_residual(arc) > flow.get_two_way_residual(best_arc)) best_arc = arc;
  }
  node_indices_.assign(flow.get_full_region().size(), none);
  path_arcs_.assign(node_indices_.size(), none);
  node_indices_[flow.arcs_[best_arc].head] = 0;
  nodes_ = {{none, none}};
  overflow_count_ = 0;
}

// Returns the surplus of `vertex` that is not yet in its node.
Int128 RoutingTree::get_unassigned_surplus(const FlowNetwork& flow, Vertex vertex) const {
  const uint32_t index = node_indices_[vertex];
  return flow.get_surplus(vertex) - (index == none ? 0 : nodes_[index].amount);
}

// Adds `amount` to a node, and returns false if `vertex` has no path to the tree. The path joins the tree up
// to its first nearly saturated edge, and `amount` is moved along the rest at once.
bool RoutingTree::add_surplus(FlowNetwork& flow, Vertex vertex, Int128 amount) {
  Vertex parent = node_indices_[vertex] != none ? vertex : find_path(flow, vertex, amount);
  if (parent == none) return false;
  while (parent != vertex && flow.get_two_way_residual(path_arcs_[parent]) > wide_residual_ / 16) {
    const uint32_t arc = path_arcs_[parent];
    nodes_.push_back({node_indices_[parent], arc});
    parent = flow.get_arc_tail(arc);
    node_indices_[parent] = nodes_.size() - 1;
  }
  nodes_[node_indices_[parent]].amount += amount;
  for (; parent != vertex; parent = flow.get_arc_tail(path_arcs_[parent]))
    flow.push_flow(get_flow_arc(flow, path_arcs_[parent], amount), get_magnitude(amount));
  return true;
}

// Returns a vertex of the tree, or `none`, and leaves the path to it in `path_arcs_`. The path can carry
// `amount`, and has the fewest edges that are not wide.
Vertex RoutingTree::find_path(const FlowNetwork& flow, Vertex start, Int128 amount) {
  for (const Vertex vertex : queue_) path_arcs_[vertex] = none;
  queue_ = {start};
  path_arcs_[start] = 0;
  narrow_arcs_.clear();
  const auto visit_head = [&](uint32_t arc) {
    path_arcs_[queue_.emplace_back(flow.arcs_[arc].head)] = arc;
    return node_indices_[queue_.back()] != none;
  };
  for (size_t index = 0; index < queue_.size() && --search_budget_ >= 0; ++index) {
    for (uint32_t arc = flow.first_arc_[queue_[index]]; arc < flow.first_arc_[queue_[index] + 1]; ++arc) {
      if (path_arcs_[flow.arcs_[arc].head] != none) continue;
      if (flow.get_two_way_residual(arc) < wide_residual_) {
        narrow_arcs_.push_back(arc);
      } else if (visit_head(arc)) {
        return queue_.back();
      }
    }
    if (index + 1 < queue_.size()) continue;
    for (const uint32_t arc : narrow_arcs_) {
      if (path_arcs_[flow.arcs_[arc].head] == none &&
          flow.get_usable_residual(get_flow_arc(flow, arc, amount)) >= get_magnitude(amount) &&
          visit_head(arc))
        return queue_.back();
    }
    narrow_arcs_.clear();
  }
  return none;
}

// Returns false if an edge could not carry its amount.
bool RoutingTree::push_to_root(FlowNetwork& flow) {
  bool is_complete = true;
  for (size_t index = nodes_.size() - 1; index > 0; --index) {
    Node& node = nodes_[index];
    if (node.amount == 0) continue;
    const uint32_t flow_arc = get_flow_arc(flow, node.arc, node.amount);
    const Int128 magnitude = get_magnitude(node.amount);
    const Int128 pushed = std::min(magnitude, flow.get_usable_residual(flow_arc));
    if (pushed > 0) flow.push_flow(flow_arc, pushed);
    is_complete &= pushed == magnitude;
    nodes_[node.parent].amount += node.amount > 0 ? pushed : -pushed;
    node.amount = 0;
  }
  nodes_.front().amount = 0;
  return is_complete;
}

}  // namespace millwright::power
