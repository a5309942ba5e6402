#pragma once

#include <algorithm>
#include <map>

#include "state/change_set.hpp"

namespace millwright {

/// In-memory tables, for testing the restart of a system without a database.
class MemoryRows : public RowWriter, public RowReader {
public:
  void put(const Table& table, const Row& row) override {
    auto bytes = std::make_shared<const std::string>(row.get_bytes());
    Cells key = Row::unpack(*bytes);
    key.resize(table.key_cell_count);
    tables_[table.name].erase(key);
    tables_[table.name].emplace(key, std::move(bytes));
  }

  void erase(const Table& table, const Row& key) override {
    const Cells cells = Row::unpack(key.get_bytes());
    auto& rows = tables_[table.name];
    auto row = rows.lower_bound(cells);
    while (row != rows.end() && std::equal(cells.begin(), cells.end(), row->first.begin())) {
      row = rows.erase(row);
    }
  }

  void apply_batch(const RowBatch& batch) {
    for (size_t index = 0; index < batch.size(); ++index) {
      const RowBatch::Operation operation = batch[index];
      const Cells cells = Row::unpack(operation.bytes);
      const Row row = Row::from_cells({cells.data(), cells.size()});
      if (operation.is_erase) {
        erase(*operation.table, row);
      } else {
        put(*operation.table, row);
      }
    }
  }

  void for_each_row(const Table& table, const std::function<void(RowCursor&)>& visit) override {
    RowCursor cursor(table);
    for (const auto& [key, bytes] : tables_[table.name]) {
      const Cells cells = Row::unpack(*bytes);
      visit(cursor.start_row({cells.data(), cells.size()}));
    }
  }

private:
  /// Each key refers to the bytes of its row.
  std::map<std::string_view, std::map<Cells, std::shared_ptr<const std::string>>> tables_;
};

/// The change set and the saved rows of one system under test.
class SystemSave {
public:
  ChangeSet& get_changes() { return *changes_; }

  /// Saves what has changed. Returns the number of rows that were put or erased.
  size_t commit() {
    RowBatch batch = changes_->take_rows();
    batch.append_deferred_rows();
    rows.apply_batch(batch);
    return batch.size();
  }

  /// Commits, and starts a new change set for the next system.
  void close() {
    commit();
    changes_ = std::make_unique<ChangeSet>();
  }

  /// Calls `system.read(reader, arguments...)`, and saves its changes from then on.
  template <class System, class... Arguments>
  void open(System& system, const Arguments&... arguments) {
    TableHashes stored;
    HashingRowReader reader(rows, stored);
    system.read(reader, arguments...);
    changes_->start_saving([&](RowWriter& writer) { system.write_all(writer); }, stored);
  }

  MemoryRows rows;

private:
  std::unique_ptr<ChangeSet> changes_ = std::make_unique<ChangeSet>();
};

}  // namespace millwright
