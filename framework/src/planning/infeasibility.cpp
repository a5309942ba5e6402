#include "planning/infeasibility.hpp"

#include "core/text.hpp"
#include "core/value.hpp"
#include "planning/balance_program.hpp"

namespace millwright {
namespace {

constexpr size_t max_named_resources = 8;
constexpr size_t max_cycle_count = 256;

/// Returns, by row, whether any plan has a surplus of it. Plans can be added and scaled, so one plan has a
/// surplus of 1 of all such rows.
std::vector<bool> find_producible_rows(const RecipeGraph& graph) {
  LinearProgram program = BalanceProgram(graph, false).program;
  std::vector<size_t> columns(graph.get_commodities().size());
  for (int row = 0; row < std::ssize(columns); ++row)
    columns[row] = program.add_column({row, -1}, {.primary = -1}, 1);
  const LinearProgram::Solution solution = program.minimize();
  std::vector<bool> is_producible(columns.size(), true);
  for (size_t row = 0; row < columns.size() && !solution.values.empty(); ++row)
    is_producible[row] = solution.values[columns[row]] > 0.5;
  return is_producible;
}

/// Returns the rows that cannot be produced, and that the producers or members of `row` need.
std::vector<int> list_missing_inputs(const RecipeGraph& graph, int row,
                                     const std::vector<bool>& is_producible) {
  const RecipeGraph::Commodity& commodity = graph.get_commodities()[row];
  std::vector<int> rows = commodity.members;
  for (const size_t producer : commodity.producers) {
    for (const LinearProgram::Term& term : graph.get_recipes()[producer].terms) {
      if (term.coefficient < 0) rows.push_back(term.row);
    }
  }
  std::erase_if(rows, [&](int input) { return is_producible[input]; });
  return rows;
}

/// Every recipe for a resource that cannot be produced needs another such resource, so following those ends
/// in a cycle. It goes as far from the target as it can. Returns the rows of the cycle's resources, which is
/// an empty list only after a rounding error.
std::vector<int> find_cycle(const RecipeGraph& graph, const std::vector<bool>& is_producible) {
  std::vector<int> path{RecipeGraph::target_row};
  std::vector<bool> is_visited(is_producible.size());
  while (true) {
    is_visited[path.back()] = true;
    const std::vector<int> inputs = list_missing_inputs(graph, path.back(), is_producible);
    if (inputs.empty()) return {};
    const auto next = std::ranges::find_if(inputs, [&](int row) { return !is_visited[row]; });
    if (next == inputs.end()) {
      path.erase(path.begin(), std::ranges::find(path, inputs.front()));
      break;
    }
    path.push_back(*next);
  }
  std::erase_if(path, [&](int row) { return graph.get_commodities()[row].resource == Id(); });
  return path;
}

/// Finds what becomes producible when further resources are supplied.
class SupplyClosure {
public:
  SupplyClosure(const RecipeGraph& graph, std::vector<bool> is_producible)
      : is_producible_(std::move(is_producible)), rules_by_input_(is_producible_.size()) {
    for (const RecipeGraph::RecipeNode& recipe : graph.get_recipes()) add_rule(recipe.terms);
    for (int row = 0; row < std::ssize(is_producible_); ++row) {
      for (const int member : graph.get_commodities()[row].members) add_rule({{member, -1}, {row, 1}});
    }
  }

  /// Returns, by row, whether it is producible once `rows` are supplied.
  std::vector<bool> compute_closure(std::vector<int> rows) const {
    std::vector<bool> is_producible = is_producible_;
    std::vector<int> missing_counts = missing_counts_;
    while (!rows.empty()) {
      const int row = rows.back();
      rows.pop_back();
      if (is_producible[row]) continue;
      is_producible[row] = true;
      for (const size_t rule : rules_by_input_[row]) {
        if (--missing_counts[rule] == 0)
          rows.insert(rows.end(), outputs_[rule].begin(), outputs_[rule].end());
      }
    }
    return is_producible;
  }

private:
  void add_rule(const std::vector<LinearProgram::Term>& terms) {
    std::vector<int>& outputs = outputs_.emplace_back();
    int& missing_count = missing_counts_.emplace_back();
    for (const auto& [row, coefficient] : terms) {
      if (coefficient > 0) {
        outputs.push_back(row);
      } else if (!is_producible_[row]) {
        rules_by_input_[row].push_back(outputs_.size() - 1);
        ++missing_count;
      }
    }
  }

  std::vector<bool> is_producible_;
  /// By row. A rule is a recipe, or a member that serves its filter.
  std::vector<std::vector<size_t>> rules_by_input_;
  // By rule.
  std::vector<std::vector<int>> outputs_;
  std::vector<int> missing_counts_;
};

/// Returns cycles such that the target is producible if the first resource of each is supplied, and of which
/// none is redundant. If there are more than `max_cycle_count`, it returns only that many.
std::vector<std::vector<int>> find_blocking_cycles(const RecipeGraph& graph) {
  const SupplyClosure closure(graph, find_producible_rows(graph));
  std::vector<std::vector<int>> cycles;
  const auto supply_cycles = [&](size_t skipped_index) {
    std::vector<int> rows;
    for (size_t index = 0; index < cycles.size(); ++index) {
      if (index != skipped_index) rows.push_back(cycles[index].front());
    }
    return closure.compute_closure(std::move(rows));
  };
  while (cycles.size() < max_cycle_count) {
    const std::vector<bool> is_producible = supply_cycles(SIZE_MAX);
    std::vector<int> cycle =
        is_producible[RecipeGraph::target_row] ? std::vector<int>() : find_cycle(graph, is_producible);
    if (cycle.empty()) break;
    cycles.push_back(std::move(cycle));
  }
  for (size_t index = cycles.size(); index-- > 0;) {
    if (supply_cycles(index)[RecipeGraph::target_row])
      cycles.erase(cycles.begin() + static_cast<ptrdiff_t>(index));
  }
  return cycles;
}

}  // namespace

std::optional<Failure> explain_infeasible_plan(const RecipeGraph& graph) {
  const std::vector<std::vector<int>> cycles = find_blocking_cycles(graph);
  if (cycles.empty()) return std::nullopt;
  const auto get_name = [&](int row) {
    return std::string_view(graph.get_commodities()[row].resource.get_text());
  };
  std::vector<std::string_view> names(cycles.front().size());
  std::ranges::transform(cycles.front(), names.begin(), get_name);
  std::vector<std::string_view> raw_names(cycles.size());
  std::ranges::transform(cycles, raw_names.begin(),
                         [&](const std::vector<int>& cycle) { return get_name(cycle.front()); });
  Object details = Object().with("cycle", to_array(names)).with("raw", to_array(raw_names));
  if (names.size() > max_named_resources) {
    names.resize(max_named_resources);
    names.emplace_back("...");
  }
  Failure failure = fail<
      "infeasible_plan",
      "The plan for {0} is infeasible: it depends on a cycle of recipes ({1}) that gives no more than it "
      "takes. Add raw={2}">(get_name(RecipeGraph::target_row), join(names), join(raw_names, ","));
  failure.value().details = std::make_shared<Value>(std::move(details));
  return failure;
}

}  // namespace millwright
