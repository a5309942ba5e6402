#pragma once

#include <optional>
#include <vector>

#include "multiblock/definition.hpp"

namespace millwright {

/// A shape from a procedural pattern or a structure file. Key n of `grid` maps to `ingredients[n - 1]`.
struct ImportedShape {
  Grid grid;
  std::vector<Ingredient> ingredients;
};

// Both functions return nullopt after reporting an error.

/// Reads the `pattern` of a multiblock: a solid, or a composite of them.
std::optional<ImportedShape> read_procedural(const Field& field, IngredientReader& ingredients);
/// Reads the file referenced by the `structure` field of a multiblock.
std::optional<ImportedShape> read_structure(const Field& field, IngredientReader& ingredients,
                                            const StructureResolver& find_structure);

}  // namespace millwright
