#pragma once

#include "multiblock/definition.hpp"

namespace millwright {

/// A set of multiblock definitions, indexed by the blocks that they use.
class MultiblockCatalog {
public:
  using ById = std::map<Id, std::shared_ptr<const MultiblockDefinition>>;

  explicit MultiblockCatalog(std::vector<std::shared_ptr<MultiblockDefinition>> definitions = {});

  const ById& get_all() const { return by_id_; }
  /// Returns null if `id` is unknown.
  const MultiblockDefinition* find(const Id& id) const;
  /// Fails with a spelling suggestion if `id` is unknown.
  Result<const MultiblockDefinition*> require_definition(const Id& id) const;
  /// The maximum side length over all definitions.
  int get_max_side_length() const { return max_side_length_; }
  /// Returns the definitions that may contain or be affected by `block`, sorted by rank.
  std::vector<const MultiblockDefinition*> find_definitions_using(const Id& block) const;

private:
  using DefinitionList = std::vector<const MultiblockDefinition*>;

  ById by_id_;
  int max_side_length_ = 0;
  HashMap<Id, DefinitionList> by_block_;
  HashMap<const Tag*, DefinitionList> by_tag_;
  /// Definitions with count constraints and a cell that may contain any block.
  DefinitionList wildcard_definitions_;
};

}  // namespace millwright
