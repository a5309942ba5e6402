#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "machine/recipe_writer.hpp"
#include "simulation/definitions.hpp"
#include "simulation/machine_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

/// One recipe file: a recipe for each machine that it names.
using RecipeVariants = SmallVector<RecipePtr, 1>;

const MachineCatalog& get_machine_catalog(const Call& call) {
  return *call.simulation.get_definitions()->machines;
}

Object describe_recipe(const RecipeVariants& variants) {
  const Recipe& recipe = *variants.front();
  const Array machines = to_array(variants, [](const RecipePtr& variant) { return variant->machine; });
  Object data = Object()
                    .with("id", recipe.id)
                    .with("machine", machines.size() == 1 ? machines.front() : Value(machines));
  data.append(describe_recipe_fields(recipe));
  return data;
}

/// A null `filter` matches any entries.
bool has_matching_entry(std::span<const RecipeEntry> entries, const FilterPtr& filter) {
  return !filter || std::ranges::any_of(
                        entries, [&](const RecipeEntry& entry) { return entry.filter->overlaps(*filter); });
}

Result<Value> handle_recipe_list(Call& call) {
  const MachineCatalog& catalog = get_machine_catalog(call);
  const Stores& stores = call.simulation.get_system<MachineSystem>().machines.stores;
  const auto input = stores.parse_filter(call.get_text("input"));
  const auto output = stores.parse_filter(call.get_text("output"));
  if (!input || !output) return fail(input ? output : input);
  const auto machine = call.find<Id>("machine");
  std::vector<const RecipeVariants*> matches;
  for (const auto& [id, variants] : catalog.recipes) {
    const bool has_machine = !machine || std::ranges::count(variants, *machine, &Recipe::machine) > 0;
    if (has_machine && has_matching_entry(variants.front()->inputs, *input) &&
        has_matching_entry(variants.front()->outputs, *output))
      matches.push_back(&variants);
  }
  return call.paginate("recipes", matches,
                       [](const RecipeVariants* variants) { return describe_recipe(*variants); });
}

Result<Value> handle_recipe_info(Call& call) {
  const auto& recipes = get_machine_catalog(call).recipes;
  const Id id = call.get<Id>(0);
  if (const RecipeVariants* variants = find_or_null(recipes, id)) return describe_recipe(*variants);
  if (call.simulation.get_definitions()->sources[SourceKind::recipe].contains(id))
    return fail<"unknown_recipe.omitted",
                "The recipe {0} is left out, because a tag that it names is missing or empty">(id);
  return add_suggestion(suggest_id(id, recipes), fail<"unknown_recipe", "Unknown recipe {0}">(id));
}

std::vector<std::string> list_recipe_ids(const Definitions& definitions) {
  std::vector<std::string> ids;
  ids.reserve(definitions.machines->recipes.size());
  for (const auto& [id, variants] : definitions.machines->recipes) ids.push_back(id.get_text());
  return ids;
}

std::vector<std::string> list_machine_ids(const Definitions& definitions) {
  std::vector<std::string> ids;
  for (const auto& [machine, index] : definitions.machines->recipe_indexes) ids.push_back(machine.get_text());
  sort_unique(ids);
  return ids;
}

}  // namespace

void add_recipe_commands(Commands& commands) {
  commands.add_placeholder(
      "MACHINE", {Placeholder::Type::id, "The id of a multiblock or an assembly that runs recipes.",
                  [&commands] { return list_machine_ids(*commands.get_simulation().get_definitions()); }});
  commands.add_placeholder("RECIPE", {Placeholder::Type::id, "The id of a recipe.", [&commands] {
                                        return list_recipe_ids(*commands.get_simulation().get_definitions());
                                      }});
  commands.add(
      {.syntax = "recipe list [machine=MACHINE] [input=RESOURCES] [output=RESOURCES] [limit=N] [offset=N]",
       .help = "Lists the recipes, or those that a machine runs, that take an input or catalyst, or "
               "that give an output.",
       .feedback = "{total} {total|recipe|recipes}",
       .units = "watts=W generates=W",
       .access = Access::read_only,
       .run = handle_recipe_list});
  commands.add({.syntax = "recipe info RECIPE",
                .help = "Shows a recipe.",
                .units = "watts=W generates=W",
                .access = Access::read_only,
                .run = handle_recipe_info});
}

}  // namespace millwright
