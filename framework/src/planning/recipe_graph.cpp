#include "planning/recipe_graph.hpp"

#include "statistics/expected_amount.hpp"

namespace millwright {
namespace {

/// A net amount below this fraction of the gross amounts is a rounding error.
constexpr double cancellation_tolerance = 1e-14;

double subtract_amounts(double produced, double consumed) {
  return std::abs(produced - consumed) <= cancellation_tolerance * produced ? 0 : produced - consumed;
}

double sum_expected_amounts(const Recipe& recipe, std::span<const RecipeEntry> entries, const Id& resource) {
  double total = 0;
  for (const RecipeEntry& entry : entries) {
    if (entry.filter->get_members().size() == 1 && entry.get_resource() == resource)
      total += get_expected_amount(entry, recipe.ticks);
  }
  return total;
}

HashMap<Id, std::vector<const Recipe*>> index_producers(const MachineCatalog& catalog,
                                                        const HashSet<Id>& excluded_recipes) {
  HashMap<Id, std::vector<const Recipe*>> producers;
  for (const auto& [id, variants] : catalog.recipes) {
    if (excluded_recipes.contains(id)) continue;
    const Recipe* recipe = variants.front().get();
    for (const RecipeEntry& output : recipe->outputs) {
      std::vector<const Recipe*>& recipes = producers[output.get_resource()];
      if ((recipes.empty() || recipes.back() != recipe) && has_net_output(*recipe, output.get_resource()))
        recipes.push_back(recipe);
    }
  }
  return producers;
}

}  // namespace

bool has_net_output(const Recipe& recipe, const Id& resource) {
  return subtract_amounts(sum_expected_amounts(recipe, recipe.outputs, resource),
                          sum_expected_amounts(recipe, recipe.inputs, resource)) > 0;
}

RecipeGraph::RecipeGraph(const MachineCatalog& catalog, const Id& target, const ResourceFilter* raw,
                         const HashSet<Id>& excluded_recipes) {
  auto producers = index_producers(catalog, excluded_recipes);
  mark_needed(get_or_add_row(target.get_text(), target));
  // Adding a recipe appends to `needed_rows_` and `commodities_`.
  for (size_t index = 0; index < needed_rows_.size();) {
    const int row = needed_rows_[index++];
    const std::vector<const Recipe*>& recipes = producers[commodities_[row].resource];
    commodities_[row].is_raw =
        recipes.empty() || (raw != nullptr && raw->contains(commodities_[row].resource));
    if (commodities_[row].is_raw) continue;
    for (const Recipe* recipe : recipes) {
      const size_t recipe_index = get_or_add_recipe(*recipe);
      commodities_[row].producers.push_back(recipe_index);
    }
  }
}

int RecipeGraph::get_or_add_row(std::string_view key, const Id& resource) {
  if (const int* row = find_or_null(rows_, key)) return *row;
  commodities_.push_back({resource});
  return rows_[std::string(key)] = static_cast<int>(commodities_.size() - 1);
}

int RecipeGraph::get_or_add_row(const ResourceFilter& filter) {
  if (filter.get_members().size() == 1) return get_or_add_row(get_key(filter), filter.get_first_member());
  const int row = get_or_add_row(get_key(filter), Id());
  if (!commodities_[row].members.empty()) return row;
  // The first member is preferred among equals, as for an output.
  std::vector<Id> members(filter.get_members().begin(), filter.get_members().end());
  std::ranges::stable_partition(members,
                                [&](const Id& member) { return member == filter.get_first_member(); });
  for (const Id& member : members) {
    const int member_row = get_or_add_row(member.get_text(), member);
    commodities_[row].members.push_back(member_row);
  }
  return row;
}

void RecipeGraph::mark_needed(int row) {
  if (std::exchange(commodities_[row].is_needed, true)) return;
  if (commodities_[row].resource != Id()) needed_rows_.push_back(row);
  for (const int member : commodities_[row].members) mark_needed(member);
}

size_t RecipeGraph::get_or_add_recipe(const Recipe& recipe) {
  const auto [entry, is_new] = recipe_indexes_.try_emplace(&recipe, recipes_.size());
  if (!is_new) return entry->second;
  struct Amounts {
    double produced = 0;
    double consumed = 0;
  };
  std::map<int, Amounts> amounts_by_row;
  for (const RecipeEntry& output : recipe.outputs)
    amounts_by_row[get_or_add_row(*output.filter)].produced += get_expected_amount(output, recipe.ticks);
  for (const RecipeEntry& input : recipe.inputs) {
    if (const double amount = get_expected_amount(input, recipe.ticks); amount > 0)
      amounts_by_row[get_or_add_row(*input.filter)].consumed += amount;
  }
  RecipeNode& node = recipes_.emplace_back(RecipeNode{&recipe});
  for (const auto& [row, amounts] : amounts_by_row) {
    const double net_amount = subtract_amounts(amounts.produced, amounts.consumed);
    if (net_amount != 0) node.terms.push_back({row, net_amount});
    if (net_amount < 0) mark_needed(row);
  }
  return recipes_.size() - 1;
}

}  // namespace millwright
