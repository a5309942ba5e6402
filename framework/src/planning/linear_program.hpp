#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace millwright {

/// A sparse linear program over non-negative variables, in which every row is an equality. It is the only
/// user of Clp.
class LinearProgram {
public:
  struct Term {
    int row;
    double coefficient;
  };
  /// A column that is basic in place of the slack variable of a row.
  struct Pivot {
    int row;
    size_t column;
  };
  enum class Status : uint8_t { optimal, infeasible, timed_out, failed };
  struct Solution {
    Status status;
    /// By column. Empty unless it is optimal.
    std::vector<double> values;
  };
  struct Costs {
    double primary = 0;
    /// Decides among the solutions with the least primary cost.
    double secondary = 0;
  };

  static constexpr int max_solve_seconds = 10;
  static constexpr double no_limit = 1e100;

  /// Each of the `row_count` rows initially sums to 0.
  explicit LinearProgram(size_t row_count) : row_totals_(row_count) {}

  void set_row_total(int row, double total) { row_totals_[row] = total; }
  /// Returns the index of the new column. Precondition: the rows of `terms` are distinct.
  size_t add_column(std::span<const Term> terms, Costs costs, double upper_bound = no_limit);
  size_t add_column(Term term, Costs costs, double upper_bound = no_limit) {
    return add_column({&term, 1}, costs, upper_bound);
  }

  size_t get_row_count() const { return row_totals_.size(); }
  size_t get_column_count() const { return upper_bounds_.size(); }
  std::span<const Term> get_terms(size_t column) const {
    return {terms_.begin() + column_starts_[column], terms_.begin() + column_starts_[column + 1]};
  }
  double get_primary_cost(size_t column) const { return primary_costs_[column]; }

  /// The search starts from `initial_basis`. Precondition: its rows are distinct, and so are its columns.
  Solution minimize(std::span<const Pivot> initial_basis = {}) const;

private:
  std::vector<double> row_totals_;
  // The matrix, in compressed sparse column format.
  std::vector<int> column_starts_{0};
  std::vector<Term> terms_;
  // By column.
  std::vector<double> upper_bounds_;
  std::vector<double> primary_costs_;
  std::vector<double> secondary_costs_;
};

}  // namespace millwright
