#pragma once

#include <vector>

#include "planning/linear_program.hpp"

namespace millwright {

/// Estimates the optimal basis of `program` by value iteration: the price of a row is the least net cost at
/// which a column supplies one unit of it. A column competes only for the row of its largest coefficient, so
/// none is chosen twice. Returns the cheapest column for each row that has any.
std::vector<LinearProgram::Pivot> estimate_basis(const LinearProgram& program);

}  // namespace millwright
