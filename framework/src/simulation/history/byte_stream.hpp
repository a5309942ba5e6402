#pragma once

#include <algorithm>
#include <concepts>
#include <string_view>
#include <vector>

#include "core/varint.hpp"
#include "state/rows.hpp"

namespace millwright::history {

/// Encodes numbers as LEB128, and text as its length and its bytes. It keeps its memory between uses.
class ByteWriter {
public:
  void write_count(uint64_t count) { write_counts(count); }
  void write_counts(std::unsigned_integral auto... counts) {
    char* end = reserve(sizeof...(counts) * max_varint_size);
    ((end = write_varint(end, counts)), ...);
    size_ = end - buffer_.data();
  }
  void write_integer(int64_t number) { write_count(encode_zigzag(number)); }
  void write_pos(Pos pos) { write_counts(encode_zigzag(pos.x), encode_zigzag(pos.y), encode_zigzag(pos.z)); }
  void write_bytes(std::string_view bytes) {
    std::copy(bytes.begin(), bytes.end(), reserve(bytes.size()));
    size_ += bytes.size();
  }
  void write_text(std::string_view text) { write_texts(text); }
  void write_texts(std::same_as<std::string_view> auto... texts) {
    char* end = reserve(((max_varint_size + texts.size()) + ...));
    ((end = std::copy(texts.begin(), texts.end(), write_varint(end, texts.size()))), ...);
    size_ = end - buffer_.data();
  }

  std::string_view get_bytes() const { return {buffer_.data(), size_}; }
  void clear() {
    size_ = 0;
    if (buffer_.size() > retained_capacity) buffer_ = std::vector<char>();
  }

private:
  static constexpr size_t retained_capacity = size_t{64} << 10U;

  char* reserve(size_t byte_count) {
    if (size_ + byte_count > buffer_.size()) [[unlikely]]
      grow_buffer(byte_count);
    return buffer_.data() + size_;
  }
  [[gnu::noinline]] void grow_buffer(size_t byte_count) { buffer_.resize(2 * size_ + byte_count); }

  std::vector<char> buffer_;
  size_t size_ = 0;
};

[[noreturn]] inline void throw_corrupt_entry() {
  throw CorruptSave("an entry of table history cannot be decoded");
}

/// Decodes the output of a ByteWriter. Throws CorruptSave for other input.
class ByteReader {
public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  bool empty() const { return bytes_.empty(); }
  size_t size() const { return bytes_.size(); }

  uint64_t read_count(uint64_t max = UINT64_MAX) {
    const std::optional<uint64_t> count = take_varint(bytes_);
    if (!count || *count > max) throw_corrupt_entry();
    return *count;
  }
  int64_t read_integer() { return decode_zigzag(read_count()); }
  /// Checks that the position is within the world bounds.
  Pos read_pos() {
    const auto read_coordinate = [&] { return static_cast<int32_t>(decode_zigzag(read_count(UINT32_MAX))); };
    const Pos pos{read_coordinate(), read_coordinate(), read_coordinate()};
    if (!world_bounds.contains(pos)) throw_corrupt_entry();
    return pos;
  }
  std::string_view read_text() { return read_bytes(read_count()); }
  std::string_view read_bytes(uint64_t length) {
    if (length > bytes_.size()) throw_corrupt_entry();
    const std::string_view text = bytes_.substr(0, length);
    bytes_.remove_prefix(length);
    return text;
  }

private:
  std::string_view bytes_;
};

}  // namespace millwright::history
