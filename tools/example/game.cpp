// A game's use of Millwright, with no server: a boiler and its turbines burn coal to feed the game's forge.

#include <cstdio>

#include <millwright/simulation/machinery.hpp>

using namespace millwright;

namespace {

/// A capability of the game's own.
struct Bearing {
  int wear;
};

Declarations declare() {
  Declarations declarations;
  declarations.add(BlockBuilder("game:firebox").store(64, "input").producer(0).build())
      .add(BlockBuilder("game:rotor").build())
      .add(BlockBuilder("game:forge").acceptor(1000).build())
      .add(MultiblockBuilder("game:boiler")
               .layer({"B"})
               .layer({"F"})
               .key("B", "bricks")
               .key("F", "game:firebox")
               .core("F")
               .build())
      .add(MultiblockBuilder("game:turbine").layer({"R"}).key("R", "game:rotor").stat("power", 150).build())
      .add(AssemblyBuilder("game:plant")
               .role("boiler", "game:boiler")
               .role("turbine", "game:turbine", 1, 4)
               .proximity("boiler", "turbine", 3)
               .aggregate_stat("power", StatMerge::sum)
               .build())
      .add(RecipeBuilder("game:burn")
               .machine("game:plant")
               .ticks(20)
               .generates(Quantity::assembly_stat("power"))
               .input("game:coal", 1)
               .build());
  return declarations;
}

void must(const Result<>& result) {
  if (!result) throw std::runtime_error(result.error().message());
}

void play() {
  Machinery machinery;
  must(machinery.define(declare()));

  machinery.on_assembly_formed("game:plant", [](const AssemblyChange& change) {
    std::printf("A plant formed with %zu members\n", change.assembly->size());
  });
  machinery.on_member_joined("game:plant", [](const AssemblyChange& change) {
    std::printf("A %s joined at %s\n", change.role.c_str(), to_text(change.member->core).c_str());
  });
  Energy heat = 0;
  machinery.on_offer("game:forge", [&](Pos, Milliwatts offered) {
    heat += offered;
    return offered;
  });
  machinery.provide<Bearing>("game:rotor", [](Pos pos, std::optional<Direction>) { return Bearing{pos.x}; });

  must(machinery.place("game:boiler", {0, 0, 0}));
  must(machinery.set_block({0, 0, 1}, "game:forge"));
  must(machinery.set_block({2, 0, 0}, "game:rotor"));
  must(machinery.set_block({3, 0, 0}, "game:rotor"));

  const Controller plant = machinery.controller_at({0, 0, 0}).value();
  plant.insert("game:coal", 3).value();
  for (int tick = 0; tick < 100; ++tick) machinery.tick();

  std::printf("The forge took %s J\n", to_text(as_joules(heat)).c_str());
  for (const Bearing bearing : plant.collect<Bearing>("turbine")) std::printf("Wear: %d\n", bearing.wear);
}

}  // namespace

int main() try { play(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
