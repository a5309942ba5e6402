#include <variant>

#include "command/assembly_commands.hpp"
#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/localizer.hpp"
#include "command/machine_replies.hpp"
#include "command/stepped_search.hpp"
#include "machine/machine_reasons.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

Machines& get_machines(const Call& call) {
  return call.simulation.get_system<MachineSystem>().machines;
}

Result<> validate_assembly_role(const Assembly& assembly, std::string_view role) {
  std::set<std::string> role_names;
  for (const auto& [name, members] : assembly.get_roles()) role_names.insert(name);
  if (assembly.resolved_definition) {
    for (const Role& declared_role : assembly.resolved_definition->roles)
      role_names.insert(declared_role.name);
  }
  if (contains(role_names, role)) return {};
  return add_suggestion(
      check_spelling(role, role_names).get_suggestion(),
      fail<"unknown_role", "{0} has no role '{1}'; it has {2}">(assembly.definition, role, join(role_names)));
}

Result<Value> handle_assembly_store(Call& call) {
  const auto assembly = require_assembly_at_argument(call);
  if (!assembly) return fail(assembly);
  const auto role = call.find<std::string_view>("role");
  if (const auto status = role ? validate_assembly_role(**assembly, *role) : Result<>(); !status)
    return fail(status);
  StoreView view = get_machines(call).get_store_view((*assembly)->get_members(role));
  int64_t moved = 0;
  if (call.get_text(1) == "insert") moved = view.insert(call.get<Id>(2), call.get<int64_t>(3));
  if (call.get_text(1) == "extract") moved = view.extract(call.get<Id>(2), call.get<int64_t>(3));
  const Contents contents = view.get_contents();
  return Object()
      .with("contents", to_object(contents))
      .with("total", contents.get_total())
      .with("capacity", view.get_capacity())
      .with("moved", moved);
}

Result<Value> handle_machine_info(Call& call) {
  const std::vector<MachineInfo> infos = get_machines(call).get_machine_infos(call.pos(0));
  if (infos.empty()) return make_no_machine_failure(call.pos(0));
  return describe_machines(infos, call.simulation.get_current_tick(), make_error_formatter(call));
}

Result<Value> handle_machine_cancel(Call& call) {
  const auto cancellation = get_machines(call).cancel_job(call.pos(0), call.find<Id>("machine"));
  if (!cancellation) {
    if (get_machines(call).get_machine_infos(call.pos(0)).empty())
      return make_no_machine_failure(call.pos(0));
    return fail<"no_job", "There is no job to cancel at {0}; see 'machine info {0}'">(call.pos(0));
  }
  Object data = Object()
                    .with("machine", cancellation->job.recipe->machine)
                    .with("core", cancellation->core)
                    .with("recipe", cancellation->job.recipe->id)
                    .with("batch", cancellation->job.batch)
                    .with("returned", to_object(cancellation->returned));
  if (!cancellation->dropped.empty()) data.add("dropped", to_object(cancellation->dropped));
  return data;
}

Result<Value> handle_machine_lock(Call& call) {
  return get_machines(call).lock_machine(call.pos(0), call.get<Id>(1)).map([&](const MachineInfo& info) {
    return Value(
        Object().with("machine", info.definition).with("core", info.core).with("locked", call.get<Id>(1)));
  });
}

Result<Value> handle_machine_unlock(Call& call) {
  if (get_machines(call).get_machine_infos(call.pos(0)).empty()) return make_no_machine_failure(call.pos(0));
  return Object().with("unlocked", get_machines(call).unlock_machines(call.pos(0)));
}

Value describe_listed_machine(const MachineInfo& info) {
  return Object()
      .with("pos", info.core)
      .with("definition", info.definition)
      .with("state", info.state)
      .with("reason", info.reason ? Value(info.reason->code()) : Value())
      .with("recipe", info.job ? Value(info.job->recipe->id) : Value());
}

/// Each machine is tested as it is in its step, and is skipped if it has been broken by then.
Result<Value> search_machines_by_reason(Call& call, std::span<const MachineSummary> summaries) {
  // A formed machine, or the row of a matching job that has none.
  using Candidate = std::variant<MachineId, Value>;
  using Search = SteppedSearch<Candidate>;
  const MachineInspector& inspector = get_machines(call).get_inspector();
  const auto is_match = [reason = std::string(call.get_text("reason")),
                         state = call.find<MachineState>("state")](const MachineInfo& info) {
    return info.reason && info.reason->code() == reason && info.state == state.value_or(info.state);
  };
  std::vector<Candidate> candidates;
  candidates.reserve(summaries.size());
  for (const MachineSummary& summary : summaries) {
    if (summary.machine != nullptr) {
      candidates.emplace_back(summary.machine->id);
    } else if (const MachineInfo info = inspector.get_machine_info(summary); is_match(info)) {
      candidates.emplace_back(describe_listed_machine(info));
    }
  }
  const auto test_batch = [&inspector, is_match](std::span<const Candidate> batch, Search& search) {
    for (const Candidate& candidate : batch) {
      if (const Value* row = std::get_if<Value>(&candidate)) {
        search.add_match([&] { return *row; });
      } else if (const Machine* machine = inspector.find_machine(std::get<MachineId>(candidate))) {
        const MachineInfo info =
            inspector.get_machine_info({.core = machine->core, .owner = machine->owner, .machine = machine});
        if (is_match(info)) search.add_match([&] { return describe_listed_machine(info); });
      }
    }
  };
  return start_stepped_read(call,
                            std::make_unique<Search>(call, "machines", std::move(candidates), test_batch));
}

Result<Value> handle_machine_list(Call& call) {
  const auto region = call.get_region();
  if (!region) return fail(region);
  const MachineInspector& inspector = get_machines(call).get_inspector();
  const auto state = call.find<MachineState>("state");
  const auto definition = call.find<Id>("definition");
  const bool has_reason = call.has("reason");
  std::vector<MachineSummary> summaries = inspector.list_machines(*region);
  std::erase_if(summaries, [&](const MachineSummary& summary) {
    return summary.state != state.value_or(summary.state) ||
           (definition && summary.owner.machine != *definition) ||
           (has_reason && summary.state == MachineState::running);
  });
  if (has_reason) return search_machines_by_reason(call, summaries);
  return call.paginate("machines", summaries, [&](const MachineSummary& summary) {
    return describe_listed_machine(inspector.get_machine_info(summary));
  });
}

}  // namespace

void add_machine_commands(Commands& commands) {
  commands.add_placeholder(
      "REASON", {Placeholder::Type::word, "A `reason` that `machine info` gives, such as `no_power`."});
  commands.add(
      {.syntax = "assembly store POS [insert|extract RESOURCE N] [role=NAME] [level=N]",
       .help = "Sums the stores of an assembly or of one role, and fills or drains them oldest member first.",
       .feedback = "They hold {total} of {capacity}",
       .run = handle_assembly_store});
  commands.add({.syntax = "machine info POS",
                .help = "Shows a machine's job, or why it has none.",
                .units = "watts=W generates=W",
                .access = Access::read_only,
                .run = handle_machine_info});
  commands.add({.syntax = "machine cancel POS [machine=MACHINE]",
                .help = "Ends a machine's job, and returns its refundable inputs to the input stores.",
                .feedback = "Cancelled {recipe}",
                .run = handle_machine_cancel});
  commands.add({.syntax = "machine lock POS RECIPE",
                .help = "Lets a machine start only one recipe.",
                .feedback = "Locked to {locked}",
                .run = handle_machine_lock});
  commands.add({.syntax = "machine unlock POS",
                .help = "Lets a machine start any of its recipes again.",
                .feedback = "Unlocked {unlocked} {unlocked|machine|machines}",
                .run = handle_machine_unlock});
  commands.add({.syntax = "machine list [state=idle|running|paused|waiting] [reason=REASON] "
                          "[definition=MACHINE] [from=X,Y,Z to=X,Y,Z] [limit=N] [offset=N]",
                .help = "Lists the machines by the position of their cores.",
                .feedback = "{total} {total|machine|machines}",
                .access = Access::read_only,
                .run = handle_machine_list});
}

}  // namespace millwright
