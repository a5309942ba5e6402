#pragma once

#include "store/store.hpp"

namespace millwright {

/// Hypothetical changes to stores, to find out what would fit after them. It modifies no store.
class StorePlan {
public:
  /// Whether the space that per-tick outputs have claimed for the next tick counts as used.
  enum class Claims : uint8_t { ignored, counted };

  explicit StorePlan(Claims claims = Claims::ignored) : claims_(claims) {}

  /// Precondition: `store` holds that much, apart from what has been added.
  void take_resource(const Store& store, const Id& resource, int64_t amount) {
    get_or_create_entry(store).taken.add(resource, amount);
  }
  /// Adds as much of `amount` as fits, and returns that.
  int64_t add_resource(const Store& store, const Id& resource, int64_t amount);
  /// Returns how much of `resource` would fit.
  int64_t get_free_space(const Store& store, const Id& resource) {
    if (entries_.empty() && !store.flows) return store.get_free_space(resource);
    const Entry& entry = get_or_create_entry(store);
    return store.get_free_space(resource, entry.taken, entry.added);
  }
  /// Returns the capacity of `store` that would remain, whatever its filters and slots.
  int64_t get_unused_capacity(const Store& store);

private:
  struct Entry {
    const Store* store;
    Contents taken;
    Contents added;
  };
  static constexpr size_t max_unindexed_entries = 8;

  Entry& get_or_create_entry(const Store& store);

  Claims claims_;
  SmallVector<Entry, 2> entries_;
  /// The entries after the first max_unindexed_entries.
  HashMap<const Store*, size_t> entry_indexes_;
};

/// Returns the number of consecutive ticks on which `store` can serve all of its flows, unless something else
/// changes it, or never_tick. Precondition: it has flows.
int64_t count_sustainable_ticks(const Store& store);

}  // namespace millwright
