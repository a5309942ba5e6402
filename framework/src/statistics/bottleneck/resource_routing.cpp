#include "statistics/bottleneck/resource_routing.hpp"

namespace millwright {
namespace {

bool has_overlapping_input(const Recipe& recipe, const ResourceFilter& filter) {
  return std::ranges::any_of(recipe.inputs,
                             [&](const RecipeEntry& input) { return input.filter->overlaps(filter); });
}

bool is_group_empty(const FactoryGraph::Group& group) {
  return std::ranges::all_of(group.stores, [](const Store* store) { return store->get_contents().empty(); });
}

}  // namespace

ResourceRouting::ResourceRouting(const FactoryGraph& graph, const MachineCatalog& catalog)
    : graph_(graph),
      catalog_(catalog),
      resources_(graph.get_groups().size()),
      recipes_(graph.get_machines().size()) {
  for (const MachineNode& node : graph.get_machines()) {
    if (node.machine->recipe) add_recipe(node, *node.machine->recipe);
  }
  for (const Group& group : graph.get_groups()) {
    for (const Store* store : group.stores) {
      for (const Stack& stack : store->get_contents()) add_resource(group, stack.resource);
    }
  }
  propagate_resources();
  // These machines may need no input, so no resource has led to them.
  for (const MachineNode& node : graph.get_machines()) add_recipes(node, true);
  propagate_resources();
  for (const MachineNode& node : graph.get_machines()) {
    if (recipes_[node.index].empty()) add_recipes(node, false);
    propagate_resources();
  }
  if (const MachineNode& root = graph.get_machines().front(); recipes_.front().empty()) {
    add_recipe(root, **std::ranges::find_if(find_index(root)->get_recipes(), [&](const RecipePtr& recipe) {
                 return is_allowed(root, *recipe);
               }));
  }
  // Tracing an input may append to `pending_recipes_`.
  for (size_t index = 0; index < pending_recipes_.size();) {
    const auto [node, recipe] = pending_recipes_[index++];
    for (const RecipeEntry& input : recipe->inputs) {
      propagate_resources();
      trace_missing_input(*node->inputs, *input.filter);
    }
    propagate_resources();
  }
}

const RecipeIndex* ResourceRouting::find_index(const MachineNode& node) const {
  return catalog_.find_recipe_index(node.machine->id.scope, node.machine->owner.machine);
}

bool ResourceRouting::is_allowed(const MachineNode& node, const Recipe& recipe) const {
  return recipe.is_allowed_by_lock(node.machine->setting.locked_recipe);
}

/// A route with no filter gives a machine only what one of its recipes takes.
bool ResourceRouting::is_accepted(const FactoryGraph::Route& route, const Id& resource) const {
  const auto takes_resource = [&](const MachineNode* node) {
    const RecipeIndex* index = find_index(*node);
    return index != nullptr &&
           std::ranges::any_of(index->find_consumers({&resource, 1}), [&](uint32_t number) {
             return is_allowed(*node, *index->get_recipes()[number]);
           });
  };
  return graph_.can_carry(route, resource) && (route.filter || route.to->consumers.empty() ||
                                               std::ranges::any_of(route.to->consumers, takes_resource));
}

bool ResourceRouting::is_moved(const FactoryGraph::Route& route, const Id& resource) const {
  // A pipe network returns nothing to its source.
  const auto is_other_source = [&](const FactoryGraph::Route* extraction) {
    return extraction->from != route.to && get_resources(*extraction->from).contains(resource);
  };
  return is_accepted(route, resource) &&
         (route.transfer != nullptr || std::ranges::any_of(route.from->incoming, is_other_source));
}

void ResourceRouting::add_resource(const Group& group, const Id& resource) {
  if (is_truncated() || !resources_[group.index].insert(resource).second) return;
  ++pair_count_;
  pending_resources_.emplace_back(&group, resource);
}

void ResourceRouting::add_recipe(const MachineNode& node, const Recipe& recipe) {
  recipes_[node.index].push_back(&recipe);
  pending_recipes_.emplace_back(&node, &recipe);
  for (const RecipeEntry& output : recipe.outputs) add_resource(*node.outputs, output.get_resource());
}

/// Adds the recipes for which all inputs reach `node`, or else the first for which any does. A recipe is left
/// out if those before it compete for all of its inputs.
void ResourceRouting::add_recipes(const MachineNode& node, bool needs_all_inputs) {
  const RecipeIndex* index = find_index(node);
  if (index == nullptr) return;
  const std::vector<Id> resources(get_resources(*node.inputs).begin(), get_resources(*node.inputs).end());
  RecipeIndex::RecipeNumbers numbers =
      needs_all_inputs ? index->find_candidates(resources) : index->find_consumers(resources);
  std::ranges::stable_sort(numbers, std::greater(), [&](uint32_t number) {
    const Recipe& recipe = *index->get_recipes()[number];
    return std::pair(recipe.priority, needs_all_inputs ? recipe.inputs.size() : 0);
  });
  const std::vector<const Recipe*>& chosen = recipes_[node.index];
  const auto is_contested = [&](const RecipeEntry& input) {
    return std::ranges::any_of(
        chosen, [&](const Recipe* other) { return has_overlapping_input(*other, *input.filter); });
  };
  for (const uint32_t number : numbers) {
    const Recipe& recipe = *index->get_recipes()[number];
    if (chosen.size() >= (needs_all_inputs ? max_recipes_per_machine : 1)) return;
    if (is_allowed(node, recipe) && (chosen.empty() || !std::ranges::all_of(recipe.inputs, is_contested)))
      add_recipe(node, recipe);
  }
}

void ResourceRouting::propagate_resources() {
  while (!pending_resources_.empty()) {
    std::vector<size_t> changed_groups;
    // Following a route appends to `pending_resources_`.
    for (size_t index = 0; index < pending_resources_.size();) {
      const auto [group, resource] = pending_resources_[index++];
      changed_groups.push_back(group->index);
      for (const FactoryGraph::Route* route : group->outgoing) {
        if (is_accepted(*route, resource)) add_resource(*route->to, resource);
      }
    }
    pending_resources_.clear();
    sort_unique(changed_groups);
    for (const size_t index : changed_groups) {
      for (const MachineNode* node : graph_.get_groups()[index].consumers) add_recipes(*node, true);
    }
  }
}

/// Gives the first producer of `group` that could make `resource` a recipe for it. Returns whether there is
/// one.
bool ResourceRouting::add_producing_recipe(const Group& group, const Id& resource) {
  for (const MachineNode* node : group.producers) {
    const RecipeIndex* index = find_index(*node);
    if (index == nullptr || recipes_[node->index].size() >= max_recipes_per_machine) continue;
    for (const RecipePtr& recipe : index->get_recipes()) {
      if (!is_allowed(*node, *recipe) || contains(recipes_[node->index], recipe.get()) ||
          std::ranges::count(recipe->outputs, resource, &RecipeEntry::get_resource) == 0)
        continue;
      add_recipe(*node, *recipe);
      return true;
    }
  }
  return false;
}

/// If no member of `filter` reaches `group`, makes one start from the nearest machine that could produce it,
/// or else from the first store of a route to `group`, preferably an empty one.
void ResourceRouting::trace_missing_input(const Group& group, const ResourceFilter& filter) {
  if (std::ranges::any_of(get_resources(group),
                          [&](const Id& resource) { return filter.contains(resource); }))
    return;
  std::vector<std::pair<const Group*, Id>> queue;
  HashSet<std::pair<size_t, Id>> visited;
  const auto enqueue = [&](const Group& source, const Id& resource) {
    if (visited.emplace(source.index, resource).second) queue.emplace_back(&source, resource);
  };
  enqueue(group, filter.get_first_member());
  for (const Id& member : filter.get_members()) enqueue(group, member);
  std::optional<size_t> origin;
  for (size_t index = 0; index < queue.size() && !is_truncated(); ++index, ++pair_count_) {
    const auto [current, resource] = queue[index];
    if (add_producing_recipe(*current, resource)) return;
    bool is_origin = current->producers.empty() && current->consumers.empty() && !current->stores.empty();
    for (const FactoryGraph::Route* route : current->incoming) {
      if (!is_accepted(*route, resource)) continue;
      enqueue(*route->from, resource);
      is_origin = false;
    }
    if (is_origin && (!origin || (is_group_empty(*current) && !is_group_empty(*queue[*origin].first))))
      origin = index;
  }
  if (origin) add_resource(*queue[*origin].first, queue[*origin].second);
}

}  // namespace millwright
