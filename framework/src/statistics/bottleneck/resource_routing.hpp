#pragma once

#include "statistics/bottleneck/factory_graph.hpp"

namespace millwright {

/// Decides which resources pass through each group of a FactoryGraph, and which recipes each machine runs.
/// Resources spread forward from stocks and jobs. An input that none of them reaches is traced backward, to
/// the idle machine or the empty store that should supply it.
class ResourceRouting {
public:
  using Group = FactoryGraph::Group;
  using MachineNode = FactoryGraph::MachineNode;

  /// All arguments must outlive this object. Precondition: the first machine has a job, or a recipe that its
  /// lock allows.
  ResourceRouting(const FactoryGraph& graph, const MachineCatalog& catalog);

  const std::set<Id>& get_resources(const Group& group) const { return resources_[group.index]; }
  /// In order of preference. It is not empty for the first machine.
  std::span<const Recipe* const> get_recipes(const MachineNode& node) const { return recipes_[node.index]; }
  /// Whether `route` moves `resource`, which is one of the resources of its source.
  bool is_moved(const FactoryGraph::Route& route, const Id& resource) const;
  /// Whether it has left out resources because of its size limit.
  bool is_truncated() const { return pair_count_ >= max_pair_count; }

private:
  static constexpr size_t max_recipes_per_machine = 8;
  /// Limits the pairs of a group and a resource.
  static constexpr size_t max_pair_count = 20'000;

  const RecipeIndex* find_index(const MachineNode& node) const;
  bool is_allowed(const MachineNode& node, const Recipe& recipe) const;
  bool is_accepted(const FactoryGraph::Route& route, const Id& resource) const;
  void add_resource(const Group& group, const Id& resource);
  void add_recipe(const MachineNode& node, const Recipe& recipe);
  void add_recipes(const MachineNode& node, bool needs_all_inputs);
  void propagate_resources();
  void trace_missing_input(const Group& group, const ResourceFilter& filter);
  bool add_producing_recipe(const Group& group, const Id& resource);

  const FactoryGraph& graph_;
  const MachineCatalog& catalog_;
  /// By group index.
  std::vector<std::set<Id>> resources_;
  /// By machine index.
  std::vector<std::vector<const Recipe*>> recipes_;
  /// The resources that have yet to follow the routes of their groups.
  std::vector<std::pair<const Group*, Id>> pending_resources_;
  /// The recipes whose inputs have yet to be checked.
  std::vector<std::pair<const MachineNode*, const Recipe*>> pending_recipes_;
  size_t pair_count_ = 0;
};

}  // namespace millwright
