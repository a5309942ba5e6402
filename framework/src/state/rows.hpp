#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include "core/containers.hpp"
#include "core/id.hpp"
#include "millwright/geometry.hpp"

// Systems serialize their persistent state as table rows. Saving, loading and the digest all use these rows,
// so a system needs no SQL and the digest covers everything that is saved.

namespace millwright {

/// When the SQL table receives a change. The change is durable at the commit either way.
enum class TableUpdate : uint8_t {
  /// For structure, which outside readers find current at every reply.
  at_commit,
  /// For what ticks rewrite. Until the next checkpoint, the change is only in the redo log.
  at_checkpoint
};

/// A table of the save, as created by a migration. `key` and `columns` are comma-separated column names.
/// Tables are compared by address.
struct Table {
  std::string_view name;
  std::string_view key;
  std::string_view columns;
  TableUpdate update = TableUpdate::at_commit;
  bool is_in_digest = true;

  // Derived from the fields above.
  size_t key_cell_count = std::ranges::count(key, ',') + 1;
  uint64_t hash_seed = std::accumulate(name.begin(), name.end(), uint64_t{0},
                                       [](uint64_t seed, char byte) { return seed * 131 + byte; });
};

struct Blob {
  std::string_view bytes;
  friend auto operator<=>(Blob, Blob) = default;
};

/// Text and blob cells are non-owning views.
using Cell = std::variant<std::monostate, int64_t, std::string_view, Blob>;
using Cells = SmallVector<Cell, 24>;

/// The cells of one row, key columns first. A Pos occupies three cells.
///
/// A packed cell is a type byte (0 null, 1 integer, 2 text, 3 blob), then for an integer its zigzag value in
/// LEB128, or for text and blobs the length in LEB128 and the bytes. The digest and the save depend on this
/// format.
class Row {
public:
  template <class... Values>
  static Row from_values(const Values&... values) {
    Row row;
    (row.add(values), ...);
    return row;
  }
  static Row from_cells(std::span<const Cell> cells);
  /// Decodes a result of get_bytes(). Throws CorruptSave for other input.
  static Cells unpack(std::string_view bytes);

  void add(std::integral auto number) { add_integer(static_cast<int64_t>(number)); }
  void add(NamedEnum auto value) { add(get_enum_name(value)); }
  void add(std::string_view text);
  void add(const Id& id);
  void add(Pos pos);
  void add(Blob blob);
  void add(std::monostate null);
  template <class T>
  void add(const std::optional<T>& value) {
    if (!value) return add(std::monostate());
    add(*value);
  }

  /// Returns the packed cells, which are equal only for equal rows.
  std::string_view get_bytes() const { return {buffer_.data(), size_}; }

private:
  static constexpr size_t inline_size = 400;

  void add_integer(int64_t number);
  void add_cell(char type, uint64_t number, std::string_view payload);

  /// The first `size_` bytes are in use.
  SmallVector<char, inline_size> buffer_{inline_size, boost::container::default_init};
  size_t size_ = 0;
};

/// The prefix of the packed row `row_bytes` that holds the key of `table`.
std::string_view get_key_bytes(const Table& table, std::string_view row_bytes);

/// Thrown while loading a save that contains invalid data.
struct CorruptSave : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads the cells of each row of a table sequentially. Throws CorruptSave if a cell has an unexpected type.
class RowCursor {
public:
  explicit RowCursor(const Table& table) : table_(table) {}
  /// Moves to the first cell of `row`, which must remain valid until the next call.
  RowCursor& start_row(std::span<const Cell> row);

  std::span<const Cell> get_cells() const { return row_; }

  int64_t read_integer(int64_t min = INT64_MIN, int64_t max = INT64_MAX);
  std::string read_text();
  /// The result is valid until the next row.
  std::string_view read_blob();
  Id read_id();
  /// Reads a position and checks that it is within the world bounds.
  Pos read_pos();
  template <NamedEnum Enum>
  Enum read_enum() {
    const auto value = parse_enum<Enum>(read_text());
    if (!value) throw_corrupt_save();
    return *value;
  }
  /// Skips the next cell if it is null, and returns whether it did.
  bool skip_null();
  /// Throws CorruptSave, naming the table and the last column read.
  [[noreturn]] void throw_corrupt_save() const;

private:
  template <class T>
  T read_cell();

  const Table& table_;
  std::span<const Cell> row_;
  size_t next_column_ = 0;
  /// Interns ids, so that equal ids share one string.
  StringMap<Id> interned_ids_;
};

/// Receives row changes in the order in which they must be applied. Tables must outlive the writer.
class RowWriter {
public:
  virtual ~RowWriter() = default;
  /// Inserts `row`, or replaces the row that has the same key.
  virtual void put(const Table& table, const Row& row) = 0;
  /// Erases the rows whose key starts with the cells of `key`.
  virtual void erase(const Table& table, const Row& key) = 0;
};

class RowReader {
public:
  virtual ~RowReader() = default;
  /// Calls `visit` for each row of `table`, in key order.
  virtual void for_each_row(const Table& table, const std::function<void(RowCursor&)>& visit) = 0;
};

/// Monotonic counters, such as a system's next id.
inline constexpr Table counters_table{"counters", "name", "value"};

}  // namespace millwright
