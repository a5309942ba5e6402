#include "power/flow_network.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/containers.hpp"

namespace millwright::power {
namespace {

/// How many queue entries ahead a search prefetches. Without prefetching, memory latency dominates on large
/// networks.
constexpr size_t prefetch_distance = 12;
/// A vertex with more arcs than this resumes each discharge at the arc where its last one ended.
constexpr uint32_t max_low_degree = 16;

FlowDirection reverse_direction(FlowDirection direction) {
  return direction == FlowDirection::upstream ? FlowDirection::downstream : FlowDirection::upstream;
}

/// Sets `values[vertex]` for each of `vertices`, and possibly for all other vertices but the sentinel.
template <class T>
void fill_for_vertices(std::vector<T>& values, std::span<const Vertex> vertices, T value) {
  if (vertices.size() > values.size() / 16) {
    std::fill(values.begin(), values.end() - 1, value);
  } else {
    for (const Vertex vertex : vertices) values[vertex] = value;
  }
}

/// Returns a pseudo-random number below `limit`.
uint32_t hash_to_range(uint32_t key, uint32_t limit) {
  const uint32_t hash = key * 0x9E37'79B1U;
  return uint64_t{(hash ^ hash >> 15U) * 0x85EB'CA6BU} * limit >> 32U;
}

}  // namespace

FlowNetwork::FlowNetwork(uint32_t vertex_count, std::span<const Edge> edges)
    : first_arc_(vertex_count + 1),
      arcs_(2 * edges.size()),
      open_heads_{std::vector<Vertex>(arcs_.size()), std::vector<Vertex>(arcs_.size())},
      supplies_(vertex_count),
      surplus_(vertex_count),
      surplus_signs_(vertex_count),
      vertex_order_(vertex_count),
      reached_(vertex_count + 2 * prefetch_distance + 1),
      unqueued_flags_(vertex_count + 1, 1),
      heights_(vertex_count + 1, unreached),
      relabel_amounts_(vertex_count),
      current_arcs_(vertex_count),
      next_active_(vertex_count) {
  unqueued_flags_.back() = 0;
  std::iota(vertex_order_.begin(), vertex_order_.end(), 0);
  order_indices_ = vertex_order_;
  for (const Edge& edge : edges) {
    ++first_arc_[edge.from];
    ++first_arc_[edge.to];
    if (edge.limit < 0) residual_highs_.resize(arcs_.size());
  }
  std::partial_sum(first_arc_.begin(), first_arc_.end(), first_arc_.begin());
  edge_arcs_.reserve(edges.size());
  for (const Edge& edge : edges) {
    const uint32_t arc = edge_arcs_.emplace_back(--first_arc_[edge.from]);
    const uint32_t reverse_arc = --first_arc_[edge.to];
    arcs_[arc] = {edge.to, reverse_arc};
    arcs_[reverse_arc] = {edge.from, arc};
    const Int128 limit = edge.limit < 0 ? unlimited : edge.limit;
    set_arc_residual(arc, limit - edge.flow);
    set_arc_residual(reverse_arc, (edge.one_way ? 0 : limit) + edge.flow);
    set_edge_enabled(arc, true);
    if (edge.flow == 0) continue;
    add_surplus(edge.from, -edge.flow);
    add_surplus(edge.to, edge.flow);
  }
}

inline void FlowNetwork::set_arc_residual(uint32_t arc, Int128 residual) {
  arcs_[arc].residual_low = static_cast<uint64_t>(residual);
  if (!residual_highs_.empty()) residual_highs_[arc] = static_cast<int64_t>(residual >> 64U);
}

// A surplus moves along an open arc, and a deficit along its reverse.
inline void FlowNetwork::set_arc_open(uint32_t arc, bool is_open) {
  const Vertex sentinel = get_full_region().end;
  get_open_heads(FlowDirection::downstream)[arc] = is_open ? arcs_[arc].head : sentinel;
  get_open_heads(FlowDirection::upstream)[arcs_[arc].reverse] = is_open ? get_arc_tail(arc) : sentinel;
}

inline void FlowNetwork::set_edge_enabled(uint32_t arc, bool is_enabled) {
  set_arc_open(arc, is_enabled && get_arc_residual(arc) != 0);
  set_arc_open(arcs_[arc].reverse, is_enabled && get_arc_residual(arcs_[arc].reverse) != 0);
}

FlowNetwork::Region FlowNetwork::split_region(Region& region, std::span<const Vertex> vertices) {
  const uint32_t begin = region.begin;
  for (const Vertex vertex : vertices) {
    const Vertex displaced = vertex_order_[region.begin++];
    std::swap(vertex_order_[order_indices_[vertex]], vertex_order_[order_indices_[displaced]]);
    std::swap(order_indices_[vertex], order_indices_[displaced]);
  }
  for (const Vertex vertex : vertices) {
    for (uint32_t arc = first_arc_[vertex]; arc < first_arc_[vertex + 1]; ++arc) {
      if (contains(region, arcs_[arc].head)) set_edge_enabled(disabled_arcs_.emplace_back(arc), false);
    }
  }
  return {begin, region.begin};
}

void FlowNetwork::merge_region(Region region) {
  // The disabled arcs of `region` are the most recent, interleaved with those that separate it from later
  // vertices.
  auto first = disabled_arcs_.end();
  while (first != disabled_arcs_.begin() && contains(region, get_arc_tail(first[-1]))) --first;
  const auto new_end = std::remove_if(first, disabled_arcs_.end(), [&](uint32_t arc) {
    if (contains(region, arcs_[arc].head)) set_edge_enabled(arc, true);
    return contains(region, arcs_[arc].head);
  });
  disabled_arcs_.erase(new_end, disabled_arcs_.end());
}

Int128 FlowNetwork::sum_excess(std::span<const Vertex> vertices, FlowDirection direction) const {
  Int128 total = 0;
  for (const Vertex vertex : vertices) total += get_excess(vertex, direction);
  return total;
}

void FlowNetwork::collect_excess_vertices() {
  for (auto& list : excess_vertices_) list.clear();
  for (const Vertex vertex : get_vertices(region_)) {
    if (surplus_signs_[vertex] != 0)
      get_excess_vertices(surplus_signs_[vertex] > 0 ? FlowDirection::downstream : FlowDirection::upstream)
          .push_back(vertex);
  }
}

std::span<const Vertex> FlowNetwork::route_flow(Region region, FlowDirection direction) {
  region_ = region;
  collect_excess_vertices();
  if (routing_tree_.route_excess(*this)) collect_excess_vertices();
  return route_excess(direction, true);
}

std::span<const Vertex> FlowNetwork::route_flow_from(std::span<const Vertex> start_vertices,
                                                     FlowDirection direction) {
  if (start_vertices.size() > get_full_region().size() / 64) return route_flow(get_full_region(), direction);
  region_ = get_full_region();
  get_excess_vertices(direction).assign(start_vertices.begin(), start_vertices.end());
  std::erase_if(get_excess_vertices(direction),
                [&](Vertex vertex) { return get_excess(vertex, direction) <= 0; });
  sort_unique(get_excess_vertices(direction));
  return route_excess(direction, false);
}

void FlowNetwork::probe_local_cut(Vertex start, FlowDirection direction, std::vector<Vertex>& cut_vertices) {
  constexpr size_t max_probe_vertex_count = 12;
  for (bool absorbing = true; absorbing && get_excess(start, direction) > 0; reset_search()) {
    const bool enclosed = search_breadth_first({&start, 1}, direction, max_probe_vertex_count);
    absorbing = enclosed && !first_active_.empty();
    if (enclosed && !absorbing)
      cut_vertices.insert(cut_vertices.end(), get_reached_vertices().begin(), get_reached_vertices().end());
    if (absorbing) {
      discharge_active_vertices(reverse_direction(direction), 0);
    } else {
      first_active_.clear();
    }
  }
}

// Matches surpluses with deficits in phases. Each phase searches from one side until it has found enough of
// the other, then routes that amount along shortest paths. The sides alternate unless one has far fewer
// vertices. A small change therefore stays local, and a large one takes a few dozen passes over the region.
std::span<const Vertex> FlowNetwork::route_excess(FlowDirection direction, bool both_collected) {
  blocked_vertices_.clear();
  size_t visited_count = 0;
  FlowDirection search_direction = direction;
  for (uint64_t phase = 0; !get_excess_vertices(direction).empty(); ++phase) {
    if (!both_collected && visited_count > region_.size() / 4) {
      collect_excess_vertices();
      both_collected = true;
    }
    const size_t source_count = get_excess_vertices(direction).size();
    const size_t target_count = get_excess_vertices(reverse_direction(direction)).size();
    const bool is_unbalanced =
        phase == 0 || source_count >= 4 * target_count || target_count >= 4 * source_count;
    search_direction = !both_collected               ? direction
                       : !is_unbalanced              ? reverse_direction(search_direction)
                       : target_count < source_count ? reverse_direction(direction)
                                                     : direction;
    std::vector<Vertex>& targets = get_excess_vertices(reverse_direction(search_direction));
    const bool exhausted = search_breadth_first(get_excess_vertices(search_direction), search_direction);
    std::erase_if(targets, [&](Vertex vertex) { return heights_[vertex] != unreached; });
    if (exhausted && search_direction != direction)
      blocked_vertices_.insert(blocked_vertices_.end(), targets.begin(), targets.end());
    if (exhausted || !both_collected) targets.clear();
    const bool found_target = !first_active_.empty();
    // The growing relabel limit degrades this to standard push-relabel if the phases converge slowly.
    discharge_active_vertices(reverse_direction(search_direction),
                              2 + std::min<uint64_t>(phase * phase / 32, region_.size()));
    targets.insert(targets.end(), stuck_vertices_.begin(), stuck_vertices_.end());
    std::ranges::copy_if(get_excess_vertices(search_direction), std::back_inserter(targets),
                         [&](Vertex vertex) { return get_excess(vertex, search_direction) < 0; });
    std::erase_if(get_excess_vertices(search_direction),
                  [&](Vertex vertex) { return get_excess(vertex, search_direction) <= 0; });
    visited_count += reached_count_;
    reset_search();
    if (!found_target) break;
  }
  blocked_vertices_.insert(blocked_vertices_.end(), get_excess_vertices(direction).begin(),
                           get_excess_vertices(direction).end());
  search_breadth_first(blocked_vertices_, direction);
  reset_search();
  return get_reached_vertices();
}

// Searches until the reached vertices can absorb the total excess of `roots`, and activates the absorbing
// vertices. Returns true if it visited every reachable vertex. It stops after `max_vertex_count` vertices, or
// at a vertex with more arcs than that.
bool FlowNetwork::search_breadth_first(std::span<const Vertex> roots, FlowDirection direction,
                                       size_t max_vertex_count) {
  Vertex* const queue = reached_.data();
  uint8_t* const unqueued_flags = unqueued_flags_.data();
  const uint32_t* const first_arc = first_arc_.data();
  const Vertex* const heads = get_open_heads(direction).data();
  const int8_t* const signs = surplus_signs_.data();
  uint32_t* const heights = heights_.data();
  const int absorbing_sign = get_excess_sign(reverse_direction(direction));
  size_t count = 0;
  for (const Vertex root : roots) unqueued_flags[queue[count++] = root] = 0;
  Int128 unmatched_excess = sum_excess(roots, direction);
  size_t queue_index = 0;
  bool is_stopped = false;
  for (uint32_t height = 0; queue_index < count && !is_stopped; ++height) {
    for (const size_t level_end = count; queue_index < level_end;) {
      const Vertex vertex = queue[queue_index++];
      __builtin_prefetch(heads + first_arc[queue[queue_index + prefetch_distance]]);
      __builtin_prefetch(first_arc + queue[queue_index + 2 * prefetch_distance]);
      heights[vertex] = height;
      if (signs[vertex] == absorbing_sign) [[unlikely]] {
        activate_vertex(vertex);
        unmatched_excess += get_excess(vertex, direction);
        is_stopped = unmatched_excess <= 0 && max_vertex_count == SIZE_MAX;
        if (is_stopped) break;
      }
      const std::span vertex_heads(heads + first_arc[vertex], heads + first_arc[vertex + 1]);
      is_stopped = std::max(count, vertex_heads.size()) > max_vertex_count;
      if (is_stopped) break;
      // Branchless, because whether a neighbour is queued already is unpredictable.
      for (const Vertex head : vertex_heads) {
        queue[count] = head;
        count += std::exchange(unqueued_flags[head], 0);
      }
    }
  }
  reached_count_ = queue_index;
  ++search_count_;
  fill_for_vertices<uint8_t>(unqueued_flags_, {queue, count}, 1);
  return !is_stopped;
}

void FlowNetwork::reset_search() {
  fill_for_vertices(heights_, get_reached_vertices(), unreached);
  for (const Vertex vertex : relabeled_vertices_) relabel_amounts_[vertex] = 0;
  relabeled_vertices_.clear();
  stuck_vertices_.clear();
}

inline void FlowNetwork::activate_vertex(Vertex vertex) {
  const uint32_t height = heights_[vertex];
  if (height >= first_active_.size()) first_active_.resize(height + 1, unreached);
  next_active_[vertex] = std::exchange(first_active_[height], vertex);
}

// g++ drops a call that only prefetches, unless it is inlined.
[[gnu::always_inline]] inline void FlowNetwork::prefetch_for_discharge(std::span<const Vertex> vertices,
                                                                       FlowDirection direction) {
  const Vertex* const heads = get_open_heads(direction).data();
  for (const Vertex vertex : vertices) {
    __builtin_prefetch(arcs_.data() + first_arc_[vertex]);
    __builtin_prefetch(heads + first_arc_[vertex]);
    __builtin_prefetch(&surplus_[vertex]);
  }
  for (const Vertex vertex : vertices) {
    const uint32_t end = std::min(first_arc_[vertex + 1], first_arc_[vertex] + max_low_degree);
    for (uint32_t arc = first_arc_[vertex]; arc < end; ++arc) {
      __builtin_prefetch(&arcs_[arcs_[arc].reverse]);
      __builtin_prefetch(&surplus_[arcs_[arc].head]);
      __builtin_prefetch(&heights_[arcs_[arc].head]);
    }
  }
}

// Discharges the highest vertices first, so that flow along a shared path is pushed once. They are taken in
// batches, so that their cache misses overlap.
void FlowNetwork::discharge_active_vertices(FlowDirection direction, uint32_t max_relabel) {
  std::array<Vertex, 64> buffer;
  while (!first_active_.empty()) {
    size_t batch_size = 0;
    Vertex& first = first_active_.back();
    for (; first != unreached && batch_size < buffer.size(); first = next_active_[first])
      buffer[batch_size++] = first;
    if (first == unreached) first_active_.pop_back();
    const std::span batch(buffer.data(), batch_size);
    if (batch.size() > 2) prefetch_for_discharge(batch, direction);
    for (const Vertex vertex : batch) discharge_vertex(vertex, direction, max_relabel);
  }
}

void FlowNetwork::push_flow(uint32_t arc, Int128 amount) {
  const uint32_t reverse_arc = arcs_[arc].reverse;
  const Int128 residual = get_arc_residual(arc);
  const Int128 reverse_residual = get_arc_residual(reverse_arc);
  set_arc_residual(arc, residual - amount);
  set_arc_residual(reverse_arc, reverse_residual + amount);
  if (residual == amount) set_arc_open(arc, false);
  if (reverse_residual == 0) set_arc_open(reverse_arc, true);
  add_surplus(arcs_[reverse_arc].head, -amount);
  add_surplus(arcs_[arc].head, amount);
}

// Pushes excess to lower neighbours. If excess remains, relabels `vertex`, by at most `max_relabel` in total.
inline void FlowNetwork::discharge_vertex(Vertex vertex, FlowDirection direction, uint32_t max_relabel) {
  Int128 remaining_excess = get_excess(vertex, direction);
  uint32_t min_height = unreached;
  const uint32_t begin = first_arc_[vertex];
  const uint32_t end = first_arc_[vertex + 1];
  const bool is_high_degree = end - begin > max_low_degree;
  // A fixed first choice would send flow along straight lines, which saturate together and rarely merge.
  uint32_t arc = is_high_degree ? std::max(begin, current_arcs_[vertex])
                                : begin + hash_to_range(vertex + (search_count_ << 20U), end - begin);
  for (uint32_t remaining_arc_count = end - begin; remaining_arc_count > 0;
       --remaining_arc_count, arc = arc + 1 < end ? arc + 1 : begin) {
    const Vertex next = get_open_heads(direction)[arc];
    const uint32_t height = heights_[next];
    if (height >= heights_[vertex]) {
      min_height = std::min(min_height, height);
      continue;
    }
    const uint32_t flow_arc = direction == FlowDirection::upstream ? arcs_[arc].reverse : arc;
    const Int128 amount = std::min(remaining_excess, get_arc_residual(flow_arc));
    const int8_t previous_sign = surplus_signs_[next];
    push_flow(flow_arc, amount);
    if (surplus_signs_[next] == get_excess_sign(direction) && previous_sign != get_excess_sign(direction) &&
        height > 0)
      activate_vertex(next);
    remaining_excess -= amount;
    if (remaining_excess > 0) continue;
    if (is_high_degree) current_arcs_[vertex] = arc;
    return;
  }
  if (min_height == unreached ||
      relabel_amounts_[vertex] + (min_height + 1 - heights_[vertex]) > max_relabel) {
    stuck_vertices_.push_back(vertex);
    return;
  }
  if (relabel_amounts_[vertex] == 0) relabeled_vertices_.push_back(vertex);
  relabel_amounts_[vertex] += min_height + 1 - heights_[vertex];
  heights_[vertex] = min_height + 1;
  activate_vertex(vertex);
}

}  // namespace millwright::power
