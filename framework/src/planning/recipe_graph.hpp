#pragma once

#include "machine/catalog.hpp"
#include "planning/linear_program.hpp"

namespace millwright {

/// The recipes that can contribute to one resource, and the commodities that they use. A commodity is a
/// resource, or a filter with several members; each is one row of the linear program.
class RecipeGraph {
public:
  struct Commodity {
    /// Empty for a filter.
    Id resource;
    /// Whether it is supplied from outside.
    bool is_raw = false;
    /// For a resource that is needed and is not raw: the indexes of the recipes that have it as a net output.
    std::vector<size_t> producers;
    /// For a filter: the rows of its members.
    std::vector<int> members;
    /// Whether it is the target, or is consumed.
    bool is_needed = false;
  };
  struct RecipeNode {
    const Recipe* recipe;
    /// The expected net output of one run, by row. None is 0.
    std::vector<LinearProgram::Term> terms;
  };

  static constexpr int target_row = 0;

  /// `raw` may be null. `catalog` must outlive this object.
  RecipeGraph(const MachineCatalog& catalog, const Id& target, const ResourceFilter* raw,
              const HashSet<Id>& excluded_recipes);

  const std::vector<Commodity>& get_commodities() const { return commodities_; }
  const std::vector<RecipeNode>& get_recipes() const { return recipes_; }
  /// Precondition: `filter` is that of a consumed input or an output of one of the recipes.
  int get_row(const ResourceFilter& filter) const { return rows_.find(get_key(filter))->second; }

private:
  static std::string_view get_key(const ResourceFilter& filter) {
    return filter.get_members().size() == 1 ? filter.get_first_member().get_text() : filter.get_text();
  }

  int get_or_add_row(std::string_view key, const Id& resource);
  int get_or_add_row(const ResourceFilter& filter);
  void mark_needed(int row);
  size_t get_or_add_recipe(const Recipe& recipe);

  std::vector<Commodity> commodities_;
  std::vector<RecipeNode> recipes_;
  StringMap<int> rows_;
  HashMap<const Recipe*, size_t> recipe_indexes_;
  /// The needed resources, in order of discovery.
  std::vector<int> needed_rows_;
};

/// Whether a run of `recipe` is expected to give more of `resource` than it takes.
bool has_net_output(const Recipe& recipe, const Id& resource);

}  // namespace millwright
