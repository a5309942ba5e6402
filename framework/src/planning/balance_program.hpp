#pragma once

#include "planning/recipe_graph.hpp"

namespace millwright {

/// The constraints that every plan satisfies: for each commodity, what is made or supplied covers what is
/// used.
struct BalanceProgram {
  /// If `has_costs`, the primary cost is the raw input, and the secondary cost is the number of machines.
  BalanceProgram(const RecipeGraph& graph, bool has_costs);

  /// Its first columns are the rates of the recipes of the graph, in their order.
  LinearProgram program;
  /// By the row of a filter: the first of the consecutive columns for the amounts that its members serve.
  HashMap<int, size_t> first_member_columns;
};

}  // namespace millwright
