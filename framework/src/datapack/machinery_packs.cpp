// Defined in this layer, so that a game that loads no packs need not link it.

#include "datapack/loader.hpp"
#include "machinery/state.hpp"

namespace millwright {

Result<> Machinery::load_packs(const std::vector<std::string>& paths) {
  if (auto allowed = state_->check_owns_world("load_packs"); !allowed) return allowed;
  Diagnostics diagnostics;
  State::DefinitionInputs inputs = state_->get_inputs();
  inputs.packs = parse_packs(read_packs(paths, {}, diagnostics), diagnostics);
  return state_->load_definitions(std::move(inputs), std::move(diagnostics)).map([&] {
    state_->get_simulation().run_load_functions();
  });
}

}  // namespace millwright
