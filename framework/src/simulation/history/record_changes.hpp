#pragma once

#include <optional>
#include <vector>

#include "simulation/history/entry.hpp"
#include "state/change_set.hpp"

// Entry::records holds the changes of saved rows that an undo can reverse. Their values do not depend on the
// tick.

namespace millwright::history {

/// Each comment gives the cells of the key, and then those of a value. The numbers are saved.
enum class RecordKind : uint8_t {
  stack,          ///< store, resource; amount
  job,            ///< scope, machine, master; recipe, batch, work done, then a table name and a row, repeated
  remainder,      ///< none; the energy that a generator has yet to deliver
  charge,         ///< node; energy
  node_settings,  ///< node; watts, priority
  load,           ///< none; mode, idle watts, active watts
  power_switch,   ///< none; is_on
  lever,          ///< type; is_on, start tick, ticks of flips
  pipe,           ///< none; accepts, priority
  lock,           ///< scope, machine, master; recipe
  area,           ///< name; a channel and its mode, repeated. The positions are its corners
  power_link,     ///< both nodes; limit, one_way
  signal_link,    ///< none; none
  store_link,     ///< filter, both stores; amount, ticks
  // These have no position.
  assembly,         ///< id; definition, state, custom state, formed_by
  assembly_member,  ///< instance; assembly, role
  assembly_child,   ///< child; assembly, role
  roll_count,       ///< recipe; the number of items that it has finished
  /// It has a position, but follows from other changes, so it is in no bounds and causes no conflict.
  signal_output  ///< type; as a lever
};

/// The cells of a key or a value. Each getter throws CorruptSave if the cell is missing or has another type.
class RecordCells {
public:
  explicit RecordCells(std::string_view bytes) : cells_(Row::unpack(bytes)) {}

  size_t size() const { return cells_.size(); }
  int64_t get_integer(size_t index) const { return get_cell<int64_t>(index); }
  /// Returns nothing for a null.
  std::optional<int64_t> find_integer(size_t index) const {
    return index < size() && cells_[index].index() == 0 ? std::nullopt : std::optional(get_integer(index));
  }
  std::string_view get_text(size_t index) const { return get_cell<std::string_view>(index); }
  std::string_view get_blob(size_t index) const { return get_cell<Blob>(index).bytes; }
  Id get_id(size_t index) const { return get_text(index).empty() ? Id() : Id(std::string(get_text(index))); }
  template <NamedEnum Enum>
  Enum get_enum(size_t index) const {
    const auto value = parse_enum<Enum>(get_text(index));
    if (!value) throw_corrupt_entry();
    return *value;
  }

private:
  template <class T>
  T get_cell(size_t index) const {
    if (index >= size() || !std::holds_alternative<T>(cells_[index])) throw_corrupt_entry();
    return std::get<T>(cells_[index]);
  }

  Cells cells_;
};

struct RecordChange {
  RecordKind kind;
  Pos pos;
  /// The other end of a link or corner of an area, and otherwise `pos`.
  Pos other_pos;
  RecordCells key;
  /// Unset if there was or is no such record.
  std::optional<RecordCells> before;
  std::optional<RecordCells> after;

  /// For a record whose value is one amount.
  int64_t get_increase() const {
    return (after ? after->get_integer(0) : 0) - (before ? before->get_integer(0) : 0);
  }
};

struct TableMapping;
using ColumnIndexes = SmallVector<size_t, 4>;

/// Where the rows of one table have the cells of a record.
struct TableLayout {
  /// Null if the table is not recorded.
  const TableMapping* mapping = nullptr;
  ColumnIndexes key_indexes;
  ColumnIndexes value_indexes;
  /// For a quantity that changes steadily: its base amount, its rate and the tick of the base.
  ColumnIndexes quantity_indexes;
};

/// Looks up the columns of each table once.
class TableLayouts {
public:
  /// The result is valid until the next call.
  const TableLayout& get_layout(const Table& table);

private:
  HashMap<const Table*, TableLayout> layouts_;
};

/// Where write_record_changes puts its results.
struct RecordOutput {
  ByteWriter& writer;
  int64_t tick;
  BoundsBuilder& bounds;
  /// The assemblies that have a new or changed row, or a new member.
  std::vector<int64_t> modified_assemblies;
};

/// Writes the records that have changed since `since`.
void write_record_changes(const ChangeSet& changes, Epoch since, TableLayouts& layouts, RecordOutput& output);
std::vector<RecordChange> read_record_changes(const Entry& entry);

}  // namespace millwright::history
