// Machinery is a facade. This file has the calls that concern the whole world, its blocks and its structures.

#include "millwright/simulation/machinery.hpp"

#include "core/text.hpp"
#include "machinery/snapshot.hpp"
#include "machinery/state.hpp"
#include "simulation/history/history.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/multiblock_system.hpp"

namespace millwright {
namespace {

/// Runs `action` as one change that `actor` makes at `pos`.
template <class Action>
auto apply_actor_change(Simulation& simulation, Pos pos, std::string_view actor, const Action& action) {
  return simulation.apply_change([&]() -> decltype(action()) {
    if (const auto valid = check_in_world(Box::from_pos(pos)); !valid) return fail(valid);
    if (const auto valid = check_name_length("actor", actor); !valid) return fail(valid);
    simulation.set_actor(actor);
    return action();
  });
}

/// Starts the history entry of a host's edit. `words` are those of the equivalent command.
template <class... Arguments>
void begin_host_edit(Simulation& simulation, std::string_view actor, const Arguments&... words) {
  History& history = simulation.get_history();
  if (history.get_options().records_host_edits)
    history.begin_command(join(std::array{std::string(to_text(words))...}, " "), actor);
}

}  // namespace

Machinery::Machinery() : state_(std::make_unique<State>(nullptr)) {}

Machinery::Machinery(SimulationHandle& simulation)
    : state_(std::make_unique<State>(&HostInterface::from_handle(simulation))) {}

Machinery::~Machinery() = default;

SimulationHandle& Machinery::simulation() const {
  return state_->get_host();
}

CommandRegistry& Machinery::commands() const {
  return state_->get_host();
}

Result<> Machinery::define(const Declarations& declarations) {
  State::DefinitionInputs inputs = state_->get_inputs();
  inputs.declarations = declarations;
  return state_->load_definitions(std::move(inputs));
}

Result<> Machinery::set_block(Pos pos, std::string_view block, std::string_view actor) {
  return fill(Box::from_pos(pos), block, actor);
}

Result<> Machinery::fill(const Box& box, std::string_view block, std::string_view actor) {
  return replace_blocks(box, block, actor).map([](const EditSummary&) {});
}

Result<EditSummary> Machinery::replace_blocks(const Box& box, std::string_view block,
                                              std::string_view actor) {
  Simulation& simulation = state_->get_simulation();
  EditSummary summary;
  const auto result = simulation.apply_change([&] {
    const MachineSystem::DropScope drop_scope(simulation.get_system<MachineSystem>(), summary.dropped);
    begin_host_edit(simulation, actor, "fill", box.min, box.max, block);
    return simulation.get_block_states().parse(block).and_then([&](StateId state) {
      return Editor(simulation, actor).fill_box(Box::from_corners(box.min, box.max), state);
    });
  });
  if (!result) return fail(result);
  summary.changed_count = result->changed_count;
  return summary;
}

Result<> Machinery::place(std::string_view multiblock, Pos pos, Direction facing, std::string_view actor) {
  auto& system = state_->get_system<MultiblockSystem>();
  if (actor.empty()) actor = state_->get_simulation().get_default_actor();
  return apply_actor_change(state_->get_simulation(), pos, actor, [&]() -> Result<> {
    begin_host_edit(state_->get_simulation(), actor, "multiblock place", multiblock, pos);
    return Id::parse(multiblock)
        .and_then([&](const Id& id) { return system.multiblocks.get_catalog().require_definition(id); })
        .and_then(
            [&](const auto* definition) { return system.place_multiblock(*definition, pos, facing, actor); })
        .map([](const auto&) {});
  });
}

std::string Machinery::get_block_name(Pos pos) const {
  return state_->get_simulation().get_world().get_block_state(pos).name;
}

Result<> Machinery::tick() {
  Simulation& simulation = state_->get_simulation();
  const auto allowed =
      simulation.check_not_updating().and_then([&] { return simulation.check_outside_request("tick"); });
  return state_->log_failure(allowed).map([&] { simulation.tick(); });
}

Result<> Machinery::apply_atomically(const std::function<Result<>()>& action) {
  return state_->get_simulation().apply_change(action);
}

Result<> Machinery::run_transaction(const std::function<Result<>()>& action, std::string_view actor) {
  return check_name_length("actor", actor).and_then([&] {
    return state_->get_simulation().run_transaction(action, actor);
  });
}

std::optional<Controller> Machinery::controller_at(Pos pos) {
  const auto instances = state_->get_system<MultiblockSystem>().multiblocks.find_instances_at(pos);
  return instances.empty() ? std::nullopt : std::optional(get_controller(instances.front()->id));
}

Result<std::vector<Controller>> Machinery::form_multiblocks(Pos pos, std::string_view actor) {
  Multiblocks& multiblocks = state_->get_system<MultiblockSystem>().multiblocks;
  return apply_actor_change(state_->get_simulation(), pos, actor, [&]() -> Result<std::vector<Controller>> {
    std::vector<Controller> controllers;
    for (const auto& instance :
         multiblocks.form_instances(pos, nullptr, state_->get_simulation().get_actor()))
      controllers.push_back(get_controller(instance->id));
    return controllers;
  });
}

Result<size_t> Machinery::unform_multiblocks(Pos pos, std::string_view actor) {
  Multiblocks& multiblocks = state_->get_system<MultiblockSystem>().multiblocks;
  return apply_actor_change(state_->get_simulation(), pos, actor,
                            [&]() -> Result<size_t> { return multiblocks.unform_instances(pos).size(); });
}

Result<Value> Machinery::execute(std::string_view line) {
  Caller caller(4);
  caller.format = Format::json;
  return state_->get_host().get_commands().run(caller, line).result;
}

Result<std::string> Machinery::save_to_bytes() const {
  return state_->check_idle("save_to_bytes").map([&] { return write_snapshot(state_->get_simulation()); });
}

Result<> Machinery::load_from_bytes(std::string_view bytes) {
  if (auto allowed = state_->check_owns_world("load_from_bytes"); !allowed) return allowed;
  if (auto allowed = state_->check_idle("load_from_bytes"); !allowed) return allowed;
  return state_->replace_world([&](Simulation& simulation) { return read_snapshot(bytes, simulation); });
}

Result<> Machinery::set_provider(std::type_index capability, std::string_view block, std::any provider) {
  return state_->log_failure(Id::parse(block)).map([&](const Id& id) {
    state_->providers[{capability, id}] = std::move(provider);
  });
}

const std::any* Machinery::find_provider(std::type_index capability, Pos pos) const {
  return find_or_null(state_->providers,
                      std::pair(capability, state_->get_simulation().get_world().get_block_id(pos)));
}

}  // namespace millwright
