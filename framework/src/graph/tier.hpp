#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/containers.hpp"
#include "core/pool.hpp"
#include "millwright/geometry.hpp"

namespace millwright::graph {

using Index = uint32_t;
inline constexpr Index none = UINT32_MAX;

/// One level of a Graph's hierarchy: nodes, their edges, and the groups that partition the nodes. Adding or
/// removing an edge takes constant time, regardless of the degree of its endpoints.
class Tier {
public:
  struct Node {
    /// `none` once the node is erased. InterleavedSearch temporarily overwrites it during a run.
    Index group = none;
    /// `none` unless the node is marked or contains marked vertices.
    Index mark = none;
    uint32_t degree : 31 = 0;
    /// Whether the node has lost a neighbour in its own group since the last check for splits.
    bool is_split_candidate : 1 = false;
    /// Up to two neighbours inline. For a higher degree, element 0 is the index of a SmallAdjacency or
    /// LargeAdjacency.
    std::array<Index, 2> adjacency{};
  };

  /// An entry in a group's doubly linked list of marked nodes.
  struct Mark {
    Index previous = none;
    Index next = none;
    uint32_t tag = none;
  };

  /// A set of nodes that are connected within one cell.
  struct Group {
    Pos cell;
    /// The total number of vertices in its nodes.
    uint32_t size = 0;
    Index first_marked = none;
  };

  /// Returns each neighbour once, even with parallel edges.
  std::span<const Index> get_neighbours(Index node) const {
    const Node& entry = nodes[node];
    if (entry.degree <= max_inline_degree) return {entry.adjacency.data(), entry.degree};
    if (entry.degree <= max_small_degree)
      return {small_adjacencies_[entry.adjacency[0]].data(), entry.degree};
    return large_adjacencies_[entry.adjacency[0]].neighbours;
  }
  bool is_adjacent(Index a, Index b) const { return find_slot(a, b) != none; }

  /// Returns whether this is the first edge between `a` and `b`.
  bool add_edge(Index a, Index b);
  /// Returns whether this was the last edge between `a` and `b`.
  bool remove_edge(Index a, Index b);

  Mark& get_or_create_mark(Index node) {
    Index& mark = nodes[node].mark;
    if (mark == none) mark = marks.allocate();
    return marks[mark];
  }

  Pool<Node> nodes;
  Pool<Mark> marks;
  Pool<Group> groups;

private:
  static constexpr uint32_t max_inline_degree = 2;
  /// Enough for the six faces of a block.
  static constexpr uint32_t max_small_degree = 6;

  using SmallAdjacency = std::array<Index, max_small_degree>;
  using SlotMap = HashMap<Index, uint32_t>;
  struct LargeAdjacency {
    std::vector<Index> neighbours;
    /// Maps each neighbour to its index in `neighbours`. Created when the degree is too high for a linear
    /// scan.
    std::unique_ptr<SlotMap> slots;
  };

  uint32_t find_slot(Index node, Index neighbour) const;
  void remove_from_large_adjacency(Node& node, uint32_t slot);
  void add_neighbour(Index node, Index neighbour);
  void remove_neighbour(Index node, Index neighbour);

  Pool<SmallAdjacency> small_adjacencies_;
  Pool<LargeAdjacency> large_adjacencies_;
  /// For each pair of nodes, the number of edges beyond the first.
  HashMap<uint64_t, uint32_t> parallel_edge_counts_;
};

}  // namespace millwright::graph
