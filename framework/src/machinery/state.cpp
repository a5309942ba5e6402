#include "machinery/state.hpp"

#include "command/function.hpp"
#include "command/localizer.hpp"
#include "simulation/definitions.hpp"
#include "simulation/signal_system.hpp"

namespace millwright {

Machinery::State::State(HostInterface* borrowed_host)
    : owned_world_(borrowed_host == nullptr ? std::make_unique<StandaloneWorld>() : nullptr),
      owned_host_(owned_world_ ? std::make_unique<HostInterface>(owned_world_->commands) : nullptr),
      host_(borrowed_host != nullptr ? *borrowed_host : *owned_host_) {
  callbacks->attach(get_simulation());
}

Result<> Machinery::State::check_owns_world(std::string_view operation) const {
  if (owned_world_ != nullptr) return {};
  return fail<"unavailable.borrowed", "{0} is unavailable on a simulation that this Machinery does not own">(
      operation);
}

Result<> Machinery::State::check_idle(std::string_view operation) const {
  if (get_simulation().is_idle()) return {};
  return fail<"reentrant_call.idle", "{0} cannot be called inside a change, a tick or a callback">(operation);
}

std::shared_ptr<const Definitions> Machinery::State::compile_inputs(const DefinitionInputs& inputs,
                                                                    Diagnostics& diagnostics) const {
  Sources sources = inputs.packs;
  inputs.declarations(sources, diagnostics);
  if (inputs.scripts) inputs.scripts->load(sources, diagnostics);
  auto definitions = compile(sources, diagnostics);
  // Checking scripts registers their commands, so it needs a registry of its own.
  StandaloneWorld scratch;
  host_.copy_host_commands(scratch.commands);
  if (inputs.scripts) inputs.scripts->check(sources, definitions.get(), scratch.commands, diagnostics);
  check_functions(sources, definitions.get(), scratch.commands, diagnostics);
  check_languages(sources, scratch.commands, diagnostics);
  if (definitions == nullptr) return nullptr;
  for (const auto& system : get_simulation().get_systems())
    system->check_definitions(*definitions, diagnostics);
  return diagnostics.get_error_count() == 0 ? definitions : nullptr;
}

Result<> Machinery::State::load_definitions(DefinitionInputs inputs, Diagnostics diagnostics) {
  Simulation& simulation = get_simulation();
  if (auto allowed = simulation.check_not_updating(); !allowed) return allowed;
  if (auto allowed = simulation.check_outside_request("reload"); !allowed) return allowed;
  auto definitions = compile_inputs(inputs, diagnostics);
  std::vector<std::string> messages;
  for (const Diagnostic& diagnostic : diagnostics.get_sorted()) messages.push_back(to_text(diagnostic));
  if (definitions == nullptr)
    return fail<"invalid_pack.declared", "The definitions have errors:\n{0}">(join(messages, "\n"));
  if (!inputs.scripts && !inputs.packs[SourceKind::script].empty())
    messages.emplace_back("The scripts of the packs do not run until enable_scripts is called");
  for (const std::string& warning : messages) simulation.log(LogLevel::warning, warning);

  if (inputs.scripts && !inputs_.scripts) inputs.scripts->attach(host_.get_commands());
  inputs_ = std::move(inputs);
  simulation.apply_definitions(std::move(definitions));
  return {};
}

Result<> Machinery::State::replace_world(const std::function<Result<>(Simulation&)>& read) {
  auto world = std::make_unique<StandaloneWorld>();
  host_.copy_host_commands(world->commands);
  if (inputs_.scripts) inputs_.scripts->attach(world->commands);
  world->load_definitions(get_simulation().get_definitions());
  if (auto result = read(world->simulation); !result) return result;
  signal_revision_offset_ = get_signal_revision() + 1;
  owned_world_.swap(world);
  host_.bind(owned_world_->commands);
  callbacks->attach(owned_world_->simulation);
  return {};
}

uint64_t Machinery::State::get_signal_revision() const {
  return signal_revision_offset_ + get_system<SignalSystem>().signals.get_revision();
}

}  // namespace millwright
