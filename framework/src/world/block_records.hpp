#pragma once

#include "state/record_table.hpp"
#include "world/replaced_blocks.hpp"

namespace millwright {

/// Saved values that each belong to one block. A value survives reloads and changes of the block's
/// properties, and is erased with the block. Values never move in memory, and must not point to anything that
/// changes.
template <class Value>
class BlockRecords {
public:
  using Records = RecordTable<Pos, Value>;

  /// `world` must outlive this object.
  BlockRecords(const World& world, ChangeSet& changes, typename Records::Serializer write_rows)
      : world_(world),
        write_rows_(write_rows),
        records_(
            changes,
            [this](Pos pos) {
              const Value* value = find(pos);
              return value != nullptr ? std::optional(*value) : std::nullopt;
            },
            write_rows) {
    records_.enable_snapshots();
  }

  /// Returns null if there is none.
  const Value* find(Pos pos) const {
    const auto* entry = entries_.find(pos);
    return entry != nullptr ? &(*entry)->value : nullptr;
  }

  /// Records the old value, and returns the value for modification. Creates it if there is none.
  Value& modify(Pos pos) {
    if (const auto* existing = entries_.find(pos)) {
      Entry& entry = **existing;
      records_.record(pos, entry.stamp, [&] { return std::optional(entry.value); });
      return entry.value;
    }
    auto entry = std::make_unique<Entry>(Entry{world_.register_record_holder(pos)});
    records_.record(pos, entry->stamp, [] { return std::nullopt; });
    return (entries_[pos] = std::move(entry))->value;
  }

  void erase(Pos pos) {
    if (!entries_.contains(pos)) return;
    modify(pos);
    entries_.erase(pos);
  }

  /// Erases the values of the blocks that `edit` has replaced.
  void apply_edit(const Edit& edit) {
    const auto get_block_id = [](const auto& entry) { return entry->block; };
    for (const Pos pos : find_replaced_positions(world_, edit, entries_, get_block_id)) erase(pos);
  }

  /// Returns the positions whose values it has restored. Precondition: the blocks are restored.
  std::vector<Pos> roll_back() {
    std::vector<Pos> positions;
    for (auto& [pos, old_value] : records_.get_old_values()) {
      positions.push_back(pos);
      erase(pos);
      if (old_value) modify(pos) = std::move(*old_value);
    }
    return positions;
  }

  void write_all(RowWriter& writer) const {
    entries_.for_each(world_bounds,
                      [&](Pos pos, const auto& entry) { write_rows_(writer, pos, entry->value); });
  }

private:
  struct Entry {
    /// The id of the block that it belongs to.
    Id block;
    Epoch stamp = 0;
    Value value{};
  };

  const World& world_;
  typename Records::Serializer write_rows_;
  PosMap<std::unique_ptr<Entry>> entries_;
  Records records_;
};

}  // namespace millwright
