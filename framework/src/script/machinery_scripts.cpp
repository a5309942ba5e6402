// Defined in this layer, so that a game that runs no scripts need not link it.

#include "machinery/state.hpp"
#include "script/scripts.hpp"

namespace millwright {

Result<> Machinery::enable_scripts() {
  if (state_->get_inputs().scripts) return {};
  if (auto allowed = state_->check_owns_world("enable_scripts"); !allowed) return allowed;
  if (auto allowed = state_->check_idle("enable_scripts"); !allowed) return allowed;
  State::DefinitionInputs inputs = state_->get_inputs();
  inputs.scripts = {attach_scripts, load_scripts, check_scripts};
  return state_->load_definitions(std::move(inputs));
}

}  // namespace millwright
