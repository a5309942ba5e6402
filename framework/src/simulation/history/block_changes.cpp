#include "simulation/history/block_changes.hpp"

#include <algorithm>
#include <map>

namespace millwright::history {
namespace {

using BlockLogEntry = BlockChangeLog::Entry;

/// Writes the runs of one section: its origin, then for each run its length, first cell and two states, then
/// 0. A state is an index into those of the section so far; a new one is followed by its name.
class SectionRunWriter {
public:
  SectionRunWriter(ByteWriter& writer, const BlockStates& states, Pos key, BoundsBuilder& bounds)
      : writer_(writer), states_(states), origin_(Section::get_bounds(key).min), bounds_(bounds) {}

  void write_run(size_t first_cell, size_t length, StateId before, StateId after) {
    if (before == after) return;
    if (block_count_ == 0) writer_.write_pos(origin_);
    block_count_ += length;
    writer_.write_counts(length, first_cell);
    write_state(before);
    write_state(after);
    Box box{to_cell_offset(first_cell), to_cell_offset(first_cell + length - 1)};
    if (box.min.y != box.max.y) box = {{0, box.min.y, 0}, {15, box.max.y, 15}};
    if (box.min.z != box.max.z) box = {{0, box.min.y, box.min.z}, {15, box.max.y, box.max.z}};
    bounds_.add_box(box.translate(origin_));
  }
  /// Returns the number of blocks that were written.
  uint64_t finish_section() {
    if (block_count_ > 0) writer_.write_count(0);
    return block_count_;
  }

private:
  void write_state(StateId state) {
    const auto index = static_cast<size_t>(std::ranges::find(palette_, state) - palette_.begin());
    writer_.write_count(index);
    if (index < palette_.size()) return;
    palette_.push_back(state);
    writer_.write_text(states_[state].saved_name);
  }

  ByteWriter& writer_;
  const BlockStates& states_;
  Pos origin_;
  BoundsBuilder& bounds_;
  SmallVector<StateId, 8> palette_;
  uint64_t block_count_ = 0;
};

/// For a section that has no snapshot.
void write_single_blocks(SectionRunWriter& runs, std::span<const BlockLogEntry*> entries) {
  std::ranges::sort(entries, {},
                    [](const BlockLogEntry* entry) { return std::pair(to_cell_index(entry->pos), entry); });
  for (size_t first = 0, end = 0; first < entries.size(); first = end) {
    const Pos pos = entries[first]->pos;
    bool is_edited = false;
    for (; end < entries.size() && entries[end]->pos == pos; ++end)
      is_edited |= entries[end]->is_derived == 0;
    if (is_edited) runs.write_run(to_cell_index(pos), 1, entries[first]->before, entries[end - 1]->after);
  }
}

/// For a section whose first snapshot is that of `entries[snapshot_index]`.
void write_section_difference(SectionRunWriter& runs, World& world, std::span<const BlockLogEntry*> entries,
                              size_t snapshot_index) {
  Section before = *world.get_change_log().find_snapshot(*entries[snapshot_index]);
  for (size_t index = snapshot_index; index-- > 0;)
    before.set(to_cell_index(entries[index]->pos), entries[index]->before);
  for (const BlockLogEntry* entry : entries) {
    const size_t cell = to_cell_index(entry->pos);
    if (entry->is_derived != 0 && before.get(cell) == entry->before) before.set(cell, entry->after);
  }
  const Section empty;
  const Section* section = world.find_section(Section::get_key(entries.front()->pos));
  const Section& after = section != nullptr ? *section : empty;
  for (size_t first = 0, before_end = 0, after_end = 0; first < Section::volume;) {
    if (before_end == first) before_end = before.find_run_end(first);
    if (after_end == first) after_end = after.find_run_end(first);
    const size_t end = std::min(before_end, after_end);
    runs.write_run(first, end - first, before.get(first), after.get(first));
    first = end;
  }
}

}  // namespace

std::optional<SingleBlockChange> find_single_block_change(World& world, Epoch since) {
  const BlockChangeLog& log = world.get_change_log();
  const std::span<const BlockLogEntry> entries = log.get_entries(since);
  if (entries.size() != 1) return std::nullopt;
  const BlockLogEntry& entry = entries[0];
  if (log.find_snapshot(entry) != nullptr || entry.is_derived != 0 || entry.before == entry.after)
    return std::nullopt;
  const BlockStates& states = world.get_states();
  return SingleBlockChange{entry.pos, states[entry.before].saved_name, states[entry.after].saved_name};
}

uint64_t write_block_changes(ByteWriter& writer, World& world, Epoch since, BoundsBuilder& bounds) {
  const BlockChangeLog& log = world.get_change_log();
  const std::span<const BlockLogEntry> entries = log.get_entries(since);
  if (std::ranges::all_of(entries, [](const BlockLogEntry& entry) { return entry.is_derived != 0; }))
    return 0;
  uint64_t block_count = 0;
  for (auto& [key, section_entries] : BlockChangeLog::group_by_section(entries)) {
    SectionRunWriter runs(writer, world.get_states(), key, bounds);
    const auto snapshot = std::ranges::find_if(
        section_entries, [&](const BlockLogEntry* entry) { return log.find_snapshot(*entry) != nullptr; });
    if (snapshot == section_entries.end()) {
      write_single_blocks(runs, section_entries);
    } else {
      write_section_difference(runs, world, section_entries, snapshot - section_entries.begin());
    }
    block_count += runs.finish_section();
  }
  return block_count;
}

void for_each_block_run(const Entry& entry, const std::function<void(const BlockRun&)>& visit) {
  if (entry.single_block) {
    const auto& [pos, before, after] = *entry.single_block;
    return visit({Section::get_bounds(Section::get_key(pos)).min, to_cell_index(pos), 1, before, after});
  }
  SmallVector<std::string_view, 8> palette;
  ByteReader reader(entry.blocks);
  const auto read_state = [&] {
    const size_t index = reader.read_count(palette.size());
    if (index == palette.size()) palette.push_back(reader.read_text());
    return palette[index];
  };
  while (!reader.empty()) {
    const Pos origin = reader.read_pos();
    palette.clear();
    while (const size_t length = reader.read_count(Section::volume))
      visit({origin, reader.read_count(Section::volume - length), length, read_state(), read_state()});
  }
}

}  // namespace millwright::history
