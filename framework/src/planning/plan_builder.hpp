#pragma once

#include "millwright/statistics.hpp"
#include "planning/balance_program.hpp"

namespace millwright {

/// Converts `values`, a solution of `balance` for 1 of the target per second, into the plan for `rate`.
/// Returns nullopt if rounding errors leave a resource that is not raw in deficit.
std::optional<Plan> build_plan(const RecipeGraph& graph, const BalanceProgram& balance,
                               std::span<const double> values, double rate);

}  // namespace millwright
