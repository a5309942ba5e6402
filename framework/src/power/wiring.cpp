#include "power/wiring.hpp"

#include <cassert>

namespace millwright::power {

void Wiring::set_types(std::shared_ptr<const PowerTypes> types) {
  types_ = std::move(types);
  pinouts_.clear();
}

const Wiring::Pinout& Wiring::initialize_pinout(StateId state) const {
  if (state >= pinouts_.size()) pinouts_.resize(world_.get_states().size());
  Pinout& pinout = pinouts_[state];
  pinout.initialized = true;
  const BlockState& block = world_.get_states()[state];
  pinout.type = find_or_null(*types_, block.block.id);
  const Orientation orientation = Orientation::from_facing(block.facing);
  for (uint8_t face = 0; face < 6; ++face) {
    pinout.faces[orientation.apply(Face{face})] = Face{face};
  }
  return pinout;
}

std::vector<PlacedBlock> Wiring::find_blocks(const std::function<bool(StateId)>& predicate,
                                             const Box& box) const {
  std::vector<PlacedBlock> blocks;
  for (const Pos key : world_.get_section_keys(box)) {
    world_.for_each_matching_block(
        Section::get_bounds(key).intersect(box),
        [&](StateId state) { return find_type(state) != nullptr && predicate(state); },
        [&](Pos pos, StateId state) {
          blocks.push_back({pos, state});
        });
  }
  return blocks;
}

SmallVector<Wiring::Contact, 6> Wiring::find_contacts(Pos pos, const Pinout& block_pinout) const {
  const auto get_ports = [](const Pinout& pinout, Direction side) -> const std::vector<uint16_t>& {
    return pinout.type->ports[pinout.faces[side]];
  };
  SmallVector<Contact, 6> found;
  for (const Direction side : all_directions) {
    const Pos neighbour_pos = pos + to_offset(side);
    if (get_ports(block_pinout, side).empty()) continue;
    const auto neighbour_nodes = get_nodes(neighbour_pos);
    if (neighbour_nodes.empty()) continue;
    const Pinout& neighbour_pinout = get_pinout(world_.get(neighbour_pos));
    for (const uint16_t neighbour_index : get_ports(neighbour_pinout, get_opposite(side))) {
      const PowerNode node = neighbour_nodes[neighbour_index];
      const auto& neighbour_limit = neighbour_pinout.type->nodes[neighbour_index].limit;
      for (const uint16_t node_index : get_ports(block_pinout, side)) {
        const auto& node_limit = block_pinout.type->nodes[node_index].limit;
        const bool is_node_limit_lower = node_limit && (!neighbour_limit || node_limit < neighbour_limit);
        found.push_back({node_index, node, is_node_limit_lower ? node_limit : neighbour_limit});
      }
    }
  }
  return found;
}

void Wiring::add_block(Pos pos, StateId state) {
  const Pinout block_pinout = get_pinout(state);
  const PowerType& type = *block_pinout.type;
  assert(!type.nodes.empty() && !block_nodes_.contains(pos));
  auto block_contacts = find_contacts(pos, block_pinout);
  SmallVector<PowerNode, 2> nodes;
  for (const NodeDefinition& node : type.nodes) {
    PowerNode neighbour = type.is_list && !nodes.empty() ? nodes.back() : no_power_node;
    const auto plain_contact = std::ranges::find_if(block_contacts, [&](const Contact& contact) {
      return contact.node == nodes.size() && !contact.limit;
    });
    if (neighbour == no_power_node && plain_contact != block_contacts.end()) {
      neighbour = plain_contact->other;
      block_contacts.erase(plain_contact);
    }
    nodes.push_back(grid_.add(node.spec, {pos, node.rank}, neighbour));
  }
  for (const auto& [node, other, limit] : block_contacts) {
    if (limit) {
      grid_.connect(nodes[node], other, {limit});
    } else {
      grid_.join(nodes[node], other);
    }
  }
  block_nodes_[pos] = nodes.size() == 1 ? nodes.front() : no_power_node;
  if (nodes.size() == 1) return;

  MultiNodeBlock& multi_node_block = multi_node_blocks_[pos] = {{nodes.begin(), nodes.end()}};
  for (const auto& [from, to, spec] : type.edges) {
    if (spec.is_plain()) {
      grid_.join(nodes[from], nodes[to]);
      continue;
    }
    const PowerEdge edge = grid_.connect(nodes[from], nodes[to], spec);
    if (spec.is_switch) multi_node_block.switches.push_back(edge);
  }
}

void Wiring::remove_blocks(std::span<const Pos> positions) {
  std::vector<PowerNode> removed;
  for (const Pos pos : positions) {
    const auto block_nodes = get_nodes(pos);
    assert(!block_nodes.empty());
    removed.insert(removed.end(), block_nodes.begin(), block_nodes.end());
    if (block_nodes.size() > 1) multi_node_blocks_.erase(pos);
    block_nodes_.erase(pos);
  }
  if (!removed.empty()) grid_.remove(removed);
}

std::span<const PowerNode> Wiring::get_nodes(Pos pos) const {
  const PowerNode* single_node = block_nodes_.find(pos);
  if (single_node == nullptr) return {};
  if (*single_node != no_power_node) return {single_node, 1};
  return multi_node_blocks_.at(pos).nodes;
}

NodeName Wiring::get_node_name(PowerNode node) const {
  const Pos pos = grid_.get_pos(node);
  const auto block_nodes = get_nodes(pos);
  return {pos, find_type(pos)->nodes[std::ranges::find(block_nodes, node) - block_nodes.begin()].name};
}

PowerNode Wiring::find_node(Pos pos, std::string_view name) const {
  const auto index = block_nodes_.find(pos) != nullptr ? find_type(pos)->find_node(name) : std::nullopt;
  return index ? get_nodes(pos)[*index] : no_power_node;
}

std::optional<FoundNode> Wiring::find_first_node(Pos pos, NodeType type) const {
  const PowerType* block = find_type(pos);
  const auto index = block != nullptr ? block->find_first_node(type) : std::nullopt;
  if (!index) return std::nullopt;
  return FoundNode{pos, block, *index, get_nodes(pos)[*index]};
}

void Wiring::set_switch(Pos pos, bool on) {
  const MultiNodeBlock* multi_node_block = find_or_null(multi_node_blocks_, pos);
  if (multi_node_block == nullptr) return;
  for (const PowerEdge edge : multi_node_block->switches) grid_.set_switch(edge, on);
}

}  // namespace millwright::power
