#include "machine/machine_reasons.hpp"

#include "core/text.hpp"
#include "machine/job_planner.hpp"

namespace millwright {
namespace {

constexpr size_t max_recipes_explained = 16;

Failure make_no_node_failure(PowerUse use) {
  return fail<"no_node.machine", "The machine has no {0} node, which the recipe's power requires">(use);
}

Failure make_switched_off_failure() {
  return fail<"switched_off", "The signal at its core is off">();
}

Failure make_no_watts_failure(const Recipe& recipe) {
  return fail<"no_watts", "The stat '{0}' sets the generated power to 0 W">(recipe.power->watts.stat->key);
}

Failure make_requirement_failure(const MachineContext& context, const Recipe& recipe) {
  const StatRequirement& requirement = *context.find_unmet_requirement(recipe);
  const Decimal value = context.find_stat(requirement.stat).value_or(Decimal());
  if (requirement.min && value < *requirement.min) {
    return fail<"requirement_unmet", "The stat '{0}' is {1}; {2} needs at least {3}">(
        requirement.stat, value, recipe.id, *requirement.min);
  }
  return fail<"requirement_unmet.max", "The stat '{0}' is {1}; {2} needs at most {3}">(
      requirement.stat, value, recipe.id, *requirement.max);
}

/// Whether the machine has local stores that admit `input`, and none of them has space for it.
bool are_stores_full(const MachineContext& context, const RecipeEntry& input) {
  bool has_store = false;
  for (const Store* store : context.machine_stores.structure_io.inputs.list_bound_stores(input.store)) {
    const Id* member = store->type->find_admitted_member(*input.filter);
    if (member == nullptr) continue;
    const Stack* stack = find_next_stack(store->get_contents(), input.filter.get());
    if (store->get_free_space(*member) > 0 ||
        (stack != nullptr && store->get_free_space(stack->resource) > 0))
      return false;
    has_store = true;
  }
  return has_store;
}

Failure make_no_inputs_failure(const MachineContext& context, const Recipe& recipe,
                               const EntryMatch& inputs) {
  std::vector<std::string> missing_inputs;
  bool is_full = false;
  for (const auto& [entry, amount] : inputs.shortages) {
    const RecipeEntry& input = recipe.inputs[entry];
    std::string& text = missing_inputs.emplace_back(to_text(amount));
    text.append(1, ' ').append(input.filter->get_text());
    if (input.store.is_bound())
      text.append(" [store=")
          .append(input.store.block_index ? to_text(static_cast<int64_t>(*input.store.block_index))
                                          : input.store.name)
          .append(1, ']');
    is_full |= are_stores_full(context, input);
  }
  if (is_full) return fail<"no_inputs.full", "Its input stores lack {0}, and are full">(join(missing_inputs));
  return fail<"no_inputs", "Its input stores lack {0}">(join(missing_inputs));
}

struct OutputSpace {
  int64_t available = 0;
  int64_t required = 0;
};

OutputSpace sum_output_space(const EntryMatch& outputs) {
  OutputSpace space;
  for (const Allocation& allocation : outputs.allocations) space.available += allocation.amount;
  space.required = space.available;
  for (const auto& [entry, amount] : outputs.shortages) space.required += amount;
  return space;
}

Failure explain_start_failure(const MachineContext& context, const RecipePtr& recipe) {
  JobPlan plan;
  const StartFailure failure = plan_job(context, recipe, plan, 1);
  switch (failure) {
    case StartFailure::no_inputs: return make_no_inputs_failure(context, *recipe, plan.inputs);
    case StartFailure::requirement_unmet: return make_requirement_failure(context, *recipe);
    case StartFailure::no_node: return make_no_node_failure(recipe->power->use);
    case StartFailure::no_speed:
      return fail<"no_speed", "The machine's 'speed' stat must be greater than 0">();
    case StartFailure::no_watts: return make_no_watts_failure(*recipe);
    case StartFailure::no_free_space: {
      const OutputSpace space = sum_output_space(
          match_outputs(context.machine_stores, *recipe, 1, MatchScope::start, &plan.inputs));
      return fail<"no_room.start", "Its output stores have free space for {0} of the {1} that {2} makes">(
          space.available, space.required, recipe->id);
    }
    // Only the signal keeps a machine idle when a recipe could start.
    default: return make_switched_off_failure();
  }
}

/// Returns the mean fraction that the stores lack of each input, in millionths and rounded up.
int64_t measure_shortage(const MachineStores& stores, const Recipe& recipe) {
  int64_t shortage = 0;
  for (const auto& [entry, amount] : match_inputs(stores, recipe, 1, MatchScope::start).shortages)
    shortage += (amount * 1'000'000 - 1) / (recipe.inputs[entry].count * std::ssize(recipe.inputs)) + 1;
  return std::min<int64_t>(shortage, 1'000'000);
}

/// Returns the recipes whose inputs are nearest to complete, and otherwise in selection order.
std::vector<RecipePtr> list_nearest_recipes(const MachineStores& stores, const RecipeIndex& index) {
  const MachineStores::ResourceList resources = *stores.list_resources(SIZE_MAX);
  RecipeIndex::RecipeNumbers numbers = index.find_consumers({resources.data(), resources.size()});
  const RecipeIndex::RecipeNumbers without_inputs = index.find_candidates({});
  numbers.insert(numbers.end(), without_inputs.begin(), without_inputs.end());
  for (uint32_t number = 0; number < std::min(index.get_recipes().size(), max_recipes_explained); ++number)
    numbers.push_back(number);
  sort_unique(numbers);
  std::vector<std::pair<int64_t, uint32_t>> ranking;
  ranking.reserve(numbers.size());
  for (const uint32_t number : numbers)
    ranking.emplace_back(measure_shortage(stores, *index.get_recipes()[number]), number);
  std::ranges::sort(ranking);
  std::vector<RecipePtr> recipes(std::min(ranking.size(), max_recipes_explained));
  for (size_t rank = 0; rank < recipes.size(); ++rank)
    recipes[rank] = index.get_recipes()[ranking[rank].second];
  return recipes;
}

Failure explain_missing_flows(const MachineContext& context, const Job& job) {
  const EntryMatch inputs =
      match_inputs(context.machine_stores, *job.recipe, job.batch, MatchScope::next_tick);
  if (!inputs.is_complete()) return make_no_inputs_failure(context, *job.recipe, inputs);
  const OutputSpace space =
      sum_output_space(match_outputs(context.machine_stores, *job.recipe, job.batch, MatchScope::next_tick));
  return fail<"no_room.flow",
              "The output stores have free space for {0} of the {1} that the job gives on each tick">(
      space.available, space.required);
}

}  // namespace

Failure make_no_machine_failure(Pos pos) {
  return fail<"no_machine", "There is no machine at {0}; see 'multiblock explain {0}'">(pos);
}

Failure make_not_formed_failure(const Id& definition) {
  return fail<"not_formed.machine", "The {0} is not formed">(definition);
}

void explain_idle_machine(MachineInfo& info, const MachineContext& context, const RecipeIndex* index,
                          bool is_switched_off) {
  if (index == nullptr) {
    info.reason = fail<"no_recipes", "No recipe names {0} as its machine">(info.definition).value();
    return;
  }
  const bool is_locked = info.locked_recipe != Id();
  const RecipePtr* locked = index->find_recipe(info.locked_recipe);
  if (is_locked && locked == nullptr) {
    info.reason = fail<"no_recipes.locked",
                       "It is locked to {0}, which is no longer one of its recipes; see 'machine unlock'">(
                      info.locked_recipe)
                      .value();
    return;
  }
  for (const RecipePtr& recipe :
       is_locked ? std::vector{*locked} : list_nearest_recipes(context.machine_stores, *index))
    info.recipes.emplace_back(recipe->id, explain_start_failure(context, recipe).value());
  info.reason = is_switched_off ? make_switched_off_failure().value() : info.recipes.front().second;
}

Failure explain_stalled_job(const MachineContext& context, const Job& job, int64_t now,
                            bool is_switched_off) {
  const Recipe& recipe = *job.recipe;
  if (job.is_complete(now)) {
    const OutputSpace space =
        sum_output_space(match_outputs(context.machine_stores, recipe, job.batch, MatchScope::finish));
    return fail<"no_room", "The output stores have free space for {0} of the job's {1} outputs">(
        space.available, space.required);
  }
  if (is_switched_off) return make_switched_off_failure();
  if (context.find_unmet_requirement(recipe) != nullptr) return make_requirement_failure(context, recipe);
  if (job.lacks_flow_claim(now)) return explain_missing_flows(context, job);
  const PowerNodeList nodes = context.list_power_nodes(recipe.power->use);
  if (nodes.empty()) return make_no_node_failure(recipe.power->use);
  const Pos node = job.shares.empty() ? nodes.front() : job.shares.front().pos;
  if (recipe.is_generator() && context.compute_rated_watts(job) == 0) return make_no_watts_failure(recipe);
  if (recipe.is_generator()) return fail<"no_demand", "No power is drawn from the producer at {0}">(node);
  return fail<"no_power", "The consumer at {0} has no power; see 'power explain {0}'">(node);
}

}  // namespace millwright
