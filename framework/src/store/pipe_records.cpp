#include "store/pipe_records.hpp"

#include "store/filter_resolver.hpp"

namespace millwright {
namespace {

constexpr Table pipes_table{"pipes", "x, y, z", "accepts, priority, made"};
constexpr Table pipe_turns_table{"pipe_turns", "x, y, z, side", "turn", TableUpdate::at_checkpoint};

void write_pipe(RowWriter& writer, const Pos& pos, const PipeRecord& pipe) {
  if (!pipe.accepts.empty() || pipe.priority != 0 || pipe.creation_tick)
    writer.put(pipes_table, Row::from_values(pos, pipe.accepts, pipe.priority, pipe.creation_tick));
  if (pipe.turn != 0) writer.put(pipe_turns_table, Row::from_values(pos, "", pipe.turn));
  for (const Direction side : all_directions) {
    if (pipe.delivery_turns[side] != 0)
      writer.put(pipe_turns_table, Row::from_values(pos, side, pipe.delivery_turns[side]));
  }
}

}  // namespace

PipeRecords::PipeRecords(const World& world, ChangeSet& changes) : BlockRecords(world, changes, write_pipe) {}

const PipeRecord& PipeRecords::get_record(Pos pos) const {
  static const PipeRecord defaults;
  const PipeRecord* record = find(pos);
  return record != nullptr ? *record : defaults;
}

void PipeRecords::read(RowReader& reader, int64_t now) {
  reader.for_each_row(pipes_table, [&](RowCursor& row) {
    PipeRecord& pipe = modify(row.read_pos());
    pipe.accepts = read_saved_filter(row);
    pipe.priority = static_cast<int32_t>(row.read_integer(INT32_MIN, INT32_MAX));
    if (!row.skip_null()) pipe.creation_tick = row.read_integer(0, now);
  });
  reader.for_each_row(pipe_turns_table, [&](RowCursor& row) {
    PipeRecord& pipe = modify(row.read_pos());
    const std::string name = row.read_text();
    const auto side = parse_enum<Direction>(name);
    if (!side && !name.empty()) row.throw_corrupt_save();
    (side ? pipe.delivery_turns[*side] : pipe.turn) = row.read_integer(1);
  });
}

}  // namespace millwright
