#pragma once

#include <optional>
#include <string>

#include "millwright/types.hpp"
#include "millwright/value.hpp"
#include "world/ingredient.hpp"

namespace millwright {

/// The meaning of one symbol of a definition.
struct Key {
  /// Empty for an implicit key, such as the air key of a space.
  std::string symbol;
  Ingredient ingredient;
  /// Whether the structure matches regardless of the block: the symbol is optional or accepts any block.
  bool is_optional = false;
  /// Whether another structure may contain the same block.
  bool is_shareable = false;
  /// Whether placing this block triggers formation.
  bool is_activator = false;
  /// The ingredient before `replace`. A blueprint prefers its block, if `ingredient` accepts it.
  std::optional<Ingredient> original;

  /// Whether a match always has a non-air block at this key.
  bool requires_block() const { return !is_optional && !ingredient.accepts_air(); }
};

}  // namespace millwright
