#pragma once

#include "core/containers.hpp"
#include "millwright/geometry.hpp"

namespace millwright {

/// Calls `visit(key, value)` for each entry of `map` whose position key is in `box`, in unspecified order.
/// Iterates over `box` or `map`, whichever is smaller.
template <class Map, class Visitor>
void for_each_in_box(Map& map, const Box& box, Visitor&& visit) {
  if (map.empty()) return;
  if (box.get_volume() <= map.size()) {
    box.for_each([&](Pos key) {
      if (auto* value = find_or_null(map, key)) visit(key, *value);
    });
    return;
  }
  for (auto& [key, value] : map) {
    if (box.contains(key)) visit(key, value);
  }
}

/// A spatial index of boxes. The cost of a query is independent of the number of boxes elsewhere. Space is
/// divided into cubic buckets with a side of 2^`bucket_shift`, and a box is stored in each bucket that it
/// overlaps.
template <class T>
class BoxIndex {
public:
  explicit BoxIndex(int bucket_shift) : bucket_shift_(bucket_shift) {}

  bool empty() const { return buckets_.empty(); }

  void insert(const Box& box, T value) {
    bounds_ = empty() ? box : bounds_.unite(box);
    (box >> bucket_shift_).for_each([&](Pos bucket) { buckets_[bucket].push_back({box, value}); });
  }

  /// Precondition: `value` was inserted with this `box`.
  void erase(const Box& box, T value) {
    (box >> bucket_shift_).for_each([&](Pos bucket) {
      const auto it = buckets_.find(bucket);
      auto& entries = it->second;
      *std::ranges::find(entries, value, &Entry::value) = entries.back();
      entries.pop_back();
      if (entries.empty()) buckets_.erase(it);
    });
  }

  /// Calls `visit(value)` once for each value whose box overlaps `box`, in unspecified order. `visit` must
  /// not modify the index.
  template <class Visitor>
  void for_each_overlapping(const Box& box, Visitor&& visit) const {
    const Box query = box.intersect(bounds_);
    if (query.empty()) return;
    for_each_in_box(buckets_, query >> bucket_shift_, [&](Pos bucket, const auto& entries) {
      for (const Entry& entry : entries) {
        const Box intersection = entry.box.intersect(box);
        if (!intersection.empty() && (intersection.min >> bucket_shift_) == bucket) visit(entry.value);
      }
    });
  }

private:
  struct Entry {
    Box box;
    T value;
  };

  int bucket_shift_;
  /// Contains every box. Most worlds are flat, so it removes many buckets from a query.
  Box bounds_;
  HashMap<Pos, SmallVector<Entry, 1>> buckets_;
};

}  // namespace millwright
