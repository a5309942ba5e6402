#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Unsigned LEB128, and the zigzag mapping that gives small negative numbers a short encoding.

namespace millwright {

inline constexpr size_t max_varint_size = 10;

/// `output` must have max_varint_size bytes available. Returns the end of what was written.
inline char* write_varint(char* output, uint64_t number) {
  for (; number >= 0x80; number >>= 7U) *output++ = static_cast<char>(number | 0x80U);
  *output++ = static_cast<char>(number);
  return output;
}

inline void append_varint(std::string& output, uint64_t number) {
  std::array<char, max_varint_size> buffer;
  output.append(buffer.data(), write_varint(buffer.data(), number) - buffer.data());
}

/// Removes a number from the front of `input`. Returns nothing if it is truncated or too long.
inline std::optional<uint64_t> take_varint(std::string_view& input) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !input.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(input.front());
    input.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

constexpr uint64_t encode_zigzag(int64_t number) {
  return static_cast<uint64_t>(number) << 1U ^ static_cast<uint64_t>(number >> 63);
}

constexpr int64_t decode_zigzag(uint64_t number) {
  return static_cast<int64_t>(number >> 1U ^ -(number & 1U));
}

}  // namespace millwright
