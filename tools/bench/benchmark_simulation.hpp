#pragma once

#include <map>
#include <stdexcept>
#include <string>

#include "simulation/definitions.hpp"
#include "simulation/editor.hpp"
#include "simulation/simulation.hpp"

namespace millwright {

/// A simulation with helpers to set up a benchmark.
class BenchmarkSimulation : public Simulation {
public:
  /// The JSON of each definition, by its kind and its path in the `minecraft` namespace.
  using DefinitionFiles = std::map<std::pair<SourceKind, std::string>, std::string>;

  explicit BenchmarkSimulation(const DefinitionFiles& files) { load_definitions(compile_definitions(files)); }
  /// Defines only blocks. `blocks` maps each path to its JSON.
  explicit BenchmarkSimulation(const std::map<std::string, std::string>& blocks) {
    DefinitionFiles files;
    for (const auto& [name, json] : blocks) files[{SourceKind::block, name}] = json;
    load_definitions(compile_definitions(files));
  }

  static std::shared_ptr<const Definitions> compile_definitions(const DefinitionFiles& files) {
    Diagnostics diagnostics;
    Sources sources;
    for (const auto& [key, json] : files) {
      sources.add(key.first, Id("minecraft:" + key.second), read_json(key.second, json, diagnostics).value());
    }
    auto definitions = compile(std::move(sources), diagnostics);
    if (definitions == nullptr) throw std::invalid_argument(to_text(diagnostics.get_sorted().front()));
    return definitions;
  }
  void load_definitions(std::shared_ptr<const Definitions> definitions) {
    apply_definitions(std::move(definitions));
  }

  void fill_box(const Box& box, std::string_view block) {
    apply_change([&] {
      return Editor(*this).fill_box(box, get_block_states().parse(block).value());
    }).value();
  }
  void place_block(Pos pos, std::string_view block) { fill_box(Box::from_pos(pos), block); }
};

}  // namespace millwright
