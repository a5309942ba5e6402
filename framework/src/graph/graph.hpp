#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "graph/interleaved_search.hpp"
#include "graph/tier.hpp"

namespace millwright {

/// The connected components of an undirected graph, maintained incrementally.
///
/// Vertices that are connected within one section form a group, groups that are connected within one region
/// (16 sections a side) form a larger group, and those form components. A search or relabelling traverses
/// whole groups, so it visits vertices only in the edited sections. Sections affect only
/// performance: any two vertices can be linked. A graph without geometry can use a single section, in which
/// a merge or a split then visits each vertex of its smaller side.
///
/// Vertex and component ids are small integers, usable as vector indices. They are reused and depend on the
/// order of edits, as does the order of every returned list: neither may be saved or affect a result.
///
/// To maintain per-component data, mark the few vertices that contribute to it. Every edit returns its
/// merges and splits, with the marked vertices that changed component; those are always on the side with
/// fewer vertices, and the larger side keeps its id. For example:
///
///     if (const auto merge = graph.link(a, b)) {
///       for (const Graph::Vertex vertex : merge->marked)
///         move(graph.get_tag(vertex), merge->from, merge->to);
///     }
///
/// A vertex takes 20 bytes with up to two neighbours, and 44 with up to six.
class Graph {
public:
  using Vertex = uint32_t;
  using Component = uint32_t;
  static constexpr uint32_t none = graph::none;

  /// A transfer of vertices between components. After a merge, `from` no longer exists; after a split, `to`
  /// is new.
  struct Transfer {
    Component from;
    Component to;
    /// The marked vertices among those transferred.
    std::vector<Vertex> marked;
  };
  struct EraseResult {
    /// The components that lost all their vertices. Process these first, because `splits` may reuse their
    /// ids.
    std::vector<Component> removed_components;
    std::vector<Transfer> splits;
  };

  /// Adds a vertex in the section with the key `section`. It forms a new component, unless `adjacent_vertex`
  /// is given: then it is linked to that vertex and joins its component, which is faster than calling link.
  Vertex add_vertex(Pos section = {}, Vertex adjacent_vertex = none);
  /// Removes `vertices`, which must be distinct, with their edges and marks. The search for splits runs once
  /// per call, so remove all vertices of one edit in one call. Erased marked vertices are not reported.
  EraseResult erase(std::span<const Vertex> vertices);
  EraseResult erase(Vertex vertex) { return erase(std::span(&vertex, 1)); }

  /// Adds an edge, and returns the merge if it joined two components. Parallel edges are counted, so each
  /// needs its own unlink. Self-loops are ignored.
  std::optional<Transfer> link(Vertex a, Vertex b);
  /// Removes one edge, which must exist. Returns the split if no other path connects `a` and `b`.
  std::optional<Transfer> unlink(Vertex a, Vertex b);
  /// Removes `edges` with a single search, and returns the splits.
  std::vector<Transfer> unlink(std::span<const std::pair<Vertex, Vertex>> edges);

  /// Marks `vertex`, or changes its tag. `tag` is caller-defined, such as an index, and must not be `none`.
  void mark(Vertex vertex, uint32_t tag);
  void unmark(Vertex vertex);
  /// Returns `none` if `vertex` is not marked.
  uint32_t get_tag(Vertex vertex) const {
    const Index mark = tiers_[0].nodes[vertex].mark;
    return mark == none ? none : tiers_[0].marks[mark].tag;
  }
  /// Runs in time proportional to the number of marked vertices in `component`.
  std::vector<Vertex> get_marked_vertices(Component component) const;

  Component get_component(Vertex vertex) const {
    for (const graph::Tier& tier : tiers_) vertex = tier.nodes[vertex].group;
    return vertex;
  }
  uint32_t get_component_size(Component component) const { return tiers_.back().groups[component].size; }
  /// Returns each neighbour once, even with parallel edges. The result is valid until the next edit.
  std::span<const Vertex> get_neighbours(Vertex vertex) const { return tiers_[0].get_neighbours(vertex); }

  size_t get_vertex_count() const { return tiers_[0].nodes.size(); }
  size_t get_component_count() const { return tiers_.back().groups.size(); }
  /// Returns an exclusive upper bound of vertex ids.
  uint32_t get_vertex_limit() const { return tiers_[0].nodes.get_index_limit(); }
  /// Returns an exclusive upper bound of component ids. An unused id has size 0.
  uint32_t get_component_limit() const { return tiers_.back().groups.get_index_limit(); }

private:
  using Index = graph::Index;
  static constexpr size_t top_level = 2;

  Index add_group(size_t level, Pos cell);
  void erase_group(size_t level, Index group);
  void connect(size_t level, Index a, Index b);
  void disconnect(size_t level, Index a, Index b, bool may_split);
  void merge_groups(size_t level, Index a, Index b);
  void move_node(size_t level, Index node, Index to);
  void add_split_candidate(size_t level, Index node);
  std::vector<Transfer> split_disconnected_groups();
  void split_group(size_t level, std::span<const Index> seeds, std::vector<Transfer>& splits);
  void add_to_marked_list(size_t level, Index node);
  void remove_from_marked_list(size_t level, Index node);
  void collect_marked(size_t level, Index group, std::vector<Vertex>& result) const;

  /// The nodes of the first tier are the vertices, and the groups of the last tier are the components. Group
  /// n of one tier is node n of the next, which has an edge for each pair of neighbours in different groups.
  std::array<graph::Tier, top_level + 1> tiers_;
  /// For each tier, the nodes whose group may have become disconnected.
  std::array<std::vector<Index>, top_level + 1> split_candidates_;
  std::optional<Transfer> last_merge_;
  std::vector<Index> pending_nodes_;
  graph::InterleavedSearch search_;
};

}  // namespace millwright
