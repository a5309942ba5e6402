#include <fmt/core.h>
#include <gtest/gtest.h>

#include "machine/catalog.hpp"
#include "machine/factory_model.hpp"
#include "machine/machine_fixture.hpp"
#include "simulation/definitions.hpp"

#include "support/random.hpp"
#include "support/test_size.hpp"

namespace millwright::factory_model {
namespace {

/// Applies random actions to a simulation and to the model. Cells are at even x, with pipes at z = 1. Each
/// may have a power source above it, and a coil and another source below it. A sensor or a silo is at z = -1.
class RandomFactory : private MachineFixture {
public:
  explicit RandomFactory(uint64_t seed) : random_(seed) {
    define(SourceKind::item_tag, "t:ores", R"({"values": ["t:ore_b", "t:ore_a"]})");
    define(SourceKind::fluid_tag, "t:fluids", R"({"values": ["t:water", "t:steam"]})");
    define_block("chest", R"({"store": {"capacity": 30, "slots": 4, "capacity_per_resource": 12}})");
    define_block("source", fmt::format(R"({{"power": {{"nodes": [{{"type": "producer", "watts": {}}}]}}}})",
                                       Factory::source_watts));
    define_block("coil", R"({"power": {"nodes": [{"type": "consumer", "faces": ["down"]}]}})");
    define_block(
        "gauge",
        R"({"signal": {"type": "sensor", "reads": "store", "store": "vent", "on_below": 0.4, "off_above": 0.6}})");
    define_block("valve", R"({"store": {"proxy": true}})");
    define_block("silo", R"({"store": {"capacity": {"stat": "volume"}}})");
    define(SourceKind::multiblock, "t:silo",
           R"({"layers": ["G", "S", "V"], "core": "S", "optional": ["G"], "rotations": "none",
      "keys": {"G": "glass", "S": "silo", "V": "valve"}, "stats": {"volume": 8}, "tiers": {"G": [{"name": "large", "ingredient": "glass", "stats": {"volume": 8}}]}})");
    define_block("pipe", R"({"pipe": {"kind": "item"}})");
    define_block("extractor", R"({"pipe": {"kind": "item", "extract": {"amount": 3, "ticks": 2}}})");
    define(SourceKind::multiblock, "t:press", R"({"layers": [["P"], ["C"]], "core": "P", "optional": ["C"],
      "rotations": "none", "keys": {"C": "coil", "P": "press"}, "tiers": {"C": [{"name": "coil", "ingredient": "coil",
      "stats": {"heat": 5, "parallel": 2, "watts_multiplier": 2}}]}})");
    reload_definitions();
    for (int x = 0; x <= max_x; ++x) {
      if (x % 2 == 0) replace_cell(x);
      replace_pipe(x);
    }
  }

  void apply_random_action() {
    const int choice = random_.next_int(1, 100);
    const int x = pick_cell();
    if (choice <= 45) return compare_tick();
    if (choice <= 68) return add_resource(x);
    if (choice <= 75) return take_resources(x);
    if (choice <= 79) return edit_link(x, pick_cell());
    if (choice <= 81) return replace_cell(x);
    if (choice <= 84) return replace_pipe(random_.next_int(0, max_x));
    if (choice <= 86) return configure_pipe(x);
    if (choice <= 87) return set_block(model.sources, {x, 1, 0}, "source");
    if (choice <= 88) return set_block(model.coil_sources, {x, -2, 0}, "source");
    if (choice <= 89) return resize_silo(x);
    if (choice <= 92) return set_block(model.coils, {x, -1, 0}, "coil");
    if (choice <= 95) return control_machine(x);
    if (choice <= 96) return reload_definitions();
    if (choice <= 98) return roll_back_random_actions();
    restart();
  }

  void compare_state() {
    model.update_machines();
    for (auto& [x, cell] : model.cells) {
      const Value store = run("store get " + format_cell(x));
      ASSERT_EQ(get_field(store, "contents"), format_amounts(sum_contents(cell))) << x;
      if (!cell.is_machine) continue;
      ASSERT_EQ(get_field(store, "stores.input.contents"), format_amounts(cell.input.contents)) << x;
      ASSERT_EQ(query_field(fmt::format("signal get {} 0 -1", x), "on") == "true", cell.is_vent_low) << x;
      const Value info = run("machine info " + format_cell(x));
      ASSERT_EQ(get_field(info, "recipe"), cell.job ? cell.job->recipe.id : "null") << x;
      if (!cell.job) continue;
      ASSERT_EQ(get_field(info, "progress"), to_text(cell.job->progress)) << x;
      ASSERT_EQ(get_field(info, "inputs"), format_amounts(cell.job->taken)) << x;
    }
  }

  Factory model;

private:
  static constexpr int max_x = 8;

  static std::string format_cell(int x) { return to_text(Pos{x, 0, 0}); }
  static std::string format_amounts(const Amounts& amounts) { return to_json(to_object(amounts)); }
  static Amounts sum_contents(const Cell& cell, Amounts sum = {}) {
    for (const ModelStore* store : {&cell.input, &cell.tank, &cell.tool, &cell.output, &cell.vent}) {
      for (const auto& [resource, amount] : store->contents) sum[resource] += amount;
    }
    return sum;
  }

  int pick_cell() { return 2 * random_.next_int(0, max_x / 2); }
  std::string pick_filter() {
    return random_.choose({"", "", "", "#t:ores", "t:ore_b", "t:water", "t:plate"});
  }

  void compare_tick() {
    step_ticks(1);
    std::map<int, int> watts = model.tick();
    for (const auto& [x, cell] : model.cells) {
      if (!cell.is_machine) continue;
      const auto get_flow = [&, cell_x = x](int y) {
        return std::stoi(query_field("power node " + to_text(Pos{cell_x, y, 0}), "flow"));
      };
      ASSERT_EQ(get_flow(0) + (model.coils.contains(x) ? get_flow(-1) : 0), watts[x]) << x;
    }
  }

  void add_resource(int x) {
    const std::string resource =
        random_.choose({"t:ore_a", "t:ore_a", "t:ore_b", "t:water", "t:water", "t:mould"});
    const int amount = resource == "t:mould" ? 1 : random_.next_int(1, 12);
    int added = 0;
    for (ModelStore* store : model.cells.at(x).list_inputs()) added += store->add_resource(resource, amount);
    ASSERT_EQ(query_field(fmt::format("store add {} 0 0 {} {}", x, resource, amount), "moved"),
              to_text(added));
  }

  void take_resources(int x) {
    Cell& cell = model.cells.at(x);
    for (const char* resource :
         {"t:dust", "t:plate", "t:slag", "t:steam", random_.choose({"t:water", "t:mould", "t:ore_b"})}) {
      int remaining = 5;
      for (ModelStore* store : {&cell.output, &cell.vent, &cell.input, &cell.tank, &cell.tool})
        remaining -= sum_amounts(store->take_resources({resource}, remaining));
      ASSERT_EQ(query_field(fmt::format("store take {} 0 0 {} 5", x, resource), "moved"),
                to_text(5 - remaining));
      model.update_machines();
    }
  }

  void edit_link(int from, int to) {
    if (from == to) return;
    const std::string filter = pick_filter();
    const std::string arguments =
        fmt::format("{} 0 0 {} 0 0 resource={}", from, to, filter.empty() ? "*" : filter);
    if (model.links.erase({from, to, filter}) > 0) return void(run("store unlink " + arguments));
    const Transfer link = model.links[{from, to, filter}] = {random_.next_int(1, 4), random_.next_int(1, 3),
                                                             model.current_tick};
    run(fmt::format("store link {} amount={} ticks={}", arguments, link.amount, link.ticks));
  }

  void replace_cell(int x) {
    const Amounts dropped = sum_contents(model.cells[x], Factory::get_refund(model.cells[x]));
    ASSERT_EQ(query_field(fmt::format("fill {0} 0 -2 {0} 0 0 air", x), "dropped"),
              dropped.empty() ? "(absent)" : format_amounts(dropped));
    std::erase_if(model.links, [&](const auto& link) {
      return std::get<0>(link.first) == x || std::get<1>(link.first) == x;
    });
    Cell& cell = model.cells[x] = {
        .is_machine = random_.next_bool(60), .age = ++last_age_, .input = {ores, input_capacity_}};
    if (!cell.is_machine) {
      cell.is_silo = random_.next_bool(40);
      cell.input = cell.is_silo ? ModelStore{items, 8} : ModelStore{items, 30, 4, 12};
      cell.input.accepts.insert(fluids.begin(), fluids.end());
    }
    run(fmt::format("setblock {} 0 0 {}", x, cell.is_machine ? "press" : cell.is_silo ? "valve" : "chest"));
    run(fmt::format("setblock {} 0 -1 {}", x, cell.is_silo ? "silo" : "gauge"));
    set_block(model.coil_sources, {x, -2, 0}, "source");
    model.update_machines();
    set_block(model.sources, {x, 1, 0}, "source");
    set_block(model.coils, {x, -1, 0}, "coil");
  }

  void resize_silo(int x) {
    Cell& cell = model.cells.at(x);
    if (!cell.is_silo) return;
    cell.input.capacity = 24 - cell.input.capacity;
    run(fmt::format("setblock {} 0 -2 {}", x, cell.input.capacity == 16 ? "glass" : "air"));
  }

  void replace_pipe(int x) {
    run(fmt::format("setblock {} 0 1 air", x));
    model.pipes.erase(x);
    if (random_.next_bool(10)) return;
    const bool extracts = x % 2 == 0 && random_.next_bool(40);
    model.pipes[x] = {extracts ? std::optional(Transfer{3, 2, model.current_tick}) : std::nullopt};
    run(fmt::format("setblock {} 0 1 {}", x, extracts ? "extractor[facing=south]" : "pipe"));
  }

  void configure_pipe(int x) {
    if (!model.pipes.contains(x)) return;
    Pipe& pipe = model.pipes.at(x);
    pipe.accepts = pick_filter();
    pipe.priority = random_.next_int(-1, 1);
    run(fmt::format("pipe set {} 0 1 accepts={} priority={}", x, pipe.accepts.empty() ? "*" : pipe.accepts,
                    pipe.priority));
  }

  void set_block(std::set<int>& positions, Pos pos, const char* block) {
    positions.erase(pos.x);
    if (random_.next_bool(75)) positions.insert(pos.x);
    run(fmt::format("setblock {} {}", to_text(pos), positions.contains(pos.x) ? block : "air"));
  }

  void control_machine(int x) {
    Cell& cell = model.cells.at(x);
    if (!cell.is_machine) return;
    if (cell.job && random_.next_bool(50)) {
      Factory::cancel_job(cell);
      return void(run("machine cancel " + format_cell(x)));
    }
    cell.locked_recipe = random_.next_bool(40) ? random_.choose(model.recipes).id : "";
    run(fmt::format("machine {} {} 0 0 {}", cell.locked_recipe.empty() ? "unlock" : "lock", x,
                    cell.locked_recipe));
  }

  void reload_definitions() {
    const int crush_ticks = random_.next_int(1, 5);
    input_capacity_ = random_.choose({4, 6, 9});
    define_block("press", R"({"power": {"nodes": [{"type": "consumer", "faces": ["up"]}]}, "stores": {
      "tank": {"role": "input", "capacity": 9, "accepts": "t:water"},
      "tool": {"role": "input", "capacity": 1, "accepts": "t:mould"},
      "output": {"role": "output", "capacity": 5, "kind": "item", "slots": 3},
      "vent": {"role": "output", "capacity": 5, "kind": "fluid"},
      "input": {"role": "input", "accepts": "#t:ores", "capacity": )" +
                              to_text(input_capacity_) + "}}}");
    define_recipe("wash", R"("priority": 1, "ticks": 4, "watts": 30, "requires": {"heat": {"min": 5}},
      "inputs": [{"resource": "#t:ores", "count": 3}, {"resource": "t:water", "count": 2, "per_tick": true, "store": "tank"}],
      "outputs": ["#t:ores", {"resource": "t:steam", "per_tick": true}])",
                  "t:press");
    define_recipe("mould", R"("ticks": 3, "watts": 20, "inputs": {"#t:ores": 2}, "catalysts": {"t:mould": 1},
      "outputs": [{"resource": "t:plate", "store": 0}, {"resource": "t:slag", "chance": 0.5}])",
                  "t:press");
    define_recipe("crush",
                  R"("watts": 10, "inputs": {"#t:ores": 2}, "outputs": {"t:dust": 1}, "ticks": )" +
                      to_text(crush_ticks),
                  "t:press");
    define_recipe("sift", R"("priority": -1, "ticks": 2, "inputs": [{"resource": "#t:ores", "chance": 0.5}],
      "outputs": [{"resource": "t:dust", "chance": 0.25}])",
                  "t:press");
    reload();
    model.recipes = {{"t:wash", 4, 30, 3, false, true, {"t:ore_b"}},
                     {"t:mould", 3, 20, 2, true, false, {"t:plate", "t:slag"}},
                     {"t:crush", crush_ticks, 10, 2, false, false, {"t:dust"}},
                     {"t:sift", 2, 0, 1, false, false, {"t:dust"}}};
    for (ModelRecipe& recipe : model.recipes)
      recipe.compiled = get_simulation().get_definitions()->machines->recipes.at(Id(recipe.id)).front();
    for (auto& [x, cell] : model.cells) {
      if (cell.is_machine) cell.input.capacity = input_capacity_;
      if (!cell.job || cell.job->progress > 0) continue;
      const ModelJob& job = *cell.job;
      const bool has_new_watts = job.watts > job.recipe.watts * job.batch && !model.coils.contains(x);
      if (has_new_watts || (job.recipe.id == "t:crush" && job.recipe.ticks != crush_ticks))
        Factory::cancel_job(cell);
    }
  }

  void roll_back_random_actions() {
    const Hash digest = get_simulation().digest();
    const Factory before = model;
    EXPECT_FALSE(get_simulation().apply_change([&]() -> Result<> {
      for (const auto action :
           {&RandomFactory::control_machine, &RandomFactory::add_resource, &RandomFactory::take_resources,
            &RandomFactory::configure_pipe, &RandomFactory::resize_silo, &RandomFactory::replace_pipe,
            &RandomFactory::replace_cell}) {
        if (random_.next_bool(60)) (this->*action)(pick_cell());
        model.update_machines();
      }
      return fail<"refused", "{0}">("a test");
    }));
    model = before;
    EXPECT_EQ(get_simulation().digest(), digest);
  }

  Random random_;
  int input_capacity_ = 0;
  int last_age_ = 0;
};

TEST(Factories, MatchAPollingModelThroughEditsReloadsRollbacksAndRestarts) {
  Amounts finished_counts;
  int piped_count = 0;
  for (int seed = 1; seed <= select_test_size(20, 1000); ++seed) {
    RandomFactory factory(seed);
    for (int step = 0; step < 400; ++step) {
      factory.apply_random_action();
      factory.compare_state();
      ASSERT_FALSE(testing::Test::HasFailure()) << "seed " << seed << ", step " << step;
    }
    for (const auto& [recipe, count] : factory.model.finished_counts) finished_counts[recipe] += count;
    piped_count += factory.model.piped_count;
  }
  for (const char* recipe : {"t:wash", "t:mould", "t:crush", "t:sift"})
    EXPECT_GT(finished_counts[recipe], 20) << recipe;
  EXPECT_GT(piped_count, 200);
}

}  // namespace
}  // namespace millwright::factory_model
