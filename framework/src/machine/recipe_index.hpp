#pragma once

#include <boost/container/flat_map.hpp>

#include "machine/recipe.hpp"
#include "millwright/types.hpp"

namespace millwright {

/// The recipes of one machine, indexed so that the cost of a lookup does not depend on their number.
class RecipeIndex {
public:
  /// Indexes into get_recipes(), in ascending order.
  using RecipeNumbers = SmallVector<uint32_t, 8>;

  /// A filter that is an input or a catalyst of at least one recipe.
  struct InputFilter {
    FilterPtr filter;
    /// The largest count of any entry.
    int64_t max_count = 0;
    std::vector<uint32_t> recipes;
  };

  RecipeIndex(MachineScope scope, std::vector<RecipePtr> recipes);

  MachineScope get_scope() const { return scope_; }
  /// In selection order: descending priority, then ascending id.
  const std::vector<RecipePtr>& get_recipes() const { return recipes_; }
  /// Returns null if there is none.
  const RecipePtr* find_recipe(const Id& id) const { return find_or_null(recipes_by_id_, id); }
  std::span<const InputFilter> get_input_filters() const { return filters_; }
  /// Whether any recipe has several inputs, or a catalyst.
  bool has_combined_inputs() const { return has_combined_inputs_; }

  /// Returns the recipes of which every input and catalyst has a member in `resources`.
  RecipeNumbers find_candidates(std::span<const Id> resources) const;
  /// Returns the recipes of which any input or catalyst has a member in `resources`.
  RecipeNumbers find_consumers(std::span<const Id> resources) const;

  friend bool operator==(const RecipeIndex& lhs, const RecipeIndex& rhs) {
    return lhs.scope_ == rhs.scope_ && lhs.fingerprint_ == rhs.fingerprint_;
  }

private:
  using FilterNumbers = SmallVector<uint32_t, 8>;
  /// A node of a trie, whose paths are the sorted filters of the recipes.
  struct Node {
    /// By filter number.
    boost::container::flat_map<uint32_t, uint32_t> children;
    /// The recipes whose path ends here.
    std::vector<uint32_t> recipes;
  };

  uint32_t get_or_add_filter(const FilterPtr& filter, StringMap<uint32_t>& numbers_by_text);
  void add_path(const FilterNumbers& filters, uint32_t recipe);
  /// Sorted.
  FilterNumbers find_filters(std::span<const Id> resources) const;

  MachineScope scope_;
  std::vector<RecipePtr> recipes_;
  HashMap<Id, RecipePtr> recipes_by_id_;
  std::vector<InputFilter> filters_;
  HashMap<Id, SmallVector<uint32_t, 1>> filters_by_resource_;
  /// The root is first.
  std::vector<Node> nodes_{1};
  bool has_combined_inputs_ = false;
  Hash fingerprint_;
};

}  // namespace millwright
