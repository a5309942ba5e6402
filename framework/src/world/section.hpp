#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "core/cell_index.hpp"
#include "core/containers.hpp"
#include "world/block_states.hpp"

namespace millwright {

/// A 16x16x16 cube of blocks, stored as a palette and one bit-packed palette index per cell.
class Section {
public:
  static constexpr int size_shift = 4;
  static constexpr size_t volume = 4096;

  struct PaletteEntry {
    StateId state;
    /// The number of cells with this state. An entry with count 0 may be reused.
    uint32_t count;
  };
  struct Run {
    StateId state;
    uint32_t length;
  };

  using Cells = std::array<StateId, volume>;

  /// A section's key is the position of its blocks divided by 16, rounded down.
  static constexpr Pos get_key(Pos pos) { return pos >> size_shift; }
  static constexpr Box get_bounds(Pos key) { return {key * 16, key * 16 + Pos{15, 15, 15}}; }

  Section() = default;
  /// Precondition: `runs` cover all cells, in order.
  explicit Section(std::span<const Run> runs);
  explicit Section(const Cells& cells);

  StateId get(size_t cell) const { return palette_[get_palette_index(cell)].state; }
  void set(size_t cell, StateId state);
  void prefetch_cell(size_t cell) const {
    __builtin_prefetch(palette_.data());
    if (const size_t index = cell * bits_per_index_ / 64 - first_word_; index < words_.size())
      __builtin_prefetch(&words_[index]);
  }

  std::span<const PaletteEntry> get_palette() const { return {palette_.data(), palette_.size()}; }
  /// Returns the first cell after `cell` that has another state, or `end` if there is none before it. It
  /// compares a word of cells at a time.
  size_t find_run_end(size_t cell, size_t end = volume) const {
    if (bits_per_index_ == 0) return end;
    static constexpr std::array<uint64_t, 5> lowest_index_bits{UINT64_MAX, UINT64_MAX / 0x3, UINT64_MAX / 0xf,
                                                               UINT64_MAX / 0xff, UINT64_MAX / 0xffff};
    const int shift = std::countr_zero(bits_per_index_);
    const uint64_t repeated_index = get_palette_index(cell) * lowest_index_bits[shift];
    for (size_t bit = cell << shift; bit < end << shift; bit = (bit | 63U) + 1) {
      if (const uint64_t difference = (get_word(bit / 64) ^ repeated_index) >> (bit % 64))
        return std::min(end, (bit + std::countr_zero(difference)) >> shift);
    }
    return end;
  }
  /// Calls `predicate(palette_index, first_cell, end_cell)` for the maximal runs of equal cells from `first`
  /// to before `end`, until it returns true. Returns whether it did.
  template <class Predicate>
  bool any_of_runs(size_t first, size_t end, Predicate&& predicate) const {
    for (size_t run_end = first; first < end; first = run_end) {
      run_end = find_run_end(first, end);
      if (predicate(get_palette_index(first), first, run_end)) return true;
    }
    return false;
  }
  /// Returns the maximal runs of equal cells, in order.
  std::vector<Run> to_runs() const;
  Cells to_cells() const;

  /// Replaces each state in use with `new_ids[state]`.
  void renumber_states(std::span<const StateId> new_ids);

  /// A hash of the blocks, which does not depend on the section's position. World keeps it current.
  Hash hash;

private:
  uint64_t get_word(size_t word) const {
    return word - first_word_ < words_.size() ? words_[word - first_word_] : 0;
  }
  size_t get_palette_index(size_t cell) const {
    const size_t bit = cell * bits_per_index_;
    return (get_word(bit / 64) >> (bit % 64)) & ((1U << bits_per_index_) - 1);
  }
  template <class Visitor>
  void for_each_palette_index(Visitor&& visit) const;
  void set_palette_index(size_t cell, size_t palette_index);
  void grow_to_include_word(size_t word);
  size_t find_or_add_palette_entry(StateId state);
  void increase_index_width();

  SmallVector<PaletteEntry, 4> palette_{{air, volume}};
  /// 0, 1, 2, 4, 8 or 16, so that no index straddles two words.
  unsigned bits_per_index_ = 0;
  /// Storage covers only the layers from the lowest to the highest that have held a non-zero index.
  unsigned first_word_ = 0;
  std::vector<uint64_t> words_;
};

}  // namespace millwright
