#include "storage/block_checkpoint.hpp"

namespace millwright {

BlockCheckpoint::BlockCheckpoint(int64_t last_commit_number) : last_commit_number_(last_commit_number) {
  intern_name("minecraft:air");
}

void BlockCheckpoint::run_slice(SqlRows& rows, const YieldCondition& should_yield) {
  if (!is_log_read_) return read_log(rows, should_yield);
  auto next = edits_.begin();
  rows.run_transaction(Durability::unsynced, [&] {
    do {
      if (!skipped_keys_.contains(next->first)) rewrite_section(rows, next->first, next->second);
    } while (++next != edits_.end() && !should_yield());
  });
  edits_.erase(edits_.begin(), next);
}

void BlockCheckpoint::apply_all_edits(SqlRows& rows) {
  read_log(rows, [] { return false; });
  for (const auto& [key, edits] : std::exchange(edits_, {})) rewrite_section(rows, key, edits);
}

StateId BlockCheckpoint::intern_name(std::string_view name) {
  if (const StateId* state = find_or_null(states_, name)) return *state;
  const auto state = static_cast<StateId>(names_.size());
  names_[state] = name;
  return states_[std::string(name)] = state;
}

void BlockCheckpoint::read_log(SqlRows& rows, const YieldCondition& should_yield) {
  SqlStatement select_next_row(
      rows.get_database(),
      "SELECT id, edits, rewritten_sections FROM block_log WHERE id > ? AND id <= ? ORDER BY id LIMIT 1");
  const auto add_row = [&](std::span<const Cell> row) {
    for (const Pos key : decode_section_keys(get_cell<Blob>(row[2]).bytes)) edits_.erase(key);
    for (const PlacedBlock& edit : decoder_.decode_edits(get_cell<Blob>(row[1]).bytes))
      edits_[Section::get_key(edit.pos)].push_back(edit);
    last_read_id_ = get_cell<int64_t>(row[0]);
  };
  do {
    const int64_t previous_id = last_read_id_;
    select_next_row.execute({previous_id, last_commit_number_}, add_row);
    is_log_read_ = last_read_id_ == previous_id;
  } while (!is_log_read_ && !should_yield());
}

void BlockCheckpoint::rewrite_section(SqlRows& rows, Pos key, std::span<const PlacedBlock> edits) {
  const Row key_row = Row::from_values(key);
  Section section;
  rows.get_table(sections_table.name)
      .for_each_row(Row::unpack(key_row.get_bytes()), [&](std::span<const Cell> row) {
        section = decoder_.decode_section(get_cell<Blob>(row.back()).bytes);
      });
  for (const auto& [pos, state] : edits) section.set(to_cell_index(pos), state);
  const auto is_air_or_unused = [](const auto& entry) { return entry.state == air || entry.count == 0; };
  if (std::ranges::all_of(section.get_palette(), is_air_or_unused))
    return rows.erase(sections_table, key_row);
  rows.put(sections_table, Row::from_values(key, Blob{encoder_.encode(section, names_)}));
}

}  // namespace millwright
