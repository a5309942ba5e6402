#include "command/assembly_commands.hpp"
#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/localizer.hpp"
#include "command/power_replies.hpp"
#include "command/snapshot_read.hpp"
#include "simulation/power_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

PowerSystem& get_power_system(const Call& call) {
  return call.simulation.get_system<PowerSystem>();
}

Power& get_power(const Call& call) {
  return get_power_system(call).power;
}

/// Reads and converts the optional argument `key`. Stores the first failure in `status`.
std::optional<int64_t> read_optional_amount(const Call& call, Arguments::Key key,
                                            Result<int64_t> (*convert)(Decimal), Result<>& status) {
  if (!status || !call.has(key)) return std::nullopt;
  const auto units = convert(call.get<Decimal>(key));
  if (units) return *units;
  status = fail(units);
  return std::nullopt;
}

Result<Value> make_node_reply(const Call& call, std::string_view node = {}) {
  return describe_power(get_power_system(call), {call.pos(0), node});
}

Result<Value> handle_power_set(Call& call) {
  Result<> status;
  const PowerSettings settings{.watts = read_optional_amount(call, "watts", to_milliwatts, status),
                               .priority = call.find<int64_t>("priority"),
                               .stored = read_optional_amount(call, "stored", to_energy, status),
                               .idle = read_optional_amount(call, "idle", to_milliwatts, status),
                               .active = read_optional_amount(call, "active", to_milliwatts, status)};
  return status
      .and_then([&] {
        return get_power(call).commands.apply_settings({call.pos(0), call.get_text("node")}, settings);
      })
      .and_then([&](const std::optional<FoundNode>& found) {
        return make_node_reply(call, found ? std::string_view(found->get_definition().name) : "");
      });
}

Result<Value> handle_power_link(Call& call) {
  Result<> status;
  const auto limit = read_optional_amount(call, "limit", to_milliwatts, status);
  if (!status) return fail(status);
  return get_power(call)
      .commands
      .link_nodes({call.pos(0), call.get_text("from")}, {call.pos(1), call.get_text("to")}, limit,
                  call.get_flag("one_way"))
      .map([](const PowerLink& link) { return Value(describe_power_link(link)); });
}

Result<Value> handle_power_unlink(Call& call) {
  return get_power(call)
      .commands.unlink_nodes({call.pos(0), call.get_text("from")}, {call.pos(1), call.get_text("to")})
      .map([&](size_t count) {
        return Value(Object().with("from", call.pos(0)).with("to", call.pos(1)).with("changed", count));
      });
}

Result<Value> handle_power_switch(Call& call) {
  const bool on = call.get_text(1) == "on";
  return get_power_system(call).set_switch(call.pos(0), on).map([&] {
    return Value(Object().with("pos", call.pos(0)).with("on", on).with("switch", call.get_text(1)));
  });
}

Value describe_network(const Call& call, PowerNode node) {
  const PowerGrid& grid = get_power(call).get_grid();
  return describe_network_report(grid.get_network_report(node), grid.get_pos(node));
}

Result<Value> handle_power_network(Call& call) {
  return get_power(call)
      .selector.find_node({call.pos(0), call.get_text("node")})
      .map([&](const FoundNode& found) { return describe_network(call, found.node); });
}

SnapshotRead snapshot_power_networks(Call& call) {
  const PowerGrid& grid = get_power(call).get_grid();
  return snapshot_page(
      call, "networks", get_power(call).queries.list_networks(),
      [&](PowerNode node) { return std::pair(grid.get_network_report(node), grid.get_pos(node)); },
      [](const auto& network) { return describe_network_report(network.first, network.second); });
}

Result<Value> handle_power_feed_or_drain(Call& call, bool is_feed) {
  const auto watts = to_milliwatts(call.get<Decimal>(1));
  if (!watts) return fail(watts);
  return get_power(call)
      .commands.queue_power({call.pos(0), call.get_text("node")}, is_feed ? *watts : 0, is_feed ? 0 : *watts)
      .map([&](const FoundNode& found) {
        return Value(Object()
                         .with("network", get_power(call).get_grid().get_network_id(found.node))
                         .with("watts", as_watts(*watts)));
      });
}

Result<Value> handle_power_explain(Call& call) {
  return explain_power(get_power(call), {call.pos(0), call.get_text("node")}, make_error_formatter(call));
}

Result<Value> handle_assembly_energy(Call& call) {
  const auto assembly = require_assembly_at_argument(call);
  if (!assembly) return fail(assembly);
  Result<> status;
  const Energy requested_energy = read_optional_amount(call, 2, to_energy, status).value_or(0);
  if (!status) return fail(status);
  const int sign = call.get_text(1) == "extract" ? -1 : 1;
  const Int128 moved = sign * get_power_system(call).add_energy(**assembly, sign * requested_energy);
  const EnergyLevel level = get_power_system(call).get_energy(**assembly);
  return Object()
      .with("stored", as_joules(level.stored))
      .with("capacity", as_joules(level.capacity))
      .with("moved", as_joules(moved));
}

const char* const node_units =
    "watts=W flow=W limit=W max_input=W max_output=W charging=W idle=W active=W stored=J capacity=J";

void add_node_commands(Commands& commands) {
  commands.add({.syntax = "power node POS [node=NAME]",
                .help = "Shows a node or a load: its setting, and what it gave or took on the last tick.",
                .units = node_units,
                .access = Access::read_only,
                .run = [](Call& call) { return make_node_reply(call, call.get_text("node")); }});
  commands.add({.syntax = "power set POS [node=NAME] [watts=WATTS] [priority=INTEGER] [stored=JOULES] "
                          "[idle=WATTS] [active=WATTS]",
                .help = "Changes a node or a load. The setting is saved with the block and outlasts reloads.",
                .units = node_units,
                .run = handle_power_set});
  commands.add({.syntax = "power reset POS",
                .help = "Puts a block's watts, priorities and load back to those of its definition.",
                .units = node_units,
                .run = [](Call& call) {
                  return get_power(call).commands.reset_settings(call.pos(0)).and_then([&] {
                    return make_node_reply(call);
                  });
                }});
  commands.add({.syntax = "power mode POS off|idle|active",
                .help = "Sets what a load draws from its area.",
                .units = node_units,
                .run = [](Call& call) {
                  return get_power(call).commands.set_mode(call.pos(0), call.get<LoadMode>(1)).and_then([&] {
                    return make_node_reply(call);
                  });
                }});
  commands.add({.syntax = "power explain POS [node=NAME]",
                .help = "Says why a consumer or a load is unpowered, and which switches or edges limit it.",
                .feedback = "{message}",
                .units = "watts=W missing=W limit=W",
                .access = Access::read_only,
                .run = handle_power_explain});
}

void add_network_commands(Commands& commands) {
  const std::string units =
      "available=W demand=W delivered=W consumed=W queued_production=W queued_demand=W stored=J capacity=J";
  commands.add({.syntax = "power link POS POS [from=NAME] [to=NAME] [limit=WATTS] [one_way=BOOL]",
                .help = "Joins two nodes at any distance, until either block is removed. A one-way link runs "
                        "from the first to the second.",
                .feedback = "Linked {from} and {to}",
                .run = handle_power_link});
  commands.add({.syntax = "power unlink POS POS [from=NAME] [to=NAME]",
                .help = "Removes the links between two blocks.",
                .feedback = "Removed {changed} {changed|link|links} between {from} and {to}",
                .run = handle_power_unlink});
  commands.add({.syntax = "power switch POS on|off",
                .help = "Sets a switch. One that a signal wire or output touches refuses.",
                .feedback = "The switch is {switch}",
                .run = handle_power_switch});
  commands.add({.syntax = "power network POS [node=NAME]",
                .help = "Shows the size, supply and demand of a node's network.",
                .units = units,
                .access = Access::read_only,
                .run = handle_power_network});
  commands.add({.syntax = "power networks [limit=N] [offset=N]",
                .help = "Lists the networks, in order of their first block.",
                .feedback = "{total} {total|network|networks}",
                .units = units,
                .access = Access::read_only,
                .run = run_snapshot_now<snapshot_power_networks>,
                .take_snapshot = snapshot_power_networks});
  commands.add({.syntax = "power feed POS WATTS [node=NAME]",
                .help = "Adds production at a node for the next tick. It is used before any producer's.",
                .feedback = "Queued {watts} of production",
                .units = "watts=W",
                .run = [](Call& call) { return handle_power_feed_or_drain(call, true); }});
  commands.add({.syntax = "power drain POS WATTS [node=NAME]",
                .help = "Adds demand at a node for the next tick. It is served first, in part if necessary.",
                .feedback = "Queued {watts} of demand",
                .units = "watts=W",
                .run = [](Call& call) { return handle_power_feed_or_drain(call, false); }});
}

}  // namespace

void add_power_commands(Commands& commands) {
  add_node_commands(commands);
  add_network_commands(commands);
  commands.add(
      {.syntax = "assembly energy POS [insert|extract JOULES] [level=N]",
       .help = "Sums the batteries of an assembly's members, or fills or drains them, oldest member first.",
       .units = "stored=J capacity=J moved=J",
       .run = handle_assembly_energy});
}

}  // namespace millwright
