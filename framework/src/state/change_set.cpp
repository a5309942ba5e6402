#include "state/change_set.hpp"

#include <cassert>
#include <utility>

namespace millwright {
namespace {

/// Forwards the rows of the tables whose hashes differ.
class DifferingTableFilter : public RowWriter {
public:
  DifferingTableFilter(const TableHashes& current, const TableHashes& stored, RowWriter& output)
      : output_(output) {
    for (const TableHashes* hashes : {&current, &stored}) {
      for (const auto& [table, hash] : hashes->get_all()) {
        if (current.get_hash(*table) != stored.get_hash(*table) && tables_.insert(table).second)
          output.erase(*table, {});
      }
    }
  }

  bool empty() const { return tables_.empty(); }
  void put(const Table& table, const Row& row) override {
    if (tables_.contains(&table)) output_.put(table, row);
  }
  void erase(const Table& table, const Row& key) override { output_.erase(table, key); }

private:
  RowWriter& output_;
  HashSet<const Table*> tables_;
};

}  // namespace

ChangeLog::~ChangeLog() {
  if (has_entries_) std::erase(changes_.nonempty_logs_, this);
}

void ChangeSet::end_transaction() noexcept {
  transaction_starts_.pop_back();
  if (!is_in_transaction() && !is_tracking_) clear_logs();
  update_threshold();
}

void ChangeSet::make_changes_permanent() {
  if (!is_in_transaction()) return;
  std::ranges::fill(transaction_starts_, ++epoch_);
  update_threshold();
}

void ChangeSet::restore_simple_values() {
  for (ChangeLog* log : nonempty_logs_) log->restore_old_values(get_rollback_epoch());
}

std::string_view ChangeSet::find_unrestored_table() const {
  std::string_view name;
  for (const ChangeLog* log : nonempty_logs_) {
    log->for_each_change(get_rollback_epoch(), [&](const RowBatch& old_rows, const RowBatch& new_rows) {
      if (const Table* table = find_differing_table(old_rows, new_rows)) name = table->name;
    });
  }
  return name;
}

void ChangeSet::for_each_changed_record(Epoch since, const RowsVisitor& visit) const {
  for (const ChangeLog* log : nonempty_logs_) {
    if (log->is_in_history_ && log->last_entry_epoch_ >= since) log->for_each_change(since, visit);
  }
}

Hash ChangeSet::get_hash(const StateWriter& write_state) {
  const auto sum_pending_changes = [this] {
    Hash difference;
    for (const ChangeLog* log : nonempty_logs_) log->for_each_change(0, make_row_differ(difference, nullptr));
    return difference;
  };
  if (!is_tracking_) {
    TableHashes hashes;
    write_state(hashes);
    // That sum already includes the entries of an open transaction, which stay for its rollback.
    start_tracking(hashes.compute_sum() - sum_pending_changes());
  }
  while (!deferred_diffs_.empty()) add_oldest_deferred_hash();
  if (!is_in_transaction()) flush();
  return sum_pending_changes() += hash_;
}

void ChangeSet::start_saving(const StateWriter& write_state, const TableHashes& stored) {
  assert(!is_in_transaction());
  TableHashes current;
  write_state(current);
  DifferingTableFilter filter(current, stored, unsaved_rows_);
  if (!filter.empty()) write_state(filter);
  start_tracking(current.compute_sum());
  is_saving_ = true;
}

// If this throws, nothing has changed.
RowBatch ChangeSet::take_rows() {
  assert(is_saving_);
  // While a batch still refers to a diff, another thread may be computing it.
  while (!deferred_diffs_.empty() && deferred_diffs_.front().use_count() == 1) add_oldest_deferred_hash();
  std::vector<std::unique_ptr<RecordSnapshot>> snapshots;
  SmallVector<RecordSnapshot*, 8> pending_snapshots;
  SmallVector<ChangeLog*, 8> other_logs;
  for (ChangeLog* log : nonempty_logs_) {
    if (auto snapshot = log->create_snapshot()) {
      pending_snapshots.push_back(snapshots.emplace_back(std::move(snapshot)).get());
    } else {
      other_logs.push_back(log);
    }
  }
  auto diff = snapshots.empty() ? nullptr : std::make_shared<DeferredRowDiff>(std::move(snapshots));
  std::function<const RowBatch&()> get_deferred_rows;
  if (diff) {
    get_deferred_rows = [diff]() -> const RowBatch& { return diff->get_rows(); };
    deferred_diffs_.reserve(deferred_diffs_.size() + 1);
  }
  serialize_logs({other_logs.data(), other_logs.size()});
  for (RecordSnapshot* snapshot : pending_snapshots) snapshot->take_old_values();
  clear_logs();
  if (diff) deferred_diffs_.push_back(std::move(diff));
  unsaved_rows_.defer_rows(std::move(get_deferred_rows));
  return std::exchange(unsaved_rows_, {});
}

void ChangeSet::add_oldest_deferred_hash() {
  hash_ += deferred_diffs_.front()->get_hash_change();
  deferred_diffs_.erase(deferred_diffs_.begin());
}

void ChangeSet::start_tracking(Hash hash) {
  hash_ = hash;
  is_tracking_ = true;
  if (!is_in_transaction()) clear_logs();
}

// If this throws, nothing has changed.
void ChangeSet::serialize_logs(std::span<ChangeLog* const> logs) {
  assert(!is_in_transaction());
  const size_t row_count = unsaved_rows_.size();
  Hash hash = hash_;
  try {
    const RowsVisitor visit = make_row_differ(hash, is_saving_ ? &unsaved_rows_ : nullptr);
    for (const ChangeLog* log : logs) log->for_each_change(0, visit);
  } catch (...) {
    unsaved_rows_.truncate(row_count);
    throw;
  }
  hash_ = hash;
}

void ChangeSet::flush() {
  serialize_logs(nonempty_logs_);
  clear_logs();
}

void ChangeSet::clear_logs() noexcept {
  for (ChangeLog* log : nonempty_logs_) {
    log->clear_entries();
    log->has_entries_ = false;
  }
  nonempty_logs_.clear();
  entry_count_ = 0;
  flush_epoch_ = ++epoch_;
  update_threshold();
}

void ChangeSet::update_threshold() {
  if (is_in_transaction()) {
    threshold_ = get_rollback_epoch();
  } else {
    threshold_ = is_tracking_ ? flush_epoch_ : 0;
  }
}

}  // namespace millwright
