#include <fmt/core.h>
#include <gtest/gtest.h>

#include "machine/machine_fixture.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

/// Reference model: a row of single-block machines of two kinds. After each change, the machine that can
/// make progress and started a job longest ago is updated, by scanning every recipe and store.
struct ReferenceMachineRow {
  using Amounts = std::map<std::string, int>;
  struct ModelRecipe {
    Amounts inputs;
    Amounts outputs;
    int ticks;
  };
  struct ModelMachine {
    size_t kind;
    Amounts contents;
    const ModelRecipe* job = nullptr;
    int due_tick = 0;
    int turn = 0;
  };
  static constexpr int capacity = 4;

  static int sum_amounts(const Amounts& amounts) {
    int sum = 0;
    for (const auto& [resource, amount] : amounts) sum += amount;
    return sum;
  }

  /// Adds `amounts` (or removes them if `sign` is negative), using the store at `machine_index` first and
  /// then the others. Returns whether everything was transferred.
  bool transfer_amounts(std::vector<ModelMachine>& row, size_t machine_index, const Amounts& amounts,
                        int sign) const {
    for (auto [resource, remaining] : amounts) {
      for (size_t attempt = 0; attempt <= (shares_stores ? row.size() : 0); ++attempt) {
        Amounts& contents = row[attempt == 0 ? machine_index : attempt - 1].contents;
        const int transferred =
            std::min(remaining, sign > 0 ? capacity - sum_amounts(contents) : contents[resource]);
        contents[resource] += sign * transferred;
        remaining -= transferred;
      }
      if (remaining > 0) return false;
    }
    return true;
  }

  bool try_transfer_amounts(size_t machine_index, const Amounts& amounts, int sign) {
    std::vector<ModelMachine> trial = machines;
    return transfer_amounts(trial, machine_index, amounts, sign) &&
           transfer_amounts(machines, machine_index, amounts, sign);
  }

  bool update_machine(size_t index) {
    ModelMachine& machine = machines[index];
    const bool had_job = machine.job != nullptr;
    if (had_job && (machine.due_tick > current_tick || !try_transfer_amounts(index, machine.job->outputs, 1)))
      return false;
    machine.job = nullptr;
    // Machines that are earlier in turn may use the outputs first.
    if (had_job) return true;
    for (const ModelRecipe& recipe : recipes.at(machine.kind)) {
      std::vector<ModelMachine> trial = machines;
      if (!transfer_amounts(trial, index, recipe.inputs, -1) ||
          !transfer_amounts(trial, index, recipe.outputs, 1))
        continue;
      transfer_amounts(machines, index, recipe.inputs, -1);
      machine.job = &recipe;
      machine.due_tick = current_tick + recipe.ticks;
      ++started_count;
      if (shares_stores) machine.turn = started_count;
      return true;
    }
    return false;
  }

  void run_until_stable() {
    for (bool has_changed = true; has_changed;) {
      std::set<std::pair<int, size_t>> order;
      for (size_t index = 0; index < machines.size(); ++index) order.emplace(machines[index].turn, index);
      has_changed =
          std::ranges::any_of(order, [&](const auto& entry) { return update_machine(entry.second); });
    }
  }

  bool shares_stores;
  std::array<std::vector<ModelRecipe>, 2> recipes;
  std::vector<ModelMachine> machines;
  int current_tick = 0;
  int started_count = 0;
};

std::string pick_resource(Random& random) {
  return "t:r" + to_text(random.next_int(0, 5));
}

void define_machines(MachineFixture& fixture, ReferenceMachineRow& model, Random& random) {
  for (const size_t kind : {0, 1}) {
    const std::string name = "mill" + to_text(kind);
    fixture.define_single_block_machine(
        name, fmt::format(R"({{"store": {{"capacity": {}}}}})", ReferenceMachineRow::capacity));
    for (int number = random.choose({2, 12}); number > 0; --number) {
      ReferenceMachineRow::ModelRecipe& recipe = model.recipes.at(kind).emplace_back();
      for (int count = random.next_int(1, 3); count > 0; --count) recipe.inputs[pick_resource(random)] += 2;
      for (int count = random.next_int(1, 3); count > 0; --count) recipe.outputs[pick_resource(random)] += 2;
      recipe.ticks = random.next_int(1, 3);
      fixture.define_recipe(
          name + '_' + to_text(number),
          fmt::format(R"("priority": {}, "ticks": {}, "inputs": {}, "outputs": {})", number, recipe.ticks,
                      to_json(to_object(recipe.inputs)), to_json(to_object(recipe.outputs))),
          "t:" + name);
    }
  }
  const std::string roles = R"({"roles": {"a": {"definition": "t:mill0", "max": 9},
                                          "b": {"definition": "t:mill1", "min": 0, "max": 9}}})";
  fixture.define(SourceKind::assembly, "t:row", model.shares_stores ? roles : "").reload();
}

TEST(SharedStores, WaitQueuesAndRecipeIndexMatchExhaustiveModel) {
  int started_count = 0;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    Random random(seed);
    MachineFixture fixture;
    ReferenceMachineRow model{.shares_stores = seed % 4 != 0};
    define_machines(fixture, model, random);
    for (int step = 0; step < 150; ++step) {
      if (model.machines.size() < 2 || (model.machines.size() < 9 && random.next_bool(8))) {
        const size_t kind = model.machines.empty() ? 0 : random.next_int(0, 1);
        fixture.run(fmt::format("setblock {} 0 0 mill{}", model.machines.size(), kind));
        model.machines.push_back({kind});
      } else if (random.next_bool(60)) {
        const int x = random.next_int(0, int(model.machines.size()) - 1);
        const std::string resource = pick_resource(random);
        const bool is_add = random.next_bool(70);
        const Value reply =
            fixture.run(fmt::format("store {} {} 0 0 {} 3", is_add ? "add" : "take", x, resource));
        model.machines[x].contents[resource] += (is_add ? 1 : -1) * int(*reply.find("moved")->get<int64_t>());
      } else {
        fixture.step_ticks(1);
        ++model.current_tick;
      }
      model.run_until_stable();
      if (random.next_bool(2)) fixture.restart();
      for (int x = 0; ReferenceMachineRow::ModelMachine & machine : model.machines) {
        std::erase_if(machine.contents, [](const auto& stack) { return stack.second == 0; });
        ASSERT_EQ(fixture.get_contents(to_text(Pos{x++, 0, 0})), to_json(to_object(machine.contents)))
            << seed << ' ' << step;
      }
    }
    started_count += model.started_count;
  }
  EXPECT_GT(started_count, 1000);
}

}  // namespace
}  // namespace millwright
