#include "power/node_selector.hpp"

namespace millwright::power {
namespace {

bool accepts_settings(const PowerSettings& settings, const PowerType& type, size_t node) {
  const NodeType node_type = type.nodes[node].spec.type;
  const bool has_priority = node_type == NodeType::producer || node_type == NodeType::consumer;
  const bool has_watts = (has_priority || node_type == NodeType::acceptor) && !type.is_controller_node(node);
  return (!settings.watts || has_watts) && (!settings.priority || has_priority) &&
         (!settings.stored || node_type == NodeType::battery);
}

std::string format_setting_names(const PowerSettings& settings) {
  std::vector<std::string_view> setting_names;
  if (settings.watts) setting_names.emplace_back("watts");
  if (settings.priority) setting_names.emplace_back("priority");
  if (settings.stored) setting_names.emplace_back("stored");
  return join(setting_names, " and ");
}

// Nodes defined in a list are all joined, so the first is sufficient. Named nodes may be unconnected, so
// several matches are ambiguous.
Result<FoundNode> require_single_node(std::span<const FoundNode> found) {
  if (found.size() == 1 || found[0].type->is_list) return found[0];
  std::vector<std::string_view> node_names;
  for (const FoundNode& node : found) node_names.emplace_back(node.get_definition().name);
  return fail<"ambiguous_node", "The block at {0} has several nodes; name one of {1}">(found[0].pos,
                                                                                       join(node_names));
}

}  // namespace

// Returns the nodes that match `ref`. On success the list is not empty.
Result<std::vector<FoundNode>> NodeSelector::find_candidate_nodes(NodeRef ref) const {
  std::vector<FoundNode> candidate_nodes;
  wiring_.for_each_node(ref.pos, [&](const FoundNode& found) { candidate_nodes.push_back(found); });
  if (candidate_nodes.empty()) {
    return fail<"no_node", "There is no power node at {0}; the block there is {1}">(
        ref.pos, wiring_.get_world().get_block_state(ref.pos).name);
  }
  if (ref.node.empty()) return candidate_nodes;
  if (const auto index = candidate_nodes[0].type->find_node(ref.node))
    return std::vector{candidate_nodes[*index]};
  std::vector<std::string_view> node_names;
  node_names.reserve(candidate_nodes.size());
  for (const FoundNode& found : candidate_nodes) node_names.emplace_back(found.get_definition().name);
  return add_suggestion(check_spelling(ref.node, node_names).get_suggestion(),
                        fail<"no_node.name", "The block at {0} has no node '{1}'; it has {2}">(
                            ref.pos, ref.node, join(node_names)));
}

Result<FoundNode> NodeSelector::find_node(NodeRef ref) const {
  return find_candidate_nodes(ref).map([](const auto& found) { return found.front(); });
}

Result<FoundNode> NodeSelector::find_consumer(NodeRef ref) const {
  return find_candidate_nodes(ref).and_then([&](const auto& candidate_nodes) -> Result<FoundNode> {
    for (const FoundNode& found : candidate_nodes) {
      if (found.get_definition().spec.type == NodeType::consumer) return found;
    }
    return fail<"no_node.consumer", "Node at {0} has type {1}; expected consumer">(
        ref.pos, candidate_nodes[0].get_definition().spec.type);
  });
}

Result<FoundNode> NodeSelector::find_link_endpoint(NodeRef ref) const {
  return find_candidate_nodes(ref).and_then([](std::vector<FoundNode> candidate_nodes) {
    if (candidate_nodes.size() > 1)
      std::erase_if(candidate_nodes,
                    [](const FoundNode& candidate) { return candidate.type->is_cell(candidate.index); });
    return require_single_node(candidate_nodes);
  });
}

Result<FoundNode> NodeSelector::find_node_for_settings(NodeRef ref, const PowerSettings& settings) const {
  auto candidate_nodes = find_candidate_nodes(ref);
  if (!candidate_nodes) return fail(candidate_nodes);
  std::erase_if(*candidate_nodes, [&](const FoundNode& found) {
    return !accepts_settings(settings, *found.type, found.index);
  });
  if (candidate_nodes->empty()) {
    return fail<"no_node.setting", "No matching node at {0} supports setting {1}">(
        ref.pos, format_setting_names(settings));
  }
  auto found = require_single_node(*candidate_nodes);
  if (found && settings.stored > found->get_definition().spec.capacity) {
    return fail<"invalid_value.capacity", "{0} J exceeds the capacity of {1} J">(
        as_joules(*settings.stored), as_joules(found->get_definition().spec.capacity));
  }
  return found;
}

}  // namespace millwright::power
