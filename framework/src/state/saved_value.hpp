#pragma once

#include <functional>
#include <vector>

#include "state/change_set.hpp"

namespace millwright {

/// A single saved value. It is recorded and rolled back without the help of its system.
template <class T>
class SavedValue : private ChangeLog {
public:
  using Serializer = std::function<void(RowWriter&, const T&)>;

  /// While the value equals `initial_value` it has no rows.
  SavedValue(ChangeSet& changes, T initial_value, Serializer write_rows)
      : ChangeLog(changes),
        initial_value_(initial_value),
        value_(initial_value),
        write_rows_(std::move(write_rows)) {}

  const T& get() const { return value_; }
  void set(const T& value) {
    if (value == value_) return;
    if (changes_.begin_modification(entries_.empty() ? 0 : entries_.back().epoch)) {
      entries_.push_back({value_, changes_.add_entry(*this)});
    }
    value_ = value;
  }

  void write_all(RowWriter& writer) const { write_value(writer, value_); }

protected:
  const T initial_value_;

private:
  struct Entry {
    T old_value;
    Epoch epoch;
  };

  void write_value(RowWriter& writer, const T& value) const {
    if (value != initial_value_) write_rows_(writer, value);
  }

  const T& get_value_before(Epoch epoch) const {
    const auto entry = std::ranges::lower_bound(entries_, epoch, {}, &Entry::epoch);
    return entry != entries_.end() ? entry->old_value : value_;
  }

  void for_each_change(Epoch since, const RowsVisitor& visit) const override {
    RowBatch old_rows;
    RowBatch new_rows;
    write_value(old_rows, get_value_before(since));
    write_value(new_rows, value_);
    visit(old_rows, new_rows);
  }
  void restore_old_values(Epoch since) override { value_ = get_value_before(since); }
  void clear_entries() override { entries_.clear(); }

  T value_;
  Serializer write_rows_;
  std::vector<Entry> entries_;
};

/// A row of the table `counters`, such as the tick or the next id of a system.
class Counter final : public SavedValue<int64_t> {
public:
  /// `name` must outlive the counter.
  Counter(ChangeSet& changes, std::string_view name, int64_t initial_value)
      : SavedValue(changes, initial_value,
                   [name](RowWriter& writer, int64_t value) {
                     writer.put(counters_table, Row::from_values(name, value));
                   }),
        name_(name) {}

  /// Returns the previous value.
  int64_t increment() {
    set(get() + 1);
    return get() - 1;
  }

  void read(RowReader& reader) {
    set(initial_value_);
    reader.for_each_row(counters_table, [&](RowCursor& row) {
      if (row.read_text() == name_) set(row.read_integer(initial_value_));
    });
  }

private:
  std::string_view name_;
};

}  // namespace millwright
