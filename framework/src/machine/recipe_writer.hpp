#pragma once

#include "machine/recipe.hpp"

namespace millwright {

/// Returns the fields of `recipe` as its file could give them, except `machine`. Each entry is written in
/// full.
Object describe_recipe_fields(const Recipe& recipe);

/// Returns the text for Recipe::json, which read_job_terms reads without any other definition.
std::string serialize_job_terms(const Recipe& recipe);

}  // namespace millwright
