#include "storage/saved_blocks.hpp"

namespace millwright {
namespace {

void add_name(BlockChanges& changes, const World& world, StateId state) {
  changes.names.try_emplace(state, world.get_states()[state].saved_name);
}

void add_section(BlockChanges& changes, const World& world, Pos key) {
  const Section* section = world.find_section(key);
  changes.sections.emplace_back(key, section != nullptr ? std::optional(*section) : std::nullopt);
  if (section == nullptr) return;
  for (const auto& [state, count] : section->get_palette()) {
    if (count > 0) add_name(changes, world, state);
  }
}

}  // namespace

BlockChanges take_block_changes(World& world) {
  UnsavedBlocks unsaved = world.get_change_log().take_unsaved_blocks();
  BlockChanges changes{.edits = std::move(unsaved.edits)};
  std::erase_if(changes.edits, [&](const PlacedBlock& edit) {
    return std::ranges::binary_search(unsaved.rewritten_sections, Section::get_key(edit.pos));
  });
  for (const PlacedBlock& edit : changes.edits) add_name(changes, world, edit.state);
  for (const Pos key : unsaved.rewritten_sections) add_section(changes, world, key);
  return changes;
}

BlockChanges take_all_blocks(World& world) {
  world.get_change_log().take_unsaved_blocks();
  BlockChanges changes;
  for (const Pos key : world.get_section_keys(world_bounds)) add_section(changes, world, key);
  return changes;
}

void write_sections(const BlockChanges& changes, BlockEncoder& encoder, SqlRows& rows) {
  for (const auto& [key, section] : changes.sections) {
    if (section) {
      rows.put(sections_table, Row::from_values(key, Blob{encoder.encode(*section, changes.names)}));
    } else {
      rows.erase(sections_table, Row::from_values(key));
    }
  }
}

void read_sections(SqlRows& rows, World& world) {
  BlockDecoder decoder(world.get_states());
  rows.for_each_row(sections_table, [&](RowCursor& row) {
    const Pos key = row.read_pos();
    if (!(world_bounds >> Section::size_shift).contains(key)) row.throw_corrupt_save();
    world.restore_section(key, decoder.decode_section(row.read_blob()));
  });
  world.get_change_log().start_saving();
}

}  // namespace millwright
