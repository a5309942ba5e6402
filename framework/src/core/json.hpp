#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

// No header may include RapidJSON, whose comparison operators recurse infinitely under C++20.

namespace millwright {

inline constexpr size_t max_json_bytes = size_t{16} << 20U;
inline constexpr size_t max_json_depth = 64;

struct JsonParseError {
  size_t offset;
  std::string message;
};

struct DecodedText {
  /// UTF-8 without a byte-order mark. If `valid` is false, the text before the first invalid byte.
  std::string text;
  bool valid;
};

/// Decodes a text file saved as UTF-8, UTF-16 or UTF-32.
DecodedText decode_text(std::string_view bytes);
bool is_utf8(std::string_view bytes);

struct ParsedJson {
  /// Empty after a syntax error.
  std::optional<Value> value;
  std::vector<JsonParseError> errors;
};

/// Parses UTF-8 JSON, allowing comments and trailing commas. `1.0` is parsed as `1`. A duplicate key is an
/// error, unless it is a comment key such as `_comment`.
ParsedJson parse_json(std::string_view text);

/// Appends `value` to `out` on one line. Invalid UTF-8 bytes are replaced with U+FFFD.
void write_json(const Value& value, std::string& out);
/// Returns a string value unquoted, and any other value as JSON.
std::string to_unquoted_text(const Value& value);
/// Returns indented JSON, with short arrays and objects on one line.
std::string to_pretty_json(const Value& value);

}  // namespace millwright
