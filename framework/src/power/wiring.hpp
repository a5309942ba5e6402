#pragma once

#include <memory>
#include <span>

#include "core/pos_map.hpp"
#include "millwright/power/grid.hpp"
#include "power/power_type.hpp"
#include "world/world.hpp"

namespace millwright {

/// The user-visible identifier of a node.
struct NodeName {
  Pos pos;
  std::string node;

  friend auto operator<=>(const NodeName&, const NodeName&) = default;
  friend size_t hash_value(const NodeName& name) { return boost::hash_value(std::tie(name.pos, name.node)); }
};

/// A resolved node. It is valid until the next edit or reload.
struct FoundNode {
  Pos pos;
  const PowerType* type;
  size_t index;
  PowerNode node;

  const NodeDefinition& get_definition() const { return type->nodes[index]; }
};

namespace power {

/// Maps blocks to the nodes of a grid, and connects those nodes through their ports.
class Wiring {
public:
  Wiring(const World& world, PowerGrid& grid) : world_(world), grid_(grid) {}

  const World& get_world() const { return world_; }
  const PowerTypes& get_types() const { return *types_; }
  /// Precondition: the blocks whose type differs have been removed.
  void set_types(std::shared_ptr<const PowerTypes> types);
  /// Call it when the StateIds have been renumbered.
  void reset_state_caches() { pinouts_.clear(); }
  /// Both return null if the block has no power type.
  const PowerType* find_type(StateId state) const { return get_pinout(state).type; }
  const PowerType* find_type(Pos pos) const { return find_type(world_.get(pos)); }
  /// Returns the blocks in `box` that have a power type and satisfy `predicate`. They are grouped by section,
  /// which minimizes the temporary components created by adding them.
  std::vector<PlacedBlock> find_blocks(const std::function<bool(StateId)>& predicate,
                                       const Box& box = world_bounds) const;

  /// Precondition: the block has nodes, and has not been added.
  void add_block(Pos pos, StateId state);
  /// `positions` must be distinct blocks that were added.
  void remove_blocks(std::span<const Pos> positions);
  void set_switch(Pos pos, bool on);

  /// Returns the nodes at `pos` in definition order, or an empty span. Valid until the next edit.
  std::span<const PowerNode> get_nodes(Pos pos) const;
  /// Calls `visit(const FoundNode&)` for each of those nodes.
  template <class Visitor>
  void for_each_node(Pos pos, Visitor&& visit) const {
    const auto nodes = get_nodes(pos);
    const PowerType* type = find_type(pos);
    for (size_t index = 0; index < nodes.size(); ++index) visit(FoundNode{pos, type, index, nodes[index]});
  }
  /// Returns no_power_node if the block at `pos` has no node named `name`.
  PowerNode find_node(Pos pos, std::string_view name) const;
  /// Returns the block's first node of `type`, excluding those of an area controller.
  std::optional<FoundNode> find_first_node(Pos pos, NodeType type) const;
  NodeName get_node_name(PowerNode node) const;

private:
  struct Pinout {
    bool initialized = false;
    const PowerType* type = nullptr;
    EnumArray<Direction, Face> faces{};
  };
  /// Additional state of a block with more than one node.
  struct MultiNodeBlock {
    std::vector<PowerNode> nodes;
    std::vector<PowerEdge> switches;
  };
  struct Contact {
    size_t node;
    PowerNode other;
    std::optional<Milliwatts> limit;
  };

  const Pinout& get_pinout(StateId state) const {
    return state < pinouts_.size() && pinouts_[state].initialized ? pinouts_[state]
                                                                  : initialize_pinout(state);
  }
  const Pinout& initialize_pinout(StateId state) const;
  SmallVector<Contact, 6> find_contacts(Pos pos, const Pinout& block_pinout) const;

  const World& world_;
  PowerGrid& grid_;
  std::shared_ptr<const PowerTypes> types_ = std::make_shared<PowerTypes>();
  mutable std::vector<Pinout> pinouts_;
  /// The only node of each block, or no_power_node for a MultiNodeBlock.
  PosMap<PowerNode> block_nodes_;
  HashMap<Pos, MultiNodeBlock> multi_node_blocks_;
};

}  // namespace power
}  // namespace millwright
