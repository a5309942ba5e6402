#pragma once

#include "machine/recipe.hpp"
#include "store/filter_resolver.hpp"

namespace millwright {

/// A recipe file, with the locations that later checks report at. The document must outlive it.
struct RecipeFile {
  Field root;
  /// Its `machine` and derived fields are unset.
  Recipe recipe;
  /// Empty if the recipe must not run: it has errors, or is optional and lacks a tag.
  std::vector<std::pair<Id, Field>> machines;
  /// The location of the resource of each entry.
  std::vector<Field> input_fields;
  std::vector<Field> output_fields;

  RecipePtr create_recipe(const Id& machine) const;
};

/// Does not check that the machines exist.
RecipeFile read_recipe(const Id& id, const Field& root, FilterResolver& filters);

/// Reads Recipe::json. Only the tags of per-tick inputs then have members. Returns null if `text` is invalid.
RecipePtr read_job_terms(const Id& id, std::string_view text);

}  // namespace millwright
