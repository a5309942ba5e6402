#pragma once

#include <map>
#include <memory>
#include <variant>

#include "state/record_table.hpp"
#include "state/rows.hpp"
#include "state/saved_value.hpp"

namespace millwright::script {

class StoredTable;
using StoredKey = std::variant<int64_t, std::string>;
using StoredValue =
    std::variant<std::monostate, bool, int64_t, double, std::string, std::shared_ptr<StoredTable>>;

/// A table in `millwright.storage`, or one that was removed from it and that a script still references.
class StoredTable : public std::enable_shared_from_this<StoredTable> {
public:
  using Items = std::map<StoredKey, StoredValue>;

  explicit StoredTable(std::shared_ptr<int64_t> total_bytes) : total_bytes_(std::move(total_bytes)) {}
  StoredTable(const StoredTable&) = delete;
  StoredTable& operator=(const StoredTable&) = delete;
  ~StoredTable();

  const Items& get_items() const { return items_; }
  bool is_saved() const { return reference_count_ > 0; }

private:
  friend class StoredTables;

  Items items_;
  /// Its id in the save. Valid while is_saved().
  int64_t id_ = 0;
  /// The number of items in saved tables that reference it.
  int64_t reference_count_ = 0;
  int64_t bytes_ = 0;
  std::shared_ptr<int64_t> total_bytes_;
};

/// The contents of `millwright.storage`, independent of any Lua state. Each item is one row, so a change
/// writes only the affected rows. As in Lua, two items may reference the same table; the caller must prevent
/// cycles.
class StoredTables {
public:
  explicit StoredTables(ChangeSet& changes);

  const std::shared_ptr<StoredTable>& get_root() const { return root_; }
  /// The new table is saved once a saved table references it.
  std::shared_ptr<StoredTable> create_table() const { return std::make_shared<StoredTable>(total_bytes_); }
  /// An empty `value` removes the item. Lua would swallow an exception and leave the tables inconsistent, so
  /// running out of memory here ends the process.
  void set_item(StoredTable& table, const StoredKey& key, StoredValue value) noexcept;
  void clear();
  /// Copies the saved tables of `other`. Precondition: this object is empty.
  void copy_from(const StoredTables& other);

  /// Estimates the memory of one item, excluding the items of a table that it references.
  static int64_t estimate_item_bytes(const StoredKey& key, const StoredValue& value);
  int64_t get_saved_bytes() const { return saved_bytes_; }
  /// The size of the tables that only scripts reference.
  int64_t get_unsaved_bytes() const { return *total_bytes_ - saved_bytes_; }

  void roll_back();

  void write_all(RowWriter& writer) const;
  /// Replaces the entire contents.
  void read(RowReader& reader);

private:
  /// The id of a saved table, and a key in it.
  using ItemKey = std::pair<int64_t, StoredKey>;
  /// Refers to a table by id, so that the change set does not keep removed tables alive.
  struct ItemRecord {
    /// Null if it is a table.
    StoredValue value;
    int64_t table_id = 0;
  };
  /// It has no rows, and is needed only for a rollback.
  struct TableRecord {
    std::weak_ptr<StoredTable> table;
    int64_t reference_count;
  };

  static ItemRecord to_record(const StoredValue& value);
  std::optional<ItemRecord> get_item_record(const ItemKey& key) const;
  std::optional<TableRecord> get_table_record(int64_t id) const;
  void record_table(const StoredTable& table, int64_t id);
  StoredValue exchange_item(StoredTable& table, const StoredKey& key, StoredValue value);
  void add_reference(const StoredValue& value);
  void release_reference(const StoredValue& value);
  static void write_item(RowWriter& writer, const ItemKey& key, const ItemRecord& item);

  std::shared_ptr<int64_t> total_bytes_ = std::make_shared<int64_t>();
  int64_t saved_bytes_ = 0;
  std::shared_ptr<StoredTable> root_ = create_table();
  std::map<int64_t, StoredTable*> saved_tables_;
  Counter last_id_;
  RecordTable<ItemKey, ItemRecord> item_records_;
  RecordTable<int64_t, TableRecord> table_records_;
};

}  // namespace millwright::script
