#include "planning/basis_estimate.hpp"

#include <algorithm>
#include <limits>
#include <span>

namespace millwright {
namespace {

/// The prices need not converge, because the simplex method corrects the estimate.
constexpr int sweep_count = 50;

/// A column that supplies a row.
struct Supplier {
  size_t column;
  double amount;
  double cost;
  std::span<const LinearProgram::Term> terms;
};

std::vector<std::vector<Supplier>> index_suppliers_by_row(const LinearProgram& program) {
  std::vector<std::vector<Supplier>> suppliers(program.get_row_count());
  for (size_t column = 0; column < program.get_column_count(); ++column) {
    const auto terms = program.get_terms(column);
    const auto largest = std::ranges::max_element(terms, {}, &LinearProgram::Term::coefficient);
    if (largest == terms.end() || largest->coefficient <= 0) continue;
    suppliers[largest->row].push_back(
        {column, largest->coefficient, program.get_primary_cost(column), terms});
  }
  return suppliers;
}

/// Inputs add to the cost, and other outputs subtract from it.
double compute_unit_cost(const Supplier& supplier, int supplied_row, std::span<const double> prices) {
  double cost = supplier.cost;
  for (const auto& [row, coefficient] : supplier.terms) {
    if (row != supplied_row) cost -= coefficient * prices[row];
  }
  return cost / supplier.amount;
}

}  // namespace

std::vector<LinearProgram::Pivot> estimate_basis(const LinearProgram& program) {
  const auto suppliers = index_suppliers_by_row(program);
  // Rows are numbered outwards from the target, and prices propagate towards it.
  std::vector<LinearProgram::Pivot> pivots;
  for (auto row = static_cast<int>(suppliers.size()); row-- > 0;) {
    if (!suppliers[row].empty()) pivots.push_back({row, suppliers[row].front().column});
  }
  std::vector<double> prices(suppliers.size());
  for (int sweep = 0; sweep < sweep_count; ++sweep) {
    for (LinearProgram::Pivot& pivot : pivots) {
      double least_cost = std::numeric_limits<double>::max();
      for (const Supplier& supplier : suppliers[pivot.row]) {
        const double cost = compute_unit_cost(supplier, pivot.row, prices);
        if (cost < least_cost) {
          least_cost = cost;
          pivot.column = supplier.column;
        }
      }
      // A surplus can be discarded, so no price is negative.
      prices[pivot.row] = std::max(least_cost, 0.0);
    }
  }
  return pivots;
}

}  // namespace millwright
