#pragma once

#include "machine/entry_matching.hpp"
#include "machine/machine_context.hpp"

namespace millwright {

/// The reason that a recipe cannot start.
enum class StartFailure : uint8_t {
  none,
  no_inputs,
  requirement_unmet,
  no_free_space,
  no_node,
  no_speed,
  no_watts
};

/// Returns `ticks` / `speed`, rounded up. Precondition: `speed` is above 0.
int64_t compute_duration(int64_t ticks, Decimal speed);
/// Returns the largest batch, from 1 to `max_batch`, that the `parallel` stat allows.
int64_t get_parallel_limit(const MachineContext& context, int64_t max_batch);

/// A job that could start now, and the stacks that it would take.
struct JobPlan {
  Job job;
  EntryMatch inputs;
};

/// Fills in `plan` with the largest batch of `recipe` up to `max_batch`, or returns the reason that it cannot
/// start.
StartFailure plan_job(const MachineContext& context, const RecipePtr& recipe, JobPlan& plan,
                      int64_t max_batch = Recipe::max_batch);

struct RecipeChoice {
  bool can_start = false;
  /// Whether every recipe has failed for a reason that holds for all machines of this definition with the
  /// same stores.
  bool is_failure_shared = true;
  /// That of the first recipe that has its inputs, or else `no_inputs`. `none` if there is no recipe to try.
  StartFailure failure = StartFailure::none;
};

/// Fills in `plan` for the recipe that the machine is to start. `index` may be null, and `locked_recipe`
/// empty.
RecipeChoice choose_recipe(const MachineContext& context, const RecipeIndex* index, const Id& locked_recipe,
                           JobPlan& plan);

}  // namespace millwright
