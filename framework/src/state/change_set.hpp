#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/hash.hpp"
#include "state/row_diff.hpp"
#include "state/table_hashes.hpp"

namespace millwright {

class ChangeSet;

/// A logical time that advances at each transaction and each flush. A record that is changed often stores the
/// epoch at which it was last recorded, so that a repeated change costs one comparison.
using Epoch = uint64_t;

/// The entries of a ChangeSet for one kind of record. See RecordTable.
class ChangeLog {
public:
  explicit ChangeLog(ChangeSet& changes) : changes_(changes) {}
  ChangeLog(const ChangeLog&) = delete;
  ChangeLog& operator=(const ChangeLog&) = delete;
  virtual ~ChangeLog();

protected:
  friend class ChangeSet;

  /// Visits each record that has changed at or after `since`, once.
  virtual void for_each_change(Epoch since, const RowsVisitor& visit) const = 0;
  /// For a log that can restore its old values without the help of a system.
  virtual void restore_old_values(Epoch /*since*/) {}
  /// Returns null if the entries must be serialised at once.
  virtual std::unique_ptr<RecordSnapshot> create_snapshot() { return nullptr; }
  virtual void clear_entries() = 0;

  /// For records that are costly to serialise, and whose changes history obtains in another way.
  void exclude_from_history() { is_in_history_ = false; }

  ChangeSet& changes_;

private:
  Epoch last_entry_epoch_ = 0;
  bool is_in_history_ = true;
  bool has_entries_ = false;
};

/// The record of what has changed in a world's saved state. It is the only dirty tracking, and serves three
/// consumers: open transactions, the state hash and saving. With no consumer it records nothing.
///
/// A system reports a key before it modifies that record, and the old value is copied then. New values are
/// read only when the entries are flushed, so a record that changes on every tick is serialised once for each
/// commit.
class ChangeSet {
public:
  /// Writes every row of the saved state.
  using StateWriter = std::function<void(RowWriter&)>;

  ChangeSet() = default;
  ChangeSet(const ChangeSet&) = delete;
  ChangeSet& operator=(const ChangeSet&) = delete;

  // Recording.

  /// Announces a modification of a record that was last recorded at `stamp`. Returns whether an entry is
  /// needed.
  bool begin_modification(Epoch stamp = 0) {
    is_modifying_ = true;
    return stamp < threshold_;
  }
  /// Counts a new entry of `log`, and returns the epoch to store in it.
  Epoch add_entry(ChangeLog& log) {
    if (!log.has_entries_) nonempty_logs_.push_back(&log);
    log.has_entries_ = true;
    ++entry_count_;
    return log.last_entry_epoch_ = last_entry_epoch_ = epoch_;
  }
  /// The number of entries since they were last cleared, which never happens during a transaction.
  size_t get_entry_count() const { return entry_count_; }
  Epoch get_epoch() const { return epoch_; }
  /// The epoch at which the entries were last cleared.
  Epoch get_flush_epoch() const { return flush_epoch_; }
  /// Whether entries outlive their transaction, because the hash or saving needs them.
  bool is_tracking() const { return is_tracking_; }
  /// Whether a record has been modified since `end_modification` or `begin_transaction`. Systems may then be
  /// inconsistent.
  bool is_modifying() const { return is_modifying_; }
  void end_modification() { is_modifying_ = false; }

  // Transactions. They nest.

  void begin_transaction() {
    transaction_starts_.push_back(epoch_ + 1);
    is_modifying_ = false;
    threshold_ = ++epoch_;
  }
  /// Ends the innermost transaction, whether it has been rolled back or not.
  void end_transaction() noexcept;
  bool is_in_transaction() const { return !transaction_starts_.empty(); }
  size_t get_transaction_depth() const { return transaction_starts_.size(); }
  /// The first epoch that a rollback of the innermost transaction undoes.
  Epoch get_rollback_epoch() const { return transaction_starts_.back(); }
  bool has_changes_to_roll_back() const { return last_entry_epoch_ >= get_rollback_epoch(); }
  /// Excludes all changes so far from the open transactions.
  void make_changes_permanent();
  /// Restores the logs that need no system, such as counters.
  void restore_simple_values();
  /// The name of a table that differs from its state at the rollback epoch, or the empty string.
  std::string_view find_unrestored_table() const;

  /// For history: visits each record that has changed since `since`, the start of a transaction that is open
  /// or lies inside an open one.
  void for_each_changed_record(Epoch since, const RowsVisitor& visit) const;

  // The hash and saving.

  /// The sum of the hashes of all rows. The first call reads `write_state`; later ones cost what has changed.
  Hash get_hash(const StateWriter& write_state);
  /// Keeps changed rows for `take_rows` from now on. `stored` describes what the save holds: the tables that
  /// differ from it, as after a migration or a manual edit, are rewritten.
  void start_saving(const StateWriter& write_state, const TableHashes& stored);
  /// The operations that bring the save up to date, of which most are deferred if there are many.
  /// It does not wait for those of earlier calls. Precondition: no transaction is open.
  RowBatch take_rows();
  /// Bounds the memory of a world that is hashed but not saved.
  void compact() {
    if (entry_count_ > max_unsaved_entries && !is_saving_ && !is_in_transaction()) flush();
  }

private:
  friend class ChangeLog;

  static constexpr size_t max_unsaved_entries = 4096;

  void start_tracking(Hash hash);
  void add_oldest_deferred_hash();
  void serialize_logs(std::span<ChangeLog* const> logs);
  void flush();
  void clear_logs() noexcept;
  void update_threshold();

  std::vector<ChangeLog*> nonempty_logs_;
  size_t entry_count_ = 0;
  Epoch epoch_ = 1;
  Epoch flush_epoch_ = 1;
  Epoch last_entry_epoch_ = 0;
  /// A record whose stamp is below this needs an entry. It is 0 while there is no consumer.
  Epoch threshold_ = 0;
  std::vector<Epoch> transaction_starts_;
  bool is_modifying_ = false;
  bool is_tracking_ = false;
  bool is_saving_ = false;
  /// As of the last flush.
  Hash hash_;
  /// The results of take_rows that `hash_` does not include yet, from the oldest.
  std::vector<std::shared_ptr<DeferredRowDiff>> deferred_diffs_;
  RowBatch unsaved_rows_;
};

}  // namespace millwright
