// Lists the resources that the packs name, so that a game can give each an item.

#include <set>

#include "command/built_in.hpp"
#include "command/commands.hpp"
#include "machine/catalog.hpp"
#include "simulation/definitions.hpp"

namespace millwright {
namespace {

std::set<Id> collect_named_resources(const MachineCatalog& catalog) {
  std::set<Id> ids;
  const auto add_filter = [&](const FilterPtr& filter) {
    if (filter) ids.insert(filter->get_members().begin(), filter->get_members().end());
  };
  for (const auto& [id, info] : catalog.stores->resources.get_resources()) ids.insert(id);
  for (const auto& [block, types] : catalog.stores->stores) {
    for (const StoreType& type : types) add_filter(type.accepts);
  }
  for (const auto& [id, variants] : catalog.recipes) {
    for (const RecipeEntry& entry : variants.front()->inputs) add_filter(entry.filter);
    for (const RecipeEntry& entry : variants.front()->outputs) add_filter(entry.filter);
  }
  return ids;
}

/// Returns the ids of the valid tags that contain each resource.
HashMap<Id, std::set<Id>> index_resource_tags(const ResourceCatalog& resources) {
  HashMap<Id, std::set<Id>> tags;
  for (const Id& tag : resources.get_tag_ids()) {
    const auto members = resources.resolve_tag(tag);
    if (!members) continue;
    for (const Id& member : *members) tags[member].insert(tag);
  }
  return tags;
}

Object describe_named_resource(const ResourceCatalog& resources, const Id& id, const std::set<Id>* tags) {
  Object data = Object().with("id", id).with("kind", resources.get_kind(id));
  if (tags != nullptr) data.add("tags", to_array(*tags));
  const ResourceInfo* info = find_or_null(resources.get_resources(), id);
  if (info != nullptr && !info->name.empty()) data.add("name", info->name);
  if (info != nullptr && !info->color.empty()) data.add("color", info->color);
  return data;
}

Result<Value> handle_resource_list(Call& call) {
  const MachineCatalog& catalog = *call.simulation.get_definitions()->machines;
  const ResourceCatalog& resources = catalog.stores->resources;
  const auto tags = index_resource_tags(resources);
  return call.paginate("resources", collect_named_resources(catalog), [&](const Id& id) {
    return describe_named_resource(resources, id, find_or_null(tags, id));
  });
}

}  // namespace

void add_resource_commands(Commands& commands) {
  commands.add(
      {.syntax = "resource list [limit=N] [offset=N]",
       .help = "Lists the resources that have a file, or that a recipe, a store or a fluid tag names.",
       .feedback = "{total} {total|resource|resources}",
       .access = Access::read_only,
       .run = handle_resource_list});
}

}  // namespace millwright
