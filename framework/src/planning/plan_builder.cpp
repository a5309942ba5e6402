#include "planning/plan_builder.hpp"

#include "millwright/units.hpp"
#include "statistics/expected_amount.hpp"

namespace millwright {
namespace {

/// A flow below this fraction of the total flow of its resource is a rounding error.
constexpr double flow_tolerance = 1e-9;
/// A deficit makes the plan invalid if it exceeds both this fraction of the flow of its resource, and
/// `negligible_rate_fraction` of the target's rate, which is near the solver's absolute tolerance.
constexpr double deficit_tolerance = 1e-6;
constexpr double negligible_rate_fraction = 1e-9;

class PlanBuilder {
public:
  PlanBuilder(const RecipeGraph& graph, const BalanceProgram& balance, std::span<const double> values,
              double rate)
      : graph_(graph),
        balance_(balance),
        values_(values),
        rate_(rate),
        is_used_(graph.get_recipes().size()) {}

  std::optional<Plan> build() {
    for (const size_t index : list_used_recipes())
      add_step(*graph_.get_recipes()[index].recipe, values_[index] * rate_);
    flows_[graph_.get_commodities()[RecipeGraph::target_row].resource].consumed += rate_;
    for (const RecipeGraph::Commodity& commodity : graph_.get_commodities()) {
      const Flow* flow = find_or_null(flows_, commodity.resource);
      if (flow == nullptr) continue;
      const double surplus = flow->produced - flow->consumed;
      if (surplus > flow_tolerance * flow->produced) {
        plan_.byproducts[commodity.resource] = surplus;
      } else if (commodity.is_raw && -surplus > flow_tolerance * flow->consumed) {
        plan_.inputs[commodity.resource] = -surplus;
      } else if (-surplus > std::max(deficit_tolerance * flow->consumed, negligible_rate_fraction * rate_)) {
        return std::nullopt;
      }
    }
    return std::move(plan_);
  }

private:
  struct Flow {
    double produced = 0;
    double consumed = 0;
  };
  /// The row of a resource, and its fraction of what a commodity needs.
  using Share = std::pair<int, double>;

  std::vector<Share> list_shares(int row) const {
    const std::vector<int>& members = graph_.get_commodities()[row].members;
    if (members.empty()) return {{row, 1}};
    const auto amounts = values_.subspan(balance_.first_member_columns.at(row), members.size());
    const double threshold = std::max(std::ranges::max(amounts), 0.0) * flow_tolerance;
    std::vector<Share> shares;
    double total = 0;
    for (size_t index = 0; index < members.size(); ++index) {
      if (amounts[index] <= threshold) continue;
      shares.emplace_back(members[index], amounts[index]);
      total += amounts[index];
    }
    if (shares.empty()) return {{members.front(), 1}};
    for (Share& share : shares) share.second /= total;
    return shares;
  }

  /// Returns, by row, the recipes that give more than a rounding error of it.
  std::vector<std::vector<size_t>> index_suppliers() const {
    std::vector<double> totals(graph_.get_commodities().size());
    for (size_t index = 0; index < is_used_.size(); ++index) {
      for (const auto& [row, amount] : graph_.get_recipes()[index].terms)
        totals[row] += std::abs(amount * values_[index]);
    }
    std::vector<std::vector<size_t>> suppliers(totals.size());
    for (size_t index = 0; index < is_used_.size(); ++index) {
      for (const auto& [row, amount] : graph_.get_recipes()[index].terms) {
        if (amount > 0 && amount * values_[index] > flow_tolerance * totals[row])
          suppliers[row].push_back(index);
      }
    }
    return suppliers;
  }

  /// Returns the recipes that lead to the target, in the postorder of a search from there.
  std::vector<size_t> list_used_recipes() {
    std::vector<std::vector<size_t>> suppliers = index_suppliers();
    std::vector<size_t> order;
    // The flag is whether the suppliers of the recipe have been pushed.
    std::vector<std::pair<size_t, bool>> stack;
    const auto push_suppliers = [&](int row) {
      for (const size_t supplier : suppliers[row]) {
        if (!is_used_[supplier]) stack.emplace_back(supplier, false);
      }
    };
    push_suppliers(RecipeGraph::target_row);
    while (!stack.empty()) {
      const auto [index, is_expanded] = stack.back();
      stack.pop_back();
      if (is_expanded) order.push_back(index);
      if (is_used_[index]) continue;
      is_used_[index] = true;
      stack.emplace_back(index, true);
      for (const LinearProgram::Term& term : graph_.get_recipes()[index].terms) {
        if (term.coefficient > 0) continue;
        for (const Share& share : list_shares(term.row)) push_suppliers(share.first);
      }
    }
    return order;
  }

  void add_step(const Recipe& recipe, double rate) {
    PlanStep step{recipe.id, recipe.machine, rate,
                  rate * static_cast<double>(recipe.ticks) / ticks_per_second};
    for (const RecipeEntry& input : recipe.inputs) {
      const double amount = rate * get_expected_amount(input, recipe.ticks);
      if (amount == 0) continue;
      for (const auto& [row, fraction] : list_shares(graph_.get_row(*input.filter)))
        step.inputs[graph_.get_commodities()[row].resource] += amount * fraction;
    }
    for (const RecipeEntry& output : recipe.outputs) {
      if (const double amount = rate * get_expected_amount(output, recipe.ticks); amount > 0)
        step.outputs[output.get_resource()] += amount;
    }
    for (const auto& [resource, amount] : step.inputs) flows_[resource].consumed += amount;
    for (const auto& [resource, amount] : step.outputs) flows_[resource].produced += amount;
    if (recipe.power) {
      (recipe.is_generator() ? plan_.generated_watts : plan_.watts) +=
          step.machine_count * static_cast<double>(recipe.power->watts.fixed) / milliwatts_per_watt;
    }
    plan_.steps.push_back(std::move(step));
  }

  const RecipeGraph& graph_;
  const BalanceProgram& balance_;
  std::span<const double> values_;
  double rate_;
  /// By recipe index.
  std::vector<bool> is_used_;
  HashMap<Id, Flow> flows_;
  Plan plan_;
};

}  // namespace

std::optional<Plan> build_plan(const RecipeGraph& graph, const BalanceProgram& balance,
                               std::span<const double> values, double rate) {
  return PlanBuilder(graph, balance, values, rate).build();
}

}  // namespace millwright
