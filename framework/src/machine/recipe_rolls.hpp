#pragma once

#include "machine/recipe.hpp"
#include "state/record_table.hpp"

namespace millwright {

/// The outcomes of the chances of consecutive batch items of one recipe.
class ChanceRolls {
public:
  /// The items are numbered from `first_item`.
  ChanceRolls(const Id& recipe, int64_t first_item, int64_t item_count);

  /// Returns the amount of the input or output at `index` that the items consume or produce.
  int64_t roll_input(const Recipe& recipe, size_t index) const {
    return roll_entry(recipe.inputs[index], 2 * index);
  }
  int64_t roll_output(const Recipe& recipe, size_t index) const {
    return roll_entry(recipe.outputs[index], 2 * index + 1);
  }

private:
  int64_t roll_entry(const RecipeEntry& entry, uint64_t stream) const;

  const Id& recipe_;
  int64_t first_item_;
  int64_t item_count_;
};

/// Counts the batch items that each recipe with a chance has finished in a world. An item's outcome depends
/// only on that count and is revealed only when it finishes, so no cancellation, rebuild or restart can
/// select one.
class RecipeRolls {
public:
  explicit RecipeRolls(ChangeSet& changes);

  /// The result refers to `recipe`.
  ChanceRolls take_rolls(const Recipe& recipe, int64_t item_count);
  /// For an undo: sets the count of `recipe` to `old_count`, if it is `expected_count`.
  void restore_count(const Id& recipe, int64_t expected_count, int64_t old_count);

  void roll_back();
  void write_all(RowWriter& writer) const;
  void read(RowReader& reader);

private:
  HashMap<Id, int64_t> item_counts_;
  RecordTable<Id, int64_t> records_;
};

}  // namespace millwright
