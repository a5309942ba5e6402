#include "world/block_change_log.hpp"

#include <cassert>
#include <map>

namespace millwright {

void BlockChangeLog::record_section(Pos key, const Section& before) {
  if (!is_needed()) return;
  snapshots_.push_back(before);
  entries_.push_back({Section::get_bounds(key).min, air, air, static_cast<uint32_t>(snapshots_.size() - 1),
                      is_deriving, changes_.add_entry(*this)});
}

// The result is usually a short suffix, so a scan from the end is faster than a binary search.
std::span<const BlockChangeLog::Entry> BlockChangeLog::get_entries(Epoch since) const {
  auto first = entries_.end();
  while (first != entries_.begin() && std::prev(first)->epoch >= since) --first;
  return {first, entries_.end()};
}

void BlockChangeLog::for_each_old_section(const std::function<void(Pos, const OldSection&)>& visit) const {
  const std::span<const Entry> undone_entries = get_entries(changes_.get_rollback_epoch());
  // A copy, because `visit` appends entries.
  const std::vector entries(undone_entries.begin(), undone_entries.end());
  for (const auto& [key, section_entries] : group_by_section(entries))
    visit(key, get_old_section(key, section_entries));
}

std::map<Pos, std::vector<const BlockChangeLog::Entry*>> BlockChangeLog::group_by_section(
    std::span<const Entry> entries) {
  std::map<Pos, std::vector<const Entry*>> entries_by_section;
  for (const Entry& entry : entries) entries_by_section[Section::get_key(entry.pos)].push_back(&entry);
  return entries_by_section;
}

/// The first entry that covers a block has its old state.
BlockChangeLog::OldSection BlockChangeLog::get_old_section(Pos key,
                                                           std::span<const Entry* const> entries) const {
  std::vector<PlacedBlock> blocks;
  CellSet covered(Section::get_bounds(key));
  for (const Entry* entry : entries) {
    if (const Section* snapshot = find_snapshot(*entry)) {
      auto cells = std::make_unique<Section::Cells>(snapshot->to_cells());
      for (const auto& [pos, state] : blocks) (*cells)[to_cell_index(pos)] = state;
      return cells;
    }
    if (covered.contains(entry->pos)) continue;
    covered.insert(entry->pos);
    blocks.push_back({entry->pos, entry->before});
  }
  return blocks;
}

UnsavedBlocks BlockChangeLog::take_unsaved_blocks() {
  assert(!changes_.is_in_transaction());
  UnsavedBlocks unsaved;
  for (const Entry& entry : entries_) {
    if (entry.snapshot_index == no_snapshot) {
      unsaved.edits.push_back({entry.pos, entry.after});
    } else {
      unsaved.rewritten_sections.push_back(Section::get_key(entry.pos));
    }
  }
  sort_unique(unsaved.rewritten_sections);
  release_entries();
  return unsaved;
}

void BlockChangeLog::for_each_unsaved_state(const std::function<void(StateId&)>& visit) {
  for (Entry& entry : entries_) visit(entry.after);
}

void BlockChangeLog::release_entries() {
  constexpr size_t retained_capacity = 4096;
  entries_.clear();
  if (entries_.capacity() > retained_capacity) entries_ = std::vector<Entry>();
  if (!snapshots_.empty()) snapshots_ = std::vector<Section>();
}

}  // namespace millwright
