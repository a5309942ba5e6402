#include "graph/graph.hpp"

#include <utility>

namespace millwright {

using graph::Tier;

Graph::Vertex Graph::add_vertex(Pos section, Vertex adjacent_vertex) {
  const std::array<Pos, top_level + 1> cells{section, section >> 4, Pos{}};
  const Vertex vertex = tiers_[0].nodes.allocate();
  Index node = vertex;
  for (size_t level = 0; level <= top_level; ++level) {
    Tier& tier = tiers_[level];
    Index& group = tier.nodes[node].group;
    if (adjacent_vertex != none) {
      tier.add_edge(node, adjacent_vertex);
      adjacent_vertex = tier.nodes[adjacent_vertex].group;
      if (tier.groups[adjacent_vertex].cell == cells[level]) {
        group = adjacent_vertex;
        adjacent_vertex = none;
      }
    }
    if (group == none) group = add_group(level, cells[level]);
    ++tier.groups[group].size;
    node = group;
  }
  return vertex;
}

Graph::EraseResult Graph::erase(std::span<const Vertex> vertices) {
  EraseResult result;
  // A vertex that is already flagged is not added to the candidates, which excludes erased vertices from the
  // search.
  for (const Vertex vertex : vertices) tiers_[0].nodes[vertex].is_split_candidate = true;
  for (const Vertex vertex : vertices) {
    unmark(vertex);
    while (!get_neighbours(vertex).empty()) disconnect(0, vertex, get_neighbours(vertex).back(), true);
    Index group = tiers_[0].nodes[vertex].group;
    tiers_[0].nodes.erase(vertex);
    for (size_t level = 0; level <= top_level; ++level) {
      const Index parent_group = level < top_level ? tiers_[level + 1].nodes[group].group : none;
      if (--tiers_[level].groups[group].size == 0) {
        erase_group(level, group);
        if (level == top_level) result.removed_components.push_back(group);
      }
      group = parent_group;
    }
  }
  result.splits = split_disconnected_groups();
  return result;
}

std::optional<Graph::Transfer> Graph::link(Vertex a, Vertex b) {
  if (a != b) connect(0, a, b);
  return std::exchange(last_merge_, std::nullopt);
}

std::optional<Graph::Transfer> Graph::unlink(Vertex a, Vertex b) {
  auto splits = unlink(std::array{std::pair(a, b)});
  if (splits.empty()) return std::nullopt;
  return std::move(splits.front());
}

std::vector<Graph::Transfer> Graph::unlink(std::span<const std::pair<Vertex, Vertex>> edges) {
  for (const auto& [a, b] : edges) {
    if (a != b) disconnect(0, a, b, true);
  }
  return split_disconnected_groups();
}

void Graph::mark(Vertex vertex, uint32_t tag) {
  if (std::exchange(tiers_[0].get_or_create_mark(vertex).tag, tag) == none) add_to_marked_list(0, vertex);
}

void Graph::unmark(Vertex vertex) {
  if (get_tag(vertex) == none) return;
  tiers_[0].get_or_create_mark(vertex).tag = none;
  remove_from_marked_list(0, vertex);
}

std::vector<Graph::Vertex> Graph::get_marked_vertices(Component component) const {
  std::vector<Vertex> result;
  collect_marked(top_level, component, result);
  return result;
}

// A tier's groups and the next tier's nodes are allocated and erased together, so their indices match.
Graph::Index Graph::add_group(size_t level, Pos cell) {
  const Index group = tiers_[level].groups.allocate();
  tiers_[level].groups[group].cell = cell;
  if (level < top_level) tiers_[level + 1].nodes.allocate();
  return group;
}

void Graph::erase_group(size_t level, Index group) {
  tiers_[level].groups.erase(group);
  if (level < top_level) tiers_[level + 1].nodes.erase(group);
}

void Graph::connect(size_t level, Index a, Index b) {
  for (; tiers_[level].add_edge(a, b); ++level) {
    const Tier& tier = tiers_[level];
    const Index group_a = tier.nodes[a].group;
    const Index group_b = tier.nodes[b].group;
    if (group_a == group_b) return;
    if (tier.groups[group_a].cell == tier.groups[group_b].cell) return merge_groups(level, a, b);
    a = group_a;
    b = group_b;
  }
}

void Graph::disconnect(size_t level, Index a, Index b, bool may_split) {
  for (; tiers_[level].remove_edge(a, b); ++level) {
    const Index group_a = tiers_[level].nodes[a].group;
    const Index group_b = tiers_[level].nodes[b].group;
    if (group_a == group_b) {
      if (!may_split) return;
      add_split_candidate(level, a);
      add_split_candidate(level, b);
      return;
    }
    a = group_a;
    b = group_b;
  }
}

/// Merges the groups of `a` and `b`, which are in the same cell, and their parent groups in higher tiers.
void Graph::merge_groups(size_t level, Index a, Index b) {
  Tier& tier = tiers_[level];
  Index from = tier.nodes[a].group;
  Index to = tier.nodes[b].group;
  if (from == to) return;
  if (level < top_level) merge_groups(level + 1, from, to);
  if (tier.groups[from].size > tier.groups[to].size) {
    std::swap(from, to);
    std::swap(a, b);
  }
  if (level == top_level) last_merge_ = Transfer{from, to, get_marked_vertices(from)};

  // move_node relabels edges in the next tier without merging groups, so pending_nodes_ is not used
  // reentrantly.
  move_node(level, a, to);
  pending_nodes_.push_back(a);
  while (!pending_nodes_.empty()) {
    const Index node = pending_nodes_.back();
    pending_nodes_.pop_back();
    for (const Index next : tier.get_neighbours(node)) {
      if (tier.nodes[next].group != from) continue;
      move_node(level, next, to);
      pending_nodes_.push_back(next);
    }
  }
  erase_group(level, from);
}

/// Moves `node` to the group `to`, which has the same cell and parent group as its current group.
void Graph::move_node(size_t level, Index node, Index to) {
  Tier& tier = tiers_[level];
  const Index from = tier.nodes[node].group;
  const Tier::Group subtree = level > 0 ? tiers_[level - 1].groups[node] : Tier::Group{{}, 1, get_tag(node)};
  if (subtree.first_marked != none) remove_from_marked_list(level, node);
  tier.nodes[node].group = to;
  if (subtree.first_marked != none) add_to_marked_list(level, node);
  tier.groups[from].size -= subtree.size;
  tier.groups[to].size += subtree.size;
  if (level == top_level) return;
  for (const Index neighbour : tier.get_neighbours(node)) {
    const Index other = tier.nodes[neighbour].group;
    if (other == from || other == to) continue;
    connect(level + 1, to, other);
    disconnect(level + 1, from, other, false);
  }
}

void Graph::add_split_candidate(size_t level, Index node) {
  if (!tiers_[level].nodes[node].is_split_candidate) split_candidates_[level].push_back(node);
  tiers_[level].nodes[node].is_split_candidate = true;
}

/// Splits the groups that are no longer connected, from the lowest tier up.
std::vector<Graph::Transfer> Graph::split_disconnected_groups() {
  std::vector<Transfer> splits;
  for (size_t level = 0; level <= top_level; ++level) {
    Tier& tier = tiers_[level];
    std::vector<Index>& candidates = split_candidates_[level];
    const auto get_group = [&](Index node) { return tier.nodes[node].group; };
    // A candidate may have been erased, and its index reused, since it was added.
    std::erase_if(candidates, [&](Index node) {
      const bool stale = !tier.nodes[node].is_split_candidate;
      tier.nodes[node].is_split_candidate = false;
      return stale;
    });
    std::ranges::sort(candidates, {}, get_group);
    for (auto first = candidates.begin(); first != candidates.end();) {
      const auto last = std::find_if(first, candidates.end(),
                                     [&](Index node) { return get_group(node) != get_group(*first); });
      if (last - first > 1) split_group(level, {first, last}, splits);
      first = last;
    }
    candidates.clear();
  }
  for (Transfer& transfer : splits) transfer.marked = get_marked_vertices(transfer.to);
  return splits;
}

void Graph::split_group(size_t level, std::span<const Index> seeds, std::vector<Transfer>& splits) {
  Tier& tier = tiers_[level];
  const Index from = tier.nodes[seeds.front()].group;
  Index current_fragment = none;
  Index to = none;
  for (const auto [fragment, node] : search_.run(tier, level > 0 ? &tiers_[level - 1] : nullptr, seeds)) {
    if (std::exchange(current_fragment, fragment) != fragment) {
      to = add_group(level, tier.groups[from].cell);
      if (level == top_level) {
        splits.push_back({from, to});
      } else {
        tiers_[level + 1].nodes[to].group = tiers_[level + 1].nodes[from].group;
        add_split_candidate(level + 1, from);
        add_split_candidate(level + 1, to);
      }
    }
    move_node(level, node, to);
  }
}

void Graph::add_to_marked_list(size_t level, Index node) {
  for (; level <= top_level; ++level) {
    Tier& tier = tiers_[level];
    const Index group = tier.nodes[node].group;
    Tier::Mark& mark = tier.get_or_create_mark(node);
    mark.previous = none;
    mark.next = std::exchange(tier.groups[group].first_marked, node);
    if (mark.next != none) {
      tier.get_or_create_mark(mark.next).previous = node;
      return;
    }
    node = group;
  }
}

void Graph::remove_from_marked_list(size_t level, Index node) {
  for (; level <= top_level; ++level) {
    Tier& tier = tiers_[level];
    Tier::Node& entry = tier.nodes[node];
    const Tier::Mark mark = tier.marks[entry.mark];
    if (mark.tag == none) tier.marks.erase(std::exchange(entry.mark, none));
    Index& first = tier.groups[entry.group].first_marked;
    (first == node ? first : tier.get_or_create_mark(mark.previous).next) = mark.next;
    if (mark.next != none) tier.get_or_create_mark(mark.next).previous = mark.previous;
    if (first != none) return;
    node = entry.group;
  }
}

void Graph::collect_marked(size_t level, Index group, std::vector<Vertex>& result) const {
  const Tier& tier = tiers_[level];
  for (Index node = tier.groups[group].first_marked; node != none;
       node = tier.marks[tier.nodes[node].mark].next) {
    if (level == 0) {
      result.push_back(node);
    } else {
      collect_marked(level - 1, node, result);
    }
  }
}

}  // namespace millwright
