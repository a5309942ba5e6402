#include "multiblock/pattern.hpp"

#include <numeric>
#include <tuple>

namespace millwright {
namespace {

/// Permutes `cells` with a golden-ratio stride, which distributes every prefix evenly.
void shuffle_cells(std::vector<Slab::Cell>& cells) {
  size_t stride = cells.size() * 618 / 1000;
  while (std::gcd(stride, cells.size()) > 1) ++stride;
  std::vector<Slab::Cell> shuffled;
  shuffled.reserve(cells.size());
  for (size_t index = 1; index <= cells.size(); ++index)
    shuffled.push_back(cells[index * stride % cells.size()]);
  cells = std::move(shuffled);
}

/// Makes a region filled with a single block type fail within the first few cells.
void move_distinct_keys_to_front(std::vector<Slab::Cell>& cells) {
  HashSet<KeyIndex> seen_keys;
  auto front = cells.begin();
  for (Slab::Cell& cell : cells) {
    if (seen_keys.size() < 4 && seen_keys.insert(cell.key).second) std::swap(*front++, cell);
  }
}

Slab extract_slab(const Grid& grid, Coordinate axis, int start, int end, int min, int max) {
  Slab slab{Grid(replace_coordinate(grid.box.size(), axis, end - start)), end - start, min, max};
  slab.grid.box.for_each([&](Pos pos) {
    const KeyIndex key = slab.grid[pos] = grid[replace_coordinate(pos, axis, pos.*axis + start)];
    if (key != 0) slab.cells.push_back({uint8_t(pos.x), uint8_t(pos.y), uint8_t(pos.z), key});
  });
  shuffle_cells(slab.cells);
  move_distinct_keys_to_front(slab.cells);
  return slab;
}

std::vector<Slab> split_into_slabs(const Grid& grid, const Repeats& repeats) {
  std::vector<Slab> slabs;
  const int length = grid.box.size().*repeats.axis;
  int start = 0;
  for (int offset = 0; offset <= length; ++offset) {
    const auto slice = std::ranges::find(repeats.slices, offset, &Repeats::Slice::offset);
    if (slice == repeats.slices.end() && offset < length) continue;
    if (start < offset) slabs.push_back(extract_slab(grid, repeats.axis, start, offset, 1, 1));
    if (slice != repeats.slices.end())
      slabs.push_back(extract_slab(grid, repeats.axis, offset, offset + 1, slice->min, slice->max));
    start = offset + 1;
  }
  return slabs;
}

/// Ties go to the first cell in reading order: top layer, first row, leftmost column.
bool select_anchor(Pattern& pattern, const std::vector<bool>& requires_block, KeyIndex core) {
  std::vector<size_t> use_counts(requires_block.size());
  for (const Slab& slab : pattern.slabs) {
    for (const Slab::Cell& cell : slab.cells) use_counts[cell.key] += slab.max;
  }
  std::optional<std::tuple<bool, size_t, int, int, int>> best;
  int slab_start = 0;
  for (size_t index = 0; index < pattern.slabs.size(); ++index) {
    const Slab& slab = pattern.slabs[index];
    for (const Slab::Cell& cell : slab.cells) {
      if (slab.min == 0 || !requires_block[cell.key] || (core != 0 && cell.key != core)) continue;
      const Pos pos = cell.get_pos() + pattern.get_offset(slab_start);
      const std::tuple rank{slab.max > 1, use_counts[cell.key], -pos.y, pos.z, pos.x};
      if (best && *best < rank) continue;
      best = rank;
      pattern.anchor_slab = index;
      pattern.anchor = cell.get_pos();
    }
    slab_start += slab.length;
  }
  return best.has_value();
}

/// Whether `pattern` requires the same blocks in orientations `a` and `b`, up to translation.
bool are_orientations_equivalent(const Pattern& pattern, std::span<const Key> keys, const Orientation& a,
                                 const Orientation& b) {
  if (pattern.has_repeats() && a.apply(pattern.get_offset(1)) != b.apply(pattern.get_offset(1))) return false;
  const auto is_key_equivalent = [&](const Key& key) { return key.ingredient.is_equivalent_under(a, b); };
  return std::ranges::all_of(
             pattern.slabs,
             [&](const Slab& slab) {
               const Box box_a = a.apply(slab.grid.box);
               const Box box_b = b.apply(slab.grid.box);
               return box_a.size() == box_b.size() &&
                      std::ranges::all_of(slab.cells, [&](const Slab::Cell& cell) {
                        return slab.grid[b.apply_inverse(a.apply(cell.get_pos()) - box_a.min + box_b.min)] ==
                               cell.key;
                      });
             }) &&
         std::ranges::all_of(keys, is_key_equivalent);
}

/// Returns the offset from the anchor to the lowest position that requires a block, with every slab at its
/// minimum repeat count.
Pos compute_first_block_offset(const Pattern& pattern, const std::vector<bool>& requires_block,
                               const Orientation& orientation) {
  std::optional<Pos> first;
  Pos anchor;
  Pos slab_offset;
  for (size_t index = 0; index < pattern.slabs.size(); ++index) {
    const Slab& slab = pattern.slabs[index];
    for (int copy = 0; copy < slab.min; ++copy, slab_offset.*pattern.axis += slab.length) {
      if (index == pattern.anchor_slab) anchor = orientation.apply(pattern.anchor + slab_offset);
      for (const Slab::Cell& cell : slab.cells) {
        const Pos pos = orientation.apply(cell.get_pos() + slab_offset);
        if (requires_block[cell.key] && (!first || pos < *first)) first = pos;
      }
    }
  }
  return *first - anchor;
}

}  // namespace

std::optional<Pattern> Pattern::create(const Grid& grid, const Repeats& repeats, std::span<const Key> keys,
                                       KeyIndex core, std::span<const Orientation> orientations) {
  std::vector<bool> requires_block;
  for (const Key& key : keys) requires_block.push_back(key.requires_block());
  Pattern pattern{.axis = repeats.axis, .slabs = split_into_slabs(grid, repeats)};
  if (!select_anchor(pattern, requires_block, core)) return std::nullopt;
  for (const Orientation& orientation : orientations) {
    const auto is_equivalent = [&](const Pose& pose) {
      return are_orientations_equivalent(pattern, keys, pose.orientation, orientation);
    };
    if (std::ranges::any_of(pattern.poses, is_equivalent)) continue;
    pattern.poses.push_back(
        {orientation, core != 0 ? Pos{} : compute_first_block_offset(pattern, requires_block, orientation)});
  }
  return pattern;
}

}  // namespace millwright
