// Benchmarks of recipes, links and pipes whose cost must not depend on their size.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "benchmark_simulation.hpp"
#include "simulation/machine_system.hpp"

namespace millwright {
namespace {

void apply_logistics_sizes(benchmark::internal::Benchmark* family) {
  family->Arg(1000)->Arg(10'000)->Unit(benchmark::kMicrosecond);
}

/// A simulation with chests, pipes and a single-block mixer.
class LogisticsScene : public BenchmarkSimulation {
public:
  explicit LogisticsScene(DefinitionFiles files = {}) : BenchmarkSimulation(add_blocks(std::move(files))) {}

  Stores& get_stores() { return get_system<MachineSystem>().machines.stores; }
  void add_resource(Pos pos, const std::string& name, int64_t amount) {
    apply_change([&] { return get_stores().add_resource(pos, Id("minecraft:" + name), amount); }).value();
  }
  void link_stores(Pos from, Pos to) {
    if (!apply_change([&] { return get_stores().create_link({from, to, nullptr, "", "", {1, 1}}); }))
      throw std::runtime_error("create_link failed");
  }
  int64_t get_amount(Pos pos, const std::string& name) {
    return get_stores().get_contents(pos).get_amount(Id("minecraft:" + name));
  }

private:
  static DefinitionFiles add_blocks(DefinitionFiles files) {
    files[{SourceKind::block, "chest"}] = R"({"store": {"capacity": 1000000000000}})";
    files[{SourceKind::block, "box"}] = R"({"store": {"capacity": 1}})";
    files[{SourceKind::block, "pipe"}] = R"({"pipe": {}})";
    files[{SourceKind::block, "extractor"}] = R"({"pipe": {"extract": {"amount": 1, "ticks": 1}}})";
    files[{SourceKind::block, "mixer"}] =
        R"({"stores": {"input": {"role": "input", "capacity": 1000000000000},
                                                         "output": {"role": "output", "capacity": 1000000000000}}})";
    files[{SourceKind::multiblock, "mixer"}] = R"({"layers": ["M"], "keys": {"M": "mixer"}})";
    return files;
  }
};

/// One job, chosen among recipes that each take a tag of their own and one that they share.
void choose_among_tag_recipes(benchmark::State& state) {
  const int64_t count = state.range(0);
  BenchmarkSimulation::DefinitionFiles files{
      {{SourceKind::item_tag, "flux"}, R"({"values": ["borax", "lime"]})"}};
  for (int64_t index = 0; index < count; ++index) {
    files[{SourceKind::item_tag, "ore" + to_text(index)}] =
        fmt::format(R"({{"values": ["ore{0}", "deep_ore{0}"]}})", index);
    files[{SourceKind::recipe, "smelt" + to_text(index)}] = fmt::format(
        R"({{"machine": "mixer", "ticks": 1, "inputs": {{"#ore{}": 1, "#flux": 1}}, "outputs": {{"ingot": 1}}}})",
        index);
  }
  LogisticsScene scene(std::move(files));
  scene.place_block({}, "mixer");
  scene.add_resource({}, "lime", 1'000'000'000);
  for (int64_t index = 0; [[maybe_unused]] const auto iteration : state) {
    scene.add_resource({}, "deep_ore" + to_text(++index * 7919 % count), 1);
    scene.tick();
  }
  if (scene.get_amount({}, "ingot") != state.iterations()) state.SkipWithError("ingots are missing");
}
BENCHMARK(choose_among_tag_recipes)->Apply(apply_logistics_sizes);

/// One tick of extractors on one network, all of whose destinations are full.
void blocked_extractors(benchmark::State& state) {
  const auto count = static_cast<int>(state.range(0));
  LogisticsScene scene;
  int z = 0;
  for (const char* block : {"chest", "extractor[facing=south]", "pipe", "box"}) {
    scene.fill_box({{0, 0, z}, {count - 1, 0, z}}, block);
    ++z;
  }
  for (int x = 0; x < count; ++x) scene.add_resource({x, 0, 0}, "ore", 2);
  for (int tick = 0; tick < 3; ++tick) scene.tick();
  for ([[maybe_unused]] const auto iteration : state) scene.tick();
  for (int x = 0; x < count; ++x) {
    if (scene.get_amount({x, 0, 0}, "ore") != 1)
      state.SkipWithError("an extractor has not moved exactly one item");
  }
}
BENCHMARK(blocked_extractors)->Apply(apply_logistics_sizes);

/// One tick of machines that each turn water into steam on every tick.
void steady_flows(benchmark::State& state) {
  const auto count = static_cast<int>(state.range(0));
  LogisticsScene scene({{{SourceKind::recipe, "boil"}, R"({"machine": "mixer", "ticks": 1000000000,
    "inputs": [{"resource": "water", "per_tick": true}], "outputs": [{"resource": "steam", "per_tick": true}]})"}});
  scene.fill_box({{}, {count - 1, 0, 0}}, "mixer");
  for (int x = 0; x < count; ++x) scene.add_resource({x, 0, 0}, "water", 1'000'000'000);
  for ([[maybe_unused]] const auto iteration : state) scene.tick();
  if (scene.get_amount({count - 1, 0, 0}, "steam") != state.iterations())
    state.SkipWithError("steam is missing");
}
BENCHMARK(steady_flows)->Apply(apply_logistics_sizes);

/// One tick, in which one item passes through a store on which many links wait.
void item_through_a_hub(benchmark::State& state) {
  const auto count = static_cast<int>(state.range(0));
  LogisticsScene scene;
  scene.fill_box({{-2, 0, 0}, {count - 1, 0, 0}}, "chest");
  scene.add_resource({-2, 0, 0}, "ore", 1'000'000'000);
  scene.link_stores({-2, 0, 0}, {-1, 0, 0});
  for (int x = 0; x < count; ++x) scene.link_stores({-1, 0, 0}, {x, 0, 0});
  scene.tick();
  for ([[maybe_unused]] const auto iteration : state) scene.tick();
  if (scene.get_amount({count - 1, 0, 0}, "ore") != (state.iterations() + 1) / count)
    state.SkipWithError("the links have not taken turns");
}
BENCHMARK(item_through_a_hub)->Apply(apply_logistics_sizes);

/// A change to one resource in a store that holds many.
void change_one_of_many_resources(benchmark::State& state) {
  LogisticsScene scene;
  scene.place_block({}, "chest");
  for (int64_t index = 0; index < state.range(0); ++index) scene.add_resource({}, "ore" + to_text(index), 1);
  scene.start_saving();
  for ([[maybe_unused]] const auto iteration : state) {
    scene.add_resource({}, "ore7", 1);
    benchmark::DoNotOptimize(scene.take_changed_rows());
  }
  if (scene.get_amount({}, "ore7") != state.iterations() + 1) state.SkipWithError("ore is missing");
}
BENCHMARK(change_one_of_many_resources)->Apply(apply_logistics_sizes);

}  // namespace
}  // namespace millwright
