#include "simulation/history/region_filter.hpp"

#include <algorithm>
#include <utility>

namespace millwright::history {
namespace {

constexpr uint64_t max_box_columns = 4;
constexpr uint64_t max_query_columns = 16;

Pos get_column(Pos pos, int shift) {
  return {pos.x >> shift, 0, pos.z >> shift};
}

Box get_columns(const Box& box, int shift) {
  return {get_column(box.min, shift), get_column(box.max, shift)};
}

bool overlaps_region(const BoundsBuilder& bounds, const Box& region) {
  return bounds.get_bounds() && bounds.get_bounds()->overlaps(region);
}

}  // namespace

RegionFilter::Probe RegionFilter::make_probe(size_t level, Pos column) {
  uint64_t hash =
      (uint64_t{static_cast<uint32_t>(column.x)} << 32U | static_cast<uint32_t>(column.z)) * 3 + level;
  for (int round = 0; round < 2; ++round) hash = (hash ^ hash >> 31U) * 0x9e3779b97f4a7c15U;
  const auto get_bit = [&](unsigned shift) { return uint64_t{1} << (hash >> shift & 63U); };
  return {(hash >> 56U) % word_count, get_bit(50) | get_bit(44) | get_bit(38) | get_bit(32)};
}

RegionFilter::Query::Query(const Box& region) : region(region) {
  for (size_t index = 0; index < column_shifts.size() && !level; ++index) {
    const Box columns = get_columns(region, column_shifts[index]);
    if (columns.get_volume() > max_query_columns) continue;
    level = index;
    columns.for_each([&](Pos column) { probes.push_back(make_probe(index, column)); });
  }
}

void RegionFilter::add_column(size_t level, Pos column) {
  const Probe probe = make_probe(level, column);
  words_[probe.word_index] |= probe.mask;
}

// Consecutive edits are usually near each other, and then share the wider columns.
[[gnu::flatten]] void RegionFilter::add_pos(Pos pos) {
  const std::optional<Pos> previous = std::exchange(last_pos_, pos);
  for (size_t level = 0; level < column_shifts.size(); ++level) {
    const Pos column = get_column(pos, column_shifts[level]);
    if (previous && get_column(*previous, column_shifts[level]) == column) return;
    add_column(level, column);
  }
}

void RegionFilter::add_box(const Box& box) {
  bounds_.add_box(box);
  if (box.min == box.max) return add_pos(box.min);
  for (size_t level = 0; level < column_shifts.size(); ++level) {
    const Box columns = get_columns(box, column_shifts[level]);
    if (columns.get_volume() > max_box_columns) {
      wide_bounds_[level].add_box(box);
      continue;
    }
    columns.for_each([&](Pos column) { add_column(level, column); });
  }
}

bool RegionFilter::may_overlap(const Query& query) const {
  if (!overlaps_region(bounds_, query.region)) return false;
  if (!query.level || overlaps_region(wide_bounds_[*query.level], query.region)) return true;
  return std::ranges::any_of(query.probes, [&](const Probe& probe) {
    return (words_[probe.word_index] & probe.mask) == probe.mask;
  });
}

}  // namespace millwright::history
