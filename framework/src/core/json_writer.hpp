#pragma once

#include <array>
#include <charconv>
#include <cstring>
#include <string>
#include <string_view>

#include "core/value.hpp"

namespace millwright {

/// Appends JSON text to a string through a buffer on the stack, because appending each token to the string
/// takes several times as long.
class JsonWriter {
public:
  explicit JsonWriter(std::string& output) : output_(output) {}
  JsonWriter(const JsonWriter&) = delete;

  /// Call it after the last token.
  void flush();

  [[gnu::always_inline]] void write_raw(char character) { *reserve_bytes(1) = character; }
  template <size_t size>
  [[gnu::always_inline]] void write_raw(const char (&literal)[size]) {
    static_assert(size <= buffer_size);
    std::memcpy(reserve_bytes(size - 1), literal, size - 1);
  }
  void write_integer(int64_t number) {
    char* start = reserve_bytes(max_integer_length);
    end_ = std::to_chars(start, start + max_integer_length, number).ptr;
  }
  /// Replaces invalid UTF-8 bytes with U+FFFD.
  void write_string(std::string_view text);
  /// Writes the members of `object`, without braces.
  void write_members(const Object& object);
  void write_value(const Value& value);

private:
  static constexpr size_t buffer_size = 1024;
  static constexpr size_t max_integer_length = 20;

  /// Returns where to write the next `length` bytes. Precondition: `length` <= buffer_size.
  [[gnu::always_inline]] char* reserve_bytes(size_t length) {
    if (static_cast<size_t>(buffer_.data() + buffer_size - end_) < length) [[unlikely]]
      flush();
    end_ += length;
    return end_ - length;
  }
  bool try_write_plain_string(std::string_view text);
  void write_escaped_string(std::string_view text);
  void write_raw_text(std::string_view text);

  std::string& output_;
  std::array<char, buffer_size> buffer_;
  char* end_ = buffer_.data();
};

}  // namespace millwright
