#pragma once

#include <bit>
#include <ranges>
#include <utility>
#include <vector>

#include "core/bits.hpp"
#include "core/box_index.hpp"
#include "core/cell_index.hpp"

namespace millwright {

/// A map from densely clustered positions, such as cables, to small values. Each 16x16x16 cube has an
/// occupancy bitmap and a packed array of values, so the overhead per value is small and neighbours are
/// adjacent in memory. Inserting or erasing a value moves the other values of its cube.
template <class T>
class PosMap {
public:
  size_t size() const { return size_; }

  /// Returns null if `pos` is absent.
  const T* find(Pos pos) const {
    const Cube* cube = find_cube(pos);
    const size_t cell = to_cell_index(pos);
    const Word* word = cube != nullptr ? cube->find_word(cell) : nullptr;
    return word != nullptr && word->cells.contains(cell % 64) ? &cube->values[word->get_rank(cell)] : nullptr;
  }
  T* find(Pos pos) { return const_cast<T*>(std::as_const(*this).find(pos)); }
  bool contains(Pos pos) const { return find(pos) != nullptr; }

  /// Inserts a value-initialised T if `pos` is absent.
  T& operator[](Pos pos) {
    if (T* value = find(pos)) return *value;
    Cube* cube = find_cube(pos);
    if (cube == nullptr) {
      cached_cube_ = nullptr;
      cube = &cubes_[pos >> 4];
    }
    std::vector<T>& values = cube->values;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
    if (values.size() == values.capacity()) values.reserve(values.size() * 5 / 4 + 1 + 32 / sizeof(T));
    ++size_;
    return *values.emplace(values.begin() + cube->toggle_cell(to_cell_index(pos)));
  }

  /// Does nothing if `pos` is absent.
  void erase(Pos pos) {
    if (!contains(pos)) return;
    Cube& cube = *find_cube(pos);
    cube.values.erase(cube.values.begin() + cube.toggle_cell(to_cell_index(pos)));
    --size_;
    if (!cube.values.empty()) return;
    cubes_.erase(pos >> 4);
    cached_cube_ = nullptr;
  }

  /// Calls `visit(pos, value)` for each entry in `box`, in unspecified order.
  template <class Visitor>
  void for_each(const Box& box, Visitor&& visit) const {
    if (size_ == 0) return;
    if (box.min == box.max) {
      if (const T* value = find(box.min)) visit(box.min, *value);
      return;
    }
    for_each_in_box(cubes_, box >> 4, [&](Pos key, const Cube& cube) {
      auto value = cube.values.cbegin();
      auto word = cube.words.cbegin();
      for_each_set_bit(cube.allocated_words.bits, [&](size_t word_index) {
        for_each_set_bit((word++)->cells.bits, [&](size_t bit) {
          const Pos pos = key * 16 + to_cell_offset(word_index * 64 + bit);
          if (box.contains(pos)) visit(pos, *value);
          ++value;
        });
      });
    });
  }

private:
  /// A set of indices from 0 to 63.
  struct Bitset64 {
    bool contains(size_t index) const { return ((bits >> index) & 1U) != 0; }
    size_t count_below(size_t index) const { return std::popcount(bits & ((uint64_t{1} << index) - 1)); }
    void flip(size_t index) { bits ^= uint64_t{1} << index; }

    uint64_t bits = 0;
  };
  /// The occupancy of 64 consecutive cells.
  struct Word {
    /// Returns the number of occupied cells of the cube before `cell`.
    size_t get_rank(size_t cell) const { return preceding_count + cells.count_below(cell % 64); }

    Bitset64 cells;
    size_t preceding_count = 0;
  };
  struct Cube {
    /// Returns null if no cell in the word of `cell` has ever been occupied.
    const Word* find_word(size_t cell) const {
      return allocated_words.contains(cell / 64) ? &words[allocated_words.count_below(cell / 64)] : nullptr;
    }
    /// Toggles the occupancy of `cell`, and returns the index in `values` at which to insert or erase its
    /// value.
    size_t toggle_cell(size_t cell) {
      auto word = words.begin() + allocated_words.count_below(cell / 64);
      if (!allocated_words.contains(cell / 64)) {
        word = words.insert(word,
                            {.preceding_count = word != words.end() ? word->preceding_count : values.size()});
        allocated_words.flip(cell / 64);
      }
      word->cells.flip(cell % 64);
      const int delta = word->cells.contains(cell % 64) ? 1 : -1;
      for (Word& later_word : std::ranges::subrange(word + 1, words.end()))
        later_word.preceding_count += delta;
      return word->get_rank(cell);
    }

    /// Which of the cube's 64 words are stored in `words`.
    Bitset64 allocated_words;
    std::vector<T> values;
    SmallVector<Word, 4> words;
  };

  /// Returns null if the cube does not exist. Caches the result, because most lookups are in the same cube as
  /// the previous one.
  Cube* find_cube(Pos pos) const {
    if (cached_cube_ != nullptr && cached_key_ == pos >> 4) return cached_cube_;
    Cube* cube = find_or_null(cubes_, pos >> 4);
    if (cube == nullptr) return nullptr;
    cached_key_ = pos >> 4;
    return cached_cube_ = cube;
  }

  /// Mutable because find_cube also serves the calls that modify a cube.
  mutable HashMap<Pos, Cube> cubes_;
  mutable Cube* cached_cube_ = nullptr;
  mutable Pos cached_key_;
  size_t size_ = 0;
};

}  // namespace millwright
