#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace millwright {

/// A non-owning view of a value in Minecraft's Named Binary Tag format (Java Edition: big-endian). An
/// accessor for the wrong tag type returns an empty value, so lookups can be chained. The bytes must outlive
/// the view.
class Nbt {
public:
  static constexpr size_t max_bytes = size_t{128} << 20U;
  /// The same limit as Minecraft.
  static constexpr int max_depth = 512;

  /// Returns the bytes of `file`, decompressed if it is gzipped.
  static Result<std::string> decompress(std::string_view file);
  /// Validates all of `bytes` and returns the root compound.
  static Result<Nbt> parse_root(std::string_view bytes);

  Nbt() = default;
  explicit operator bool() const { return type_ != 0; }

  /// Returns the member `name` of a compound. Linear in the size of the preceding members.
  Nbt operator[](std::string_view name) const;
  /// Visits the members of a compound, or the items of a list or array with an empty `name`.
  void for_each_child(const std::function<void(std::string_view name, Nbt value)>& visit) const;

  /// Accepts integer tags of any width.
  std::optional<int64_t> as_integer() const;
  std::optional<std::string_view> as_string() const;
  std::optional<std::string_view> as_byte_array() const;
  std::optional<std::vector<uint64_t>> as_long_array() const;

private:
  Nbt(uint8_t type, std::string_view bytes) : type_(type), bytes_(bytes) {}

  uint8_t type_ = 0;
  /// From the start of this tag's payload to the end of the file.
  std::string_view bytes_;
};

}  // namespace millwright
