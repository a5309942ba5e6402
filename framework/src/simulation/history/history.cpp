#include "simulation/history/history.hpp"

#include "core/text.hpp"
#include "simulation/assembly_system.hpp"
#include "simulation/history/block_changes.hpp"
#include "simulation/multiblock_system.hpp"
#include "simulation/simulation.hpp"

namespace millwright {
namespace {

constexpr int64_t history_tick_milliseconds = 50;

/// Returns the suffix of `notes` from `since` on.
template <class Note>
std::span<const std::pair<Epoch, Note>> get_notes_since(const std::vector<std::pair<Epoch, Note>>& notes,
                                                        Epoch since) {
  return {std::ranges::lower_bound(notes, since, {}, &std::pair<Epoch, Note>::first), notes.end()};
}

}  // namespace

History::History(Simulation& simulation)
    : simulation_(simulation),
      changes_(simulation.get_change_set()),
      instances_(simulation.get_system<MultiblockSystem>().multiblocks.get_registry()) {
  simulation.get_system<MultiblockSystem>().changed.subscribe([this](std::span<const InstanceChange> batch) {
    if (!is_recording_) return;
    for (const InstanceChange& change : batch) note_instance_change(change);
  });
}

int64_t History::get_current_time() const {
  return options_.read_clock ? options_.read_clock()
                             : simulation_.get_current_tick() * history_tick_milliseconds;
}

void History::begin_command(std::string_view text, std::string_view actor, bool is_undo) {
  if (is_suspended_ || !is_enabled() || !changes_.is_in_transaction()) return;
  if (actor.empty()) actor = simulation_.get_default_actor();
  if (is_recording_) {
    if (!is_undo && !simulation_.is_request_step()) {
      if (open_entry_.actor.empty()) open_entry_.actor = actor;
      return;
    }
    if (!is_undo && open_entry_.undone_ids.empty() && actor == open_entry_.actor) {
      append_command_text("; ");
      return append_command_text(text);
    }
    closed_entries_.push_back({changes_.get_rollback_epoch(), log_.get_next_id(), open_entry_});
    append_open_entry(get_current_time());
  }
  open_entry_.since = changes_.get_rollback_epoch();
  open_entry_.initial_change_count = changes_.get_entry_count();
  open_entry_.actor = actor;
  open_entry_.undone_ids.clear();
  open_entry_.command.clear();
  append_command_text(text);
  is_recording_ = true;
}

void History::append_command_text(std::string_view text) {
  std::string& command = open_entry_.command;
  if (command.size() > max_command_bytes) return;
  size_t length = max_command_bytes - command.size();
  if (text.size() <= length) {
    command += text;
    return;
  }
  while (length > 0 && !is_utf8_lead_byte(text[length])) --length;
  command.append(text.substr(0, length)).append(" ...");
}

void History::note_drop(const Contents& contents) {
  if (is_recording_) drops_.emplace_back(changes_.get_epoch(), contents);
}

void History::note_instance_change(const InstanceChange& change) {
  const auto& definition = change.instance->resolved_definition;
  if (change.kind != InstanceChange::Kind::altered || definition == nullptr ||
      definition->formed_property.empty())
    return;
  property_owners_.emplace_back(
      changes_.get_epoch(),
      history::PropertyOwner{change.instance->id, change.previous_bounds, definition->formed_property});
}

void History::note_undo(std::vector<history::EntryId> ids, const Box& bounds) {
  open_entry_.undone_ids = std::move(ids);
  open_entry_.undone_bounds = bounds;
}

void History::append_open_entry(int64_t time) {
  history::Entry entry{
      .time = time,
      .tick = simulation_.get_current_tick(),
      .actor = open_entry_.actor,
      .single_block = history::find_single_block_change(simulation_.get_mutable_world(), open_entry_.since)};
  if (entry.single_block) {
    entry.bounds = Box::from_pos(entry.single_block->pos);
    entry.changed_block_count = 1;
  }
  const bool is_complete = entry.single_block &&
                           changes_.get_entry_count() == open_entry_.initial_change_count + 1 &&
                           open_entry_.undone_ids.empty() && drops_.empty() && property_owners_.empty();
  if (!is_complete && !write_lists(entry)) return;
  entry.command = history::split_command_text(open_entry_.command, entry.bounds.min);
  log_.append_entry(entry);
}

/// Fills in the lists of `entry`, and extends its bounds to them. Returns false if it has nothing to record.
bool History::write_lists(history::Entry& entry) {
  const Epoch since = open_entry_.since;
  for (history::ByteWriter* buffer :
       {&buffers_.undone_ids, &buffers_.dropped, &buffers_.blocks, &buffers_.records, &buffers_.structures})
    buffer->clear();
  history::BoundsBuilder bounds;
  if (entry.single_block) {
    bounds.add_box(entry.bounds);
  } else {
    entry.changed_block_count =
        history::write_block_changes(buffers_.blocks, simulation_.get_mutable_world(), since, bounds);
  }
  history::RecordOutput records{buffers_.records, entry.tick, bounds};
  history::write_record_changes(changes_, since, layouts_, records);
  write_structure_changes(records);
  if (!bounds.get_bounds() && open_entry_.undone_ids.empty()) return false;
  for (const history::EntryId id : open_entry_.undone_ids) buffers_.undone_ids.write_integer(id);
  for (const auto& [epoch, contents] : get_notes_since(drops_, since))
    history::write_contents(buffers_.dropped, contents);
  entry.bounds = bounds.get_bounds().value_or(open_entry_.undone_bounds);
  entry.undone_ids = buffers_.undone_ids.get_bytes();
  entry.dropped = buffers_.dropped.get_bytes();
  entry.blocks = buffers_.blocks.get_bytes();
  entry.records = buffers_.records.get_bytes();
  entry.structures = buffers_.structures.get_bytes();
  return true;
}

/// A structure that an edit forms or breaks does not widen the bounds; one that the wrench does has no
/// others.
void History::write_structure_changes(history::RecordOutput& records) {
  history::write_instance_records(buffers_.structures, instances_, open_entry_.since, records.bounds);
  for (const auto& [epoch, owner] : get_notes_since(property_owners_, open_entry_.since))
    history::write_property_owner(buffers_.structures, owner);
  if (records.bounds.get_bounds()) return;
  for (const AssemblyId id : records.modified_assemblies)
    records.bounds.add_box(
        Box::from_pos(simulation_.get_system<AssemblySystem>().assemblies.find(id)->get_master().core));
}

void History::handle_commit() {
  const int64_t time = get_current_time();
  append_open_entry(time);
  stop_recording();
  log_.evict_pages(time - options_.max_age.count(), options_.max_bytes);
}

void History::handle_rollback() {
  const Epoch epoch = changes_.get_rollback_epoch();
  for (; !closed_entries_.empty() && closed_entries_.back().epoch >= epoch; closed_entries_.pop_back()) {
    log_.truncate(closed_entries_.back().id);
    open_entry_ = std::move(closed_entries_.back().entry);
  }
  if (open_entry_.since >= epoch) return stop_recording();
  while (!drops_.empty() && drops_.back().first >= epoch) drops_.pop_back();
  while (!property_owners_.empty() && property_owners_.back().first >= epoch) property_owners_.pop_back();
}

void History::stop_recording() {
  is_recording_ = false;
  closed_entries_.clear();
  drops_.clear();
  property_owners_.clear();
}

void History::for_each_entry(history::EntryFilter filter, const history::EntryLog::Visitor& visit) const {
  if (!is_enabled()) return;
  filter.min_time = std::max(filter.min_time, get_current_time() - options_.max_age.count());
  log_.for_each_entry(filter, visit);
}

void History::write_changes(RowWriter& writer) {
  log_.evict_pages(get_current_time() - options_.max_age.count(), options_.max_bytes);
  log_.write_changes(writer);
}

}  // namespace millwright
