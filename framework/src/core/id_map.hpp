#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/containers.hpp"
#include "core/pool.hpp"

namespace millwright {

/// A map keyed by sequential ids, such as instance ids. Values that are created together are usually accessed
/// together, so they are stored contiguously. Value addresses are stable.
template <class T>
class IdMap {
public:
  bool empty() const { return pages_.empty(); }

  /// Returns null if `id` is absent.
  T* find(int64_t id) const {
    const auto* page = find_or_null(pages_, id >> page_shift);
    const uint32_t slot = page != nullptr ? (**page)[id & page_mask] : 0;
    return slot != 0 ? &values_[slot - 1] : nullptr;
  }

  /// Replaces any existing value for `id`.
  T& insert_or_assign(int64_t id, T value) {
    auto entry = pages_.find(id >> page_shift);
    if (entry == pages_.end()) entry = pages_.emplace(id >> page_shift, std::make_unique<Page>()).first;
    uint32_t& slot = (*entry->second)[id & page_mask];
    if (slot == 0) slot = values_.allocate() + 1;
    return values_[slot - 1] = std::move(value);
  }

  /// Precondition: `id` exists.
  void erase(int64_t id) {
    Page& page = *pages_.at(id >> page_shift);
    values_.erase(std::exchange(page[id & page_mask], 0) - 1);
    if (page == Page{}) pages_.erase(id >> page_shift);
  }

  /// Calls `visit(value)` for each value, in unspecified order.
  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for (const auto& [page_index, page] : pages_) {
      for (const uint32_t slot : *page) {
        if (slot != 0) visit(values_[slot - 1]);
      }
    }
  }

private:
  static constexpr int page_shift = 7;
  static constexpr int64_t page_mask = (1 << page_shift) - 1;
  /// For each id, its index in `values_` plus 1, or 0 if it is absent.
  using Page = std::array<uint32_t, page_mask + 1>;

  /// It is small enough to stay in the cache.
  HashMap<int64_t, std::unique_ptr<Page>> pages_;
  /// Mutable because const applies only to the set of ids, not to the values.
  mutable Pool<T> values_;
};

}  // namespace millwright
