#pragma once

#include "machine/completion_check.hpp"

namespace millwright {

struct FeedConsumers {
  /// Whether any machine uses the store.
  bool is_machine_input = false;
  /// The recipes that take the resource.
  SmallVector<FeedConsumer, 2> recipes;
  /// The machines that have other recipes too.
  SmallVector<const RecipeIndex*, 1> other_indexes;

  bool has_single_input_recipe() const {
    return std::ranges::any_of(recipes, &FeedConsumer::has_single_input);
  }
  /// Whether what is left of the resource of `request` could keep another recipe from running.
  bool can_obstruct(const FeedPolicy::Request& request) const;
  /// Whether the store may be filled with the resource, whatever any store holds.
  bool is_unlimited(const FeedPolicy::Request& request) const;
};

/// The space that one store needs for the recipes that do not take the resource of a request.
struct OtherInputs {
  /// For all of their distinct inputs.
  int64_t total_count = 0;
  /// For the inputs of the largest of them.
  int64_t max_count = 0;
  int64_t max_slots = 0;
};

/// Returns how much of `request` may enter, so that each of `consumers` keeps space for its other inputs.
/// What would leave no space for some other recipe enters only if the machine's sources hold enough to use it
/// up. See FeedPolicy::limit_amount.
int64_t compute_feed_limit(const MachineData& data, const FeedPolicy::Request& request,
                           const FeedConsumers& consumers, const OtherInputs& others,
                           BlockList& dependencies);

}  // namespace millwright
