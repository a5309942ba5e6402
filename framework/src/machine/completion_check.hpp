#pragma once

#include "machine/entry_matching.hpp"
#include "machine/machine_data.hpp"
#include "store/store_plan.hpp"

namespace millwright {

/// A recipe that may use the store of a feed request, and the structure through which it does.
struct FeedConsumer {
  std::reference_wrapper<const Recipe> recipe;
  MachineScope scope;
  std::reference_wrapper<const StructureIo> structure_io;
  InstanceId structure;

  /// Whether the resource of `request` could serve `input` from its store.
  bool is_served(const RecipeEntry& input, const FeedPolicy::Request& request) const {
    return input.filter->contains(request.resource) &&
           structure_io.get().inputs.is_allowed_by(input.store, request.store);
  }
  bool takes_resource(const FeedPolicy::Request& request) const {
    return std::ranges::any_of(recipe.get().inputs,
                               [&](const RecipeEntry& input) { return is_served(input, request); });
  }
  /// Whether any amount of the resource is eventually used up, with no other input.
  bool has_single_input() const {
    return recipe.get().inputs.size() == 1 && recipe.get().inputs.front().use != EntryUse::catalyst;
  }
};

/// Where the other inputs of a recipe are assumed to arrive. Links often share one hatch, so the block is
/// preferred.
enum class FeedRange : uint8_t { block, structure };

/// Tests whether one recipe could still be completed after a feed request.
class CompletionCheck {
public:
  /// `request` and `consumer` must outlive this object.
  CompletionCheck(const MachineData& data, const FeedPolicy::Request& request, const FeedConsumer& consumer);

  /// What the recipe lacks of the resource.
  int64_t get_needed_amount() const;
  /// Whether the source holds some of everything that the recipe lacks.
  bool is_supplied_by_source() const;
  /// Returns the narrowest range in which it can be completed now, if any.
  std::optional<FeedRange> find_range() const;
  bool can_complete_after(int64_t amount, FeedRange range) const;
  /// Returns the most, up to `limit`, after which it can be completed in `range`.
  int64_t limit_amount(int64_t limit, FeedRange range) const {
    return find_largest(limit, [&](int64_t amount) { return can_complete_after(amount, range); });
  }

private:
  void reserve_output_space(const MachineData& data);
  bool place_input(StorePlan& plan, const RecipeEntry& input, int64_t amount, FeedRange range) const;

  const FeedPolicy::Request& request_;
  const FeedConsumer& consumer_;
  const Recipe& recipe_;
  const StructureIo& structure_io_;
  MachineStores stores_;
  decltype(EntryMatch::shortages) shortages_;
  StorePlan base_plan_;
  int64_t reserved_space_ = 0;
};

}  // namespace millwright
