#include "script/scripts.hpp"

#include "command/commands.hpp"
#include "power/power_type.hpp"
#include "script/script_commands.hpp"
#include "script/script_system.hpp"
#include "simulation/definitions.hpp"

namespace millwright {
namespace script {

std::unique_ptr<Program> LoadedScripts::take_program() {
  if (const std::lock_guard lock(mutex_); program_ != nullptr) return std::move(program_);
  Diagnostics already_reported;
  return rerun_scripts(already_reported, nullptr, ScriptPhase::loading);
}

std::unique_ptr<Program> LoadedScripts::rerun_scripts(Diagnostics& diagnostics, StoredTables* storage,
                                                      ScriptPhase phase) const {
  Sources sources = original_sources_;
  return std::make_unique<Program>(sources, diagnostics, storage, phase);
}

namespace {

Result<> check_power_callback(const Handler& handler, NodeType type, const Definitions& definitions) {
  const Id block(handler.name);
  if (auto exists = definitions.sources.require_document(SourceKind::block, block); !exists) return exists;
  const PowerType* power = find_or_null(*definitions.power, block);
  if (power != nullptr && power->find_first_node(type)) return {};
  return fail<"no_node.script", "The block {0} has no {1} node for this callback">(block, type);
}

}  // namespace
}  // namespace script

void load_scripts(Sources& sources, Diagnostics& diagnostics) {
  if (sources[SourceKind::script].empty()) return;
  sources.attachment = std::make_shared<script::LoadedScripts>(sources, diagnostics);
}

void check_scripts(const Sources& sources, const Definitions* definitions, Commands& commands,
                   Diagnostics& diagnostics) {
  const auto loaded = script::LoadedScripts::from_sources(sources);
  if (loaded == nullptr) return;
  script::ScriptCommands script_commands(commands);
  for (const script::Handler& handler : loaded->get_handlers()) {
    Result<> result;
    if (handler.trigger == script::Handler::Trigger::command)
      result = script_commands.add_command(handler, {});
    if (const auto node_type = handler.get_node_type(); node_type && definitions != nullptr) {
      result = script::check_power_callback(handler, *node_type, *definitions);
    }
    // A later release may have built in the name of a command, which is then left out.
    const bool is_tolerated =
        diagnostics.is_saved_copy && handler.trigger == script::Handler::Trigger::command;
    if (!result)
      diagnostics.report(is_tolerated ? Severity::warning : Severity::error,
                         handler.location.create_excerpt(), 0, to_diagnostic_message(result.error()));
  }
}

void attach_scripts(Commands& commands) {
  commands.get_simulation().add_system(std::make_unique<script::ScriptSystem>(commands));
}

}  // namespace millwright
