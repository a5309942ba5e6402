#pragma once

#include "support/simulation_fixture.hpp"

namespace millwright {

/// A fixture with several machine definitions. A furnace extends along x: input, core, output, and an
/// optional hatch.
class MachineFixture : public SimulationFixture {
public:
  MachineFixture() {
    define_block("input", R"({"store": {"capacity": 100, "role": "input"}})");
    define_block("output", R"({"store": {"capacity": 10, "role": "output"}})");
    define_block("chest", R"({"store": {"capacity": 50}})");
    define_block("furnace", R"({"power": {"nodes": [{"type": "consumer", "watts": 0}]}})");
    define_block("dynamo", R"({"power": {"nodes": [{"type": "producer", "watts": 0}]}})");
    define_block("source", R"({"power": {"nodes": [{"type": "producer", "watts": 10000}]}})");
    define_block("lamp", R"({"power": {"nodes": [{"type": "consumer", "watts": 250}]}})");
    define_block("lever", R"({"signal": {"type": "switch"}})");
    define_block("wire", R"({"signal": {"type": "wire"}})");
    define_furnace("furnace");
    define(SourceKind::multiblock, "t:generator",
           R"({"layers": ["ID"], "keys": {"I": "input", "D": "dynamo"}, "core": "D", "rotations": "none"})");
    define_recipe("smelt", R"("ticks": 10, "watts": 400, "inputs": {"t:ore": 2}, "outputs": {"t:ingot": 1})");
    define_recipe("burn", R"("ticks": 10, "generates": 1000, "inputs": {"t:fuel": 1})", "t:generator");
    reload();
  }

  void define_block(const std::string& name, const std::string& json) {
    define(SourceKind::block, "minecraft:" + name, json);
  }

  void define_furnace(const std::string& core) {
    define(SourceKind::multiblock, "t:furnace",
           R"({"layers": ["IFOH"], "core": "F", "optional": ["H"],
      "keys": {"I": "input", "O": "output", "H": {"any_of": ["casing", "fast", "wide", "output"]}, "F": ")" +
               core + R"("},
      "tiers": {"H": [{"name": "fast", "ingredient": "fast", "stats": {"speed": 3}},
                      {"name": "wide", "ingredient": "wide", "stats": {"parallel": 4}}]}})");
  }

  /// Redefines the furnace so that its hatch is required and gives the stat `draw`: 10 at speed 1 (`casing`),
  /// `fast_watts` at speed 10 (`fast`), or 100 with this `parallel` (`wide`).
  void define_tiered_furnace(int parallel, int fast_watts = 1000) {
    define(SourceKind::multiblock, "t:furnace",
           R"({"layers": ["IFOH"], "core": "F",
      "keys": {"I": "input", "O": "output", "H": {"any_of": ["casing", "fast", "wide"]}, "F": "furnace"},
      "tiers": {"H": [{"name": "slow", "ingredient": "casing", "stats": {"draw": 10}},
        {"name": "fast", "ingredient": "fast", "stats": {"speed": 10, "draw": )" +
               to_text(fast_watts) + R"(}},
        {"name": "wide", "ingredient": "wide", "stats": {"draw": 100, "parallel": )" +
               to_text(parallel) + "}}]}}");
  }

  void define_recipe(const std::string& name, const std::string& fields,
                     const std::string& machine = "t:furnace") {
    define(SourceKind::recipe, "t:" + name, R"({"machine": ")" + machine + R"(", )" + fields + "}");
  }

  /// Defines the block `name`, and a multiblock `t:name` that consists of it.
  void define_single_block_machine(const std::string& name, const std::string& json) {
    define_block(name, json);
    define(SourceKind::multiblock, "t:" + name, R"({"layers": ["M"], "keys": {"M": ")" + name + "\"}}");
  }

  void run_commands(std::initializer_list<std::string> lines) {
    for (const std::string& line : lines) run(line);
  }

  /// The core is at 1 0 0, with a power source above it.
  void build_furnace() {
    run_commands(
        {"setblock 0 0 0 input", "setblock 1 0 0 furnace", "setblock 2 0 0 output", "setblock 1 1 0 source"});
  }

  void step_ticks(int ticks) { run("tick step " + to_text(ticks)); }
  std::string get_contents(const std::string& pos) { return query_field("store get " + pos, "contents"); }
  /// Returns the state, the progress and the reason, if any.
  std::string get_job_status(const std::string& pos = "1 0 0") {
    const Value info = run("machine info " + pos);
    return get_field(info, "state") + ' ' + get_field(info, "progress") +
           (info.find("reason") != nullptr ? ' ' + get_field(info, "reason") : "");
  }
};

}  // namespace millwright
