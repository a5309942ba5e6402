#include "command/power_replies.hpp"

namespace millwright {
namespace {

constexpr size_t max_listed_edges = 100;

Failure explain_power_state(const LoadInfo& load) {
  if (load.area == nullptr) return fail<"dark.no_area", "The load is not inside any area">();
  const Area& area = *load.area;
  const Channel channel = load.definition.channel;
  if (load.is_powered()) return fail<"dark.load.none", "The {1} channel of '{0}' is on">(area.name, channel);
  if (area.controllers.empty())
    return fail<"dark.no_controller", "The area '{0}' has no controller">(area.name);
  if (area[channel].mode == ChannelMode::off) {
    return fail<"dark.channel_off", "The {1} channel of '{0}' is set to off">(area.name, channel);
  }
  const Pos controller = *area.controllers.begin();
  if (area.supply == AreaSupply::none) {
    return fail<"dark.load.next_tick", "The controller at {0} starts on the next tick">(controller);
  }
  if (area.supply == AreaSupply::blackout) {
    return fail<"dark.cell_empty", "The controller at {0} is unpowered, and its cell is empty">(controller);
  }
  return fail<"dark.shed", "The controller at {0} is unpowered, and has shed {1} to conserve its cell">(
      controller, channel);
}

Failure explain_power_state(const PowerDiagnosis& diagnosis, bool powered) {
  const Decimal missing = as_watts(diagnosis.missing);
  switch (diagnosis.obstacle) {
    case PowerObstacle::no_source:
      return fail<"dark.no_source", "No source: nothing in its network has power to give">();
    case PowerObstacle::open_switch:
      return fail<"dark.open_switch", "An open switch disconnects it from every source">();
    case PowerObstacle::shortfall:
      return fail<"dark.shortfall", "Shortfall: its network needs {0} W more to serve it too">(missing);
    case PowerObstacle::edge_limit:
      return fail<"dark.edge_limit", "There is power to spare, but full edges leave it {0} W short">(missing);
    case PowerObstacle::one_way:
      return fail<"dark.one_way", "There is power to spare, but only beyond one-way edges that point away">();
    case PowerObstacle::none: break;
  }
  if (powered) return fail<"dark.none", "It is powered">();
  return fail<"dark.next_tick", "Nothing is in the way; it will be powered on the next tick">();
}

Array describe_edges(const Power& power, std::span<const PowerEdge> edges) {
  std::vector<PowerLink> links;
  for (const PowerEdge id : edges) {
    const PowerGrid::EdgeState edge = power.get_grid().get_edge(id);
    PowerLink& link =
        links.emplace_back(PowerLink{power.get_wiring().get_node_name(edge.from),
                                     power.get_wiring().get_node_name(edge.to), edge.limit, edge.one_way});
    if (!link.one_way && link.to < link.from) std::swap(link.from, link.to);
  }
  std::ranges::sort(links, {}, [](const PowerLink& entry) {
    return std::tie(entry.from, entry.to, entry.limit, entry.one_way);
  });
  links.resize(std::min(links.size(), max_listed_edges));
  return to_array(links, describe_power_link);
}

}  // namespace

Result<Object> explain_power(Power& power, NodeRef ref, const ErrorFormatter& format_error) {
  const auto make_reply = [&](bool powered, const Failure& reason) {
    const std::string_view key = reason.value().message_template->key;
    Object data = Object().with("powered", powered).with("reason", key.substr(key.rfind('.') + 1));
    return data.add("message", format_error(reason.value()));
  };
  const auto consumer = power.selector.find_consumer(ref);
  if (const auto load = power.queries.get_load_info(ref.pos); load && !consumer && ref.node.empty()) {
    return make_reply(load->is_powered(), explain_power_state(*load));
  }
  if (!consumer) return fail(consumer);
  const bool powered = power.get_grid().is_powered(consumer->node);
  const PowerDiagnosis diagnosis = power.diagnose_consumer(*consumer);
  Object data = make_reply(powered, explain_power_state(diagnosis, powered));
  data.add("watts", as_watts(power.get_grid().get_spec(consumer->node).watts))
      .add("missing", as_watts(diagnosis.missing));
  data.add("edge_count", diagnosis.edges.size()).add("edges", describe_edges(power, diagnosis.edges));
  data.add("switches", describe_edges(power, diagnosis.switches));
  return data;
}

}  // namespace millwright
