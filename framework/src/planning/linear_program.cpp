#include "planning/linear_program.hpp"

#include <algorithm>

#include <ClpSimplex.hpp>
#include <CoinError.hpp>

namespace millwright {
namespace {

/// Amounts range from small chances to thousands of units of a fluid, so Clp's default of 1e-7 is too coarse.
constexpr double solver_tolerance = 1e-10;
/// A result of ClpModel::status.
constexpr int stopped_on_limit = 3;

LinearProgram::Status get_status(const ClpSimplex& model) {
  using enum LinearProgram::Status;
  if (model.isProvenOptimal()) return optimal;
  if (model.isProvenPrimalInfeasible()) return infeasible;
  return model.status() == stopped_on_limit ? timed_out : failed;
}

void make_basic(ClpSimplex& model, int row, int column) {
  model.setRowStatus(row, ClpSimplex::isFixed);
  model.setColumnStatus(column, ClpSimplex::basic);
}

/// Applies `pivots`. In each other row, a column that has one negative term and no cost becomes basic, as a
/// slack variable would be.
void set_initial_basis(ClpSimplex& model, std::span<const LinearProgram::Pivot> pivots) {
  model.createStatus();
  for (const auto& [row, column] : pivots) make_basic(model, row, static_cast<int>(column));
  const CoinPackedMatrix& matrix = *model.matrix();
  for (int column = 0; column < model.numberColumns(); ++column) {
    if (matrix.getVectorSize(column) != 1 || model.objective()[column] != 0) continue;
    const int row = matrix.getIndices()[matrix.getVectorFirst(column)];
    if (model.getRowStatus(row) != ClpSimplex::basic ||
        matrix.getElements()[matrix.getVectorFirst(column)] > 0)
      continue;
    make_basic(model, row, column);
  }
}

/// Removes two kinds of error from an optimum. Clp solves a scaled copy, and moves nonbasic variables off
/// their bounds to get past degenerate vertices.
void refine_optimum(ClpSimplex& model) {
  if (!model.isProvenOptimal()) return;
  model.checkSolution(2);
  model.scaling(0);
  model.dual();
}

/// Restricts `model` to its optimal solutions. By complementary slackness, those leave each variable with a
/// nonzero reduced cost at its bound.
void fix_suboptimal_columns(ClpSimplex& model) {
  for (int column = 0; column < model.numberColumns(); ++column) {
    if (std::abs(model.dualColumnSolution()[column]) <= solver_tolerance ||
        model.getColumnStatus(column) == ClpSimplex::basic)
      continue;
    const double bound =
        model.getColumnStatus(column) == ClpSimplex::atUpperBound ? model.columnUpper()[column] : 0;
    model.setColumnBounds(column, bound, bound);
  }
}

}  // namespace

size_t LinearProgram::add_column(std::span<const Term> terms, Costs costs, double upper_bound) {
  terms_.insert(terms_.end(), terms.begin(), terms.end());
  column_starts_.push_back(static_cast<int>(terms_.size()));
  upper_bounds_.push_back(upper_bound);
  primary_costs_.push_back(costs.primary);
  secondary_costs_.push_back(costs.secondary);
  return upper_bounds_.size() - 1;
}

LinearProgram::Solution LinearProgram::minimize(std::span<const Pivot> initial_basis) const try {
  const auto column_count = static_cast<int>(upper_bounds_.size());
  const auto row_count = static_cast<int>(row_totals_.size());
  std::vector<int> rows(terms_.size());
  std::vector<double> coefficients(terms_.size());
  std::ranges::transform(terms_, rows.begin(), &Term::row);
  std::ranges::transform(terms_, coefficients.begin(), &Term::coefficient);
  ClpSimplex model;
  model.setLogLevel(0);
  model.loadProblem(column_count, row_count, column_starts_.data(), rows.data(), coefficients.data(), nullptr,
                    upper_bounds_.data(), primary_costs_.data(), row_totals_.data(), row_totals_.data());
  model.setPrimalTolerance(solver_tolerance);
  model.setDualTolerance(solver_tolerance);
  model.setMaximumWallSeconds(max_solve_seconds);
  set_initial_basis(model, initial_basis);
  // On these programs the dual simplex is faster than the primal, and reaches larger values.
  model.dual();
  refine_optimum(model);
  if (model.isProvenOptimal() && std::ranges::count(secondary_costs_, 0.0) < column_count) {
    fix_suboptimal_columns(model);
    model.chgObjCoefficients(secondary_costs_.data());
    model.primal();
    refine_optimum(model);
  }
  if (!model.isProvenOptimal()) return {get_status(model)};
  return {Status::optimal, {model.primalColumnSolution(), model.primalColumnSolution() + column_count}};
} catch (const CoinError&) {
  return {Status::failed};
}

}  // namespace millwright
