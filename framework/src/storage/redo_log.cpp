#include "storage/redo_log.hpp"

#include "core/varint.hpp"
#include "storage/block_checkpoint.hpp"

namespace millwright {
namespace {

constexpr uint64_t max_operations_bytes = uint64_t{1} << 34U;

/// Up to this size, compression would rarely save a page.
constexpr size_t max_uncompressed_bytes = 2048;
/// A small commit with fewer operations has little that repeats, such as the entries of a few history pages.
constexpr size_t min_compressed_operation_count = 16;
/// Up to this size, a commit waits longer for entropy coding than for the pages that it would save.
constexpr size_t max_small_commit_bytes = size_t{64} << 10U;

void append_sized_bytes(std::string& output, std::string_view bytes) {
  append_varint(output, bytes.size());
  output += bytes;
}

/// Removes a length and that many bytes from `input`.
std::string_view take_sized_bytes(std::string_view& input) {
  const std::optional<uint64_t> size = take_varint(input);
  if (!size || *size > input.size()) throw CorruptSave("a row of table redo_log cannot be decoded");
  const std::string_view bytes = input.substr(0, *size);
  input.remove_prefix(*size);
  return bytes;
}

/// Removes the first group from `input`.
void apply_group(std::string_view& input, SqlRows& rows) {
  const std::string_view table_name = take_sized_bytes(input);
  for (std::string_view operations = take_sized_bytes(input); !operations.empty();) {
    const bool is_erase = operations.front() != 0;
    operations.remove_prefix(1);
    if (is_erase) {
      rows.erase_packed_key(table_name, take_sized_bytes(operations));
    } else {
      rows.put_packed_row(table_name, take_sized_bytes(operations));
    }
  }
}

void apply_operations(std::string_view input, Decompressor& decompressor, SqlRows& rows) {
  while (!input.empty()) {
    // A group starts with the name of a table, which is ASCII, so it cannot be mistaken for a frame.
    if (is_compressed_frame(input)) {
      const std::string groups = decompressor.decompress(take_frame(input), max_operations_bytes);
      for (std::string_view remaining = groups; !remaining.empty();) apply_group(remaining, rows);
    } else {
      apply_group(input, rows);
    }
  }
}

}  // namespace

EncodedOperations RedoLogWriter::encode_operations(const RowBatch& batch) {
  // Rows of one table compress better side by side.
  std::vector<std::pair<const Table*, std::string>> groups;
  for (size_t index = 0; index < batch.size(); ++index) {
    const RowBatch::Operation operation = batch[index];
    if (operation.table->update != TableUpdate::at_checkpoint) continue;
    auto group = std::ranges::find(groups, operation.table, [](const auto& entry) { return entry.first; });
    if (group == groups.end()) group = groups.insert(group, {operation.table, {}});
    group->second += static_cast<char>(operation.is_erase);
    append_sized_bytes(group->second, operation.bytes);
  }
  EncodedOperations encoded;
  for (const auto& [table, operations] : groups) {
    encoded.tables.push_back(table);
    append_sized_bytes(encoded.bytes, table->name);
    append_sized_bytes(encoded.bytes, operations);
  }
  encoded.bytes = compress_groups(std::move(encoded.bytes), batch.size());
  return encoded;
}

std::string RedoLogWriter::compress_groups(std::string groups, size_t operation_count) {
  if (groups.size() > max_small_commit_bytes) return compressor_.compress(groups, Compressor::Goal::size);
  if (groups.size() <= max_uncompressed_bytes || operation_count < min_compressed_operation_count)
    return groups;
  return compressor_.compress(groups, Compressor::Goal::speed);
}

bool RedoLogWriter::append_row(SqlRows& rows, int64_t previous_tick, const BlockChanges& blocks,
                               const CommitParts& parts) {
  std::string operations;
  for (const auto& part : parts) {
    for (const Table* table : part->operations->tables) rows.declare_table(*table);
    operations += part->operations->bytes;
  }
  if (operations.empty() && blocks.empty()) return false;
  const std::string edits = blocks.empty() ? "" : block_encoder_.encode(blocks.edits, blocks.names);
  std::vector<Pos> rewritten_keys;
  rewritten_keys.reserve(blocks.sections.size());
  for (const auto& [key, section] : blocks.sections) rewritten_keys.push_back(key);
  rows.append_log_row({previous_tick, blocks.empty() ? Cell() : Blob{edits},
                       Blob{encode_section_keys(rewritten_keys)}, Blob{operations}});
  return true;
}

void replay_redo_log(SqlRows& rows) {
  BlockCheckpoint(INT64_MAX).apply_all_edits(rows);
  Decompressor decompressor;
  rows.get_table(redo_log_name).for_each_row({}, [&](std::span<const Cell> row) {
    apply_operations(get_cell<Blob>(row[4]).bytes, decompressor, rows);
  });
  while (rows.erase_oldest_log_row(INT64_MAX)) continue;
  rows.erase(checkpoint_progress_table, {});
}

int64_t read_saved_tick(SqlRows& rows) {
  int64_t tick = 0;
  rows.get_table(counters_table.name)
      .for_each_row({std::string_view("tick")},
                    [&](std::span<const Cell> row) { tick = get_cell<int64_t>(row[1]); });
  return tick;
}

}  // namespace millwright
