#pragma once

#include "machine/recipe.hpp"

namespace millwright {

inline double to_double(Decimal number) {
  return static_cast<double>(number.to_units(Decimal::scale_factor)) /
         static_cast<double>(Decimal::scale_factor);
}

/// Returns the expected amount of `entry` that one run of `tick_count` ticks consumes or produces. It is 0
/// for a catalyst.
inline double get_expected_amount(const RecipeEntry& entry, int64_t tick_count) {
  const auto count = static_cast<double>(entry.count);
  if (entry.use == EntryUse::catalyst) return 0;
  if (entry.use == EntryUse::per_tick) return count * static_cast<double>(tick_count);
  return entry.chance ? count * to_double(*entry.chance) : count;
}

}  // namespace millwright
