#pragma once

#include <bit>
#include <cstdint>

#include <boost/endian/conversion.hpp>

namespace millwright {

/// Eight bytes of text, which are tested at once. Each test returns flags: the top bit of each byte that
/// matches. A byte after a match may be flagged too, so only the first flag is exact.
class ByteGroup {
public:
  static constexpr size_t size = sizeof(uint64_t);

  /// The first byte is the least significant.
  explicit ByteGroup(uint64_t bits) : bits_(bits) {}
  explicit ByteGroup(const char* bytes)
      : bits_(boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(bytes))) {}

  uint64_t flag_non_ascii() const { return bits_ & top_bits; }
  // These two may also flag the bytes outside ASCII.
  uint64_t flag_below(char limit) const { return (bits_ - low_bits * limit) & top_bits; }
  uint64_t flag_equal(char byte) const { return ByteGroup(bits_ ^ low_bits * byte).flag_below(1); }

  /// Returns the index of the first flagged byte. Precondition: there is one.
  static size_t find_first_flag(uint64_t flags) { return std::countr_zero(flags) / 8; }

private:
  static constexpr uint64_t low_bits = 0x0101010101010101U;
  static constexpr uint64_t top_bits = low_bits * 0x80;

  uint64_t bits_;
};

}  // namespace millwright
