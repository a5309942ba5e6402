#include "store/pipe_graph.hpp"

namespace millwright {

std::optional<PipeGraph::NetworkId> PipeGraph::find_network(Pos pos) const {
  const Graph::Vertex* vertex = vertices_.find(pos);
  return vertex != nullptr ? std::optional(graph_.get_component(*vertex)) : std::nullopt;
}

std::vector<Pos> PipeGraph::list_terminals(NetworkId network) const {
  std::vector<Pos> terminals;
  for (const Graph::Vertex vertex : graph_.get_marked_vertices(network))
    terminals.push_back(positions_[vertex]);
  std::ranges::sort(terminals);
  return terminals;
}

void PipeGraph::update_pipes(std::span<const Pos> positions) {
  std::vector<Graph::Vertex> removed;
  for (const Pos pos : positions) {
    const Graph::Vertex* vertex = vertices_.find(pos);
    if (vertex == nullptr) continue;
    if (graph_.get_tag(*vertex) != Graph::none) invalidate_(graph_.get_component(*vertex));
    removed.push_back(*vertex);
    vertices_.erase(pos);
  }
  const Graph::EraseResult result = graph_.erase(removed);
  for (const NetworkId network : result.removed_components) invalidate_(network);
  for (const Graph::Transfer& split : result.splits) {
    if (!split.marked.empty()) invalidate_(split.from);
  }
  for (const Pos pos : positions) {
    if (const PipeType* type = find_type(world_.get(pos))) add_pipe(pos, *type);
  }
}

void PipeGraph::add_pipe(Pos pos, const PipeType& type) {
  Graph::Vertex vertex = Graph::none;
  for (const Direction side : all_directions) {
    const Graph::Vertex* neighbour = vertices_.find(pos + to_offset(side));
    if (neighbour == nullptr || !find_type(world_.get(pos + to_offset(side)))->connects_to(type)) continue;
    if (vertex == Graph::none) {
      vertex = graph_.add_vertex(Section::get_key(pos), *neighbour);
    } else if (const auto merge = graph_.link(vertex, *neighbour)) {
      invalidate_(merge->from);
      if (!merge->marked.empty()) invalidate_(merge->to);
    }
  }
  if (vertex == Graph::none) vertex = graph_.add_vertex(Section::get_key(pos));
  vertices_[pos] = vertex;
  positions_.resize(graph_.get_vertex_limit());
  positions_[vertex] = pos;
  update_terminal(pos);
}

void PipeGraph::update_terminal(Pos pos) {
  const Graph::Vertex* vertex = vertices_.find(pos);
  if (vertex == nullptr) return;
  const bool was_terminal = is_terminal(pos);
  const bool is_now_terminal =
      find_type(world_.get(pos))->extract || std::ranges::any_of(all_directions, [&](Direction side) {
        return blocks_.find_types(world_.get(pos + to_offset(side))) != nullptr;
      });
  if (is_now_terminal && !was_terminal) graph_.mark(*vertex, 0);
  if (was_terminal && !is_now_terminal) graph_.unmark(*vertex);
  if (is_now_terminal || was_terminal) invalidate_(graph_.get_component(*vertex));
}

void PipeGraph::clear() {
  graph_ = {};
  vertices_ = {};
  positions_ = {};
}

}  // namespace millwright
