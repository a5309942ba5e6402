#pragma once

#include <optional>
#include <vector>

#include "storage/block_codec.hpp"
#include "storage/sql_rows.hpp"

// The table `sections`. Scattered edits would each rewrite a section, so a commit appends them to the redo
// log. Only a section that was edited in bulk is written whole.

namespace millwright {

inline constexpr Table sections_table{"sections", "x,y,z", "blocks"};

/// The block changes of one commit. It holds copies, so the world can be modified while another thread writes
/// it.
struct BlockChanges {
  StateNames names;
  /// None lies in one of `sections`.
  std::vector<PlacedBlock> edits;
  /// The value is empty for a section that is now all air.
  std::vector<std::pair<Pos, std::optional<Section>>> sections;

  bool empty() const { return edits.empty() && sections.empty(); }
};

/// Returns the edits since the last call.
BlockChanges take_block_changes(World& world);
/// Returns every section, for an empty save.
BlockChanges take_all_blocks(World& world);
/// Writes `changes.sections`.
void write_sections(const BlockChanges& changes, BlockEncoder& encoder, SqlRows& rows);
/// Loads the sections into the empty `world`. Precondition: the redo log is empty. Throws CorruptSave.
void read_sections(SqlRows& rows, World& world);

}  // namespace millwright
