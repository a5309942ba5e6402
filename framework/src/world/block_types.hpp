#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/field.hpp"
#include "world/block.hpp"

namespace millwright {

/// The part of a block definition that all systems share. Each system stores its own fields separately.
struct BlockType {
  /// The allowed values of each property. The first value is the default.
  std::map<std::string, std::vector<std::string>, std::less<>> properties;
  /// Whether the block links assembly members in `port_link` connections.
  bool port = false;
  /// The display colour for viewers, verbatim from the definition.
  std::string color;
};

/// Reads `properties`, `port` and `color`. The caller checks for unknown fields.
BlockType read_block_type(const Field& root);

/// The registry of block types. Once a namespace other than `minecraft` defines a block, undefined ids in
/// that namespace are rejected, unless the namespace is declared open.
class BlockTypes {
public:
  void add(const Id& id, BlockType type);
  /// Allows undefined blocks in `name_space`. Call it after the last `add`.
  void open_namespace(const std::string& name_space) { closed_namespaces_.erase(name_space); }

  /// Returns null for a plain block.
  const BlockType* find(const Id& id) const;
  const std::map<Id, BlockType>& get_all() const { return types_; }

  /// Checks that `block` exists and that its properties are allowed.
  Result<> validate(const Block& block) const;
  /// Returns the default value of `property`, or nullopt if it has none. `type` may be null.
  static std::optional<std::string_view> find_default_value(const BlockType* type, std::string_view property);

private:
  std::map<Id, BlockType> types_;
  std::set<std::string, std::less<>> closed_namespaces_;
};

/// Reads a property value from a string (case-insensitive), a boolean or an integer.
std::optional<std::string> read_property_value(const Field& field);

}  // namespace millwright
