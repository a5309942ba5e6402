#include "statistics/known_resources.hpp"

#include "core/id.hpp"

namespace millwright {
namespace {

/// Calls `visit(resource)` for each resource that `catalog` names, with repeats, until it returns true.
template <class Visitor>
bool visit_known_resources(const MachineCatalog& catalog, Visitor&& visit) {
  HashSet<const ResourceFilter*> visited_filters;
  const auto visit_entry = [&](const RecipeEntry& entry) {
    return visited_filters.insert(entry.filter.get()).second &&
           std::ranges::any_of(entry.filter->get_members(), visit);
  };
  for (const auto& [id, variants] : catalog.recipes) {
    const Recipe& recipe = *variants.front();
    if (std::ranges::any_of(recipe.outputs, visit_entry) || std::ranges::any_of(recipe.inputs, visit_entry))
      return true;
  }
  const ResourceCatalog& resources = catalog.stores->resources;
  for (const auto& [id, info] : resources.get_resources()) {
    if (visit(id)) return true;
  }
  return std::ranges::any_of(resources.get_tag_ids(), [&](const Id& tag) {
    const auto members = resources.resolve_tag(tag);
    return members && std::ranges::any_of(*members, visit);
  });
}

}  // namespace

Result<> check_resource_known(const MachineCatalog& catalog, const Id& resource) {
  if (visit_known_resources(catalog, [&](const Id& known) { return known == resource; })) return {};
  std::map<Id, bool> candidates;
  visit_known_resources(catalog, [&](const Id& known) { return candidates[known]; });
  return add_suggestion(
      suggest_id(resource, candidates),
      fail<"unknown_resource", "Unknown resource {0}: no recipe, tag or resource file names it">(resource));
}

}  // namespace millwright
