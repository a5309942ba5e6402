#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/localizer.hpp"
#include "command/rate_values.hpp"
#include "command/snapshot_read.hpp"
#include "simulation/definitions.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/simulation.hpp"
#include "statistics/known_resources.hpp"

namespace millwright {
namespace {

/// Above this, a server builds the reply of `production` off the simulation thread.
constexpr size_t max_inline_resource_count = 32;

const Statistics& get_statistics(const Call& call) {
  return call.simulation.get_system<MachineSystem>().statistics;
}

Result<Value> handle_machine_stats(Call& call) {
  const auto info =
      call.simulation.get_system<MachineSystem>().require_machine(call.pos(0), call.find<Id>("machine"));
  if (!info) return fail(info);
  const MachineStatistics statistics =
      get_statistics(call).get_machine_statistics({info->scope, info->id.value_or(0)});
  Object ticks;
  for (size_t index = 0; index < machine_activity_count; ++index)
    ticks.add(get_enum_name(static_cast<MachineActivity>(index)), statistics.tick_counts[index]);
  return Object()
      .with("machine", info->definition)
      .with("core", info->core)
      .with("jobs", statistics.finished_job_count)
      .with("ticks", std::move(ticks));
}

Result<Value> handle_machine_bottleneck(Call& call) {
  auto& system = call.simulation.get_system<MachineSystem>();
  const auto info = system.require_machine(call.pos(0), call.find<Id>("machine"));
  if (!info) return fail(info);
  const Bottleneck bottleneck = system.find_bottleneck(*info);
  Object data = Object()
                    .with("pos", bottleneck.pos)
                    .with("cause", bottleneck.cause)
                    .with("message", make_error_formatter(call)(bottleneck.reason));
  if (bottleneck.link_destination) data.add("to", *bottleneck.link_destination);
  data.add("path", to_array(bottleneck.path))
      .add("rate", to_approximate_value(bottleneck.rate))
      .add("max_rate", to_approximate_value(bottleneck.max_rate))
      .add("truncated", bottleneck.is_truncated);
  return data;
}

std::vector<std::string> render_bottleneck(const Value& data) {
  Object fields = *data.get<Object>();
  std::erase_if(fields.members, [](const Member& member) { return member.key == "message"; });
  return render_rounded_fields(std::move(fields));
}

Object describe_production(const ResourceProduction& production) {
  return Object()
      .with("resource", production.resource)
      .with("produced", to_approximate_value(production.produced))
      .with("consumed", to_approximate_value(production.consumed))
      .with("series", Object()
                          .with("produced", to_array(production.produced_series, to_approximate_value))
                          .with("consumed", to_array(production.consumed_series, to_approximate_value)));
}

SnapshotRead snapshot_production(Call& call) {
  const Statistics& statistics = get_statistics(call);
  const auto window = call.find<ProductionWindow>("window").value_or(ProductionWindow::one_minute);
  std::vector<Id> resources = statistics.list_resources();
  if (const auto resource = call.find<Id>(0)) {
    // A reload may have removed the recipes that made it.
    Result<> status = contains(resources, *resource)
                          ? Result<>()
                          : check_resource_known(*call.simulation.get_definitions()->machines, *resource);
    if (!status) return [status = std::move(status)]() -> Result<Value> { return fail(status); };
    resources = {*resource};
  }
  const int64_t tick = call.simulation.get_current_tick();
  const int64_t interval_ticks = get_interval_ticks(window);
  Object times = Object()
                     .with("tick", tick)
                     .with("window_ticks", interval_ticks * window_interval_count)
                     .with("covered_ticks", count_covered_ticks(window, statistics.get_tick_count()))
                     .with("interval_ticks", interval_ticks)
                     .with("series_end_tick", tick - statistics.get_tick_count() % interval_ticks);
  const auto copy_production = [&](const Id& resource) {
    return statistics.get_production(resource, window);
  };
  return [read_page = snapshot_page(call, "resources", resources, copy_production, describe_production),
          times = std::move(times)] {
    Result<Value> page = read_page();
    page->get<Object>()->append(times);
    return page;
  };
}

std::vector<std::string> render_production(const Value& data) {
  Array rows = *data.find("resources")->get<Array>();
  if (rows.empty()) return {};
  for (Value& row : rows)
    std::erase_if(row.get<Object>()->members, [](const Member& member) { return member.key == "series"; });
  return render_rounded_fields(Object().with("resources", std::move(rows)));
}

}  // namespace

void add_statistics_commands(Commands& commands) {
  commands.add({.syntax = "machine stats POS [machine=MACHINE]",
                .help = "Counts a machine's finished jobs, and its ticks in each activity.",
                .feedback = "{machine} has finished {jobs} {jobs|job|jobs}",
                .access = Access::read_only,
                .run = handle_machine_stats});
  commands.add({.syntax = "machine bottleneck POS [machine=MACHINE]",
                .help = "Follows the links and pipes from a machine, and names what limits its rate.",
                .feedback = "{message}",
                .access = Access::read_only,
                .run = handle_machine_bottleneck,
                .render_lines = render_bottleneck});
  commands.add({.syntax = "production [RESOURCE] [window=1m|10m|1h] [limit=N] [offset=N]",
                .help = "Shows how much of each resource the machines produce and consume per second.",
                .feedback = "{total} {total|resource|resources}, per second over the last {covered_ticks} "
                            "{covered_ticks|tick|ticks}",
                .access = Access::read_only,
                .run = run_snapshot_now<snapshot_production>,
                .is_long_running =
                    [](const Call& call) {
                      return !call.has(0) &&
                             get_statistics(call).get_resource_counters().size() > max_inline_resource_count;
                    },
                .take_snapshot = snapshot_production,
                .render_lines = render_production});
}

}  // namespace millwright
