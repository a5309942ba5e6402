#pragma once

#include "machine/machine_stores.hpp"

namespace millwright {

/// An amount of one recipe entry, and the store that gives or receives it.
struct Allocation {
  uint32_t entry;
  Store* store;
  Id resource;
  int64_t amount;
};

/// As much of the entries of a recipe as the stores can serve. It modifies no store.
struct EntryMatch {
  /// Those of one entry are adjacent. Inputs are in order of entry.
  SmallVector<Allocation, 2> allocations;
  /// The entries that are not served in full, and what each lacks.
  SmallVector<std::pair<uint32_t, int64_t>, 2> shortages;

  bool is_complete() const { return shortages.empty(); }
  void clear() {
    allocations.clear();
    shortages.clear();
  }
};

/// Which entries to match.
enum class MatchScope : uint8_t {
  /// All of them, with one tick of those that apply on each tick.
  start,
  /// One tick of those that apply on each tick, apart from what other jobs have claimed.
  next_tick,
  /// The outputs that are given at the end.
  finish
};

/// Finds a complete match if one exists, even if entries overlap.
void match_inputs(const MachineStores& stores, const Recipe& recipe, int64_t batch, MatchScope scope,
                  EntryMatch& match);
inline EntryMatch match_inputs(const MachineStores& stores, const Recipe& recipe, int64_t batch,
                               MatchScope scope) {
  EntryMatch match;
  match_inputs(stores, recipe, batch, scope, match);
  return match;
}

/// `inputs` counts as taken, unless it is null.
EntryMatch match_outputs(const MachineStores& stores, const Recipe& recipe, int64_t batch, MatchScope scope,
                         const EntryMatch* inputs = nullptr);

/// Returns the largest number from 1 to `limit` that satisfies `predicate`, or 0. It tries `limit` first, and
/// otherwise assumes that every number below one that satisfies it does too.
template <class Predicate>
int64_t find_largest(int64_t limit, Predicate&& predicate) {
  if (limit == 0 || predicate(limit)) return limit;
  int64_t largest = 0;
  for (int64_t high = limit - 1; largest < high;) {
    // Trying 1 first settles the common case, in which nothing satisfies it.
    const int64_t middle = largest == 0 ? 1 : largest + (high - largest + 1) / 2;
    if (predicate(middle)) {
      largest = middle;
    } else {
      high = middle - 1;
    }
  }
  return largest;
}

}  // namespace millwright
