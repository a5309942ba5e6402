#include "graph/tier.hpp"

#include <utility>

namespace millwright::graph {
namespace {

constexpr size_t max_linear_scan_degree = 64;

uint64_t make_pair_key(Index a, Index b) {
  return uint64_t{std::min(a, b)} << 32U | std::max(a, b);
}

}  // namespace

bool Tier::add_edge(Index a, Index b) {
  if (is_adjacent(a, b)) {
    ++parallel_edge_counts_[make_pair_key(a, b)];
    return false;
  }
  add_neighbour(a, b);
  add_neighbour(b, a);
  return true;
}

bool Tier::remove_edge(Index a, Index b) {
  if (const auto it = parallel_edge_counts_.find(make_pair_key(a, b)); it != parallel_edge_counts_.end()) {
    if (--it->second == 0) parallel_edge_counts_.erase(it);
    return false;
  }
  remove_neighbour(a, b);
  remove_neighbour(b, a);
  return true;
}

uint32_t Tier::find_slot(Index node, Index neighbour) const {
  const auto neighbours = get_neighbours(node);
  if (neighbours.size() > max_linear_scan_degree) {
    const uint32_t* slot = find_or_null(*large_adjacencies_[nodes[node].adjacency[0]].slots, neighbour);
    return slot != nullptr ? *slot : none;
  }
  for (uint32_t slot = 0; slot < neighbours.size(); ++slot) {
    if (neighbours[slot] == neighbour) return slot;
  }
  return none;
}

void Tier::add_neighbour(Index node, Index neighbour) {
  Node& entry = nodes[node];
  const uint32_t slot = entry.degree++;
  if (slot == max_inline_degree) {
    const Index small_index = small_adjacencies_.allocate();
    std::ranges::copy(entry.adjacency, small_adjacencies_[small_index].begin());
    entry.adjacency[0] = small_index;
  }
  if (slot < max_small_degree) {
    (slot < max_inline_degree ? entry.adjacency[slot] : small_adjacencies_[entry.adjacency[0]][slot]) =
        neighbour;
    return;
  }
  if (slot == max_small_degree) {
    const Index small_index = std::exchange(entry.adjacency[0], large_adjacencies_.allocate());
    large_adjacencies_[entry.adjacency[0]].neighbours.reserve(2 * max_small_degree + 2);
    large_adjacencies_[entry.adjacency[0]].neighbours.assign(small_adjacencies_[small_index].begin(),
                                                             small_adjacencies_[small_index].end());
    small_adjacencies_.erase(small_index);
  }
  LargeAdjacency& large_list = large_adjacencies_[entry.adjacency[0]];
  large_list.neighbours.push_back(neighbour);
  if (large_list.slots) {
    large_list.slots->emplace(neighbour, slot);
  } else if (entry.degree > max_linear_scan_degree) {
    large_list.slots = std::make_unique<SlotMap>();
    for (uint32_t index = 0; index < entry.degree; ++index)
      large_list.slots->emplace(large_list.neighbours[index], index);
  }
}

void Tier::remove_neighbour(Index node, Index neighbour) {
  const uint32_t slot = find_slot(node, neighbour);
  Node& entry = nodes[node];
  const uint32_t last = --entry.degree;
  if (last >= max_small_degree) return remove_from_large_adjacency(entry, slot);
  if (last < max_inline_degree) {
    entry.adjacency[slot] = entry.adjacency[last];
    return;
  }
  const Index list_index = entry.adjacency[0];
  SmallAdjacency& small_list = small_adjacencies_[list_index];
  small_list[slot] = small_list[last];
  if (last > max_inline_degree) return;
  entry.adjacency = {small_list[0], small_list[1]};
  small_adjacencies_.erase(list_index);
}

void Tier::remove_from_large_adjacency(Node& node, uint32_t slot) {
  const Index list_index = node.adjacency[0];
  LargeAdjacency& large_list = large_adjacencies_[list_index];
  if (large_list.slots) {
    (*large_list.slots)[large_list.neighbours.back()] = slot;
    large_list.slots->erase(large_list.neighbours[slot]);
  }
  large_list.neighbours[slot] = large_list.neighbours.back();
  large_list.neighbours.pop_back();
  if (node.degree > max_small_degree) return;
  node.adjacency[0] = small_adjacencies_.allocate();
  std::ranges::copy(large_list.neighbours, small_adjacencies_[node.adjacency[0]].begin());
  large_adjacencies_.erase(list_index);
}

}  // namespace millwright::graph
