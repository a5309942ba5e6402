#pragma once

#include "core/enum_names.hpp"
#include "world/block_records.hpp"

namespace millwright {

/// The saved state of one pipe. Most pipes have none.
struct PipeRecord {
  /// The text of a filter, or empty.
  std::string accepts;
  int32_t priority = 0;
  /// The tick at which it became an extractor.
  std::optional<int64_t> creation_tick;
  /// The turns at which it last extracted, and last delivered through each face.
  int64_t turn = 0;
  EnumArray<Direction, int64_t> delivery_turns{};

  friend bool operator==(const PipeRecord&, const PipeRecord&) = default;
};

class PipeRecords : public BlockRecords<PipeRecord> {
public:
  PipeRecords(const World& world, ChangeSet& changes);

  /// Returns the defaults if there is no record.
  const PipeRecord& get_record(Pos pos) const;
  /// Loads a save written after tick `now`. Precondition: the world's blocks are loaded.
  void read(RowReader& reader, int64_t now);
};

}  // namespace millwright
