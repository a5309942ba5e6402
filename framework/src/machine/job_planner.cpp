#include "machine/job_planner.hpp"

#include <numeric>

namespace millwright {
namespace {

/// Matches the inputs of a recipe, and keeps the match of the last batch size.
class BatchMatcher {
public:
  BatchMatcher(const MachineStores& stores, const Recipe& recipe, EntryMatch& inputs)
      : stores_(stores), recipe_(recipe), inputs_(inputs) {}

  bool has_inputs(int64_t batch) {
    if (std::exchange(batch_, batch) != batch)
      match_inputs(stores_, recipe_, batch, MatchScope::start, inputs_);
    return inputs_.is_complete();
  }
  bool has_free_space(int64_t batch) {
    return has_inputs(batch) &&
           match_outputs(stores_, recipe_, batch, MatchScope::start, &inputs_).is_complete();
  }

private:
  const MachineStores& stores_;
  const Recipe& recipe_;
  EntryMatch& inputs_;
  int64_t batch_ = 0;
};

RecipeIndex::RecipeNumbers list_candidates(const MachineContext& context, const RecipeIndex& index) {
  // Listing what the stores hold takes as long as trying a few recipes.
  const size_t recipe_count = index.get_recipes().size();
  if (const auto resources =
          recipe_count > 4 ? context.machine_stores.list_resources(recipe_count) : std::nullopt)
    return index.find_candidates({resources->data(), resources->size()});
  RecipeIndex::RecipeNumbers numbers(recipe_count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Whether one of `candidates` can start, has the priority of `recipe`, and strictly includes its inputs.
bool is_outranked(const MachineContext& context, const RecipeIndex& index,
                  std::span<const uint32_t> candidates, const Recipe& recipe) {
  return std::ranges::any_of(candidates, [&](uint32_t number) {
    const RecipePtr& other = index.get_recipes()[number];
    if (other.get() == &recipe || other->priority != recipe.priority || !includes_inputs(*other, recipe) ||
        includes_inputs(recipe, *other)) {
      return false;
    }
    JobPlan plan;
    return plan_job(context, other, plan) == StartFailure::none;
  });
}

}  // namespace

int64_t compute_duration(int64_t ticks, Decimal speed) {
  const Int128 speed_units = speed.to_units(Decimal::scale_factor);
  return static_cast<int64_t>(
      std::min<Int128>((ticks * Decimal::scale_factor + speed_units - 1) / speed_units, Recipe::max_ticks));
}

int64_t get_parallel_limit(const MachineContext& context, int64_t max_batch) {
  const Int128 parallel = context.find_stat("parallel").value_or(Decimal(1)).to_units(1);
  return static_cast<int64_t>(std::clamp<Int128>(parallel, 1, max_batch));
}

StartFailure plan_job(const MachineContext& context, const RecipePtr& recipe, JobPlan& plan,
                      int64_t max_batch) {
  BatchMatcher matcher(context.machine_stores, *recipe, plan.inputs);
  int64_t batch = find_largest(get_parallel_limit(context, max_batch),
                               [&](int64_t size) { return matcher.has_inputs(size); });
  if (batch == 0) return StartFailure::no_inputs;
  if (context.find_unmet_requirement(*recipe) != nullptr) return StartFailure::requirement_unmet;
  batch = find_largest(batch, [&](int64_t size) { return matcher.has_free_space(size); });
  if (batch == 0) return StartFailure::no_free_space;
  const Decimal speed = context.find_stat("speed").value_or(Decimal(1));
  if (speed <= Decimal()) return StartFailure::no_speed;
  const Milliwatts unit_watts = context.compute_watts(*recipe, 1);
  if (unit_watts == 0 && recipe->is_generator()) return StartFailure::no_watts;
  if (unit_watts > 0 && !context.has_power_node(recipe->power->use)) return StartFailure::no_node;
  const int64_t ticks = compute_duration(recipe->ticks, speed);
  // Past these limits a batch would be charged, or would generate, less than its size implies.
  if (unit_watts > 0) batch = std::min(batch, max_watts / unit_watts);
  if (recipe->is_generator()) batch = std::clamp<int64_t>(max_energy / unit_watts / ticks, 1, batch);
  matcher.has_inputs(batch);
  const Milliwatts power = unit_watts * batch;
  plan.job = {.recipe = recipe,
              .scope = context.scope,
              .master = context.scope == MachineScope::assembly ? context.master.definition : Id(),
              .batch = batch,
              .watts = recipe->is_generator() ? 0 : power,
              .ticks = ticks,
              .total_work = static_cast<int64_t>(
                  std::min<Int128>(Int128{recipe->is_generator() ? power : 1} * ticks, max_energy))};
  return StartFailure::none;
}

RecipeChoice choose_recipe(const MachineContext& context, const RecipeIndex* index, const Id& locked_recipe,
                           JobPlan& plan) {
  if (index == nullptr) return {};
  if (locked_recipe != Id()) {
    const RecipePtr* recipe = index->find_recipe(locked_recipe);
    if (recipe == nullptr) return {false, false};
    const StartFailure failure = plan_job(context, *recipe, plan);
    return {failure == StartFailure::none, false, failure};
  }
  RecipeChoice choice{.failure = StartFailure::no_inputs};
  const RecipeIndex::RecipeNumbers candidates = list_candidates(context, *index);
  for (const uint32_t number : candidates) {
    const RecipePtr& recipe = index->get_recipes()[number];
    const StartFailure failure = plan_job(context, recipe, plan);
    if (failure == StartFailure::none &&
        !is_outranked(context, *index, {candidates.data(), candidates.size()}, *recipe))
      return {true, false};
    if (choice.failure == StartFailure::no_inputs) choice.failure = failure;
    const bool lacks_shared_space = failure == StartFailure::no_free_space && context.assembly != nullptr &&
                                    context.machine_stores.get_shared_io()->inventory.has_uniform_space();
    choice.is_failure_shared &=
        !recipe->has_bindings && (failure == StartFailure::no_inputs || lacks_shared_space);
  }
  return choice;
}

}  // namespace millwright
