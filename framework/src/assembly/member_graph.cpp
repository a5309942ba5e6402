#include "assembly/member_graph.hpp"

namespace millwright::linking {
namespace {

/// A new member stores this many of its links, and also those that merge components.
constexpr size_t max_redundant_edges = 8;
constexpr uint32_t omitted_link_tag = 0;

}  // namespace

void MemberGraph::add_edge(Graph::Vertex a, Graph::Vertex b, Components& components) {
  if (const auto merge = graph_.link(a, b)) components.erase(merge->from);
}

void MemberGraph::add_member(Structure& member, Pos section, const LinkedMembers& neighbours,
                             Components& components) {
  const Graph::Vertex vertex =
      graph_.add_vertex(section, neighbours.empty() ? Graph::none : neighbours.back()->vertex);
  member.vertex = vertex;
  members_.resize(graph_.get_vertex_limit());
  members_[vertex] = &member;
  if (neighbours.empty()) components.emplace(graph_.get_component(vertex), vertex);
  // A spatial query usually lists the newest members last. Preferring them spreads the edges evenly.
  for (size_t index = 0; index + 1 < neighbours.size(); ++index) {
    const Graph::Vertex other = neighbours[index]->vertex;
    if (index + max_redundant_edges >= neighbours.size() || !is_same_component(vertex, other)) {
      add_edge(vertex, other, components);
    } else {
      graph_.mark(vertex, omitted_link_tag);
      graph_.mark(other, omitted_link_tag);
    }
  }
}

void MemberGraph::remove_member(Structure& member, const LinkQuery& find_linked_members,
                                Components& components) {
  const Graph::Component component = graph_.get_component(member.vertex);
  const auto adjacency = graph_.get_neighbours(member.vertex);
  const SmallVector<Graph::Vertex, max_redundant_edges> neighbours(adjacency.begin(), adjacency.end());
  const std::vector<Graph::Transfer> splits = graph_.erase(member.vertex).splits;
  components.erase(component);
  for (const Graph::Vertex neighbour : neighbours)
    components.try_emplace(graph_.get_component(neighbour), neighbour);
  if (splits.empty()) return;

  // The largest fragment keeps the component id. An omitted link to it is found from its other end.
  const Graph::Vertex largest_fragment = components.at(component);
  for (const Graph::Transfer& split : splits) {
    for (const Graph::Vertex vertex : split.marked) {
      if (is_same_component(vertex, largest_fragment)) continue;
      for (const Structure* other : find_linked_members(*members_[vertex])) {
        if (other != &member && !is_same_component(vertex, other->vertex))
          add_edge(vertex, other->vertex, components);
      }
    }
  }
}

std::vector<Structure*> MemberGraph::list_unreachable_members(const Structure& start,
                                                              const Components& components) const {
  std::vector<Structure*> unreachable;
  HashSet<Graph::Vertex> visited;
  const auto visit_vertex = [&](Graph::Vertex vertex) {
    if (visited.insert(vertex).second) unreachable.push_back(members_[vertex]);
  };
  for (const auto& [component, vertex] : components) {
    if (!is_same_component(vertex, start.vertex)) visit_vertex(vertex);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is read.
  for (size_t next = 0; next < unreachable.size(); ++next)
    std::ranges::for_each(graph_.get_neighbours(unreachable[next]->vertex), visit_vertex);
  std::ranges::sort(unreachable, {}, &Structure::id);
  return unreachable;
}

}  // namespace millwright::linking
