// Saving and loading. Nets and devices are derived from the blocks, so only outputs, timers and links are
// saved.

#include <utility>

#include "signal/signals.hpp"

namespace millwright {
namespace {

constexpr Table states_table{"signal_states", "x,y,z,type", "is_on,started,flips_due",
                             TableUpdate::at_checkpoint};

}  // namespace

/// A block in its initial state has no row.
bool Signals::needs_saving(const TimingState& timing, bool on) {
  return has_state(timing.kind) && (on || !timing.flip_ticks.empty() || timing.kind == SignalKind::clock);
}

Row Signals::to_state_row(Pos pos, const TimingState& timing, bool on) {
  // A clock's output is derived from `start_tick`, so a running clock writes no rows.
  if (timing.kind == SignalKind::clock)
    return Row::from_values(pos, timing.kind, false, timing.start_tick, "");
  std::string flip_ticks_text;
  for (const int64_t tick : timing.flip_ticks)
    flip_ticks_text += (flip_ticks_text.empty() ? "" : " ") + to_text(tick);
  return Row::from_values(pos, timing.kind, on, std::optional<int64_t>(), flip_ticks_text);
}

std::optional<Signals::BlockRecord> Signals::get_record(Pos pos) const {
  const auto* element = find_or_null(blocks_, pos);
  return get_record(pos, element != nullptr ? *element : none);
}

std::optional<Signals::BlockRecord> Signals::get_record(Pos pos, Circuit::Element element) const {
  std::optional<BlockRecord> record(std::in_place);
  if (element != none && has_state(elements_[element].timing.kind))
    record->push_back({elements_[element].timing, circuit_.is_output_on(element)});
  if (const RetainedBlock* retained = find_or_null(retained_blocks_, pos))
    record->insert(record->end(), retained->states.begin(), retained->states.end());
  if (record->empty()) record.reset();
  return record;
}

void Signals::write_record(RowWriter& writer, const Pos& pos, const BlockRecord& record) {
  for (const auto& [timing, on] : record) {
    if (needs_saving(timing, on)) writer.put(states_table, to_state_row(pos, timing, on));
  }
}

void Signals::write_all(RowWriter& writer) const {
  const auto write_block = [&](Pos pos) {
    if (const auto record = get_record(pos)) write_record(writer, pos, *record);
  };
  for (const auto& [pos, element] : blocks_) write_block(pos);
  for (const auto& [pos, retained] : retained_blocks_) {
    if (!blocks_.contains(pos)) write_block(pos);
  }
  wiring_.write_links(writer);
}

void Signals::read_state(RowCursor& row) {
  const Pos pos = row.read_pos();
  DetachedState detached{{row.read_enum<SignalKind>()}};
  TimingState& timing = detached.timing;
  if (!has_state(timing.kind)) row.throw_corrupt_save();
  detached.on = row.read_integer(0, 1) == 1;
  if (!row.skip_null()) timing.start_tick = row.read_integer(0, now_);
  const std::string flip_ticks_text = row.read_text();
  for (const std::string_view token :
       flip_ticks_text.empty() ? std::vector<std::string_view>() : split(flip_ticks_text, ' ')) {
    const auto tick = parse_integer(token);
    if (!tick || (!timing.flip_ticks.empty() && *tick <= timing.flip_ticks.back())) row.throw_corrupt_save();
    timing.flip_ticks.push_back(*tick);
  }
  get_or_create_retained(pos).states.push_back(std::move(detached));
}

// Loading is a reload from an empty set of definitions: all state starts in retained_blocks_.
void Signals::read(RowReader& reader, int64_t now) {
  now_ = now;
  reader.for_each_row(states_table, [&](RowCursor& row) { read_state(row); });
  for (const Pos end : wiring_.read_links(reader)) get_or_create_retained(end);
  set_types(std::exchange(pinouts_, signal::Pinouts(std::make_shared<SignalTypes>())).get_types());
  take_changes();
}

}  // namespace millwright
