#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/containers.hpp"
#include "simulation/history/entry.hpp"

namespace millwright::history {

/// A Bloom filter of the columns that a few hundred boxes overlap, at three column widths. It lets a lookup
/// skip most pages even if their entries are scattered over the whole world.
class RegionFilter {
public:
  /// The bits that one column sets.
  struct Probe {
    size_t word_index;
    uint64_t mask;
  };
  /// A region, with its probes at the narrowest width at which it has few columns.
  struct Query {
    explicit Query(const Box& region);

    Box region;
    std::optional<size_t> level;
    SmallVector<Probe, 16> probes;
  };

  void add_box(const Box& box);
  /// False only if no added box overlaps the region.
  bool may_overlap(const Query& query) const;

private:
  static constexpr std::array column_shifts{6, 9, 12};
  static constexpr size_t word_count = 256;

  static Probe make_probe(size_t level, Pos column);
  void add_column(size_t level, Pos column);
  void add_pos(Pos pos);

  BoundsBuilder bounds_;
  /// The last position that was added as a box of its own.
  std::optional<Pos> last_pos_;
  /// At each level, of the boxes that overlap too many columns to be added.
  std::array<BoundsBuilder, column_shifts.size()> wide_bounds_;
  std::array<uint64_t, word_count> words_{};
};

}  // namespace millwright::history
