#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "state/change_set.hpp"

namespace millwright {

/// An ordered map of saved records that has no caches. Like a SavedValue, it is recorded and rolled back
/// without the help of its system.
template <class Key, class Value>
class SavedMap final : private ChangeLog {
public:
  using Map = std::map<Key, Value, std::less<>>;
  /// Puts the rows of a record. It must depend only on its arguments.
  using Serializer = void (*)(RowWriter&, const Key&, const Value&);

  SavedMap(ChangeSet& changes, Serializer write_rows) : ChangeLog(changes), write_rows_(write_rows) {}

  const Map& get_all() const { return values_; }
  /// Returns null if there is no record under `key`. The result is valid until that record changes.
  const Value* find(const auto& key) const {
    const auto it = values_.find(key);
    return it != values_.end() ? &it->second : nullptr;
  }

  /// Inserts or replaces the record under `key`.
  void put(const Key& key, Value value) {
    const auto [it, is_new] = values_.try_emplace(key);
    record(key, is_new ? std::nullopt : std::optional(std::move(it->second)));
    it->second = std::move(value);
  }
  /// Removes the record under `key`, if there is one.
  void erase(const Key& key) {
    if (auto node = values_.extract(key)) record(node.key(), std::move(node.mapped()));
  }

  void write_all(RowWriter& writer) const {
    for (const auto& [key, value] : values_) write_rows_(writer, key, value);
  }

private:
  struct Entry {
    Key key;
    std::optional<Value> old_value;
    Epoch epoch;
  };

  static constexpr size_t retained_capacity = 64;

  void record(const Key& key, std::optional<Value> old_value) {
    if (changes_.begin_modification())
      entries_.push_back({key, std::move(old_value), changes_.add_entry(*this)});
  }

  void for_each_change(Epoch since, const RowsVisitor& visit) const override {
    std::vector<const Entry*> sorted;
    sorted.reserve(entries_.end() - std::ranges::lower_bound(entries_, since, {}, &Entry::epoch));
    for (auto it = std::ranges::lower_bound(entries_, since, {}, &Entry::epoch); it != entries_.end(); ++it)
      sorted.push_back(&*it);
    // The first entry of a key has its oldest value.
    std::ranges::sort(sorted, [](const Entry* left, const Entry* right) {
      return left->key == right->key ? left < right : left->key < right->key;
    });
    RowBatch old_rows;
    RowBatch new_rows;
    const Entry* previous = nullptr;
    for (const Entry* entry : sorted) {
      if (previous != nullptr && previous->key == entry->key) continue;
      previous = entry;
      old_rows.clear();
      new_rows.clear();
      if (entry->old_value) write_rows_(old_rows, entry->key, *entry->old_value);
      if (const Value* value = find(entry->key)) write_rows_(new_rows, entry->key, *value);
      visit(old_rows, new_rows);
    }
  }

  void restore_old_values(Epoch since) override {
    for (; !entries_.empty() && entries_.back().epoch >= since; entries_.pop_back()) {
      Entry& entry = entries_.back();
      if (entry.old_value) {
        values_.insert_or_assign(std::move(entry.key), std::move(*entry.old_value));
      } else {
        values_.erase(entry.key);
      }
    }
  }

  void clear_entries() override {
    entries_.clear();
    if (entries_.capacity() > retained_capacity) entries_ = std::vector<Entry>();
  }

  Serializer write_rows_;
  Map values_;
  /// One for each change, in order.
  std::vector<Entry> entries_;
};

}  // namespace millwright
