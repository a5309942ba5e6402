#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "state/change_set.hpp"
#include "world/section.hpp"

namespace millwright {

struct PlacedBlock {
  Pos pos;
  StateId state;
};

/// The block changes that a save does not have yet.
struct UnsavedBlocks {
  /// In order. They may lie in a rewritten section.
  std::vector<PlacedBlock> edits;
  /// The sorted keys of the sections that were edited in bulk. Some may no longer exist.
  std::vector<Pos> rewritten_sections;
};

/// The entries of the change set for blocks. A small edit has an entry for each block, and a large one a copy
/// of each section, so that the memory follows the compressed size. Blocks have no rows: World keeps their
/// hash.
class BlockChangeLog final : private ChangeLog {
public:
  struct Entry {
    /// Of the block, or of the first block of the section if there is a snapshot.
    Pos pos;
    StateId before;
    StateId after;
    uint32_t snapshot_index : 31;
    /// Whether a system made the change, and not an edit.
    uint32_t is_derived : 1;
    Epoch epoch;
  };

  using ChangeLog::ChangeLog;

  /// Set while a system writes the states that it derives, such as a formed property.
  bool is_deriving = false;

  /// Call it before the block at `pos` changes.
  void record_block(Pos pos, StateId before, StateId after) {
    if (is_needed())
      entries_.push_back({pos, before, after, no_snapshot, is_deriving, changes_.add_entry(*this)});
  }
  /// Call it before any number of blocks of the section at `key` change.
  void record_section(Pos key, const Section& before);

  /// The old states of a section: all of them if it was edited in bulk, and otherwise those that may differ.
  using OldSection = std::variant<std::vector<PlacedBlock>, std::unique_ptr<Section::Cells>>;
  /// Calls `visit` for each section that the transaction being rolled back has changed. It may edit that
  /// section.
  void for_each_old_section(const std::function<void(Pos key, const OldSection&)>& visit) const;

  /// The entries from `since` on, in order. Valid until a block changes.
  std::span<const Entry> get_entries(Epoch since) const;
  /// By section key, each list in order.
  static std::map<Pos, std::vector<const Entry*>> group_by_section(std::span<const Entry> entries);
  /// Returns null if `entry` is for one block.
  const Section* find_snapshot(const Entry& entry) const {
    return entry.snapshot_index != no_snapshot ? &snapshots_[entry.snapshot_index] : nullptr;
  }

  /// Keeps entries for `take_unsaved_blocks` from now on.
  void start_saving() { is_saving_ = true; }
  /// Precondition: no transaction is open.
  UnsavedBlocks take_unsaved_blocks();
  /// Passes `visit` each state that `take_unsaved_blocks` would return, for marking or renumbering.
  void for_each_unsaved_state(const std::function<void(StateId&)>& visit);

private:
  static constexpr uint32_t no_snapshot = INT32_MAX;

  bool is_needed() { return changes_.begin_modification() || is_saving_; }
  OldSection get_old_section(Pos key, std::span<const Entry* const> entries) const;
  void release_entries();

  void for_each_change(Epoch /*since*/, const RowsVisitor& /*visit*/) const override {}
  void clear_entries() override {
    if (!is_saving_) release_entries();
  }

  std::vector<Entry> entries_;
  std::vector<Section> snapshots_;
  bool is_saving_ = false;
};

}  // namespace millwright
