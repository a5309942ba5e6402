#pragma once

#include "planning/recipe_graph.hpp"

namespace millwright {

/// Returns the failure that names a cycle which keeps the target of `graph` from being made, and the
/// resources whose supply would break all such cycles. Returns nullopt if it finds none.
std::optional<Failure> explain_infeasible_plan(const RecipeGraph& graph);

}  // namespace millwright
