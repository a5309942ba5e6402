#include "machine/recipe_index.hpp"

namespace millwright {

RecipeIndex::RecipeIndex(MachineScope scope, std::vector<RecipePtr> recipes)
    : scope_(scope), recipes_(std::move(recipes)) {
  std::ranges::sort(recipes_, [](const RecipePtr& lhs, const RecipePtr& rhs) {
    return std::tie(rhs->priority, lhs->id) < std::tie(lhs->priority, rhs->id);
  });
  StringMap<uint32_t> numbers_by_text;
  for (uint32_t number = 0; number < recipes_.size(); ++number) {
    const Recipe& recipe = *recipes_[number];
    recipes_by_id_.emplace(recipe.id, recipes_[number]);
    fingerprint_ = fingerprint_.combine(recipe.id.get_text()).combine(recipe.json);
    FilterNumbers path;
    for (const RecipeEntry& input : recipe.inputs) {
      fingerprint_ = fingerprint_.combine(input.filter->get_fingerprint());
      has_combined_inputs_ |= recipe.inputs.size() > 1 || input.use == EntryUse::catalyst;
      path.push_back(get_or_add_filter(input.filter, numbers_by_text));
      filters_[path.back()].max_count = std::max(filters_[path.back()].max_count, input.count);
    }
    sort_unique(path);
    add_path(path, number);
  }
}

uint32_t RecipeIndex::get_or_add_filter(const FilterPtr& filter, StringMap<uint32_t>& numbers_by_text) {
  const auto [entry, inserted] = numbers_by_text.try_emplace(filter->get_text(), filters_.size());
  if (!inserted) return entry->second;
  filters_.push_back({filter});
  for (const Id& member : filter->get_members()) filters_by_resource_[member].push_back(entry->second);
  return entry->second;
}

void RecipeIndex::add_path(const FilterNumbers& filters, uint32_t recipe) {
  uint32_t node = 0;
  for (const uint32_t filter : filters) {
    filters_[filter].recipes.push_back(recipe);
    node = nodes_[node].children.try_emplace(filter, nodes_.size()).first->second;
    if (node == nodes_.size()) nodes_.emplace_back();
  }
  nodes_[node].recipes.push_back(recipe);
}

RecipeIndex::FilterNumbers RecipeIndex::find_filters(std::span<const Id> resources) const {
  FilterNumbers filters;
  for (const Id& resource : resources) {
    if (const auto* numbers = find_or_null(filters_by_resource_, resource))
      filters.insert(filters.end(), numbers->begin(), numbers->end());
  }
  sort_unique(filters);
  return filters;
}

RecipeIndex::RecipeNumbers RecipeIndex::find_candidates(std::span<const Id> resources) const {
  const FilterNumbers present = find_filters(resources);
  RecipeNumbers candidates;
  for (SmallVector<uint32_t, 8> stack{0}; !stack.empty();) {
    const Node& node = nodes_[stack.back()];
    stack.pop_back();
    candidates.insert(candidates.end(), node.recipes.begin(), node.recipes.end());
    if (node.children.size() <= present.size()) {
      for (const auto& [filter, child] : node.children) {
        if (std::ranges::binary_search(present, filter)) stack.push_back(child);
      }
      continue;
    }
    for (const uint32_t filter : present) {
      if (const uint32_t* child = find_or_null(node.children, filter)) stack.push_back(*child);
    }
  }
  std::ranges::sort(candidates);
  return candidates;
}

RecipeIndex::RecipeNumbers RecipeIndex::find_consumers(std::span<const Id> resources) const {
  RecipeNumbers consumers;
  for (const uint32_t filter : find_filters(resources))
    consumers.insert(consumers.end(), filters_[filter].recipes.begin(), filters_[filter].recipes.end());
  sort_unique(consumers);
  return consumers;
}

}  // namespace millwright
