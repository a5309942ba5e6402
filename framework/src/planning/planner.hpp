#pragma once

#include "millwright/statistics.hpp"

namespace millwright {

struct MachineCatalog;

/// Returns the plan with the least raw input, and among those the fewest machines. It reads only its
/// arguments, so it can run on any thread.
Result<Plan> compute_plan(const MachineCatalog& catalog, const PlanRequest& request);

}  // namespace millwright
