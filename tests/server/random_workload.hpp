#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/text.hpp"

#include "support/random.hpp"
#include "support/simulation_fixture.hpp"

namespace millwright {

/// A pack that uses every system, with multiblocks small enough to form from random blocks. Maps each path to
/// its initial content, followed by alternatives for reloads.
inline const std::map<std::string, std::vector<std::string>> workload_pack_files{
    {"blocks/cable.json", {R"({"power": {"nodes": [{"type": "connector"}]}})", "{}"}},
    {"blocks/fuse.json", {R"({"power": {"nodes": [{"type": "connector", "limit": 40}]}})"}},
    {"blocks/panel.json",
     {R"({"power": {"nodes": [{"type": "producer", "watts": 70}]}})",
      R"({"power": {"nodes": [{"type": "producer", "watts": {"assembly_stat": "rate"}}]}})"}},
    {"blocks/lamp.json",
     {R"({"power": {"nodes": [{"type": "consumer", "watts": 25}]}})",
      R"({"power": {"nodes": [{"type": "acceptor", "watts": 25}]}})"}},
    {"blocks/cell.json",
     {R"({"power": {"nodes": [{"type": "battery", "capacity": 30, "max_input": 50, "max_output": 35}]}})",
      R"({"power": {"nodes": [{"type": "battery", "capacity": 4, "max_input": 9, "max_output": 90}]}})"}},
    {"blocks/breaker.json", {R"({"power": {"nodes": {"a": {"type": "connector", "faces": ["back"]},
        "b": {"type": "connector", "faces": ["front"]}}, "edges": [{"from": "a", "to": "b", "switch": true}]}})"}},
    {"blocks/apc.json",
     {R"({"apc": {"capacity": 20, "max_input": 30}})", R"({"apc": {"capacity": 5, "max_input": 3}})"}},
    {"blocks/light.json",
     {R"({"load": {"channel": "lighting", "idle": 3, "active": 20}})",
      R"({"load": {"channel": "equipment", "idle": 7}})"}},
    {"blocks/wire.json",
     {R"({"signal": {"type": "wire"}})", R"({"signal": {"type": "wire", "diagonal": false}})"}},
    {"blocks/clock.json",
     {R"({"signal": {"type": "clock", "period": 7, "on_ticks": 3}})",
      R"({"signal": {"type": "button", "ticks": 4}})"}},
    {"blocks/lever.json", {R"({"signal": {"type": "switch"}})", R"({"signal": {"type": "sticky_button"}})"}},
    {"blocks/gate.json",
     {R"({"signal": {"type": "gate", "op": "not", "delay": 3}})",
      R"({"signal": {"type": "gate", "op": "xor"}})"}},
    {"blocks/sensor.json",
     {R"({"signal": {"type": "sensor", "reads": "charge", "on_below": 0.3, "off_above": 0.7}})",
      R"({"signal": {"type": "sensor", "reads": "running"}})",
      R"({"signal": {"type": "sensor", "reads": "store", "on_below": 0.1, "off_above": 0.4}})",
      R"({"signal": {"type": "sensor", "reads": "powered"}})",
      R"({"signal": {"type": "sensor", "reads": "formed"}})"}},
    {"blocks/bell.json", {R"({"signal": {"type": "device"}, "hooks": {"on_signal": "ring"}})"}},
    {"blocks/bin.json",
     {R"({"store": {"capacity": 20}})", R"({"store": {"capacity": 3}})",
      R"({"stores": {"in": {"role": "input", "capacity": 9, "slots": 2}, "out": {"role": "output", "capacity": 9}}})"}},
    {"blocks/pipe.json", {R"({"pipe": {}})", R"({"store": {"capacity": 5}})"}},
    {"blocks/pump.json",
     {R"({"pipe": {"extract": {"amount": 2, "ticks": 3}}})", R"({"pipe": {"extract": {}}})"}},
    {"tags/item/rocks.json", {R"({"values": ["ore", "dust"]})", R"({"values": ["dust"]})"}},
    {"blocks/mill.json",
     {R"({"power": {"nodes": [{"type": "consumer", "watts": 0}]}, "properties": {"on": [false, true]}})"}},
    {"blocks/engine.json",
     {R"({"power": {"nodes": [{"type": "producer", "watts": 0}]}, "store": {"capacity": 9}})"}},
    {"multiblocks/mill.json",
     {R"({"layers": ["MB"], "keys": {"M": "mill", "B": "bin"}, "core": "M", "formed_property": "on"})",
      R"({"layers": ["MBC"], "keys": {"M": "mill", "B": "bin", "C": "cable"}, "core": "M"})",
      R"({"layers": ["MB"], "keys": {"M": "mill", "B": "bin"}, "core": "M", "wall_sharing": true,
                                   "stats": {"speed": 2, "parallel": 2}})"}},
    {"multiblocks/engine.json",
     {R"({"layers": ["EC"], "keys": {"E": "engine", "C": "cell"}, "optional": ["C"], "stats": {"rate": 45}})",
      R"({"layers": ["EC"], "keys": {"E": "engine", "C": "cable"}, "stats": {"rate": 60.5}})"}},
    {"multiblocks/slab.json",
     {R"({"shapeless": true, "min_size": [2, 1, 1], "max_size": [3, 2, 3], "keys": {"S": "stone"}})",
      R"({"layers": [["S"], ["S"]], "keys": {"S": "stone"}, "rotations": "all",
                                   "repeat": [{"layer": 0, "min": 1, "max": 3}]})",
      R"({"layers": [["SW"], ["SW"]], "keys": {"S": "stone", "W": "wire"}, "optional": ["W"],
          "repeat": [{"layer": 0, "min": 1, "max": 3}]})"}},
    {"assemblies/works.json",
     {R"({"roles": {"engine": {"definition": "engine"}, "mill": {"definition": "mill", "max": 3}},
        "connections": [{"from": "engine", "to": "mill", "type": "proximity", "radius": 3}], "master_role": "engine",
        "aggregate_stats": {"rate": "sum"}, "hooks": {"on_formed": "ring"}})",
      R"({"roles": {"engine": {"definition": "engine", "max": 2}, "mill": {"definition": "mill"},
        "slab": {"definition": "slab", "min": 0, "max": 4}}, "break_policy": "partial_hold"})",
      R"({"roles": {"engine": {"definition": "engine", "min": 2, "max": 4}}, "break_policy": "break_all",
        "connections": [{"from": "engine", "to": "engine", "type": "proximity", "radius": 4}]})"}},
    {"assemblies/yard.json",
     {R"({"roles": {"works": {"assembly": "works", "max": 3}, "slab": {"definition": "slab", "min": 0, "max": 2}},
        "connections": [{"from": "works", "to": "works", "type": "proximity", "radius": 2}, {"from": "works", "to": "slab"}],
        "aggregate_stats": {"rate": "max"}, "hooks": {"on_member_joined": "ring"}})",
      R"({"roles": {"works": {"assembly": "works", "max": 2}, "mill": {"definition": "mill", "max": 2}},
        "formation_policy": "atomic", "same_owner": true, "break_policy": "partial_hold"})"}},
    {"assemblies/zone.json",
     {R"({"roles": {"yard": {"assembly": "yard", "max": 2}, "mill": {"definition": "mill", "min": 0}},
        "break_policy": "partial_hold", "aggregate_stats": {"rate": "sum"}})",
      R"({"roles": {"works": {"assembly": "works"}, "slab": {"definition": "slab"}}, "formation_policy": "atomic",
        "connections": [{"from": "works", "to": "slab", "type": "proximity", "radius": 3}]})"}},
    {"machine_recipes/grind.json",
     {R"({"machine": "mill", "ticks": 6, "watts": 20, "inputs": {"ore": 1}, "outputs": {"dust": 2}})",
      R"({"machine": "mill", "ticks": 3, "inputs": {"dust": 3}, "outputs": {"ore": 1}})"}},
    {"machine_recipes/wash.json",
     {R"({"machine": "mill", "ticks": 4, "watts": 10, "priority": 1, "inputs": [{"resource": "#rocks", "per_tick": true}],
          "catalysts": {"dust": 2}, "outputs": [{"resource": "ore", "chance": 0.5}]})",
      R"({"machine": "mill", "ticks": 5, "inputs": [{"resource": "#rocks", "count": 3, "chance": 0.5}],
          "outputs": [{"resource": "dust", "per_tick": true}]})"}},
    {"machine_recipes/share.json", {R"({"machine": "works", "ticks": 30})"}},
    {"machine_recipes/burn.json",
     {R"({"machine": "engine", "ticks": 9, "generates": {"stat": "rate"}, "inputs": {"dust": 1}})"}},
    {"scripts/log.lua",
     {R"(millwright.on("", function(event)
           local totals = millwright.storage
           totals[event.event] = (totals[event.event] or 0) + math.random(1000)
           if event.event == "machine.finished" then millwright.after(3, "refill", event.pos) end
         end)
         millwright.timer("refill", function(pos) millwright.try("store add", pos[1] + 1, pos[2], pos[3], "ore", 1) end))",
      R"(millwright.on("power", function(event) millwright.storage.last = event.pos end))"}},
    {"function/ring.mcfunction", {"setblock ~ ~1 ~ wire if=air\n", "store add ~1 ~ ~ ore 1\n"}},
};

/// Defines one of `workload_pack_files` in `fixture`.
inline void define_workload_file(SimulationFixture& fixture, const std::string& path,
                                 const std::string& text) {
  static const std::map<std::string_view, SourceKind> kinds{
      {"blocks", SourceKind::block},        {"multiblocks", SourceKind::multiblock},
      {"assemblies", SourceKind::assembly}, {"machine_recipes", SourceKind::recipe},
      {"scripts", SourceKind::script},      {"function", SourceKind::function},
      {"tags", SourceKind::item_tag}};
  const auto parts = split(path, '/');
  fixture.define(kinds.at(parts[0]), "minecraft:" + std::string(split(parts.back(), '.')[0]), text);
}

/// Removes the fields that are not persisted and so may differ after a restart: network ids, solve counts,
/// file paths and, unless `has_ticked`, the flows of the last tick.
inline Value remove_transient_fields(Value value, bool has_ticked) {
  if (auto* items = value.get<Array>()) {
    for (Value& item : *items) item = remove_transient_fields(std::move(item), has_ticked);
  } else if (auto* object = value.get<Object>()) {
    const bool is_network = object->find("solves") != nullptr;
    std::erase_if(object->members, [&](const Member& member) {
      if (!has_ticked &&
          contains(make_names("flow", "charging", "powered", "available", "delivered", "consumed"),
                   member.key))
        return true;
      return contains(make_names("network", "solves", "file"), member.key) ||
             (is_network && member.key == "id");
    });
    for (Member& member : object->members)
      member.value = remove_transient_fields(std::move(member.value), has_ticked);
  }
  return value;
}

/// Ticks, and the commands that only queue power for the next one, are not entries.
inline bool is_outside_history(std::string_view line) {
  return std::ranges::any_of(make_names("tick", "power feed", "power drain", "area use"),
                             [&](std::string_view prefix) { return line.starts_with(prefix); });
}

/// Generates random commands for every system within `workload_bounds`. Most target a previously placed block
/// of a suitable type.
class RandomCommandGenerator {
public:
  static constexpr Box workload_bounds{{-3, 0, -3}, {2, 1, 2}};

  explicit RandomCommandGenerator(Random& random) : random_(random) {}

  std::string generate_mutation() {
    const int kind = random_.next_int(0, 9);
    if (kind < 3) return generate_block_edit();
    if (kind < 5) return "tick step " + to_text(random_.choose({1, 1, 2, 5, 23}));
    return expand_pattern(random_.choose({"multiblock place mill {any}",
                                          "multiblock place mill {any} facing=south",
                                          "multiblock place engine {any}",
                                          "multiblock unform {mill}",
                                          "multiblock form {mill}",
                                          "assembly form {engine}",
                                          "assembly form {mill} by=alice",
                                          "assembly state {engine} running level=2",
                                          "assembly state {engine} t:tuned",
                                          "assembly energy {engine} insert {n}",
                                          "power set {cell} stored={n}",
                                          "power set {lamp} watts={n}0 priority={n}",
                                          "power link {cable} {panel} limit={n}0",
                                          "power link {cell} {mill}",
                                          "power link {engine} {apc} one_way=true",
                                          "power unlink {cell} {mill}",
                                          "power switch {breaker} on",
                                          "power switch {breaker} off",
                                          "power feed {cable} {n}0",
                                          "power drain {cable} {n}0",
                                          "power mode {light} active",
                                          "area create a{n} {any} {any}",
                                          "area remove a{n}",
                                          "area use a{n} lighting {n}",
                                          "area channel a{n} lighting on",
                                          "signal press {lever}",
                                          "signal press {clock}",
                                          "signal set {lever} off",
                                          "signal link {wire} {wire}",
                                          "signal unlink {wire} {wire}",
                                          "store add {bin} ore {n}",
                                          "store add {bin} ore {n}",
                                          "store add {engine} dust {n}",
                                          "machine cancel {mill}",
                                          "machine cancel {engine}",
                                          "store take {bin} dust {n}",
                                          "store link {bin} {engine} ticks={n}",
                                          "store link {bin} {bin}",
                                          "store link {bin} {bin} resource=#rocks amount={n}",
                                          "machine lock {mill} wash",
                                          "machine unlock {mill}",
                                          "pipe set {pipe} priority={n}",
                                          "pipe set {pump} accepts=ore",
                                          "store unlink {bin} {engine}"}));
  }

  /// Returns a request that changes nothing. Each of its mutations may fail, and its last command always
  /// does.
  std::string generate_failing_request() {
    // Its blocks are never placed, so later commands must not target them.
    const ScopedValue positions(positions_by_block_, positions_by_block_);
    Array commands;
    for (int count = random_.next_int(1, 6); count > 0;) {
      std::string line = generate_mutation();
      if (line.starts_with("tick")) continue;
      commands.emplace_back(std::move(line));
      --count;
    }
    commands.emplace_back(random_.choose({"setblock 0 99 0 stone if=stone", "tick step", "nonsense"}));
    return to_json(Object().with("by", "mallory").with("commands", std::move(commands)));
  }

  std::string generate_query() {
    return expand_pattern(random_.choose({"inspect {any}", "inspect {cell}", "inspect {mill}",
                                          "inspect {engine}", "inspect {sensor}", "multiblock explain {any}",
                                          "assembly explain {mill}", "power networks", "area list",
                                          "machine list", "pipe network {pump}", "multiblock instances"}));
  }
  /// The entire reply depends on the last tick.
  std::string generate_power_query() { return expand_pattern("power explain {lamp}"); }

private:
  std::string generate_block_edit() {
    const std::string block =
        random_.choose({"cable", "cable", "cable", "fuse",   "panel", "lamp",  "cell", "breaker",
                        "apc",   "light", "wire",  "wire",   "clock", "lever", "gate", "sensor",
                        "bell",  "bin",   "mill",  "engine", "stone", "air",   "pipe", "pump"});
    const Pos pos = random_.next_pos(workload_bounds);
    positions_by_block_[block].push_back(pos);
    if (random_.next_bool(3))
      return "clone " + to_text(pos) + ' ' + to_text(pos + Pos{1, 0, 1}) + ' ' +
             to_text(random_.next_pos(workload_bounds));
    if (random_.next_bool(10))
      return "fill " + to_text(pos) + ' ' + to_text(pos + random_.next_pos({{}, {2, 0, 1}})) + ' ' + block;
    return "setblock " + to_text(pos) + ' ' + block +
           "[facing=" + random_.choose({"north", "east", "south", "west"}) + ']';
  }

  /// Replaces `{n}` with an integer from 1 to 4, and `{block}` with one of the last three positions where
  /// that block was placed.
  std::string expand_pattern(std::string_view pattern) {
    std::string line = expand_template(pattern, [&](std::string_view name) {
      if (name == "n") return to_text(random_.next_int(1, 4));
      const std::vector<Pos>& positions = positions_by_block_[std::string(name)];
      const int last_index = static_cast<int>(positions.size()) - 1;
      return to_text(last_index < 0 ? random_.next_pos(workload_bounds)
                                    : positions[random_.next_int(std::max(0, last_index - 2), last_index)]);
    });
    if (line.starts_with("multiblock place")) record_placed_multiblock(split(line, ' '));
    return line;
  }

  void record_placed_multiblock(const std::vector<std::string_view>& words) {
    const auto parse_coordinate = [&](size_t index) {
      return static_cast<int>(*parse_integer(words[index]));
    };
    const Pos core{parse_coordinate(3), parse_coordinate(4), parse_coordinate(5)};
    positions_by_block_[std::string(words[2])].push_back(core);
    positions_by_block_[words[2] == "mill" ? "bin" : "cell"].push_back(core + Pos{1, 0, 0});
  }

  Random& random_;
  std::map<std::string, std::vector<Pos>> positions_by_block_;
};

}  // namespace millwright
