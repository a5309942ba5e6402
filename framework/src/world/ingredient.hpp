#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "world/block_states.hpp"
#include "world/directional_properties.hpp"
#include "world/tag_registry.hpp"

namespace millwright {

/// A block predicate: the alternatives accepted in one cell of a pattern, or by a command's filter.
class Ingredient {
public:
  /// Matches `block`, `tag`, or any block if neither is set. Unlisted properties may have any value.
  struct Alternative {
    std::optional<Id> block;
    std::shared_ptr<const Tag> tag;
    Properties properties;
    /// Further properties that a block gets when it is placed. Matching ignores them.
    Properties placement_properties;
    /// The properties that stay as written, because the block's definition lacks their transformed forms.
    std::vector<std::string> fixed_properties;

    PropertyView transform(PropertyView property, const Orientation& orientation) const;
    /// Returns the block `id` with all properties transformed by `orientation`, without the placement
    /// properties that `types` does not allow for it.
    Block create_block(const Id& id, const Orientation& orientation, const BlockTypes& types) const;
  };

  Ingredient() = default;
  explicit Ingredient(std::vector<Alternative> alternatives) : alternatives_(std::move(alternatives)) {}

  /// `orientation` is applied to the expected values of directional properties.
  bool accepts(const BlockState& state, const Orientation& orientation = {}) const;
  bool accepts_any_block() const;
  bool accepts_air() const;
  /// Returns whether the ingredient requires the same property values under orientations `a` and `b`.
  bool is_equivalent_under(const Orientation& a, const Orientation& b) const;

  /// Returns the block ids with tags expanded, in order of preference.
  std::vector<Id> get_block_ids() const;
  /// Returns text such as `demo:pipe[axis=x] or #demo:casings`.
  std::string describe(const Orientation& orientation = {}) const;
  const std::vector<Alternative>& get_alternatives() const { return alternatives_; }

private:
  std::vector<Alternative> alternatives_;
};

/// Parses ingredients against one set of block types and tags, and records their dependencies.
class IngredientReader {
public:
  struct Dependencies {
    /// The hash of the referenced tags.
    Hash tags;
    /// The hash of the default values of the referenced properties.
    Hash defaults;
  };

  IngredientReader(const BlockTypes& types, const TagRegistry& tags) : types_(types), tags_(tags) {}

  /// Parses `block[properties]` or `#tag[properties]`.
  Result<Ingredient> parse(std::string_view text);
  /// Returns an ingredient that requires only the id, `facing` and `axis` of `block`, and places it whole.
  Result<Ingredient> import_block(Block block);
  /// Reads any ingredient form that a pack may use. After an error, the result accepts no block.
  Ingredient read(const Field& field);
  /// Returns the dependencies of the ingredients read since the last call.
  Dependencies take_dependencies();

  /// Returns the ids of the tags that ingredients have named.
  std::vector<Id> get_used_tags() const;
  const BlockTypes& get_types() const { return types_; }

private:
  Result<Ingredient::Alternative> make_alternative(Block block, bool is_tag,
                                                   Properties placement_properties = {});
  void read_alternatives(const Field& field, std::vector<Ingredient::Alternative>& alternatives);

  const BlockTypes& types_;
  const TagRegistry& tags_;
  std::map<Id, Result<std::shared_ptr<const Tag>>> resolved_tags_;
  Dependencies dependencies_;
};

}  // namespace millwright
