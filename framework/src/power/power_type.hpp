#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/field.hpp"
#include "core/orientation.hpp"
#include "millwright/types.hpp"
#include "power/node.hpp"

namespace millwright {

/// Watts taken from a stat of the formed structure that contains the block, or of that structure's assembly.
struct StatWatts {
  std::string key;
  bool is_assembly_stat = false;

  friend bool operator==(const StatWatts&, const StatWatts&) = default;
};

/// A watts field of a definition: a number, `{"stat": KEY}` or `{"assembly_stat": KEY}`.
struct WattsDefinition {
  Milliwatts fixed = 0;
  std::optional<StatWatts> stat;
};
/// Returns nullopt if `field` is absent or invalid.
std::optional<WattsDefinition> read_watts(const Field& field);

struct NodeDefinition {
  std::string name;
  NodeSpec spec;
  std::optional<StatWatts> stat;
  /// The capacity of each edge at its ports.
  std::optional<Milliwatts> limit;
  std::vector<Face> faces;
  /// The index of `name` among the sorted node names of the block.
  uint16_t rank = 0;

  friend bool operator==(const NodeDefinition&, const NodeDefinition&) = default;
};

/// An edge inside a block, between two of its nodes.
struct EdgeDefinition {
  size_t from;
  size_t to;
  EdgeSpec spec;

  friend bool operator==(const EdgeDefinition&, const EdgeDefinition&) = default;
};

inline constexpr std::array all_channels{Channel::equipment, Channel::lighting, Channel::environment};

struct LoadDefinition {
  Channel channel = Channel::equipment;
  Milliwatts idle = 0;
  Milliwatts active = 0;

  friend bool operator==(const LoadDefinition&, const LoadDefinition&) = default;
};

/// The `power`, `load` and `apc` sections of a block.
struct PowerType {
  static constexpr size_t max_nodes = 256;

  /// In definition order, followed by the two nodes of an area controller.
  std::vector<NodeDefinition> nodes;
  std::vector<EdgeDefinition> edges;
  /// Whether the nodes were defined as a list, and so are all joined.
  bool is_list = true;
  std::optional<LoadDefinition> load;
  /// The index of an area controller's consumer. The next node is its cell: a battery whose `max_output` is
  /// 0.
  std::optional<size_t> controller;
  /// The nodes that have a port on each face.
  EnumArray<Face, std::vector<uint16_t>> ports;

  std::optional<size_t> find_node(std::string_view name) const;
  /// Returns the index of the first node of `type`, excluding those of an area controller.
  std::optional<size_t> find_first_node(NodeType type) const;
  bool is_cell(size_t node) const { return controller && node == *controller + 1; }
  bool is_controller_node(size_t node) const { return controller && node >= *controller; }
  bool has_switch() const;
  bool has_stats() const;

  friend bool operator==(const PowerType&, const PowerType&) = default;
};

/// Keyed by block id.
struct PowerTypes : std::map<Id, PowerType> {};

/// Reads the three sections from the root of a block definition. Returns nullopt if all are absent.
std::optional<PowerType> read_power_type(const Field& root);

}  // namespace millwright
