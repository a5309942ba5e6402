#include <algorithm>
#include <utility>
#include <vector>

#include "core/containers.hpp"
#include "power/allocation.hpp"

namespace millwright::power {
namespace {

// The vertex sets known to limit the flow, each with the additional demand that it can satisfy.
class Bottlenecks {
public:
  Bottlenecks(FlowNetwork& flow, Int128 total_supply)
      : flow_(flow), total_supply_(total_supply), list_heads_(flow.get_full_region().size()) {}

  /// Returns an upper bound on the additional demand that can be satisfied at `vertex`.
  Int128 get_capacity_bound(Vertex vertex) const {
    Int128 min_capacity = total_supply_;
    for (uint32_t member_index = list_heads_[vertex]; member_index != 0;
         member_index = members_[member_index].next) {
      min_capacity = std::min(min_capacity, remaining_capacities_[members_[member_index].bottleneck]);
    }
    return min_capacity;
  }

  void add_demand(Vertex vertex, Milliwatts amount) {
    flow_.add_supply(vertex, -amount);
    total_supply_ -= amount;
    for (uint32_t member_index = list_heads_[vertex]; member_index != 0;
         member_index = members_[member_index].next) {
      remaining_capacities_[members_[member_index].bottleneck] -= amount;
    }
  }

  /// Every edge into `deficit_vertices` is saturated, so each of its connected components is a bottleneck.
  void add_from_cut(std::span<const Vertex> deficit_vertices) {
    pending_.resize(list_heads_.size());
    for (const Vertex vertex : deficit_vertices) pending_[vertex] = 1;
    std::vector<Vertex> stack;
    const auto visit_vertex = [&](Vertex vertex) {
      if (pending_[vertex] != 0) stack.push_back(vertex);
      pending_[vertex] = 0;
    };
    for (const Vertex start : deficit_vertices) {
      visit_vertex(start);
      if (!stack.empty()) remaining_capacities_.push_back(0);
      while (!stack.empty()) {
        const Vertex vertex = stack.back();
        stack.pop_back();
        remaining_capacities_.back() += flow_.get_surplus(vertex);
        add_to_last_bottleneck(vertex);
        flow_.for_each_neighbour(vertex, visit_vertex);
      }
    }
  }

  /// Finds surplus enclosed by small local cuts, which makes all other vertices one bottleneck. Returns true
  /// if that bottleneck has a deficit. This avoids routing the full network to obtain the same result.
  bool add_from_local_cuts(std::span<const Claim> claims) {
    std::vector<Vertex> cut_vertices;
    for (const Vertex vertex : flow_.get_vertices(flow_.get_full_region())) {
      if (flow_.get_surplus(vertex) > 0)
        flow_.probe_local_cut(vertex, FlowDirection::downstream, cut_vertices);
    }
    sort_unique(cut_vertices);
    Int128 capacity = total_supply_;
    for (const Vertex vertex : cut_vertices) capacity -= flow_.get_surplus(vertex);
    if (capacity >= 0) return false;
    remaining_capacities_.push_back(capacity);
    for (const Claim& claim : claims) {
      if (list_heads_[claim.vertex] == 0 && !std::ranges::binary_search(cut_vertices, claim.vertex))
        add_to_last_bottleneck(claim.vertex);
    }
    return true;
  }

private:
  void add_to_last_bottleneck(Vertex vertex) {
    members_.push_back({static_cast<uint32_t>(remaining_capacities_.size() - 1), list_heads_[vertex]});
    list_heads_[vertex] = members_.size() - 1;
  }

  struct Member {
    uint32_t bottleneck;
    uint32_t next;
  };

  FlowNetwork& flow_;
  Int128 total_supply_;
  std::vector<Int128> remaining_capacities_;
  /// For each vertex, the index in members_ of its first membership. Index 0 terminates a list.
  std::vector<uint32_t> list_heads_;
  std::vector<Member> members_{1};
  std::vector<uint8_t> pending_;
};

}  // namespace

// Admits claims in batches, rejecting those that exceed the remaining capacity of a known bottleneck. A
// feasible batch is correct, because each rejection was proved. An infeasible batch reveals more bottlenecks.
Int128 admit_in_order(FlowNetwork& flow, std::span<Claim> claims, Int128 total_supply) {
  Bottlenecks bottlenecks(flow, total_supply);
  const std::span<const Vertex> all_vertices = flow.get_vertices(flow.get_full_region());
  std::vector<Vertex> demand_vertices(all_vertices.begin(), all_vertices.end());
  Int128 margin = FlowNetwork::unlimited;
  bool is_first_batch = true;
  for (size_t batch_size = claims.size(); !claims.empty();) {
    size_t tried_count = 0;
    size_t admitted_count = 0;
    for (; tried_count < claims.size() && admitted_count < batch_size; ++tried_count) {
      Claim& claim = claims[tried_count];
      const Int128 shortfall = claim.max_share - bottlenecks.get_capacity_bound(claim.vertex);
      claim.share = shortfall > 0 ? 0 : claim.max_share;
      if (shortfall > 0) margin = std::min(margin, shortfall - 1);
      if (claim.share == 0) continue;
      bottlenecks.add_demand(claim.vertex, claim.share);
      if (demand_vertices.empty() || demand_vertices.back() != claim.vertex)
        demand_vertices.push_back(claim.vertex);
      ++admitted_count;
    }
    const auto revert_batch = [&] {
      for (const Claim& claim : claims.first(tried_count)) bottlenecks.add_demand(claim.vertex, -claim.share);
    };
    if (std::exchange(is_first_batch, false) && bottlenecks.add_from_local_cuts(claims)) {
      revert_batch();
      continue;
    }
    const std::span<const Vertex> deficit_vertices =
        flow.route_flow_from(demand_vertices, FlowDirection::upstream);
    demand_vertices.assign(deficit_vertices.begin(), deficit_vertices.end());
    if (deficit_vertices.empty()) {
      claims = claims.subspan(tried_count);
      batch_size = std::min(2 * batch_size, claims.size());
      continue;
    }
    bottlenecks.add_from_cut(deficit_vertices);
    revert_batch();
    batch_size = (admitted_count + 1) / 2;
  }
  return margin;
}

}  // namespace millwright::power
