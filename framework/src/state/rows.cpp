#include "state/rows.hpp"

#include <cstring>

#include <fmt/core.h>

#include "core/varint.hpp"

namespace millwright {
namespace {

enum CellType : char { null_cell, integer_cell, text_cell, blob_cell };

[[noreturn]] void throw_malformed_row() {
  throw CorruptSave("a packed row cannot be decoded");
}

/// Removes the first cell from `bytes`, which is not empty.
Cell take_cell(std::string_view& bytes) {
  const char type = bytes.front();
  bytes.remove_prefix(1);
  if (type == null_cell) return {};
  const std::optional<uint64_t> number = take_varint(bytes);
  if (!number) throw_malformed_row();
  if (type == integer_cell) return decode_zigzag(*number);
  if ((type != text_cell && type != blob_cell) || *number > bytes.size()) throw_malformed_row();
  const std::string_view payload = bytes.substr(0, *number);
  bytes.remove_prefix(*number);
  return type == text_cell ? Cell(payload) : Cell(Blob{payload});
}

}  // namespace

Row Row::from_cells(std::span<const Cell> cells) {
  Row row;
  for (const Cell& cell : cells) std::visit([&](auto value) { row.add(value); }, cell);
  return row;
}

Cells Row::unpack(std::string_view bytes) {
  Cells cells;
  while (!bytes.empty()) cells.push_back(take_cell(bytes));
  return cells;
}

inline void Row::add_cell(char type, uint64_t number, std::string_view payload) {
  const size_t max_size = size_ + 1 + max_varint_size + payload.size();
  if (max_size > buffer_.size()) buffer_.resize(max_size + inline_size, boost::container::default_init);
  char* end = buffer_.data() + size_;
  *end++ = type;
  if (type != null_cell) end = write_varint(end, number);
  if (!payload.empty()) std::memcpy(end, payload.data(), payload.size());
  size_ = end + payload.size() - buffer_.data();
}

void Row::add_integer(int64_t number) {
  add_cell(integer_cell, encode_zigzag(number), {});
}

void Row::add(std::string_view text) {
  add_cell(text_cell, text.size(), text);
}

void Row::add(const Id& id) {
  add(id.get_text());
}

void Row::add(Pos pos) {
  for (const int32_t coordinate : {pos.x, pos.y, pos.z}) add_integer(coordinate);
}

void Row::add(Blob blob) {
  add_cell(blob_cell, blob.bytes.size(), blob.bytes);
}

void Row::add(std::monostate /*null*/) {
  add_cell(null_cell, 0, {});
}

std::string_view get_key_bytes(const Table& table, std::string_view row_bytes) {
  std::string_view remaining = row_bytes;
  for (size_t index = 0; index < table.key_cell_count && !remaining.empty(); ++index) take_cell(remaining);
  return row_bytes.substr(0, row_bytes.size() - remaining.size());
}

RowCursor& RowCursor::start_row(std::span<const Cell> row) {
  row_ = row;
  next_column_ = 0;
  return *this;
}

template <class T>
T RowCursor::read_cell() {
  const T* cell = std::get_if<T>(&row_[next_column_++]);
  if (cell == nullptr) throw_corrupt_save();
  return *cell;
}

int64_t RowCursor::read_integer(int64_t min, int64_t max) {
  const int64_t number = read_cell<int64_t>();
  if (number < min || number > max) throw_corrupt_save();
  return number;
}

std::string RowCursor::read_text() {
  return std::string(read_cell<std::string_view>());
}

std::string_view RowCursor::read_blob() {
  return read_cell<Blob>().bytes;
}

Id RowCursor::read_id() {
  const auto text = read_cell<std::string_view>();
  if (const Id* interned = find_or_null(interned_ids_, text)) return *interned;
  return interned_ids_[std::string(text)] = Id(std::string(text));
}

Pos RowCursor::read_pos() {
  const auto read_coordinate = [&](int32_t Pos::*axis) {
    return static_cast<int32_t>(read_integer(world_bounds.min.*axis, world_bounds.max.*axis));
  };
  return {read_coordinate(&Pos::x), read_coordinate(&Pos::y), read_coordinate(&Pos::z)};
}

bool RowCursor::skip_null() {
  const bool is_null = row_[next_column_].index() == 0;
  if (is_null) ++next_column_;
  return is_null;
}

void RowCursor::throw_corrupt_save() const {
  const std::string columns = fmt::format("{},{}", table_.key, table_.columns);
  throw CorruptSave(fmt::format("a row of table {} has an impossible {}", table_.name,
                                trim(split(columns, ',').at(next_column_ - 1))));
}

}  // namespace millwright
