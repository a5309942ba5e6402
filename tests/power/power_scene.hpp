#pragma once

#include <fmt/core.h>

#include "support/simulation_fixture.hpp"

namespace millwright {

/// A scene with a few power blocks, all in the namespace `t`.
class PowerScene : public SimulationFixture {
public:
  PowerScene() {
    define_node_block("cable", R"({"type": "connector"})");
    define_node_block("thin", R"({"type": "connector", "limit": 5})");
    define_node_block("plant", R"({"type": "producer", "watts": 100})");
    define_node_block("motor", R"({"type": "consumer", "watts": 60})");
    define_node_block("heater", R"({"type": "acceptor", "watts": 500})");
    define_node_block("battery",
                      R"({"type": "battery", "capacity": 100, "max_input": 200, "max_output": 200})");
    define_block("switch", R"({"power": {"nodes": {"in": {"type": "connector", "faces": ["back"]},
                                            "out": {"type": "connector", "faces": ["front"]}},
                                  "edges": [{"from": "in", "to": "out", "switch": true}]}})");
    define_block("lamp", R"({"load": {"channel": "lighting", "idle": 20, "active": 60}})");
    define_block("lathe", R"({"load": {"channel": "equipment", "idle": 20, "active": 400}})");
    define_block("vent", R"({"load": {"channel": "environment", "idle": 20}})");
    define_block("apc", R"({"apc": {"capacity": 100, "max_input": 20}})");
    define_block("wire", R"({"signal": {"type": "wire"}})");
    define_block("lever", R"({"signal": {"type": "switch"}})");
    define_block("probe", R"({"signal": {"type": "sensor", "reads": "powered"}})");
    define_block("gauge",
                 R"({"signal": {"type": "sensor", "reads": "charge", "on_below": 0.2, "off_above": 0.8}})");
    reload();
  }

  SimulationFixture& define_block(const std::string& name, const std::string& json) {
    return define(SourceKind::block, "t:" + name, json);
  }
  SimulationFixture& define_node_block(const std::string& name, const std::string& json) {
    return define_block(name, R"({"power": {"nodes": [)" + json + "]}}");
  }
  /// Places blocks along x from the origin.
  void place_row(std::initializer_list<std::string_view> names) {
    for (int x = 0; const auto name : names) run(fmt::format("setblock {} 0 0 t:{}", x++, name));
  }
  void step(int ticks = 1) { run(fmt::format("tick step {}", ticks)); }
  /// Returns `field` of the node at (x, 0, 0).
  std::string get_node_field(int x, std::string_view field) {
    return query_field(fmt::format("power node {} 0 0", x), field);
  }
  /// Returns `field` of the first `count` nodes along x, separated by spaces.
  std::string get_row_fields(int count, std::string_view field) {
    std::string text;
    for (int x = 0; x < count; ++x) text += (x == 0 ? "" : " ") + get_node_field(x, field);
    return text;
  }
  std::string get_digest() { return to_text(get_simulation().digest()); }
};

}  // namespace millwright
