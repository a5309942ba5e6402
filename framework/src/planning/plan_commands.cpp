#include "planning/plan_commands.hpp"

#include "command/commands.hpp"
#include "command/rate_values.hpp"
#include "command/snapshot_read.hpp"
#include "planning/planner.hpp"
#include "simulation/definitions.hpp"
#include "statistics/expected_amount.hpp"

namespace millwright {
namespace {

Object describe_rates(const ResourceRates& rates) {
  Object object;
  for (const auto& [resource, rate] : rates) object.add(resource.get_text(), to_approximate_value(rate));
  return object;
}

Object describe_step(const PlanStep& step) {
  return Object()
      .with("recipe", step.recipe)
      .with("machine", step.machine)
      .with("rate", to_approximate_value(step.rate))
      .with("machines", to_approximate_value(step.machine_count))
      .with("inputs", describe_rates(step.inputs))
      .with("outputs", describe_rates(step.outputs));
}

Value describe_plan(const PlanRequest& request, const Plan& plan) {
  return Object()
      .with("resource", request.resource)
      .with("rate", to_approximate_value(request.rate))
      .with("steps", to_array(plan.steps, describe_step))
      .with("inputs", describe_rates(plan.inputs))
      .with("byproducts", describe_rates(plan.byproducts))
      .with("watts", to_approximate_value(plan.watts))
      .with("generates", to_approximate_value(plan.generated_watts));
}

SnapshotRead snapshot_recipe_plan(Call& call) {
  PlanRequest request{call.get<Id>(0).get_text(), to_double(call.get<Decimal>(1)),
                      std::string(call.get_text("raw"))};
  if (call.has("exclude")) {
    const std::vector<std::string_view> recipes = split(call.get_text("exclude"), ',');
    request.excluded_recipes.assign(recipes.begin(), recipes.end());
  }
  return [request = std::move(request), catalog = call.simulation.get_definitions()->machines] {
    return compute_plan(*catalog, request).map([&](const Plan& plan) {
      return describe_plan(request, plan);
    });
  };
}

std::vector<std::string> render_plan(const Value& data) {
  Object fields = *data.get<Object>();
  for (Value& step : *fields["steps"].get<Array>()) {
    std::erase_if(step.get<Object>()->members,
                  [](const Member& member) { return member.key == "inputs" || member.key == "outputs"; });
  }
  std::erase_if(fields.members, [](const Member& member) {
    return member.key == "resource" || member.key == "rate" ||
           (member.key == "generates" && member.value.get_number_text() == "0");
  });
  return render_rounded_fields(std::move(fields));
}

}  // namespace

void add_plan_commands(Commands& commands) {
  commands.add_placeholder("PER_SECOND",
                           {Placeholder::Type::decimal, "An amount per second, above 0 and at most 1e12."});
  commands.add_placeholder("RECIPES", {Placeholder::Type::word, "The ids of recipes, with commas between.",
                                       commands.get_placeholders().at("RECIPE").get_candidates});
  commands.add(
      {.syntax = "recipe plan RESOURCE PER_SECOND [raw=RESOURCES] [exclude=RECIPES]",
       .help = "Finds the recipes and machines that make a resource at a rate, from the least raw input.",
       .feedback = "To make {rate} {resource} per second",
       .access = Access::read_only,
       .run = run_snapshot_now<snapshot_recipe_plan>,
       .is_long_running = [](const Call&) { return true; },
       .take_snapshot = snapshot_recipe_plan,
       .render_lines = render_plan});
}

}  // namespace millwright
