#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "millwright/structures.hpp"
#include "millwright/units.hpp"
#include "simulation/history/byte_stream.hpp"

namespace millwright::history {

using EntryId = int64_t;

/// The text of a command, without the coordinates of the entry's lowest corner, so that entries can share it.
struct CommandText {
  std::string_view prefix;
  /// If set, the coordinates stand between the two.
  std::optional<std::string_view> suffix;
};

struct SingleBlockChange {
  Pos pos;
  /// Saved names.
  std::string_view before;
  std::string_view after;
};

/// One entry of the history. It refers to bytes that it does not own.
struct Entry {
  /// In milliseconds.
  int64_t time = 0;
  int64_t tick = 0;
  Box bounds;
  uint64_t changed_block_count = 0;
  std::string_view actor;
  CommandText command;
  /// If set, it is the only block that changed, and `blocks` is empty.
  std::optional<SingleBlockChange> single_block;
  // Each of these is an encoded list.
  /// Not empty if and only if the entry is an undo.
  std::string_view undone_ids;
  std::string_view dropped;
  std::string_view blocks;
  std::string_view records;
  std::string_view structures;
};

/// Splits `text` at the coordinates of `pos`, if it has them.
CommandText split_command_text(std::string_view text, Pos pos);
std::string format_command_text(const Entry& entry);

/// Accumulates the bounds of the positions that an entry changes.
class BoundsBuilder {
public:
  void add_box(const Box& box) { bounds_ = bounds_ ? bounds_->unite(box) : box; }
  const std::optional<Box>& get_bounds() const { return bounds_; }

private:
  std::optional<Box> bounds_;
};

void write_contents(ByteWriter& writer, const Contents& contents);
/// Returns the sum of Entry::dropped.
Contents read_dropped_contents(const Entry& entry);

}  // namespace millwright::history
