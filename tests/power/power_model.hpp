#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "power/node.hpp"

namespace millwright {

/// A reference implementation of a tick: it allocates one milliwatt at a time and computes a new maximum flow
/// for each feasibility check.
struct PowerModel {
  struct Node {
    NodeSpec spec;
    NodeLocation location;
    Energy stored = 0;
    Milliwatts feed = 0;
    Milliwatts drain = 0;
    /// The maximum that its callback accepts, if it has a callback.
    std::optional<Milliwatts> max_accepted;

    Milliwatts flow = 0;
    bool powered = false;
    Milliwatts fed = 0;
    Milliwatts drained = 0;
  };
  struct Edge {
    size_t from;
    size_t to;
    EdgeSpec spec;
    bool on = false;
  };

  void tick();

  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

}  // namespace millwright
