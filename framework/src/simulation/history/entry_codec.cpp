#include "simulation/history/entry_codec.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace millwright::history {
namespace {

// The flags at the start of an entry.
constexpr uint64_t has_max_flag = 1;
constexpr uint64_t has_single_block_flag = 2;
constexpr uint64_t has_command_suffix_flag = 4;
constexpr uint64_t has_lists_flag = 8;
constexpr uint64_t all_entry_flags = 15;

/// A shared text starts with a tag: twice its length if its bytes follow, or 1 plus twice the offset of such
/// a tag. Returns the text whose tag is at `offset`, unless that is a reference or out of range.
std::optional<std::string_view> find_literal_text(std::string_view page_bytes, uint64_t offset) {
  if (offset >= page_bytes.size()) return std::nullopt;
  page_bytes.remove_prefix(offset);
  const std::optional<uint64_t> tag = take_varint(page_bytes);
  if (!tag || *tag % 2 != 0 || *tag / 2 > page_bytes.size()) return std::nullopt;
  return page_bytes.substr(0, *tag / 2);
}

std::string_view read_shared_text(ByteReader& reader, std::string_view page_bytes) {
  const uint64_t tag = reader.read_count();
  if (tag % 2 == 0) return reader.read_bytes(tag / 2);
  const std::optional<std::string_view> text = find_literal_text(page_bytes, tag / 2);
  if (!text) throw_corrupt_entry();
  return *text;
}

/// Modulo 2^64, so that no saved value overflows.
uint64_t subtract_base(int64_t value, int64_t base) {
  return static_cast<uint64_t>(value) - static_cast<uint64_t>(base);
}

int64_t add_base(uint64_t difference, int64_t base) {
  return static_cast<int64_t>(difference + static_cast<uint64_t>(base));
}

}  // namespace

void EntryEncoder::write_shared_text(std::string_view text, std::string_view page_bytes) {
  if (text.empty()) return writer_.write_count(0);
  uint32_t& offset = text_offsets_[XXH3_64bits(text.data(), text.size()) % text_offsets_.size()];
  if (find_literal_text(page_bytes, offset) == text) return writer_.write_count(uint64_t{offset} * 2 + 1);
  offset = static_cast<uint32_t>(page_bytes.size() + writer_.get_bytes().size());
  writer_.write_count(text.size() * 2);
  writer_.write_bytes(text);
}

[[gnu::flatten]] std::string_view EntryEncoder::encode_entry(const Entry& entry, const PageContext& page) {
  const bool has_max = entry.bounds.min != entry.bounds.max;
  const bool has_lists = entry.undone_ids.size() + entry.dropped.size() + entry.blocks.size() +
                             entry.records.size() + entry.structures.size() >
                         0;
  const uint64_t flags = (has_max ? has_max_flag : 0) | (entry.single_block ? has_single_block_flag : 0) |
                         (entry.command.suffix ? has_command_suffix_flag : 0) |
                         (has_lists ? has_lists_flag : 0);
  writer_.clear();
  writer_.write_counts(flags, subtract_base(entry.time, page.base_time),
                       subtract_base(entry.tick, page.base_tick));
  writer_.write_pos(entry.bounds.min);
  if (has_max) writer_.write_pos(entry.bounds.max);
  write_shared_text(entry.actor, page.bytes);
  write_shared_text(entry.command.prefix, page.bytes);
  if (entry.command.suffix) write_shared_text(*entry.command.suffix, page.bytes);
  if (entry.single_block) {
    if (has_max) writer_.write_pos(entry.single_block->pos);
    write_shared_text(entry.single_block->before, page.bytes);
    write_shared_text(entry.single_block->after, page.bytes);
  } else {
    writer_.write_count(entry.changed_block_count);
  }
  if (has_lists)
    writer_.write_texts(entry.undone_ids, entry.dropped, entry.blocks, entry.records, entry.structures);
  return writer_.get_bytes();
}

Entry decode_entry(ByteReader& reader, const PageContext& page) {
  const uint64_t flags = reader.read_count(all_entry_flags);
  const bool has_max = (flags & has_max_flag) != 0;
  Entry entry{add_base(reader.read_count(), page.base_time), add_base(reader.read_count(), page.base_tick),
              Box::from_pos(reader.read_pos())};
  if (has_max) entry.bounds.max = reader.read_pos();
  if (entry.bounds.empty()) throw_corrupt_entry();
  entry.actor = read_shared_text(reader, page.bytes);
  entry.command.prefix = read_shared_text(reader, page.bytes);
  if ((flags & has_command_suffix_flag) != 0) entry.command.suffix = read_shared_text(reader, page.bytes);
  if ((flags & has_single_block_flag) != 0) {
    entry.single_block = {has_max ? reader.read_pos() : entry.bounds.min,
                          read_shared_text(reader, page.bytes), read_shared_text(reader, page.bytes)};
  }
  entry.changed_block_count = entry.single_block ? 1 : reader.read_count();
  if ((flags & has_lists_flag) == 0) return entry;
  for (std::string_view* list :
       {&entry.undone_ids, &entry.dropped, &entry.blocks, &entry.records, &entry.structures})
    *list = reader.read_text();
  return entry;
}

}  // namespace millwright::history
