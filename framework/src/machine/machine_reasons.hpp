#pragma once

#include "machine/machine_context.hpp"
#include "machine/machine_info.hpp"

namespace millwright {

Failure make_no_machine_failure(Pos pos);
Failure make_not_formed_failure(const Id& definition);

/// Sets the `reason` and `recipes` of `info`, a formed machine with no job. `index` is null if it has no
/// recipes.
void explain_idle_machine(MachineInfo& info, const MachineContext& context, const RecipeIndex* index,
                          bool is_switched_off);

/// Returns the reason that `job`, of a formed machine, is not running at tick `now`.
Failure explain_stalled_job(const MachineContext& context, const Job& job, int64_t now, bool is_switched_off);

}  // namespace millwright
