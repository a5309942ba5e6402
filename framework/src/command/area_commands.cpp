#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "command/power_replies.hpp"
#include "simulation/editor.hpp"
#include "simulation/power_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

Power& get_area_power(const Call& call) {
  return call.simulation.get_system<PowerSystem>().power;
}

Result<Value> handle_area_info(const Call& call) {
  return get_area_power(call).get_areas().find(call.get_text(0)).map([&](const Area* area) {
    return Value(describe_area(*area, get_area_power(call)));
  });
}

Result<Value> handle_area_create(Call& call) {
  return check_in_world(call.get_box(1))
      .and_then([&] { return get_area_power(call).commands.create_area(call.get_text(0), call.get_box(1)); })
      .and_then([&] { return handle_area_info(call); });
}

Result<Value> handle_area_remove(Call& call) {
  return get_area_power(call).commands.remove_area(call.get_text(0)).map([&] {
    return Value(Object().with("name", call.get_text(0)));
  });
}

Result<Value> handle_area_list(Call& call) {
  return call.paginate("areas", get_area_power(call).get_areas().get_all(),
                       [&](const auto& entry) { return describe_area(entry.second, get_area_power(call)); });
}

Result<Value> handle_area_channel(Call& call) {
  return get_area_power(call)
      .commands.set_channel(call.get_text(0), call.get<Channel>(1), call.get<ChannelMode>(2))
      .and_then([&] { return handle_area_info(call); });
}

Result<Value> handle_area_use(Call& call) {
  return to_energy(call.get<Decimal>(2))
      .and_then([&](Energy energy) {
        return get_area_power(call).commands.use_energy(call.get_text(0), call.get<Channel>(1), energy);
      })
      .and_then([&] { return handle_area_info(call); });
}

}  // namespace

void add_area_commands(Commands& commands) {
  commands.add_placeholder("AREA", {Placeholder::Type::word, "The name of an area.", [&commands] {
                                      std::vector<std::string> names;
                                      const Power& power =
                                          commands.get_simulation().get_system<PowerSystem>().power;
                                      for (const auto& [name, area] : power.get_areas().get_all())
                                        names.push_back(name);
                                      return names;
                                    }});
  const std::string units = "load=W queued=J stored=J capacity=J";
  commands.add({.syntax = "area create NAME POS POS",
                .help = "Makes a box an area, whose loads draw on its controller. Areas cannot overlap.",
                .units = units,
                .run = handle_area_create});
  commands.add({.syntax = "area remove AREA",
                .help = "Removes an area. Its blocks stay, and its loads become unpowered.",
                .feedback = "Removed the area {name}",
                .run = handle_area_remove});
  commands.add({.syntax = "area list [limit=N] [offset=N]",
                .help = "Lists the areas by name.",
                .feedback = "{total} {total|area|areas}",
                .units = units,
                .access = Access::read_only,
                .run = handle_area_list});
  commands.add({.syntax = "area info AREA",
                .help = "Shows an area's channels, their loads, and its controller's cell.",
                .units = units,
                .access = Access::read_only,
                .run = handle_area_info});
  commands.add({.syntax = "area channel AREA equipment|lighting|environment auto|on|off",
                .help = "Sets a channel. On the cell, `auto` sheds it as the charge falls and `on` keeps it.",
                .units = units,
                .run = handle_area_channel});
  commands.add({.syntax = "area use AREA equipment|lighting|environment JOULES",
                .help = "Adds a one-off draw to a channel on the next tick.",
                .units = units,
                .run = handle_area_use});
}

}  // namespace millwright
