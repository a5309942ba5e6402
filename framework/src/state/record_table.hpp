#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "core/containers.hpp"
#include "core/prefetch.hpp"
#include "state/change_set.hpp"

namespace millwright {

/// Tracks the changes of one kind of record, which a system stores in whatever layout suits it.
///
/// A record is a `Value` under a `Key`, and is saved as any number of rows. No two records share a row's key.
/// `Value` may also hold what is not saved, but must survive a rollback. A `Holder` is an object in which the
/// system stores a record. Naming it in `record` saves a lookup when the new value is read.
template <class Key, class Value, class Holder = std::monostate>
class RecordTable final : private ChangeLog {
public:
  /// Returns the current value, or nothing if there is no such record.
  using Getter = std::function<std::optional<Value>(const Key&)>;
  /// The same, for a record that was in this holder when it was recorded.
  using HolderGetter = std::function<std::optional<Value>(const Key&, const Holder&)>;
  /// Puts the rows of a record. It must depend only on its arguments.
  using Serializer = void (*)(RowWriter&, const Key&, const Value&);

  struct OldValue {
    Key key;
    std::optional<Value> value;
  };

  RecordTable(ChangeSet& changes, Getter get_value, Serializer write_rows, HolderGetter get_held_value = {})
      : ChangeLog(changes),
        get_value_(std::move(get_value)),
        get_held_value_(std::move(get_held_value)),
        write_rows_(write_rows) {}

  using ChangeLog::exclude_from_history;

  /// Lets another thread serialise the records of a large commit. Precondition: the serializer reads nothing
  /// through a key or a value that can change or be freed.
  void enable_snapshots() { are_snapshots_enabled_ = true; }

  /// Call it before the record under `key` is added, modified or removed.
  void record(const Key& key) {
    record(key, [&] { return get_value_(key); });
  }
  /// The same, for a caller that has the old value at hand.
  template <std::invocable OldValueGetter>
  void record(const Key& key, OldValueGetter&& get_old_value, const Holder* holder = nullptr) {
    if (changes_.begin_modification()) record(key, stamps_[key], get_old_value, holder);
  }
  /// The same with no hash lookup, for a record that stores its own `stamp`, initially 0.
  void record(const Key& key, Epoch& stamp) {
    record(key, stamp, [&] { return get_value_(key); });
  }
  template <std::invocable OldValueGetter>
  void record(const Key& key, Epoch& stamp, OldValueGetter&& get_old_value, const Holder* holder = nullptr) {
    if (!changes_.begin_modification(stamp)) return;
    const Epoch epoch = changes_.add_entry(*this);
    // Consecutive commits of a running world are of similar size.
    if (entries_.size() == retained_capacity) entries_.reserve(std::exchange(expected_size_, 0) * 9 / 8);
    entries_.emplace_back(key, get_old_value, epoch, holder);
    stamp = epoch;
  }
  /// Call it when a holder is freed. The records so far are then looked up by their keys.
  void invalidate_holders() { invalid_holder_count_ = entries_.size(); }

  /// The records that the transaction being rolled back has changed, as they were before it, in order of
  /// their first change.
  std::vector<OldValue> get_old_values() const {
    std::vector<OldValue> old_values;
    for_each_first_entry(get_entries_since(changes_.get_rollback_epoch()),
                         [&](const Entry& entry) { old_values.push_back(entry.old); });
    return old_values;
  }

  /// Visits the OldValue of each record that has changed since `since`, in order of first change.
  template <class Visitor>
  void for_each_old_value(Epoch since, Visitor&& visit) const {
    if (entries_.empty() || entries_.back().epoch < since) return;
    for_each_first_entry(get_entries_since(since), [&](const Entry& entry) { visit(entry.old); });
  }

private:
  struct Entry {
    /// Constructs the old value in place, because moving it can cost as much as copying it.
    Entry(const Key& key, auto& get_old_value, Epoch epoch, const Holder* holder)
        : old{key, get_old_value()}, epoch(epoch), holder(holder) {}

    OldValue old;
    Epoch epoch;
    /// May be null.
    const Holder* holder;
  };

  class Snapshot final : public RecordSnapshot {
  public:
    explicit Snapshot(RecordTable& table) : log_entries_(table.entries_), write_rows_(table.write_rows_) {
      new_values_.reserve(log_entries_.size());
      for (std::span upcoming(log_entries_); !upcoming.empty(); upcoming = upcoming.subspan(1)) {
        if (upcoming.size() > prefetch_distance) prefetch_object(upcoming[prefetch_distance].holder);
        new_values_.push_back(table.get_new_value(upcoming.front()));
      }
    }

    void take_old_values() noexcept override { entries_.swap(log_entries_); }
    void for_each_change(const RowsVisitor& visit) const override {
      visit_rows(
          entries_, write_rows_,
          visit, [&](const Entry& entry) -> auto& { return new_values_[&entry - entries_.data()]; });
    }

  private:
    std::vector<Entry>& log_entries_;
    Serializer write_rows_;
    std::vector<Entry> entries_;
    /// One for each entry.
    std::vector<std::optional<Value>> new_values_;
  };

  /// Most transactions are small, so this much memory is kept for the next one.
  static constexpr size_t retained_capacity = 64;
  static constexpr size_t min_snapshot_size = 16;
  static constexpr size_t max_linear_search_size = 8;
  static constexpr size_t prefetch_distance = 8;

  std::optional<Value> get_new_value(const Entry& entry) const {
    const bool has_holder = entry.holder != nullptr && &entry >= entries_.data() + invalid_holder_count_;
    return has_holder ? get_held_value_(entry.old.key, *entry.holder) : get_value_(entry.old.key);
  }

  std::span<const Entry> get_entries_since(Epoch since) const {
    return {std::ranges::lower_bound(entries_, since, {}, &Entry::epoch), entries_.end()};
  }

  template <class Visitor>
  static void for_each_first_entry(std::span<const Entry> entries, Visitor&& visit) {
    const auto hash_key = [](const Key* key) { return boost::hash<Key>()(*key); };
    const auto are_keys_equal = [](const Key* lhs, const Key* rhs) { return *lhs == *rhs; };
    boost::unordered_flat_set<const Key*, decltype(hash_key), decltype(are_keys_equal)> seen_keys;
    const bool is_short = entries.size() <= max_linear_search_size;
    if (!is_short) seen_keys.reserve(entries.size());
    for (const Entry& entry : entries) {
      const auto has_same_key = [&](const Entry& other) { return other.old.key == entry.old.key; };
      if (is_short ? std::none_of(entries.data(), &entry, has_same_key)
                   : seen_keys.insert(&entry.old.key).second)
        visit(entry);
    }
  }

  template <class NewValueGetter>
  static void visit_rows(std::span<const Entry> entries, Serializer write_rows, const RowsVisitor& visit,
                         NewValueGetter&& get_value) {
    RowBatch old_rows;
    RowBatch new_rows;
    for_each_first_entry(entries, [&](const Entry& entry) {
      old_rows.clear();
      new_rows.clear();
      if (entry.old.value) write_rows(old_rows, entry.old.key, *entry.old.value);
      if (const auto& value = get_value(entry)) write_rows(new_rows, entry.old.key, *value);
      visit(old_rows, new_rows);
    });
  }

  void for_each_change(Epoch since, const RowsVisitor& visit) const override {
    visit_rows(get_entries_since(since), write_rows_, visit,
               [&](const Entry& entry) { return get_new_value(entry); });
  }

  std::unique_ptr<RecordSnapshot> create_snapshot() override {
    if (!are_snapshots_enabled_ || entries_.size() < min_snapshot_size) return nullptr;
    expected_size_ = entries_.size();
    return std::make_unique<Snapshot>(*this);
  }

  void clear_entries() override {
    entries_.clear();
    invalid_holder_count_ = 0;
    if (!stamps_.empty()) stamps_.clear();
    if (entries_.capacity() > retained_capacity) entries_ = std::vector<Entry>();
    if (stamps_.bucket_count() > 2 * retained_capacity) stamps_ = HashMap<Key, Epoch>();
  }

  Getter get_value_;
  HolderGetter get_held_value_;
  Serializer write_rows_;
  /// In order of epoch. A key may repeat; its first entry has its oldest value.
  std::vector<Entry> entries_;
  /// The holders of this many entries, from the first, may have been freed.
  size_t invalid_holder_count_ = 0;
  HashMap<Key, Epoch> stamps_;
  size_t expected_size_ = 0;
  bool are_snapshots_enabled_ = false;
};

}  // namespace millwright
