#include "graph/graph.hpp"

#include <map>
#include <set>

#include <gmock/gmock.h>

#include "support/random.hpp"

namespace millwright {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;
using Vertex = Graph::Vertex;
using Edge = std::pair<Vertex, Vertex>;

/// Applies random edits to a Graph and to a reference edge list, and tracks marked vertices through the
/// reported transfers.
class GraphModelChecker {
public:
  GraphModelChecker(uint64_t seed, std::vector<Pos> sections)
      : random_(seed), sections_(std::move(sections)) {}

  void apply_random_edit(int link_percent) {
    if (vertices_.size() < 2 || random_.next_bool(vertices_.size() < 60 ? 35 : 3)) return add_random_vertex();
    if (random_.next_bool(link_percent)) return add_random_edge();
    switch (random_.next_int(0, 3)) {
      case 0: return erase_random_vertices();
      case 1: return toggle_mark();
      default: return remove_random_edges();
    }
  }

  void check_against_model() const {
    std::map<Vertex, std::set<Vertex>> adjacency;
    for (const auto& [a, b] : edges_) {
      if (a == b) continue;
      adjacency[a].insert(b);
      adjacency[b].insert(a);
    }
    std::set<Vertex> visited;
    std::set<Graph::Component> components;
    for (const Vertex start : vertices_) {
      ASSERT_TRUE(std::ranges::is_permutation(graph_.get_neighbours(start), adjacency[start]));
      if (!visited.insert(start).second) continue;
      std::vector<Vertex> reachable{start};
      for (size_t index = 0; index < reachable.size(); ++index) {
        for (const Vertex other : adjacency[reachable[index]]) {
          if (visited.insert(other).second) reachable.push_back(other);
        }
      }
      ASSERT_TRUE(components.insert(graph_.get_component(start)).second);
      check_component(reachable);
    }
    ASSERT_EQ(graph_.get_component_count(), components.size());
    ASSERT_EQ(graph_.get_vertex_count(), vertices_.size());
  }

private:
  void check_component(const std::vector<Vertex>& members) const {
    const auto component = graph_.get_component(members.front());
    std::vector<Vertex> marked;
    for (const Vertex vertex : members) {
      ASSERT_EQ(graph_.get_component(vertex), component);
      if (!tracked_components_.contains(vertex)) continue;
      ASSERT_EQ(tracked_components_.at(vertex), component);
      ASSERT_EQ(graph_.get_tag(vertex), vertex + 7);
      marked.push_back(vertex);
    }
    ASSERT_EQ(graph_.get_component_size(component), members.size());
    ASSERT_TRUE(std::ranges::is_permutation(graph_.get_marked_vertices(component), marked));
  }

  void add_random_vertex() {
    const Vertex adjacent_vertex =
        !vertices_.empty() && random_.next_bool(60) ? random_.choose(vertices_) : Graph::none;
    vertices_.push_back(graph_.add_vertex(random_.choose(sections_), adjacent_vertex));
    if (adjacent_vertex != Graph::none) edges_.emplace_back(vertices_.back(), adjacent_vertex);
  }

  void add_random_edge() {
    const bool duplicate_edge = !edges_.empty() && random_.next_bool(15);
    const auto [a, b] =
        duplicate_edge ? random_.choose(edges_) : Edge{random_.choose(vertices_), random_.choose(vertices_)};
    const auto before_a =
        std::pair(graph_.get_component(a), graph_.get_component_size(graph_.get_component(a)));
    const auto before_b =
        std::pair(graph_.get_component(b), graph_.get_component_size(graph_.get_component(b)));
    const uint32_t larger_size = std::max(before_a.second, before_b.second);
    edges_.emplace_back(a, b);
    const auto merge = graph_.link(a, b);
    ASSERT_EQ(merge.has_value(), before_a != before_b);
    if (!merge) return;
    ASSERT_THAT(std::pair(merge->to, larger_size), testing::AnyOf(before_a, before_b));
    apply_transfer(*merge);
  }

  void remove_random_edges() {
    random_.shuffle(edges_);
    const size_t count = std::min<size_t>(edges_.size(), random_.choose({1, 1, 1, 6}));
    apply_splits(graph_.unlink(std::span(edges_).last(count)));
    edges_.resize(edges_.size() - count);
  }

  void erase_random_vertices() {
    random_.shuffle(vertices_);
    const size_t count = std::min<size_t>(vertices_.size(), random_.choose({1, 1, 1, 1, 2, 12}));
    const auto erased_vertices = std::span(vertices_).last(count);
    std::set<Graph::Component> emptied_components;
    for (const Vertex vertex : erased_vertices) emptied_components.insert(graph_.get_component(vertex));
    for (const Vertex vertex : std::span(vertices_).first(vertices_.size() - count)) {
      emptied_components.erase(graph_.get_component(vertex));
    }
    const auto result = graph_.erase(erased_vertices);
    ASSERT_THAT(result.removed_components, UnorderedElementsAreArray(emptied_components));
    for (const Vertex vertex : erased_vertices) tracked_components_.erase(vertex);
    apply_splits(result.splits);
    std::erase_if(edges_, [&](Edge edge) {
      return contains(erased_vertices, edge.first) || contains(erased_vertices, edge.second);
    });
    vertices_.resize(vertices_.size() - count);
  }

  void toggle_mark() {
    const Vertex vertex = random_.choose(vertices_);
    if (tracked_components_.erase(vertex) > 0) return graph_.unmark(vertex);
    graph_.mark(vertex, vertex + 7);
    tracked_components_[vertex] = graph_.get_component(vertex);
  }

  void apply_splits(const std::vector<Graph::Transfer>& splits) {
    for (const auto& split : splits) {
      ASSERT_LE(graph_.get_component_size(split.to), graph_.get_component_size(split.from));
      apply_transfer(split);
    }
  }

  void apply_transfer(const Graph::Transfer& transfer) {
    for (const Vertex vertex : transfer.marked)
      ASSERT_EQ(std::exchange(tracked_components_.at(vertex), transfer.to), transfer.from);
  }

  Random random_;
  std::vector<Pos> sections_;
  Graph graph_;
  std::vector<Vertex> vertices_;
  std::vector<Edge> edges_;
  std::map<Vertex, Graph::Component> tracked_components_;
};

TEST(Graph, MatchesFloodFillUnderRandomEdits) {
  const std::vector<std::vector<Pos>> layouts{
      {{}},
      {{0, 0, 0}, {1, 0, 0}},
      {{0, 0, 0}, {1, 0, 0}, {16, 0, 0}, {17, 0, 0}},
      {{0, 0, 0}, {0, 1, 0}, {0, 2, 0}, {-1, 0, 0}, {-2, 0, 0}, {0, 0, 99}, {0, 0, 98}, {500, 0, 0}}};
  for (size_t seed = 0; seed < 48; ++seed) {
    GraphModelChecker checker(seed, layouts[seed % layouts.size()]);
    for (int iteration = 0; iteration < 500 && !HasFailure(); ++iteration) {
      checker.apply_random_edit(std::array{30, 55, 88}[seed % 3]);
      checker.check_against_model();
    }
    ASSERT_FALSE(HasFailure()) << "seed " << seed;
  }
}

TEST(Graph, SplittingLongPathTransfersOnlyMarksOfSmallerSide) {
  Graph graph;
  std::vector<Vertex> path{graph.add_vertex()};
  for (int x = 1; x < 200'000; ++x) path.push_back(graph.add_vertex({x / 16, 0, 0}, path.back()));
  graph.mark(path.front(), 0);
  graph.mark(path.back(), 1);
  const auto original_component = graph.get_component(path.front());

  const auto split = graph.unlink(path[100'003], path[100'004]);
  ASSERT_TRUE(split);
  EXPECT_EQ(graph.get_component(path.front()), original_component);
  EXPECT_EQ(graph.get_component_size(split->to), 99'996U);
  EXPECT_THAT(split->marked, ElementsAre(path.back()));

  EXPECT_THAT(graph.link(path.front(), path.back())->marked, ElementsAre(path.back()));
  EXPECT_FALSE(graph.link(path[100'003], path[100'004]));
  EXPECT_THAT(graph.erase(path[5]).splits, IsEmpty());
  EXPECT_EQ(graph.get_component_size(original_component), 199'999U);
}

TEST(Graph, HighDegreeVertexKeepsCorrectNeighbours) {
  Graph graph;
  const Vertex center = graph.add_vertex();
  std::vector<Vertex> leaves(50'000);
  for (int section_x = 0; Vertex & leaf : leaves) leaf = graph.add_vertex({section_x++, 0, 0}, center);
  Random(1).shuffle(leaves);
  while (leaves.size() > 100) {
    ASSERT_EQ(graph.get_component_size(graph.unlink(center, leaves.back())->to), 1U);
    leaves.pop_back();
  }
  EXPECT_THAT(leaves, UnorderedElementsAreArray(graph.get_neighbours(center)));
  EXPECT_EQ(graph.erase(center).splits.size(), 99U);
  EXPECT_EQ(graph.get_component_count(), 50'000U);
}

}  // namespace
}  // namespace millwright
