#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "core/scoped_value.hpp"
#include "simulation/history/entry_log.hpp"
#include "simulation/history/instance_changes.hpp"
#include "simulation/history/record_changes.hpp"
#include "simulation/system.hpp"
#include "state/change_set.hpp"

namespace millwright {

class Simulation;

/// The defaults are for a world that is not saved, and so must not grow.
struct HistoryOptions {
  std::chrono::milliseconds max_age = std::chrono::days(30);
  size_t max_bytes = size_t{1} << 20U;
  /// Returns the time in milliseconds. Without it, each tick counts as 50 ms.
  std::function<int64_t()> read_clock;
  /// Whether the edits that a host makes through Machinery are entries too, and not only commands.
  bool records_host_edits = false;
};

/// Turns the old values of the change set into an entry when a command's transaction commits. It is saved,
/// but is outside the digest.
class History final : public PassiveSystem {
public:
  /// While one exists, commands are not recorded. A tick or a reload cannot be undone, so neither can the
  /// command that runs it.
  class Suspension {
  public:
    explicit Suspension(History& history) : is_suspended_(history.is_suspended_, true) {
      if (history.is_recording_) history.stop_recording();
    }

  private:
    ScopedValue<bool> is_suspended_;
  };

  explicit History(Simulation& simulation);

  const HistoryOptions& get_options() const { return options_; }
  /// A limit of 0 turns recording off.
  void set_options(HistoryOptions options) { options_ = std::move(options); }
  bool is_enabled() const { return options_.max_bytes > 0 && options_.max_age.count() > 0; }
  int64_t get_current_time() const;

  /// Call it first in the transaction of a command that may edit. A command inside another one, or inside its
  /// hooks, belongs to that entry. So do the commands of a request, until the actor changes. An undo has its
  /// own entry.
  void begin_command(std::string_view text, std::string_view actor, bool is_undo = false);
  bool is_recording() const { return is_recording_; }
  void note_drop(const Contents& contents);
  /// Makes the current entry an undo of `ids`, whose bounds together are `bounds`.
  void note_undo(std::vector<history::EntryId> ids, const Box& bounds);
  /// Call it before the outermost transaction commits. If it throws, that must be rolled back.
  void handle_commit();
  /// Call it after each rollback, before that transaction ends.
  void handle_rollback();

  /// Visits the matching entries that have not expired, from the newest.
  void for_each_entry(history::EntryFilter filter, const history::EntryLog::Visitor& visit) const;
  history::EntryLog& get_log() { return log_; }
  /// Frees expired entries, and writes what the save lacks. Precondition: no transaction is open.
  void write_changes(RowWriter& writer);

  void write_all(RowWriter& writer) const override { log_.write_all(writer); }
  void read(RowReader& reader) override { log_.read(reader); }

private:
  static constexpr size_t max_command_bytes = 1024;

  /// The entry that is being recorded.
  struct OpenEntry {
    Epoch since = 0;
    /// The size of the change set at that time.
    size_t initial_change_count = 0;
    std::string command;
    std::string actor;
    std::vector<history::EntryId> undone_ids;
    Box undone_bounds;
  };
  /// An entry that was appended in the middle of a transaction, at the start of the next one's command.
  struct ClosedEntry {
    Epoch epoch;
    history::EntryId id;
    OpenEntry entry;
  };

  void append_command_text(std::string_view text);
  void note_instance_change(const InstanceChange& change);
  void append_open_entry(int64_t time);
  bool write_lists(history::Entry& entry);
  void write_structure_changes(history::RecordOutput& records);
  void stop_recording();

  Simulation& simulation_;
  ChangeSet& changes_;
  const InstanceRegistry& instances_;
  HistoryOptions options_;
  history::EntryLog log_;
  history::TableLayouts layouts_;
  bool is_suspended_ = false;
  bool is_recording_ = false;
  OpenEntry open_entry_;
  // These three cover the outermost transaction, in order of epoch.
  std::vector<ClosedEntry> closed_entries_;
  std::vector<std::pair<Epoch, Contents>> drops_;
  std::vector<std::pair<Epoch, history::PropertyOwner>> property_owners_;
  /// The lists of the entry that is being appended.
  struct Buffers {
    history::ByteWriter undone_ids;
    history::ByteWriter dropped;
    history::ByteWriter blocks;
    history::ByteWriter records;
    history::ByteWriter structures;
  } buffers_;
};

}  // namespace millwright
