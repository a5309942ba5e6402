#pragma once

#include <span>
#include <vector>

#include "graph/tier.hpp"

namespace millwright::graph {

/// Finds the connected fragments of a group after edges are removed. One breadth-first search starts from
/// each seed, and the searches advance round-robin, one edge at a time. Searches that meet are merged, and a
/// search whose queue is empty has found a complete fragment. The run ends when one search remains, so the
/// largest fragment is never fully explored, and a cut with a short alternative path ends as soon as that
/// path is found.
class InterleavedSearch {
public:
  /// A node that is not in the largest fragment. The nodes of one fragment are listed consecutively.
  struct DetachedNode {
    Index fragment;
    Index node;
  };

  /// `seeds` are distinct nodes of one group, with at least one in each fragment. `lower_tier` is the tier
  /// whose groups are these nodes, or null if they are vertices. The result is valid until the next run.
  std::span<const DetachedNode> run(Tier& tier, const Tier* lower_tier, std::span<const Index> seeds);

private:
  struct Visit {
    Index node;
    Index search;
    /// The next visit in the search's queue.
    Index next = none;
    uint32_t edges_followed = 0;
  };
  struct Search {
    /// The union-find parent: this search, or one that it was merged into.
    Index parent;
    Index head = none;
    Index tail = none;
    /// The total number of vertices in the nodes that it has visited.
    uint32_t vertex_count = 0;
  };

  void visit_node(Index node, Index search);
  void advance_search(Index search);
  void merge_searches(Index search, Index other);
  Index find_root(Index search);
  bool is_running(Index search) const { return searches_[search].head != none; }
  Index find_largest_fragment();

  Tier* tier_ = nullptr;
  const Tier* lower_tier_ = nullptr;
  Index group_ = none;
  std::vector<Visit> visits_;
  std::vector<Search> searches_;
  std::vector<Index> running_searches_;
  std::vector<DetachedNode> detached_nodes_;
};

}  // namespace millwright::graph
