#pragma once

#include <map>
#include <set>

#include "machine/recipe_rolls.hpp"

namespace millwright::factory_model {

// A reference model of a row of chests and machines beside a row of pipes. It polls every job, link and
// extractor on every tick.

using Amounts = std::map<std::string, int>;
using Resources = std::set<std::string>;

inline int sum_amounts(const Amounts& amounts, const Resources* filter = nullptr) {
  int sum = 0;
  for (const auto& [resource, amount] : amounts)
    sum += filter == nullptr || filter->contains(resource) ? amount : 0;
  return sum;
}

inline const Resources ores{"t:ore_a", "t:ore_b"};
inline const Resources fluids{"t:steam", "t:water"};
inline const Resources items{"t:dust", "t:mould", "t:ore_a", "t:ore_b", "t:plate", "t:slag"};

struct ModelStore {
  Resources accepts;
  int capacity = 0;
  size_t slots = SIZE_MAX;
  int capacity_per_resource = 99;
  Amounts contents;

  int get_amount(const std::string& resource) const {
    return contents.contains(resource) ? contents.at(resource) : 0;
  }
  int get_free_space(const std::string& resource) const {
    if (!accepts.contains(resource) || (!contents.contains(resource) && contents.size() >= slots)) return 0;
    return std::max(std::min(capacity - sum_amounts(contents), capacity_per_resource - get_amount(resource)),
                    0);
  }
  void adjust_amount(const std::string& resource, int change) {
    contents[resource] += change;
    if (contents[resource] == 0) contents.erase(resource);
  }
  int add_resource(const std::string& resource, int amount) {
    amount = std::min(amount, get_free_space(resource));
    adjust_amount(resource, amount);
    return amount;
  }
  /// Takes up to `amount`, in order of id.
  Amounts take_resources(const Resources& filter, int amount) {
    Amounts taken;
    for (const std::string& resource : filter) {
      const int count = std::min(amount, get_amount(resource));
      if (count > 0) taken[resource] = count;
      adjust_amount(resource, -count);
      amount -= count;
    }
    return taken;
  }
};

struct ModelRecipe {
  std::string id;
  int ticks = 1;
  int watts = 0;
  int ore_count = 0;
  bool needs_mould = false;
  /// It takes 2 water and gives 1 steam on each tick, and requires the coil.
  bool washes = false;
  /// One of each, if every chance succeeds.
  std::vector<std::string> outputs;
  /// For its chances.
  RecipePtr compiled;

  int get_input_count(const std::string& resource) const {
    if (ores.contains(resource)) return ore_count;
    return resource == "t:mould" ? int{needs_mould} : resource == "t:water" && washes ? 2 : 0;
  }
};

struct ModelJob {
  ModelRecipe recipe;
  int batch = 1;
  int watts = 0;
  Amounts taken;
  int progress = 0;
};

/// A chest has only `input`, and so has a silo behind its valve.
struct Cell {
  bool is_machine = false;
  bool is_silo = false;
  /// Machines are updated from the oldest.
  int age = 0;
  ModelStore input;
  ModelStore tank{{"t:water"}, 9};
  ModelStore tool{{"t:mould"}, 1};
  ModelStore output{items, 5, 3};
  ModelStore vent{fluids, 5};
  std::optional<ModelJob> job;
  std::string locked_recipe;
  bool is_vent_low = true;

  std::vector<ModelStore*> list_inputs() {
    return is_machine ? std::vector{&input, &tank, &tool} : std::vector{&input};
  }
  std::vector<ModelStore*> list_outputs() {
    return is_machine ? std::vector{&output, &vent} : std::vector{&input};
  }
};

struct Transfer {
  int amount = 0;
  int ticks = 1;
  int creation_tick = 0;
  int turn = 0;
};

struct Pipe {
  std::optional<Transfer> extractor;
  /// Empty for any item.
  std::string accepts;
  int priority = 0;
  int delivery_turn = 0;
};

class Factory {
public:
  static constexpr int source_watts = 70;
  using LinkKey = std::tuple<int, int, std::string>;

  /// Returns the watts that the machines have drawn, by x.
  std::map<int, int> tick() {
    ++current_tick;
    std::map<int, int> watts;
    for (auto& [x, cell] : cells) {
      if (cell.job) watts[x] = advance_job(x, cell);
    }
    run_transfers();
    update_machines();
    return watts;
  }

  void update_machines() {
    std::map<int, int> x_by_age;
    for (const auto& [x, cell] : cells) {
      if (cell.is_machine) x_by_age[cell.age] = x;
    }
    for (const auto& [age, x] : x_by_age) {
      Cell& cell = cells.at(x);
      if (underpowered_.erase(x) > 0) cancel_job(cell);
      if (cell.job && cell.job->progress == cell.job->recipe.ticks) deliver_outputs(cell);
      if (!cell.job) start_job(x, cell);
      const int steam = sum_amounts(cell.vent.contents);
      cell.is_vent_low = steam < 2 || (cell.is_vent_low && steam <= 3);
    }
  }

  /// What a job that ends early returns.
  static Amounts get_refund(const Cell& cell) {
    return cell.job && (!cell.job->recipe.washes || cell.job->progress == 0) ? cell.job->taken : Amounts();
  }

  static void cancel_job(Cell& cell) {
    for (const auto& [resource, amount] : get_refund(cell)) cell.input.adjust_amount(resource, amount);
    cell.job.reset();
  }

  std::map<int, Cell> cells;
  std::map<int, Pipe> pipes;
  /// The filter is empty for any resource.
  std::map<LinkKey, Transfer> links;
  /// These hold x. A coil gives heat, a `parallel` of 2, twice the watts and a second power hatch.
  std::set<int> sources;
  std::set<int> coil_sources;
  std::set<int> coils;
  /// In the order of choice.
  std::vector<ModelRecipe> recipes;
  Amounts finished_counts;
  int current_tick = 0;
  int piped_count = 0;

private:
  static bool passes_filter(const std::string& filter, const std::string& resource) {
    return filter.empty() || filter == resource || (filter == "#t:ores" && ores.contains(resource));
  }

  static bool has_space(ModelStore store, const ModelRecipe& recipe, int batch) {
    return std::ranges::all_of(recipe.outputs, [&](const std::string& resource) {
      return store.add_resource(resource, batch) == batch;
    });
  }

  static bool has_flows(const Cell& cell, int batch) {
    return cell.tank.get_amount("t:water") >= 2 * batch && cell.vent.get_free_space("t:steam") >= batch;
  }

  int get_supply(int x) const {
    return source_watts * (int{sources.contains(x)} + int{coils.contains(x) && coil_sources.contains(x)});
  }

  int advance_job(int x, Cell& cell) {
    ModelJob& job = *cell.job;
    if (job.progress == job.recipe.ticks ||
        (job.recipe.washes && (!coils.contains(x) || !has_flows(cell, job.batch))))
      return 0;
    if (job.watts > get_supply(x)) {
      if (job.progress == 0 && job.batch > 1) underpowered_.insert(x);
      return 0;
    }
    ++job.progress;
    if (job.recipe.washes) {
      cell.tank.adjust_amount("t:water", -2 * job.batch);
      cell.vent.adjust_amount("t:steam", job.batch);
    }
    return job.watts;
  }

  void start_job(int x, Cell& cell) const {
    const bool has_coil = coils.contains(x);
    for (const ModelRecipe& recipe : recipes) {
      if (!is_allowed(cell, recipe) || (recipe.needs_mould && cell.tool.contents.empty())) continue;
      for (int batch = has_coil && recipe.watts * 4 <= get_supply(x) ? 2 : 1; batch > 0; --batch) {
        if (sum_amounts(cell.input.contents) < recipe.ore_count * batch ||
            !has_space(cell.output, recipe, batch) ||
            (recipe.washes && (!has_coil || !has_flows(cell, batch))))
          continue;
        cell.job = {recipe, batch, recipe.watts * batch * (has_coil ? 2 : 1),
                    cell.input.take_resources(ores, recipe.ore_count * batch)};
        return;
      }
    }
  }

  void deliver_outputs(Cell& cell) {
    ModelJob& job = *cell.job;
    int count = job.batch;
    while (count > 0 && !has_space(cell.output, job.recipe, count)) --count;
    if (count == 0) return;
    const Recipe& compiled = *job.recipe.compiled;
    const ChanceRolls rolls(compiled.id, finished_counts[job.recipe.id], count);
    finished_counts[job.recipe.id] += count;
    for (size_t index = 0; index < job.recipe.outputs.size(); ++index)
      cell.output.adjust_amount(job.recipe.outputs[index],
                                static_cast<int>(rolls.roll_output(compiled, index)));
    ModelStore taken{.contents = job.taken};
    const auto consumed = static_cast<int>(rolls.roll_input(compiled, 0));
    taken.take_resources(ores, consumed);
    for (const auto& [resource, amount] : taken.take_resources(ores, job.recipe.ore_count * count - consumed))
      cell.input.adjust_amount(resource, amount);
    job.taken = taken.contents;
    job.batch -= count;
    if (job.batch == 0) cell.job.reset();
  }

  static bool is_allowed(const Cell& cell, const ModelRecipe& recipe) {
    return cell.locked_recipe.empty() || cell.locked_recipe == recipe.id;
  }

  static int get_shortage(const Cell& cell, const ModelRecipe& recipe, const std::string& resource) {
    const ModelStore& store = ores.contains(resource) ? cell.input
                              : resource == "t:water" ? cell.tank
                                                      : cell.tool;
    return std::max(recipe.get_input_count(resource) - sum_amounts(store.contents), 0);
  }

  /// What the first recipe that the source can complete lacks of `resource`.
  int get_completing_amount(Cell& from, const Cell& to, const Resources& movable,
                            const std::string& resource) const {
    Resources held;
    for (const ModelStore* store : from.list_outputs()) {
      for (const auto& [name, amount] : store->contents) {
        if (movable.contains(name)) held.insert(ores.contains(name) ? "t:ore_a" : name);
      }
    }
    for (const ModelRecipe& recipe : recipes) {
      const auto is_supplied = [&](const char* input) {
        return get_shortage(to, recipe, input) == 0 || held.contains(input);
      };
      if (is_allowed(to, recipe) && get_shortage(to, recipe, resource) > 0 && is_supplied("t:ore_a") &&
          is_supplied("t:water") && is_supplied("t:mould"))
        return get_shortage(to, recipe, resource);
    }
    return 0;
  }

  int move_resources(Cell& from, Cell& to, const Resources& movable, bool has_filter, int limit) const {
    int moved = 0;
    for (const bool completes_recipe : {true, false}) {
      for (ModelStore* source : from.list_outputs()) {
        for (const std::string& resource : movable) {
          int amount = std::min(limit - moved, source->get_amount(resource));
          const auto takes_resource = [&](const ModelRecipe& recipe) {
            return is_allowed(to, recipe) && recipe.get_input_count(resource) > 0;
          };
          if (completes_recipe) {
            amount = to.is_machine ? std::min(amount, get_completing_amount(from, to, movable, resource)) : 0;
          } else if (to.is_machine && !has_filter && std::ranges::none_of(recipes, takes_resource)) {
            continue;
          }
          for (ModelStore* destination : to.list_inputs()) {
            const int added = destination->add_resource(resource, amount);
            source->adjust_amount(resource, -added);
            moved += added;
          }
        }
      }
    }
    return moved;
  }

  int run_link(const LinkKey& key, const Transfer& link) {
    const auto& [from, to, filter] = key;
    Resources movable;
    for (const Resources* kind : {&items, &fluids}) {
      for (const std::string& resource : *kind) {
        if (passes_filter(filter, resource)) movable.insert(resource);
      }
    }
    return move_resources(cells.at(from), cells.at(to), movable, !filter.empty(), link.amount);
  }

  int run_extractor(int x, const Pipe& extractor) {
    if (!cells.contains(x)) return 0;
    std::set<std::tuple<int, int, int>> destinations;
    for (const int step : {-1, 1}) {
      for (int other = x + step; pipes.contains(other); other += step) {
        const Pipe& pipe = pipes.at(other);
        if (!pipe.extractor && cells.contains(other))
          destinations.emplace(-pipe.priority, pipe.delivery_turn, other);
      }
    }
    int moved = 0;
    for (const auto& [priority, turn, other] : destinations) {
      Pipe& pipe = pipes.at(other);
      Resources movable;
      for (const std::string& resource : items) {
        if (passes_filter(extractor.accepts, resource) && passes_filter(pipe.accepts, resource))
          movable.insert(resource);
      }
      const int amount = move_resources(cells.at(x), cells.at(other), movable,
                                        !extractor.accepts.empty() || !pipe.accepts.empty(),
                                        extractor.extractor->amount - moved);
      if (amount > 0) pipe.delivery_turn = ++last_turn_;
      moved += amount;
    }
    piped_count += moved;
    return moved;
  }

  void run_transfers() {
    // An extractor's key sorts after the links from the cell beside it, as its position does.
    std::map<std::tuple<int, int, bool, LinkKey>, Transfer*> due;
    const auto add_if_due = [&](Transfer& transfer, bool is_extractor, const LinkKey& key) {
      if ((current_tick - transfer.creation_tick) % transfer.ticks == 0)
        due[{transfer.turn, std::get<0>(key), is_extractor, key}] = &transfer;
    };
    for (auto& [key, link] : links) add_if_due(link, false, key);
    for (auto& [x, pipe] : pipes) {
      if (pipe.extractor) add_if_due(*pipe.extractor, true, {x, x, ""});
    }
    for (auto next = due.begin(); next != due.end();) {
      const auto& [turn, x, is_extractor, key] = next->first;
      if ((is_extractor ? run_extractor(x, pipes.at(x)) : run_link(key, *next->second)) == 0) {
        ++next;
        continue;
      }
      next->second->turn = ++last_turn_;
      due.erase(next);
      next = due.begin();
    }
  }

  std::set<int> underpowered_;
  int last_turn_ = 0;
};

}  // namespace millwright::factory_model
