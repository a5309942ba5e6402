#pragma once

// Positions, boxes, directions and sets of positions.

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <boost/container/small_vector.hpp>

#include "millwright/result.hpp"

namespace millwright {

/// A block position or an offset. +x is east, +y up and +z south. Positions sort by x, then y, then z.
struct Pos {
  int32_t x = 0;
  int32_t y = 0;
  int32_t z = 0;

  friend constexpr auto operator<=>(Pos, Pos) = default;
  friend constexpr Pos operator+(Pos a, Pos b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend constexpr Pos operator-(Pos a, Pos b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend constexpr Pos operator*(Pos a, int32_t factor) { return {a.x * factor, a.y * factor, a.z * factor}; }
  friend constexpr Pos operator>>(Pos a, int bits) { return {a.x >> bits, a.y >> bits, a.z >> bits}; }

  friend size_t hash_value(Pos pos) {
    return static_cast<size_t>(pos.x) * 0x9e3779b97f4a7c15 + static_cast<size_t>(pos.y) * 0xc2b2ae3d27d4eb4f +
           static_cast<size_t>(pos.z) * 0x165667b19e3779f9;
  }
};

constexpr Pos get_componentwise_min(Pos a, Pos b) {
  return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)};
}

constexpr Pos get_componentwise_max(Pos a, Pos b) {
  return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)};
}

/// The positions from `min` to `max`, inclusive.
struct Box {
  Pos min;
  Pos max;

  static constexpr Box from_pos(Pos pos) { return {pos, pos}; }
  static constexpr Box from_corners(Pos a, Pos b) {
    return {get_componentwise_min(a, b), get_componentwise_max(a, b)};
  }

  constexpr Pos size() const { return max - min + Pos{1, 1, 1}; }
  constexpr bool empty() const { return min.x > max.x || min.y > max.y || min.z > max.z; }
  /// Unsigned, because the volume of the whole world needs all 64 bits.
  constexpr uint64_t get_volume() const {
    const Pos dimensions = size();
    return empty() ? 0 : uint64_t(dimensions.x) * uint64_t(dimensions.y) * uint64_t(dimensions.z);
  }

  constexpr bool contains(Pos point) const {
    return point.x >= min.x && point.x <= max.x && point.y >= min.y && point.y <= max.y && point.z >= min.z &&
           point.z <= max.z;
  }
  constexpr bool contains(const Box& other) const { return contains(other.min) && contains(other.max); }
  constexpr bool is_on_surface(Pos point) const { return contains(point) && !expand(-1).contains(point); }
  constexpr bool overlaps(const Box& other) const { return !intersect(other).empty(); }

  constexpr Box intersect(const Box& other) const {
    return {get_componentwise_max(min, other.min), get_componentwise_min(max, other.max)};
  }
  constexpr Box unite(const Box& other) const {
    return {get_componentwise_min(min, other.min), get_componentwise_max(max, other.max)};
  }
  constexpr Box expand(int32_t margin) const {
    return {min - Pos{margin, margin, margin}, max + Pos{margin, margin, margin}};
  }
  constexpr Box translate(Pos offset) const { return {min + offset, max + offset}; }
  friend constexpr Box operator>>(const Box& box, int bits) { return {box.min >> bits, box.max >> bits}; }

  /// Returns the index of `point` in the iteration order of for_each.
  constexpr size_t get_index(Pos point) const {
    const Pos dimensions = size();
    return (size_t(point.y - min.y) * size_t(dimensions.z) + size_t(point.z - min.z)) * size_t(dimensions.x) +
           size_t(point.x - min.x);
  }

  /// Returns whether `predicate` is true for any position. Iterates with x varying fastest, then z, then y,
  /// and stops at the first match.
  template <class Predicate>
  constexpr bool any_of(Predicate&& predicate) const {
    for (int32_t y = min.y; y <= max.y; ++y) {
      for (int32_t z = min.z; z <= max.z; ++z) {
        for (int32_t x = min.x; x <= max.x; ++x) {
          if (predicate(Pos{x, y, z})) return true;
        }
      }
    }
    return false;
  }

  template <class Visitor>
  constexpr void for_each(Visitor&& visit) const {
    any_of([&](Pos pos) {
      visit(pos);
      return false;
    });
  }

  friend constexpr bool operator==(const Box&, const Box&) = default;
};

/// The positions at which a block can exist.
inline constexpr Box world_bounds{{-30'000'000, -2048, -30'000'000}, {30'000'000, 2047, 30'000'000}};

/// Formats `pos` as "x y z", the syntax of commands.
inline std::string to_text(Pos pos) {
  return std::to_string(pos.x) + ' ' + std::to_string(pos.y) + ' ' + std::to_string(pos.z);
}

/// A side of a block, in world space.
enum class Direction : uint8_t { north, south, east, west, up, down };
constexpr auto get_enum_names(Direction) {
  return make_names("north", "south", "east", "west", "up", "down");
}

inline constexpr std::array<Direction, 6> all_directions{Direction::north, Direction::south, Direction::east,
                                                         Direction::west,  Direction::up,    Direction::down};

constexpr Direction get_opposite(Direction direction) {
  return static_cast<Direction>(static_cast<uint8_t>(direction) ^ 1U);
}

/// Returns the unit offset to the neighbour in `direction`.
constexpr Pos to_offset(Direction direction) {
  constexpr std::array<Pos, 6> offsets{{{0, 0, -1}, {0, 0, 1}, {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}}};
  return offsets[static_cast<size_t>(direction)];
}

/// A set of positions, stored as one bit per position of a bounding box that is fixed at construction.
class CellSet {
public:
  CellSet() = default;
  explicit CellSet(const Box& bounds) : bounds_(bounds), words_((bounds.get_volume() + 63) / 64) {}
  static CellSet from_pos(Pos pos) {
    CellSet cells;
    cells.bounds_ = Box::from_pos(pos);
    cells.words_.push_back(1);
    return cells;
  }
  /// The inverse of to_bytes(). Returns nullopt if `bounds` is empty or the size of `bytes` does not match
  /// it.
  static std::optional<CellSet> from_bytes(const Box& bounds, std::string_view bytes);

  /// Returns the box in which members can be, which may be larger than they need.
  const Box& get_bounds() const { return bounds_; }
  bool contains(Pos pos) const {
    if (!bounds_.contains(pos)) return false;
    const size_t index = bounds_.get_index(pos);
    return ((words_[index / 64] >> (index % 64)) & 1U) != 0;
  }
  /// Precondition: `pos` is inside the bounds.
  void insert(Pos pos) {
    const size_t index = bounds_.get_index(pos);
    words_[index / 64] |= uint64_t{1} << (index % 64);
  }
  /// Inserts `length` consecutive positions along x. Precondition: they are inside the bounds.
  void insert_run(Pos start, size_t length) {
    for (size_t index = bounds_.get_index(start); length > 0;) {
      const size_t bit_count = std::min(length, 64 - index % 64);
      words_[index / 64] |= ~uint64_t{0} >> (64 - bit_count) << (index % 64);
      index += bit_count;
      length -= bit_count;
    }
  }
  void erase(Pos pos) {
    const size_t index = bounds_.get_index(pos);
    words_[index / 64] &= ~(uint64_t{1} << (index % 64));
  }
  size_t size() const;
  bool empty() const;

  /// Returns whether `predicate` is true for any member inside `box`.
  template <class Predicate>
  bool any_of_in_box(const Box& box, Predicate&& predicate) const {
    const Box intersection = bounds_.intersect(box);
    if (intersection.empty()) return false;
    return Box{intersection.min, {intersection.min.x, intersection.max.y, intersection.max.z}}.any_of(
        [&](Pos row_start) {
          const size_t first = bounds_.get_index(row_start);
          const size_t end = first + intersection.size().x;
          for (size_t index = find_next_set_bit(first, end); index < end;
               index = find_next_set_bit(index + 1, end)) {
            if (predicate(Pos{row_start.x + static_cast<int32_t>(index - first), row_start.y, row_start.z}))
              return true;
          }
          return false;
        });
  }
  /// Calls `visit(pos)` for each member, in the order of Box::for_each.
  template <class Visitor>
  void for_each(Visitor&& visit) const {
    any_of_in_box(bounds_, [&](Pos pos) {
      visit(pos);
      return false;
    });
  }
  /// Returns the members that are not in `other`.
  CellSet compute_difference(const CellSet& other) const;
  /// Returns a copy with the smallest bounds that contain all members. Precondition: the set is not empty.
  CellSet copy_with_minimal_bounds() const;
  bool overlaps(const CellSet& other) const {
    return any_of_in_box(other.bounds_, [&](Pos pos) { return other.contains(pos); });
  }

  /// Returns one bit per position of the bounds, in the order of Box::for_each, least significant bit first.
  std::string to_bytes() const;

  friend bool operator==(const CellSet&, const CellSet&) = default;

private:
  /// Returns the index of the first set bit at or after `index`, or a value >= `end` if there is none before
  /// `end`.
  size_t find_next_set_bit(size_t index, size_t end) const {
    for (; index < end; index = (index | 63U) + 1) {
      if (const uint64_t remaining_bits = words_[index / 64] >> (index % 64); remaining_bits != 0)
        return index + std::countr_zero(remaining_bits);
    }
    return end;
  }

  Box bounds_{{0, 0, 0}, {-1, -1, -1}};
  boost::container::small_vector<uint64_t, 2> words_;
};

}  // namespace millwright
