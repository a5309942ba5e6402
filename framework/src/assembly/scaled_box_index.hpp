#pragma once

#include <bit>
#include <map>
#include <optional>
#include <vector>

#include "core/box_index.hpp"

namespace millwright::linking {

/// A BoxIndex for boxes of any size. The bounds of an assembly may span the world, so a box that would occupy
/// many buckets is stored in an index with larger ones. An empty box is not stored.
template <class T>
class ScaledBoxIndex {
public:
  explicit ScaledBoxIndex(int bucket_shift) : bucket_shift_(bucket_shift), index_(bucket_shift) {}

  void insert(const Box& box, T value) {
    last_query_.reset();
    if (!box.empty()) select_index(box).insert(box, value);
  }
  /// Precondition: `value` was inserted with this `box`.
  void erase(const Box& box, T value) {
    last_query_.reset();
    if (!box.empty()) select_index(box).erase(box, value);
  }

  /// Returns each value whose box overlaps `box`, once, in unspecified order.
  SmallVector<T, 8> list_overlapping(const Box& box) const {
    if (last_query_ != box) run_query(box);
    return {last_result_.begin(), last_result_.end()};
  }

private:
  void run_query(const Box& box) const {
    last_query_.reset();
    last_result_.clear();
    const auto append_value = [&](T value) { last_result_.push_back(value); };
    index_.for_each_overlapping(box, append_value);
    for (const auto& [shift, index] : coarse_indexes_) index.for_each_overlapping(box, append_value);
    last_query_ = box;
  }

  BoxIndex<T>& select_index(const Box& box) {
    const Pos size = box.size();
    const int shift =
        static_cast<int>(std::bit_width(static_cast<uint32_t>(std::max({size.x, size.y, size.z})))) - 1;
    return shift <= bucket_shift_ + 1 ? index_ : coarse_indexes_.try_emplace(shift, shift).first->second;
  }

  int bucket_shift_;
  BoxIndex<T> index_;
  /// By bucket shift.
  std::map<int, BoxIndex<T>> coarse_indexes_;
  /// One change of a structure repeats the same query several times.
  mutable std::optional<Box> last_query_;
  mutable std::vector<T> last_result_;
};

}  // namespace millwright::linking
