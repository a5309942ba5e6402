// The calls of Machinery that address the stores, jobs, power and signals of one position.

#include "machinery/signal_input.hpp"
#include "machinery/state.hpp"
#include "machinery/transfer.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/signal_system.hpp"

namespace millwright {
namespace {

MachineStatus to_machine_status(const MachineInfo& info, int64_t current_tick) {
  MachineStatus status{info.definition, info.core, info.state, info.reason, {}, info.locked_recipe};
  if (const auto& job = info.job) {
    status.job = {
        .recipe = job->recipe->id,
        .batch = job->batch,
        .ticks = job->ticks,
        .completed_work = std::max<int64_t>(job->total_work - job->get_remaining_work(current_tick), 0),
        .total_work = job->total_work,
        .watts = info.watts};
  }
  return status;
}

}  // namespace

Result<Contents> Machinery::get_contents(Pos pos, std::string_view store) const {
  const Stores& stores = state_->get_system<MachineSystem>().machines.stores;
  return stores.query_stores({pos, store}).map(&StoreEndpoint::sum_contents);
}

Result<int64_t> Machinery::insert_resource(Pos pos, std::string_view resource, int64_t amount,
                                           std::string_view store) {
  Stores& stores = state_->get_system<MachineSystem>().machines.stores;
  return apply_transfer(state_->get_simulation(), resource, amount, [&](const Id& id) {
    return stores.add_resource({pos, store}, id, amount);
  });
}

Result<int64_t> Machinery::extract_resource(Pos pos, std::string_view resource, int64_t amount,
                                            std::string_view store) {
  Stores& stores = state_->get_system<MachineSystem>().machines.stores;
  return apply_transfer(state_->get_simulation(), resource, amount, [&](const Id& id) {
    return stores.take_resource({pos, store}, id, amount);
  });
}

std::vector<MachineStatus> Machinery::get_machines(Pos pos) const {
  std::vector<MachineStatus> statuses;
  for (const MachineInfo& info : state_->get_system<MachineSystem>().machines.get_machine_infos(pos))
    statuses.push_back(to_machine_status(info, simulation().get_current_tick()));
  return statuses;
}

Result<bool> Machinery::cancel_job(Pos pos) {
  return state_->get_simulation().apply_change([&]() -> Result<bool> {
    return state_->get_system<MachineSystem>().machines.cancel_job(pos, std::nullopt).has_value();
  });
}

Result<> Machinery::lock_machine(Pos pos, std::string_view recipe) {
  const auto id = Id::parse(recipe);
  if (!id) return fail(id);
  return state_->get_simulation().apply_change([&]() -> Result<> {
    return state_->get_system<MachineSystem>().machines.lock_machine(pos, *id).map([](const MachineInfo&) {});
  });
}

Result<bool> Machinery::unlock_machine(Pos pos) {
  return state_->get_simulation().apply_change([&]() -> Result<bool> {
    return state_->get_system<MachineSystem>().machines.unlock_machines(pos) > 0;
  });
}

Result<> Machinery::set_pipe(Pos pos, std::string_view accepts, int32_t priority) {
  Stores& stores = state_->get_system<MachineSystem>().machines.stores;
  const auto filter = stores.parse_filter(accepts);
  if (!filter) return fail(filter);
  return state_->get_simulation().apply_change([&]() -> Result<> {
    return stores.pipes.set_pipe(pos, *filter, priority).map([](const PipeInfo&) {});
  });
}

Result<MachineStatistics> Machinery::get_machine_statistics(Pos pos) const {
  const auto& system = state_->get_system<MachineSystem>();
  return system.require_machine(pos, std::nullopt).map([&](const MachineInfo& info) {
    return system.statistics.get_machine_statistics({info.scope, info.id.value_or(0)});
  });
}

std::vector<ResourceProduction> Machinery::get_production(ProductionWindow window) const {
  const Statistics& statistics = state_->get_system<MachineSystem>().statistics;
  std::vector<ResourceProduction> rates;
  std::ranges::transform(statistics.list_resources(), std::back_inserter(rates),
                         [&](const Id& resource) { return statistics.get_production(resource, window); });
  return rates;
}

Result<Bottleneck> Machinery::find_bottleneck(Pos pos) const {
  // It uses the power solver, which is busy during a callback inside a tick.
  if (const auto status = state_->get_simulation().check_not_updating(); !status) return fail(status);
  auto& system = state_->get_system<MachineSystem>();
  return system.require_machine(pos, std::nullopt).map([&](const MachineInfo& info) {
    return system.find_bottleneck(info);
  });
}

PowerStatus Machinery::get_power(Pos pos) const {
  const Power& power = state_->get_system<PowerSystem>().power;
  const EnergyLevel level = power.queries.get_energy_level(pos, true);
  return {.is_powered = power.queries.is_powered(pos),
          .produced = power.queries.get_flow(pos, NodeType::producer),
          .consumed = power.queries.get_flow(pos, NodeType::consumer),
          .accepted = power.queries.get_flow(pos, NodeType::acceptor),
          .energy = {level.stored, level.capacity}};
}

Result<> Machinery::set_watts(Pos pos, Milliwatts watts, std::string_view node) {
  if (const auto valid = to_milliwatts(as_watts(watts)); !valid) return fail(valid);
  return state_->get_simulation().apply_change([&]() -> Result<> {
    return state_->get_system<PowerSystem>()
        .power.commands.apply_settings({pos, node}, {.watts = watts})
        .map([](const auto&) {});
  });
}

Result<> Machinery::set_power_switch(Pos pos, bool on) {
  return state_->get_simulation().apply_change(
      [&] { return state_->get_system<PowerSystem>().set_switch(pos, on); });
}

Result<Energy> Machinery::insert_energy(Pos pos, Energy amount) {
  Power& power = state_->get_system<PowerSystem>().power;
  return apply_transfer(state_->get_simulation(), amount,
                        [&] { return static_cast<Energy>(power.commands.add_energy(pos, amount)); });
}

Result<Energy> Machinery::extract_energy(Pos pos, Energy amount) {
  Power& power = state_->get_system<PowerSystem>().power;
  return apply_transfer(state_->get_simulation(), amount,
                        [&] { return static_cast<Energy>(-power.commands.add_energy(pos, -amount)); });
}

bool Machinery::is_signal_on(Pos pos) const {
  return state_->get_system<SignalSystem>().signals.is_on(pos);
}

std::optional<bool> Machinery::get_signal_input(Pos pos) const {
  if (!world_bounds.contains(pos)) return std::nullopt;
  return to_signal_input(state_->get_system<SignalSystem>().signals.get_control(pos));
}

Result<> Machinery::set_signal(Pos pos, bool on) {
  return state_->get_simulation().apply_change(
      [&] { return state_->get_system<SignalSystem>().signals.set(pos, on); });
}

Result<> Machinery::press_signal(Pos pos) {
  return state_->get_simulation().apply_change(
      [&] { return state_->get_system<SignalSystem>().signals.press(pos); });
}

std::vector<Pos> Machinery::find_lit_blocks(const Box& box) const {
  const Box region = Box::from_corners(box.min, box.max).intersect(world_bounds);
  if (region.empty()) return {};
  return state_->get_system<SignalSystem>().signals.find_active_blocks(region);
}

uint64_t Machinery::get_signal_revision() const {
  return state_->get_signal_revision();
}

}  // namespace millwright
