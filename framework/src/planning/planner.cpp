#include "planning/planner.hpp"

#include "core/id.hpp"
#include "planning/basis_estimate.hpp"
#include "planning/infeasibility.hpp"
#include "planning/plan_builder.hpp"
#include "statistics/approximate_number.hpp"
#include "statistics/known_resources.hpp"

namespace millwright {
namespace {

constexpr double max_target_rate = 1e12;
/// The largest rate or machine count that a plan may contain.
constexpr double max_planned_amount = 1e18;

Result<HashSet<Id>> parse_excluded_recipes(const MachineCatalog& catalog,
                                           std::span<const std::string> texts) {
  HashSet<Id> ids;
  for (const std::string& text : texts) {
    const auto id = Id::parse(text);
    if (!id) return fail(id);
    if (!catalog.recipes.contains(*id))
      return add_suggestion(suggest_id(*id, catalog.recipes),
                            fail<"unknown_recipe", "Unknown recipe {0}">(*id));
    ids.insert(*id);
  }
  return ids;
}

/// Returns null for an empty `text`.
Result<FilterPtr> parse_raw_filter(const MachineCatalog& catalog, std::string_view text) {
  if (text.empty()) return FilterPtr();
  auto filter = FilterResolver(catalog.stores->resources).parse_filter(text);
  if (!filter) return filter;
  for (const std::string_view term : split((*filter)->get_text(), ',')) {
    if (term.starts_with('#')) continue;
    if (const auto status = check_resource_known(catalog, Id(std::string(term))); !status)
      return fail(status);
  }
  return filter;
}

/// Fails if `target` has recipes, and all of them are excluded.
Result<> check_target_has_recipe(const MachineCatalog& catalog, const Id& target,
                                 const HashSet<Id>& excluded_recipes) {
  std::vector<std::string_view> names;
  for (const auto& [id, variants] : catalog.recipes) {
    if (!has_net_output(*variants.front(), target)) continue;
    if (!excluded_recipes.contains(id)) return {};
    names.emplace_back(id.get_text());
  }
  if (names.empty()) return {};
  return fail<"infeasible_plan.excluded",
              "The plan for {0} is infeasible: every recipe that makes it is excluded ({1})">(target,
                                                                                              join(names));
}

Result<Plan> check_plan_bounded(Plan plan, const Id& target) {
  for (const PlanStep& step : plan.steps) {
    double largest = std::max(step.rate, step.machine_count);
    for (const ResourceRates* rates : {&step.inputs, &step.outputs}) {
      for (const auto& [resource, rate] : *rates) largest = std::max(largest, rate);
    }
    if (!(largest <= max_planned_amount)) {
      return fail<"unbounded_plan",
                  "The plan for {0} is unbounded: the recipe {1} needs a rate or a machine count above 1e18">(
          target, step.recipe);
    }
  }
  return plan;
}

Result<Plan> solve_plan(const RecipeGraph& graph, double rate) {
  const Id& target = graph.get_commodities()[RecipeGraph::target_row].resource;
  BalanceProgram balance(graph, true);
  balance.program.set_row_total(RecipeGraph::target_row, 1);
  // The estimate saves most iterations, but can be ill-conditioned. A failure counts only without it.
  for (const auto& basis : {estimate_basis(balance.program), {}}) {
    // No cost is negative, so the program always has a lower bound.
    const LinearProgram::Solution solution = balance.program.minimize(basis);
    if (solution.status == LinearProgram::Status::timed_out) {
      return fail<
          "too_large.plan",
          "The plan for {0} depends on {1} recipes, and was not solved in {2} s. Shorten it with raw= "
          "or exclude=">(target, graph.get_recipes().size(), LinearProgram::max_solve_seconds);
    }
    if (solution.status != LinearProgram::Status::optimal) continue;
    if (auto plan = build_plan(graph, balance, solution.values, rate))
      return check_plan_bounded(std::move(*plan), target);
  }
  if (auto failure = explain_infeasible_plan(graph)) return std::move(*failure);
  return fail<"unbounded_plan.precision",
              "The plan for {0} is unbounded or beyond the solver's precision: the rates of its recipes "
              "differ by too many orders of magnitude. Shorten it with raw= or exclude=">(target);
}

}  // namespace

Result<Plan> compute_plan(const MachineCatalog& catalog, const PlanRequest& request) {
  const auto target = Id::parse(request.resource);
  if (!target) return fail(target);
  const bool is_rate_in_range = request.rate > 0 && request.rate <= max_target_rate;
  if (!is_rate_in_range) {
    return fail<"out_of_range.plan", "The rate of a plan must be above 0 and at most 1e12, not {0}">(
        format_approximate_number(request.rate));
  }
  if (const auto status = check_resource_known(catalog, *target); !status) return fail(status);
  const auto raw = parse_raw_filter(catalog, request.raw);
  if (!raw) return fail(raw);
  const auto excluded_recipes = parse_excluded_recipes(catalog, request.excluded_recipes);
  if (!excluded_recipes) return fail(excluded_recipes);
  if (!*raw || !(*raw)->contains(*target)) {
    if (const auto status = check_target_has_recipe(catalog, *target, *excluded_recipes); !status)
      return fail(status);
  }
  return solve_plan(RecipeGraph(catalog, *target, raw->get(), *excluded_recipes), request.rate);
}

}  // namespace millwright
