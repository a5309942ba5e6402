#include "statistics/bottleneck/bottleneck_finder.hpp"

#include <cmath>

#include "statistics/approximate_number.hpp"
#include "statistics/bottleneck/factory_model.hpp"

namespace millwright {
namespace {

Failure make_stopped_failure(const MachineInfo& info) {
  return fail<"bottleneck.stopped", "The {0} at {1} is stopped: {2}">(info.definition, info.core,
                                                                      info.reason->message());
}

/// Sets the position, the cause and the reason of a Bottleneck from the subject of the limiting buffer.
struct LimitDescriber {
  void operator()(const FactoryModel::MachineTime& time) const {
    const Machine& machine = *time.node->machine;
    const Id& definition = machine.owner.machine;
    const double fraction = time.capacity.power_fraction;
    const MachineActivity activity = finder.statistics.get_activity(machine.id);
    const MachineInfo info =
        finder.machines.get_inspector().get_machine_info({machine.core, machine.owner, {}, &machine});
    const bool is_off = activity == MachineActivity::off;
    const BottleneckCause cause = is_off || fraction == 1 ? BottleneckCause::machine : BottleneckCause::power;
    const std::string percentage = format_approximate_number(fraction * 100);
    if (info.reason && (is_off || fraction == 0))
      return set_limit(machine.core, cause, make_stopped_failure(info));
    if (cause == BottleneckCause::machine) {
      return set_limit(
          machine.core, cause,
          fail<"bottleneck.machine", "The {0} at {1} is at its limit of {2} runs per second">(
              definition, machine.core, format_approximate_number(time.capacity.get_max_rate())));
    }
    if (machine.rated_watts > 0) {
      return set_limit(machine.core, cause,
                       fail<"bottleneck.load", "Only {2}% of the power of the {0} at {1} is drawn">(
                           definition, machine.core, percentage));
    }
    set_limit(machine.core, cause,
              fail<"bottleneck.power", "The {0} at {1} has power for only {2}% of its rate">(
                  definition, machine.core, percentage));
  }

  void operator()(const FactoryModel::TransferTime& time) const {
    const auto& [pos, destination, rate] = *time.transfer;
    const std::string per_second = format_approximate_number(
        static_cast<double>(time.amount * ticks_per_second) / static_cast<double>(rate.ticks));
    result.link_destination = destination;
    const BottleneckCause cause = destination ? BottleneckCause::link : BottleneckCause::pipe;
    if (time.amount < rate.amount) {
      set_limit(
          pos, cause,
          fail<"bottleneck.small_store",
               "The transfer at {0} moves at most {1} per second, because one of its stores holds only {2}">(
              pos, per_second, time.amount));
    } else if (destination) {
      set_limit(pos, cause,
                fail<"bottleneck.link", "The link from {0} to {1} moves at most {2} per second">(
                    pos, *destination, per_second));
    } else {
      set_limit(
          pos, cause,
          fail<"bottleneck.pipe", "The extractor at {0} moves at most {1} per second">(pos, per_second));
    }
  }

  void operator()(const FactoryModel::Stock& stock) const {
    const Pos pos = find_nearest_store(stock);
    if (side == RateNetwork::take) {
      set_limit(pos, BottleneckCause::source,
                fail<"bottleneck.source", "The store at {0} lacks {1}, and nothing resupplies it">(
                    pos, stock.name));
    } else {
      set_limit(pos, BottleneckCause::sink,
                fail<"bottleneck.sink", "The store at {0} has no free space for {1}, and nothing empties it">(
                    pos, stock.name));
    }
  }

  /// Returns the end of the path so far if that is a route, or if the group has no store.
  Pos find_nearest_store(const FactoryModel::Stock& stock) const {
    const Pos last = result.path.back();
    if (ends_with_route || stock.group->stores.empty()) return last;
    return std::ranges::min(stock.group->stores, {},
                            [&](const Store* store) {
                              const Pos offset = store->block.pos - last;
                              const bool is_usable = store->type != nullptr &&
                                                     store->type->admits(stock.resource) &&
                                                     store->type->has_role(side == RateNetwork::take);
                              return std::pair(!is_usable, std::hypot(offset.x, offset.y, offset.z));
                            })
        ->block.pos;
  }

  void set_limit(Pos pos, BottleneckCause cause, const Failure& reason) const {
    result.pos = pos;
    result.cause = cause;
    result.reason = reason.value();
    // The path already has both ends of a limiting route.
    if (result.path.size() > 1 && result.path.back() != pos && result.path[result.path.size() - 2] == pos)
      result.path.pop_back();
    if (result.path.back() != pos) result.path.push_back(pos);
  }

  const BottleneckFinder& finder;
  Bottleneck& result;
  /// The side of the limiting buffer that the path reaches.
  RateNetwork::Side side;
  bool ends_with_route;
};

/// Appends the positions of the process that the path enters through `entry`.
void append_positions(const FactoryModel::ProcessSubject& subject, RateNetwork::Side entry,
                      std::vector<Pos>& path) {
  const auto append = [&](Pos pos) {
    if (path.back() != pos) path.push_back(pos);
  };
  if (const auto* node = std::get_if<const FactoryGraph::MachineNode*>(&subject))
    append((*node)->machine->core);
  if (const auto* route = std::get_if<const FactoryGraph::Route*>(&subject)) {
    append(entry == RateNetwork::take ? (*route)->from_pos : (*route)->to_pos);
    append(entry == RateNetwork::take ? (*route)->to_pos : (*route)->from_pos);
  }
}

}  // namespace

Bottleneck BottleneckFinder::find_bottleneck(const MachineInfo& info) const {
  const MachineInspector& inspector = machines.get_inspector();
  const Machine* machine = info.id ? inspector.find_machine({info.scope, *info.id}) : nullptr;
  Bottleneck result{.pos = info.core, .path = {info.core}};
  if (machine == nullptr || (!info.job && info.recipes.empty())) {
    result.reason = make_stopped_failure(info).value();
    return result;
  }
  const FactoryGraph graph(machines, multiblocks, assemblies, *machine);
  const ResourceRouting routing(graph, catalog);
  FactoryModel model(graph, routing, statistics,
                     [&](const FactoryGraph::MachineNode& node, const Recipe& recipe) {
                       return estimate_capacity(node, recipe, inspector, statistics, environment);
                     });
  model.network.solve();
  result.rate = model.network.get_rate(FactoryModel::root_process);
  result.max_rate =
      std::get<FactoryModel::MachineTime>(model.buffer_subjects.front()).capacity.get_max_rate();
  result.is_truncated =
      routing.is_truncated() || !std::ranges::all_of(graph.get_groups(), &FactoryGraph::Group::is_explored);
  const std::vector<RateNetwork::Port> ports = model.network.trace_limit(FactoryModel::root_process);
  for (size_t index = 1; index < ports.size(); index += 2)
    append_positions(model.process_subjects[ports[index].process], ports[index].side, result.path);
  const RateNetwork::Port& last = ports.back();
  const bool ends_with_route =
      std::holds_alternative<const FactoryGraph::Route*>(model.process_subjects[last.process]);
  std::visit(LimitDescriber{*this, result, last.side, ends_with_route}, model.buffer_subjects[last.buffer]);
  return result;
}

}  // namespace millwright
