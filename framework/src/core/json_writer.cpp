#include "core/json_writer.hpp"

#include <algorithm>

#include "core/byte_group.hpp"
#include "core/text.hpp"

namespace millwright {
namespace {

constexpr uint64_t spaces = 0x2020202020202020U;

/// Whether each byte of `group` is printable ASCII, and neither a quote nor a backslash.
bool has_only_plain_bytes(ByteGroup group) {
  return (group.flag_non_ascii() | group.flag_below(' ') | group.flag_equal('\x7f') | group.flag_equal('"') |
          group.flag_equal('\\')) == 0;
}

/// Returns the number of leading bytes of `text` that need no escape.
size_t count_plain_bytes(std::string_view text) {
  size_t count = 0;
  while (count + ByteGroup::size <= text.size() && has_only_plain_bytes(ByteGroup(text.data() + count)))
    count += ByteGroup::size;
  while (count < text.size() &&
         has_only_plain_bytes(ByteGroup(spaces << 8U | static_cast<uint8_t>(text[count]))))
    ++count;
  return count;
}

template <class Word>
Word copy_word(const char* source, char* target) {
  Word word = 0;
  std::memcpy(&word, source, sizeof(word));
  std::memcpy(target, &word, sizeof(word));
  return word;
}

/// Returns whether `text` needs no escape. The last word overlaps the one before it.
bool copy_plain_text(std::string_view text, char* target) {
  const char* source = text.data();
  const size_t size = text.size();
  if (size >= 8) {
    for (size_t offset = 0; offset + 8 < size; offset += 8) {
      if (!has_only_plain_bytes(ByteGroup(copy_word<uint64_t>(source + offset, target + offset))))
        return false;
    }
    return has_only_plain_bytes(ByteGroup(copy_word<uint64_t>(source + size - 8, target + size - 8)));
  }
  if (size >= 4) {
    return has_only_plain_bytes(ByteGroup(uint64_t{copy_word<uint32_t>(source, target)} << 32U |
                                          copy_word<uint32_t>(source + size - 4, target + size - 4)));
  }
  uint64_t word = spaces;
  for (size_t index = 0; index < size; ++index)
    word = word << 8U | copy_word<uint8_t>(source + index, target + index);
  return has_only_plain_bytes(ByteGroup(word));
}

}  // namespace

[[gnu::noinline]] void JsonWriter::flush() {
  output_.append(buffer_.data(), end_ - buffer_.data());
  end_ = buffer_.data();
}

void JsonWriter::write_raw_text(std::string_view text) {
  if (text.size() > buffer_size) {
    flush();
    output_ += text;
  } else {
    text.copy(reserve_bytes(text.size()), text.size());
  }
}

// RapidJSON's writer copies invalid UTF-8 or aborts midway, but a reply must always be a complete, valid
// line.
[[gnu::noinline]] void JsonWriter::write_escaped_string(std::string_view text) {
  write_raw('"');
  while (true) {
    const size_t plain_count = count_plain_bytes(text);
    write_raw_text(text.substr(0, plain_count));
    text.remove_prefix(plain_count);
    if (text.empty()) break;
    const size_t length = decode_character(text).length;
    if (text[0] == '"' || text[0] == '\\') {
      write_raw('\\');
      write_raw(text[0]);
    } else if (text[0] == '\n') {
      write_raw("\\n");
    } else {
      write_raw_text(length == 0 ? "\uFFFD" : escape_control_characters(text.substr(0, length)));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  write_raw('"');
}

[[gnu::flatten]] bool JsonWriter::try_write_plain_string(std::string_view text) {
  if (text.size() + 2 > buffer_size) return false;
  char* start = reserve_bytes(text.size() + 2);
  start[0] = start[text.size() + 1] = '"';
  if (copy_plain_text(text, start + 1)) return true;
  end_ = start;
  return false;
}

void JsonWriter::write_string(std::string_view text) {
  if (!try_write_plain_string(text)) write_escaped_string(text);
}

void JsonWriter::write_members(const Object& object) {
  for (const Member& member : object.members) {
    if (&member != object.members.data()) write_raw(',');
    write_string(member.key);
    write_raw(':');
    write_value(member.value);
  }
}

void JsonWriter::write_value(const Value& value) {
  if (const auto* number = value.get<int64_t>()) {
    write_integer(*number);
  } else if (const auto* text = value.get<std::string>()) {
    write_string(*text);
  } else if (const auto* object = value.get<Object>()) {
    write_raw('{');
    write_members(*object);
    write_raw('}');
  } else if (const auto* items = value.get<Array>()) {
    write_raw('[');
    for (const Value& item : *items) {
      if (&item != items->data()) write_raw(',');
      write_value(item);
    }
    write_raw(']');
  } else if (const auto* flag = value.get<bool>()) {
    write_raw_text(*flag ? "true" : "false");
  } else if (const auto* decimal = value.get<Number>()) {
    write_raw_text(decimal->text);
  } else {
    write_raw("null");
  }
}

}  // namespace millwright
