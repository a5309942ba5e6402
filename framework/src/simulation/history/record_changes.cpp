#include "simulation/history/record_changes.hpp"

#include <algorithm>
#include <array>
#include <cassert>

#include "core/text.hpp"

namespace millwright::history {

/// How the rows of one table become records.
struct TableMapping {
  std::string_view table;
  RecordKind kind;
  /// The number of positions with which a row starts.
  size_t position_count;
  std::array<std::string_view, 3> key_columns;
  std::array<std::string_view, 4> value_columns;
  /// For a quantity that changes steadily, the columns of its amount at tick `since` and of its rate. Its
  /// current amount follows the other values.
  std::string_view base_column;
  std::string_view rate_column;
};

namespace {

constexpr std::array<std::string_view, 3> job_owner_columns{"scope", "machine", "master"};
constexpr auto table_mappings = std::to_array<TableMapping>({
    {"stores", RecordKind::stack, 1, {"store", "resource"}, {}, "amount", "rate"},
    {"jobs", RecordKind::job, 1, job_owner_columns, {"recipe", "batch"}, "done", "rate"},
    {"job_inputs", RecordKind::job, 1, job_owner_columns},
    {"generator_remainders", RecordKind::remainder, 1, {}, {"energy"}},
    {"power_cells", RecordKind::charge, 1, {"node"}, {}, "stored", "rate_mw"},
    {"power_nodes", RecordKind::node_settings, 1, {"node"}, {"watts_mw", "priority"}},
    {"power_loads", RecordKind::load, 1, {}, {"mode", "idle_mw", "active_mw"}},
    {"power_switches", RecordKind::power_switch, 1, {}, {"is_on"}},
    {"signal_states", RecordKind::lever, 1, {"type"}, {"is_on", "started", "flips_due"}},
    {"pipes", RecordKind::pipe, 1, {}, {"accepts", "priority"}},
    {"machine_locks", RecordKind::lock, 1, job_owner_columns, {"recipe"}},
    {"power_areas", RecordKind::area, 0, {"name"}},
    {"power_channels", RecordKind::area, 0, {"area"}, {"channel", "mode"}},
    {"power_links", RecordKind::power_link, 2, {"node1", "node2"}, {"limit_mw", "one_way"}},
    {"signal_links", RecordKind::signal_link, 2},
    {"store_links", RecordKind::store_link, 2, {"resource", "from_store", "to_store"}, {"amount", "ticks"}},
    {"assemblies", RecordKind::assembly, 0, {"id"}, {"definition", "state", "custom_state", "formed_by"}},
    {"assembly_members", RecordKind::assembly_member, 0, {"instance"}, {"assembly", "role"}},
    {"assembly_children", RecordKind::assembly_child, 0, {"child"}, {"assembly", "role"}},
    {"recipe_rolls", RecordKind::roll_count, 0, {"recipe"}, {"items"}},
});

/// Returns the indexes of `columns` in the rows of `table`. It skips empty names.
ColumnIndexes find_columns(const Table& table, std::span<const std::string_view> columns) {
  std::vector<std::string_view> names = split(table.key, ',');
  std::ranges::copy(split(table.columns, ','), std::back_inserter(names));
  ColumnIndexes indexes;
  for (const std::string_view column : columns) {
    if (column.empty()) continue;
    indexes.push_back(
        std::ranges::find_if(names, [&](std::string_view name) { return trim(name) == column; }) -
        names.begin());
    assert(indexes.back() < names.size());
  }
  return indexes;
}

/// The cells of a row that a system has written.
class UnpackedRow {
public:
  explicit UnpackedRow(std::string_view bytes) : cells_(Row::unpack(bytes)) {}

  const Cell& get_cell(size_t index) const { return cells_.at(index); }
  int64_t get_integer(size_t index) const { return std::get<int64_t>(get_cell(index)); }
  Pos get_pos(size_t first_index) const {
    const auto get_coordinate = [&](size_t axis) {
      return static_cast<int32_t>(get_integer(first_index + axis));
    };
    return {get_coordinate(0), get_coordinate(1), get_coordinate(2)};
  }
  Row select_cells(const ColumnIndexes& indexes) const {
    Row row;
    for (const size_t index : indexes) std::visit([&](auto value) { row.add(value); }, get_cell(index));
    return row;
  }

private:
  Cells cells_;
};

RecordKind get_record_kind(const TableLayout& layout, const UnpackedRow& row) {
  if (layout.mapping->kind != RecordKind::lever) return layout.mapping->kind;
  const auto type = std::get<std::string_view>(row.get_cell(layout.key_indexes[0]));
  return type == "switch" || type == "sticky_button" ? RecordKind::lever : RecordKind::signal_output;
}

/// Power that is only queued is no setting.
bool is_reversible(const TableLayout& layout, const UnpackedRow& row) {
  return layout.mapping->kind != RecordKind::node_settings ||
         std::ranges::any_of(layout.value_indexes,
                             [&](size_t index) { return row.get_cell(index).index() != 0; });
}

/// Pairs the old and new rows of one record of the change set.
class RecordPairs {
public:
  static constexpr size_t old_side = 0;
  static constexpr size_t new_side = 1;

  RecordPairs(TableLayouts& layouts, RecordOutput& output) : layouts_(layouts), output_(output) {}

  void add_rows(const RowBatch& rows, size_t side) {
    for (size_t index = 0; index < rows.size(); ++index) {
      const TableLayout& layout = layouts_.get_layout(*rows[index].table);
      if (layout.mapping != nullptr) add_row(layout, rows[index], side);
    }
  }

  void write_changed_pairs() {
    for (const Pair& pair : pairs_) {
      if (pair.values[old_side] != pair.values[new_side] ||
          pair.job_inputs[old_side] != pair.job_inputs[new_side])
        write_pair(pair);
    }
  }

private:
  struct Pair {
    RecordKind kind;
    Pos pos;
    Pos other_pos;
    std::string key;
    std::array<std::optional<std::string>, 2> values;
    /// Follows each value, but is not compared: a job whose rate has changed is still the same job.
    std::array<std::string, 2> job_rows;
    /// Is only compared: a job that restarts may take other members of a tag.
    std::array<std::string, 2> job_inputs;
  };

  void add_row(const TableLayout& layout, const RowBatch::Operation& operation, size_t side) {
    const TableMapping& mapping = *layout.mapping;
    const UnpackedRow row(operation.bytes);
    if (!is_reversible(layout, row)) return;
    Pair& pair =
        find_or_add_pair(get_record_kind(layout, row), row.select_cells(layout.key_indexes).get_bytes());
    if (mapping.position_count > 0) {
      pair.pos = row.get_pos(0);
      pair.other_pos = row.get_pos(3 * (mapping.position_count - 1));
    } else if (mapping.table == "power_areas" && !pair.values[old_side]) {
      pair.pos = row.get_pos(1);
      pair.other_pos = row.get_pos(4);
    }
    Row value = row.select_cells(layout.value_indexes);
    if (const ColumnIndexes& quantity = layout.quantity_indexes; !quantity.empty()) {
      const Int128 change =
          Int128{row.get_integer(quantity[1])} * (output_.tick - row.get_integer(quantity[2]));
      const auto amount = static_cast<int64_t>(row.get_integer(quantity[0]) + change);
      if (amount == 0 && mapping.kind != RecordKind::job) return;
      value.add(amount);
    }
    if (!pair.values[side]) pair.values[side].emplace();
    *pair.values[side] += value.get_bytes();
    if (mapping.table == "job_inputs") pair.job_inputs[side] += operation.bytes;
    if (mapping.kind == RecordKind::job)
      pair.job_rows[side] += Row::from_values(mapping.table, Blob{operation.bytes}).get_bytes();
  }

  /// All rows of a record have the same positions.
  Pair& find_or_add_pair(RecordKind kind, std::string_view key) {
    const auto found =
        std::ranges::find_if(pairs_, [&](const Pair& pair) { return pair.kind == kind && pair.key == key; });
    return found != pairs_.end() ? *found : pairs_.emplace_back(Pair{.kind = kind, .key = std::string(key)});
  }

  void write_pair(const Pair& pair) {
    ByteWriter& writer = output_.writer;
    writer.write_count(static_cast<uint64_t>(pair.kind));
    writer.write_pos(pair.pos);
    writer.write_pos(pair.other_pos);
    writer.write_text(pair.key);
    for (const size_t side : {old_side, new_side}) {
      writer.write_count(pair.values[side] ? 1 : 0);
      if (pair.values[side]) writer.write_text(*pair.values[side] + pair.job_rows[side]);
    }
    if (pair.kind < RecordKind::assembly) {
      output_.bounds.add_box(Box::from_corners(pair.pos, pair.other_pos));
    } else if (pair.kind < RecordKind::roll_count && pair.values[new_side]) {
      const std::string& cells = pair.kind == RecordKind::assembly ? pair.key : *pair.values[new_side];
      output_.modified_assemblies.push_back(RecordCells(cells).get_integer(0));
    }
  }

  TableLayouts& layouts_;
  RecordOutput& output_;
  SmallVector<Pair, 2> pairs_;
};

}  // namespace

const TableLayout& TableLayouts::get_layout(const Table& table) {
  if (const TableLayout* layout = find_or_null(layouts_, &table)) return *layout;
  TableLayout layout;
  if (const auto mapping = std::ranges::find(table_mappings, table.name, &TableMapping::table);
      mapping != table_mappings.end()) {
    layout = {&*mapping, find_columns(table, mapping->key_columns),
              find_columns(table, mapping->value_columns)};
    if (!mapping->base_column.empty())
      layout.quantity_indexes = find_columns(
          table, std::array{mapping->base_column, mapping->rate_column, std::string_view("since")});
  }
  return layouts_[&table] = std::move(layout);
}

void write_record_changes(const ChangeSet& changes, Epoch since, TableLayouts& layouts,
                          RecordOutput& output) {
  changes.for_each_changed_record(since, [&](const RowBatch& old_rows, const RowBatch& new_rows) {
    RecordPairs pairs(layouts, output);
    pairs.add_rows(old_rows, RecordPairs::old_side);
    pairs.add_rows(new_rows, RecordPairs::new_side);
    pairs.write_changed_pairs();
  });
}

std::vector<RecordChange> read_record_changes(const Entry& entry) {
  std::vector<RecordChange> changes;
  ByteReader reader(entry.records);
  const auto read_value = [&] {
    return reader.read_count(1) != 0 ? std::optional(RecordCells(reader.read_text())) : std::nullopt;
  };
  while (!reader.empty()) {
    const auto kind =
        static_cast<RecordKind>(reader.read_count(static_cast<uint64_t>(RecordKind::signal_output)));
    changes.push_back({kind, reader.read_pos(), reader.read_pos(), RecordCells(reader.read_text()),
                       read_value(), read_value()});
  }
  return changes;
}

}  // namespace millwright::history
