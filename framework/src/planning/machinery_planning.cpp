// The call of Machinery that needs this layer.

#include "machinery/state.hpp"
#include "planning/planner.hpp"
#include "simulation/definitions.hpp"

namespace millwright {

Result<Plan> Machinery::plan_production(const PlanRequest& request) const {
  return compute_plan(*state_->get_simulation().get_definitions()->machines, request);
}

}  // namespace millwright
