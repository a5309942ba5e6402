#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "core/containers.hpp"
#include "millwright/geometry.hpp"

namespace millwright::history {

/// A set of positions anywhere in the world, with one word for each cube of 4x4x4 that has a member.
class PositionSet {
public:
  void insert(Pos pos) { words_[pos >> 2] |= get_bit(pos); }
  bool contains(Pos pos) const {
    const uint64_t* word = find_or_null(words_, pos >> 2);
    return word != nullptr && (*word & get_bit(pos)) != 0;
  }
  uint64_t count_members() const {
    uint64_t count = 0;
    for (const auto& [key, word] : words_) count += std::popcount(word);
    return count;
  }
  /// Returns the lowest `limit` members, sorted.
  std::vector<Pos> list_members(size_t limit) const {
    std::vector<Pos> members;
    const auto keep_lowest = [&] {
      std::ranges::sort(members);
      members.resize(std::min(members.size(), limit));
    };
    for (const auto& [key, word] : words_) {
      Box{key * 4, key * 4 + Pos{3, 3, 3}}.for_each([&, bits = word](Pos pos) {
        if ((bits & get_bit(pos)) != 0) members.push_back(pos);
      });
      if (members.size() > 2 * limit) keep_lowest();
    }
    keep_lowest();
    return members;
  }

private:
  static uint64_t get_bit(Pos pos) {
    return uint64_t{1} << ((pos.y & 3) << 4 | (pos.z & 3) << 2 | (pos.x & 3));
  }

  HashMap<Pos, uint64_t> words_;
};

}  // namespace millwright::history
