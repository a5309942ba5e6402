#pragma once

#include <fmt/core.h>

#include "support/simulation_fixture.hpp"

namespace millwright {

inline double to_number(const Value& value) {
  return std::stod(value.get_number_text().value());
}

inline double get_number(const Value& root, std::string_view path) {
  return std::stod(get_field(root, path));
}

/// Builds factories of single-block machines. Each has an input store, an output store and a consumer.
class FactoryFixture : public SimulationFixture {
public:
  explicit FactoryFixture(Extension extension = {}) : SimulationFixture(std::move(extension)) {
    define_block("crate", R"({"store": {"capacity": 1000000000}})");
    define_block("bin", R"({"store": {"capacity": 4}})");
    define_block("source", R"({"power": {"nodes": [{"type": "producer", "watts": 1000000}]}})");
    define_block("battery", R"({"power": {"nodes": [{"type": "battery", "capacity": 20}]}})");
    define_block("lever", R"({"signal": {"type": "switch"}})");
    define_block("pipe", R"({"pipe": {"kind": "item"}})");
  }

  void define_block(const std::string& name, const std::string& json) {
    define(SourceKind::block, "t:" + name, json);
  }

  void define_extractor(const std::string& name, int amount, int ticks) {
    define_block(name,
                 fmt::format(R"({{"pipe": {{"kind": "item", "extract": {{"amount": {}, "ticks": {}}}}}}})",
                             amount, ticks));
  }

  /// Defines the block and the multiblock `t:name`.
  void define_machine(const std::string& name, int capacity = 16, std::string_view stats = "",
                      std::string_view node_type = "consumer") {
    define_block(name, fmt::format(R"({{"power": {{"nodes": [{{"type": "{1}", "watts": 0}}]}}, "stores": {{
      "in": {{"role": "input", "capacity": {0}}}, "out": {{"role": "output", "capacity": {0}}}}}}})",
                                   capacity, node_type));
    define(SourceKind::multiblock, "t:" + name,
           fmt::format(R"({{"layers": ["M"], "keys": {{"M": "t:{}"}}, "stats": {{{}}}}})", name, stats));
  }

  void define_recipe(const std::string& name, const std::string& machine, const std::string& fields) {
    define(SourceKind::recipe, "t:" + name, fmt::format(R"({{"machine": "t:{}", {}}})", machine, fields));
  }

  /// Defines the machine `t:name`, with one recipe of that name that turns 1 `input` into 1 `output`.
  void define_converter(const std::string& name, int ticks, std::string_view input, std::string_view output) {
    define_machine(name);
    define_recipe(name, name,
                  fmt::format(R"("ticks": {}, "inputs": {{"t:{}": 1}}, "outputs": {{"t:{}": 1}})", ticks,
                              input, output));
  }

  /// Runs each line of `script`.
  void run_lines(std::string_view script) {
    for (const std::string_view line : split(script, '\n')) {
      if (!trim(line).empty()) run(std::string(trim(line)));
    }
  }

  void step_ticks(int tick_count) {
    while (tick_count-- > 0) get_simulation().tick();
  }

  int64_t get_amount(const std::string& pos, const std::string& resource) {
    const Value reply = run("store get " + pos);
    const Value* amount = reply.find("contents")->find(resource);
    return amount != nullptr ? *amount->get<int64_t>() : 0;
  }
};

}  // namespace millwright
