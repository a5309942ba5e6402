#pragma once

#include "power/wiring.hpp"

namespace millwright {

/// A command's reference to a node. An empty `node` selects the first node that the command applies to.
struct NodeRef {
  Pos pos;
  std::string_view node = {};
};

/// The settings of `power set`. An empty field leaves its setting unchanged.
struct PowerSettings {
  std::optional<Milliwatts> watts;
  std::optional<int32_t> priority;
  std::optional<Energy> stored;
  std::optional<Milliwatts> idle;
  std::optional<Milliwatts> active;
};

namespace power {

/// Resolves the NodeRef of a command, or reports why no node or more than one matches.
class NodeSelector {
public:
  explicit NodeSelector(const Wiring& wiring) : wiring_(wiring) {}

  Result<FoundNode> find_node(NodeRef ref) const;
  Result<FoundNode> find_consumer(NodeRef ref) const;
  Result<FoundNode> find_link_endpoint(NodeRef ref) const;
  /// Finds a node that supports the `watts`, `priority` and `stored` of `settings`.
  Result<FoundNode> find_node_for_settings(NodeRef ref, const PowerSettings& settings) const;

private:
  Result<std::vector<FoundNode>> find_candidate_nodes(NodeRef ref) const;

  const Wiring& wiring_;
};

}  // namespace power
}  // namespace millwright
