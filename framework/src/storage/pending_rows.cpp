#include "storage/pending_rows.hpp"

#include <bit>
#include <utility>

namespace millwright {
namespace {

/// A byte that orders by sign and length, then the significant bytes from the highest.
void append_sortable_integer(std::string& output, int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  const int byte_count = (71 - std::countl_zero(number < 0 ? ~bits : bits)) / 8;
  output += static_cast<char>(number < 0 ? 9 - byte_count : 10 + byte_count);
  for (int index = byte_count - 1; index >= 0; --index) output += static_cast<char>(bits >> (8 * index));
}

/// Zero bytes are escaped, so that the terminator sorts before any continuation.
void append_sortable_bytes(std::string& output, char type, std::string_view bytes) {
  output += type;
  for (const char byte : bytes) {
    output += byte;
    if (byte == '\0') output += '\1';
  }
  output.append(2, '\0');
}

void append_sortable_cell(std::string& output, const Cell& cell) {
  if (const auto* number = std::get_if<int64_t>(&cell)) return append_sortable_integer(output, *number);
  if (const auto* text = std::get_if<std::string_view>(&cell))
    return append_sortable_bytes(output, 't', *text);
  if (const auto* blob = std::get_if<Blob>(&cell)) return append_sortable_bytes(output, 'u', blob->bytes);
  output += '\0';
}

}  // namespace

void PendingRows::add_operation(const RowBatch::Operation& operation) {
  const auto& [table, bytes, is_erase] = operation;
  if (!contains(tables_, table)) tables_.push_back(table);
  sort_key_.assign(1, static_cast<char>(std::ranges::find(tables_, table) - tables_.begin()));
  const Cells key = Row::unpack(get_key_bytes(*table, bytes));
  for (const Cell& cell : key) append_sortable_cell(sort_key_, cell);

  const auto entry = operations_.try_emplace(sort_key_).first;
  entry->second.table = table;
  entry->second.bytes = bytes;
  entry->second.is_erase = is_erase;
  if (key.size() == table->key_cell_count) return;
  // An erase by prefix supersedes the operations under it, and sorts before those that are added later.
  for (auto next = std::next(entry); next != operations_.end() && next->first.starts_with(sort_key_);)
    next = operations_.erase(next);
}

PendingRows::OperationMap PendingRows::take_operations() {
  return std::exchange(operations_, {});
}

}  // namespace millwright
