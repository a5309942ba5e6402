#pragma once

#include "graph/graph.hpp"
#include "store/store_blocks.hpp"

namespace millwright {

/// Tracks which pipes are connected. A terminal is a pipe that is an extractor or touches a store.
class PipeGraph {
public:
  using NetworkId = Graph::Component;
  /// Called before the id of a network is reused, and when its terminals may have changed.
  using Invalidator = std::function<void(NetworkId)>;

  /// `world` and `blocks` must outlive this object.
  PipeGraph(const World& world, const StoreBlocks& blocks, Invalidator invalidate)
      : world_(world), blocks_(blocks), invalidate_(std::move(invalidate)) {}

  /// Returns null if `state` is not a pipe under the current definitions.
  const PipeType* find_type(StateId state) const { return blocks_.find_pipe_type(state); }
  bool empty() const { return vertices_.size() == 0; }
  /// Returns nullopt if there is no pipe at `pos`.
  std::optional<NetworkId> find_network(Pos pos) const;
  size_t get_pipe_count(NetworkId network) const { return graph_.get_component_size(network); }
  bool is_terminal(Pos pos) const {
    const Graph::Vertex* vertex = vertices_.find(pos);
    return vertex != nullptr && graph_.get_tag(*vertex) != Graph::none;
  }
  /// Sorted.
  std::vector<Pos> list_terminals(NetworkId network) const;

  /// Removes the pipes at the distinct `positions`, and adds those that the world now has there.
  void update_pipes(std::span<const Pos> positions);
  /// Call it when the stores that the pipe at `pos` touches may have changed. There need not be a pipe.
  void update_terminal(Pos pos);
  /// Removes every pipe, and calls no invalidator.
  void clear();

private:
  void add_pipe(Pos pos, const PipeType& type);

  const World& world_;
  const StoreBlocks& blocks_;
  Invalidator invalidate_;
  Graph graph_;
  PosMap<Graph::Vertex> vertices_;
  /// By vertex.
  std::vector<Pos> positions_;
};

}  // namespace millwright
