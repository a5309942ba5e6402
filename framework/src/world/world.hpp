#pragma once

#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/box_index.hpp"
#include "core/hash.hpp"
#include "world/block_change_log.hpp"
#include "world/edit.hpp"

namespace millwright {

/// The blocks of a world, stored in sections. Sections that contain only air are not stored. Setting a block
/// here notifies no system; games edit through Simulation, which does.
class World {
public:
  /// `changes` must outlive the world.
  explicit World(ChangeSet& changes) : change_log_(changes) {}

  BlockStates& get_states() { return states_; }
  const BlockStates& get_states() const { return states_; }

  StateId get(Pos pos) const {
    const Section* section = find_section(Section::get_key(pos));
    return section != nullptr ? section->get(to_cell_index(pos)) : air;
  }
  /// Starts loading the block at `pos` into the processor's cache.
  void prefetch_block(Pos pos) const {
    if (const Section* section = find_section(Section::get_key(pos)))
      section->prefetch_cell(to_cell_index(pos));
  }
  const BlockState& get_block_state(Pos pos) const { return states_[get(pos)]; }
  const Id& get_block_id(Pos pos) const { return get_block_state(pos).block.id; }
  /// The same, for a system that attaches a record to the block, which an edit that replaces it must erase.
  const Id& register_record_holder(Pos pos) const { return *record_holders_.insert(get_block_id(pos)).first; }
  /// False only if no system has a record that is attached to a block in this state.
  bool may_hold_records(StateId state) const {
    return !record_holders_.empty() && record_holders_.contains(states_[state].block.id);
  }
  /// Returns the previous state.
  StateId set(Pos pos, StateId state);
  /// The same, but a change is made only if `accept_run(ChangedRun)` returns true.
  template <class RunFilter>
  StateId set(Pos pos, StateId state, RunFilter&& accept_run) {
    const Pos key = Section::get_key(pos);
    const auto it = sections_.find(key);
    const StateId before = it != sections_.end() ? it->second.get(to_cell_index(pos)) : air;
    const ChangedRun run{pos, 1, before, state};
    if (state == before || !accept_run(run)) return before;
    change_log_.record_block(pos, before, state);
    Section& section = it != sections_.end() ? it->second : get_or_add_section(key);
    section.set(to_cell_index(pos), state);
    add_hash_change(key, section, count_change(run));
    if (state == air) erase_if_empty(key, section);
    return before;
  }

  /// Sets each block of `box` to `transform(pos, previous_state)`, section by section. A change is made only
  /// if `accept_run(ChangedRun)` returns true.
  template <class Transform, class RunFilter>
  void transform_blocks(const Box& box, Transform&& transform, RunFilter&& accept_run);
  template <class Transform>
  void transform_blocks(const Box& box, Transform&& transform) {
    transform_blocks(box, transform, [](const ChangedRun&) { return true; });
  }

  /// Calls `visit(pos, state)` for each non-air block in `box` for which `predicate(state)` is true, in
  /// unspecified order. Skips sections that contain no such block.
  template <class Predicate, class Visitor>
  void for_each_matching_block(const Box& box, Predicate&& predicate, Visitor&& visit) const;

  /// Calls `predicate(state, length)` for runs of equal blocks in the order of Box::for_each, until it
  /// returns true. Returns whether it did.
  template <class Predicate>
  bool any_of_runs(const Box& box, Predicate&& predicate) const;

  /// Returns the number of non-air blocks.
  uint64_t get_block_count() const { return block_count_; }
  /// The sum, over the blocks, of the hash of the state times a weight for the position.
  Hash get_hash() const { return hash_; }

  const Section* find_section(Pos key) const { return find_or_null(sections_, key); }
  /// Calls `visit(key, section)` for each section that overlaps `box`, in unspecified order.
  template <class Visitor>
  void for_each_section(const Box& box, Visitor&& visit) const {
    for_each_in_box(sections_, box >> Section::size_shift, visit);
  }
  const std::set<Pos>& get_all_section_keys() const { return section_keys_; }
  /// Returns the sorted keys of the sections that overlap `box`.
  std::vector<Pos> get_section_keys(const Box& box) const;
  /// Inserts a loaded section. Precondition: no section exists at `key`.
  void restore_section(Pos key, Section section);

  BlockChangeLog& get_change_log() { return change_log_; }

  /// Whether enough states have been interned since the last collection to pay for another.
  bool should_collect_states() const { return states_.size() >= collection_threshold_; }
  /// Frees the states that no block uses and renumbers the rest, so every StateId held elsewhere is invalid.
  /// Precondition: no transaction is open.
  void collect_states();

private:
  static constexpr size_t min_collection_interval = 4096;
  /// From this many blocks of a section, an edit unpacks it; from a sixteenth of that, it records a snapshot.
  static constexpr size_t min_unpacked_volume = Section::volume / 4;
  static constexpr int32_t min_merged_scan_width = 8;
  static const std::array<uint64_t, Section::volume> cell_weights;

  static uint64_t get_section_weight(Pos key);
  /// Updates the block count. Returns the change of the section's hash, without the section's weight.
  Hash count_change(const ChangedRun& run) {
    if (run.before == air) block_count_ += run.length;
    if (run.after == air) block_count_ -= run.length;
    return sum_weighted_hashes(states_[run.after].hash - states_[run.before].hash, to_cell_index(run.start),
                               run.length);
  }
  static Hash sum_weighted_hashes(Hash hash, size_t first_cell, size_t cell_count) {
    Hash sum;
    for (const uint64_t weight : std::span(cell_weights).subspan(first_cell, cell_count))
      sum += hash * weight;
    return sum;
  }
  void add_hash_change(Pos key, Section& section, Hash hash_change) {
    section.hash += hash_change;
    hash_ += hash_change * get_section_weight(key);
  }
  template <class Transform, class RunFilter>
  void transform_packed(Pos key, const Box& intersection, Transform& transform, RunFilter& accept_run);
  template <class Transform, class RunFilter>
  void transform_unpacked(Pos key, const Box& intersection, Transform& transform, RunFilter& accept_run);
  Section& get_or_add_section(Pos key);
  void erase_if_empty(Pos key, const Section& section);

  BlockStates states_;
  HashMap<Pos, Section> sections_;
  /// The keys of `sections_`, so that a page of them needs no sort.
  std::set<Pos> section_keys_;
  uint64_t block_count_ = 0;
  Hash hash_;
  BlockChangeLog change_log_;
  /// Mutable because the systems, which only read blocks, add to it.
  mutable HashSet<Id> record_holders_;
  size_t collection_threshold_ = min_collection_interval;
};

template <class Transform, class RunFilter>
void World::transform_blocks(const Box& box, Transform&& transform, RunFilter&& accept_run) {
  (box >> Section::size_shift).for_each([&](Pos key) {
    const Box intersection = Section::get_bounds(key).intersect(box);
    if (intersection.get_volume() >= min_unpacked_volume) {
      transform_unpacked(key, intersection, transform, accept_run);
    } else {
      transform_packed(key, intersection, transform, accept_run);
    }
  });
}

template <class Transform, class RunFilter>
void World::transform_packed(Pos key, const Box& intersection, Transform& transform, RunFilter& accept_run) {
  const bool uses_snapshot = intersection.get_volume() >= min_unpacked_volume / 16;
  const Section* existing = find_section(key);
  Section* section = nullptr;
  Hash hash_change;
  intersection.for_each([&](Pos pos) {
    const StateId before = existing != nullptr ? existing->get(to_cell_index(pos)) : air;
    const StateId after = transform(pos, before);
    const ChangedRun run{pos, 1, before, after};
    if (after == before || !accept_run(run)) return;
    if (!uses_snapshot) change_log_.record_block(pos, before, after);
    if (section == nullptr) {
      if (uses_snapshot) change_log_.record_section(key, existing != nullptr ? *existing : Section());
      existing = section = &get_or_add_section(key);
    }
    section->set(to_cell_index(pos), after);
    hash_change += count_change(run);
  });
  if (section == nullptr) return;
  add_hash_change(key, *section, hash_change);
  erase_if_empty(key, *section);
}

template <class Transform, class RunFilter>
[[gnu::flatten]] void World::transform_unpacked(Pos key, const Box& intersection, Transform& transform,
                                                RunFilter& accept_run) {
  const Section empty;
  const Section* existing = find_section(key);
  if (existing == nullptr) existing = &empty;
  Section::Cells cells = existing->to_cells();
  bool changed = false;
  Hash hash_change;
  const auto apply_run = [&](const ChangedRun& run) {
    if (run.after == run.before || !accept_run(run)) return;
    if (!std::exchange(changed, true)) change_log_.record_section(key, *existing);
    hash_change += count_change(run);
    std::fill_n(&cells[to_cell_index(run.start)], run.length, run.after);
  };
  const int32_t width = intersection.size().x;
  Box{intersection.min, {intersection.min.x, intersection.max.y, intersection.max.z}}.for_each(
      [&](Pos row_start) {
        const StateId* const row = &cells[to_cell_index(row_start)];
        ChangedRun run{row_start, 0, air, air};
        for (int32_t offset = 0; offset < width; ++offset, ++run.length) {
          const Pos pos = row_start + Pos{offset, 0, 0};
          const StateId after = transform(pos, row[offset]);
          if (row[offset] != run.before || after != run.after)
            apply_run(std::exchange(run, {pos, 0, row[offset], after}));
        }
        apply_run(run);
      });
  if (!changed) return;
  Section section(cells);
  section.hash = existing->hash;
  add_hash_change(key, section, hash_change);
  erase_if_empty(key, get_or_add_section(key) = std::move(section));
}

template <class Predicate, class Visitor>
void World::for_each_matching_block(const Box& box, Predicate&& predicate, Visitor&& visit) const {
  for_each_section(box, [&](Pos key, const Section& section) {
    SmallVector<bool, 32> is_match;
    size_t remaining_count = 0;
    for (const auto& [state, count] : section.get_palette()) {
      is_match.push_back(count > 0 && state != air && predicate(state));
      if (is_match.back()) remaining_count += count;
    }
    if (remaining_count == 0) return;
    const Pos origin = Section::get_bounds(key).min;
    const auto visit_run = [&](size_t palette_index, size_t first, size_t end) {
      if (!is_match[palette_index]) return false;
      for (size_t cell = first; cell < end; ++cell) {
        if (const Pos pos = origin + to_cell_offset(cell); box.contains(pos))
          visit(pos, section.get_palette()[palette_index].state);
      }
      return (remaining_count -= end - first) == 0;
    };
    // Scanning the gaps between wide rows, or between wide layers, costs less than starting each one.
    const Box intersection = Section::get_bounds(key).intersect(box);
    Box starts = intersection;
    for (const auto axis : {&Pos::x, &Pos::z, &Pos::y}) {
      starts.max.*axis = starts.min.*axis;
      if (intersection.size().*axis < min_merged_scan_width) break;
    }
    const Pos extent = intersection.max - starts.max;
    starts.any_of([&](Pos start) {
      return section.any_of_runs(to_cell_index(start), to_cell_index(start + extent) + 1, visit_run);
    });
  });
}

template <class Predicate>
bool World::any_of_runs(const Box& box, Predicate&& predicate) const {
  // The sections along x, which up to 16 consecutive rows share.
  SmallVector<const Section*, 8> sections;
  return Box{box.min, {box.min.x, box.max.y, box.max.z}}.any_of([&](Pos pos) {
    if (pos.z == box.min.z || pos.z % 16 == 0) {
      sections.clear();
      for (Pos key = Section::get_key(pos); key.x <= Section::get_key(box.max).x; ++key.x)
        sections.push_back(find_section(key));
    }
    for (const Section* section : sections) {
      const int32_t end = std::min(pos.x | 15, box.max.x) + 1;
      const size_t first_cell = to_cell_index(pos);
      const auto test_run = [&](size_t palette_index, size_t run_start, size_t run_end) {
        return predicate(section->get_palette()[palette_index].state,
                         static_cast<uint32_t>(run_end - run_start));
      };
      if (section != nullptr ? section->any_of_runs(first_cell, first_cell + (end - pos.x), test_run)
                             : predicate(air, end - pos.x))
        return true;
      pos.x = end;
    }
    return false;
  });
}

}  // namespace millwright
