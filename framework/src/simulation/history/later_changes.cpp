#include "simulation/history/later_changes.hpp"

#include "simulation/history/block_changes.hpp"

namespace millwright::history {

void LaterChanges::add_entry(const Entry& entry) {
  for_each_block_run(entry, [&](const BlockRun& run) { run.for_each_pos([&](Pos pos) { add_block(pos); }); });
  for (const RecordChange& change : read_record_changes(entry)) {
    if (change.kind >= RecordKind::assembly) continue;
    for (const Pos pos : {change.pos, change.other_pos}) {
      records_[static_cast<size_t>(change.kind)].insert(pos);
      if (change.kind != RecordKind::area) any_records_.insert(pos);
    }
  }
}

bool LaterChanges::conflicts_with_block(Pos pos) const {
  return blocks_.contains(pos) || any_records_.contains(pos);
}

bool LaterChanges::conflicts_with_record(const RecordChange& change) const {
  const PositionSet& records = records_.at(static_cast<size_t>(change.kind));
  if (records.contains(change.pos) && records.contains(change.other_pos)) return true;
  return change.kind != RecordKind::area &&
         (blocks_.contains(change.pos) || blocks_.contains(change.other_pos));
}

}  // namespace millwright::history
