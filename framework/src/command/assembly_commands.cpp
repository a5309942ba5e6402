#include "command/assembly_commands.hpp"

#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/localizer.hpp"
#include "command/snapshot_read.hpp"
#include "command/structure_replies.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/atomic_formation.hpp"
#include "simulation/definitions.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

AssemblySystem& get_assembly_system(const Call& call) {
  return call.simulation.get_system<AssemblySystem>();
}

/// Returns the structures at the first argument, oldest first. Several structures may share a wall.
Result<std::vector<InstanceId>> require_structures_at_argument(const Call& call) {
  std::vector<InstanceId> ids;
  for (const auto& instance :
       call.simulation.get_system<MultiblockSystem>().multiblocks.find_instances_at(call.pos(0))) {
    ids.push_back(instance->id);
  }
  if (!ids.empty()) return ids;
  return fail<"no_structure.assembly", "No multiblock has a block at {0}; see 'multiblock explain {0}'">(
      call.pos(0));
}

Value describe_assembly_or_null(const Assembly* assembly) {
  return assembly != nullptr ? describe_assembly(*assembly) : Value();
}

Object make_assembly_reply(const Assembly* assembly) {
  return Object().with("assembly", describe_assembly_or_null(assembly));
}

SnapshotRead snapshot_assembly_list(Call& call) {
  return snapshot_page(
      call, "assemblies", get_assembly_system(call).assemblies.list_all(),
      [](const Assembly* assembly) { return summarize_assembly(*assembly); },
      [](const auto& summary) { return describe_assembly_summary(summary); });
}

Result<Value> handle_assembly_info(Call& call) {
  const Definitions& definitions = *call.simulation.get_definitions();
  const Id id = call.get<Id>(0);
  if (const auto status = definitions.sources.require_document(SourceKind::assembly, id); !status)
    return fail(status);
  Object data = Object().with("id", id);
  data.append(serialize_assembly_definition(*definitions.assemblies->by_id.at(id)));
  if (const Hooks* hooks = find_or_null(definitions.hooks[SourceKind::assembly], id))
    data.add("hooks", to_object(*hooks));
  return data;
}

Result<Value> handle_assembly_members(Call& call) {
  return make_assembly_reply(get_assembly_system(call).find_assembly_at(call.pos(0)));
}

Value describe_formation_error(const Call& call, Value instance, const FormationError& error) {
  return Object()
      .with("instance", std::move(instance))
      .with("definition", error.definition)
      .with("code", error.reason.code())
      .with("message", make_error_formatter(call)(error.reason));
}

/// `atomic_errors` replace the reasons of the same definitions, which do not count unformed members.
Result<Value> explain_assembly(const Call& call, const std::vector<FormationError>& atomic_errors) {
  const auto structures = require_structures_at_argument(call);
  if (!structures && atomic_errors.empty()) return fail(structures);
  Array reasons;
  for (const FormationError& error : atomic_errors)
    reasons.push_back(
        describe_formation_error(call, structures ? Value(structures->front()) : Value(), error));
  for (const InstanceId structure : structures.value_or(std::vector<InstanceId>())) {
    for (const FormationError& error : get_assembly_system(call).assemblies.explain_structure(structure)) {
      if (std::ranges::count(atomic_errors, error.definition, &FormationError::definition) == 0)
        reasons.push_back(describe_formation_error(call, structure, error));
    }
  }
  const Assembly* assembly = get_assembly_system(call).find_assembly_at(call.pos(0));
  return Object()
      .with("state", assembly != nullptr ? assembly->get_state() : "waiting")
      .with("assembly", describe_assembly_or_null(assembly))
      .with("reasons", std::move(reasons));
}

Result<Value> handle_assembly_explain(Call& call) {
  return explain_assembly(call, {});
}

Result<Value> handle_assembly_form(Call& call) {
  std::vector<FormationError> atomic_errors =
      form_atomic_assemblies(call.simulation, call.pos(0), call.get_text("by"));
  call.simulation.set_actor(call.get_text("by"));
  Assemblies& assemblies = get_assembly_system(call).assemblies;
  const size_t previous_assembly_count = assemblies.size();
  for (const InstanceId structure : require_structures_at_argument(call).value_or(std::vector<InstanceId>()))
    assemblies.try_form(structure, call.get_text("by"));
  if (assemblies.size() != previous_assembly_count) atomic_errors.clear();
  return explain_assembly(call, atomic_errors);
}

Result<Value> handle_assembly_state(Call& call) {
  return require_assembly_at_argument(call).and_then([&](const Assembly* assembly) {
    return get_assembly_system(call).assemblies.set_state(assembly->id, call.get_text(1)).map([&] {
      return Value(make_assembly_reply(assembly));
    });
  });
}

}  // namespace

Result<const Assembly*> require_assembly_at_argument(const Call& call) {
  const Assembly* assembly = get_assembly_system(call).find_assembly_at(call.pos(0));
  if (assembly == nullptr) return fail<"no_assembly", "No assembly has a member at {0}">(call.pos(0));
  const int64_t level = call.find<int64_t>("level").value_or(1);
  int64_t level_count = 0;
  for (; assembly != nullptr; assembly = assembly->get_parent()) {
    if (++level_count == level) return assembly;
  }
  return fail<"no_assembly.level", "The assemblies at {0} have levels 1 to {1}, but 'level' is {2}">(
      call.pos(0), level_count, level);
}

void add_assembly_commands(Commands& commands) {
  commands.add_placeholder("ASSEMBLY", "The id of an assembly's definition.", SourceKind::assembly);
  commands.add_placeholder("STATE",
                           {Placeholder::Type::word, "`formed`, `running`, or an id of your own.", [] {
                              return std::vector<std::string>{"formed", "running"};
                            }});
  commands.add({.syntax = "assembly list [limit=N] [offset=N]",
                .help = "Lists the assemblies in the world, oldest first.",
                .feedback = "{total} {total|assembly|assemblies}",
                .access = Access::read_only,
                .run = run_snapshot_now<snapshot_assembly_list>,
                .take_snapshot = snapshot_assembly_list});
  commands.add({.syntax = "assembly info ASSEMBLY",
                .help = "Shows a definition: its roles, connections and policies.",
                .access = Access::read_only,
                .run = handle_assembly_info});
  commands.add(
      {.syntax = "assembly members POS",
       .help =
           "Shows the assembly, if any, that has a member at a position: who fills each role, and its stats.",
       .access = Access::read_only,
       .run = handle_assembly_members});
  commands.add({.syntax = "assembly explain POS",
                .help = "Says why a structure waits for an assembly, or why its assembly is not formed.",
                .feedback = "It is {state}",
                .access = Access::read_only,
                .run = handle_assembly_explain});
  commands.add({.syntax = "assembly form POS [by=NAME]",
                .help = "Forms an atomic assembly, or tries again to find one for a structure, and says why "
                        "if it still waits.",
                .feedback = "It is {state}",
                .run = handle_assembly_form});
  commands.add({.syntax = "assembly state POS STATE [level=N]",
                .help = "Sets the state that an assembly shows while it is whole.",
                .feedback = "Assembly {assembly.id} ({assembly.definition}) is {assembly.state}",
                .run = handle_assembly_state});
}

}  // namespace millwright
