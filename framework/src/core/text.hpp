#pragma once

#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millwright {

/// Parses decimal digits with an optional sign. Returns nullopt for any other text.
inline std::optional<int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Converts ASCII letters to lower case.
std::string to_lowercase(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

template <class Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
  std::string text;
  for (bool first = true; const auto& part : parts) {
    if (!first) text += separator;
    text += part;
    first = false;
  }
  return text;
}

/// Returns whether `byte` is the first byte of a UTF-8 character.
constexpr bool is_utf8_lead_byte(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U;
}
size_t count_characters(std::string_view utf8);
std::vector<std::string_view> split_characters(std::string_view utf8);

struct DecodedCharacter {
  unsigned code;
  /// In bytes, or 0 if the text does not start with valid UTF-8.
  size_t length;
};

/// Precondition: `bytes` is not empty.
DecodedCharacter decode_character(std::string_view bytes);

/// Escapes control characters and invalid UTF-8, so that user input cannot inject line breaks or terminal
/// escape sequences.
std::string escape_control_characters(std::string_view utf8);

/// Replaces each character that is displayed as a space or as nothing, other than ASCII and control
/// characters, with text such as `<invisible U+200B>`.
std::string mark_invisible_characters(std::string_view utf8);

/// Replaces each {name} in `pattern` with `get_value(name)`, and each {name|singular|plural} with `singular`
/// if that value is 1, else `plural`. Placeholders without a value are left unchanged.
std::string expand_template(std::string_view pattern,
                            const std::function<std::optional<std::string>(std::string_view)>& get_value);

/// Finds the candidate name that is closest to a misspelled input.
class SpellChecker {
public:
  explicit SpellChecker(std::string_view input);
  void add_candidate(std::string_view name);
  /// Returns the closest candidate if it is within the suggestion threshold, else an empty string.
  std::string get_suggestion() const;
  /// Returns whether the closest candidate is close enough that the input is probably a typo of it.
  bool is_probable_typo() const;

private:
  std::string input_;
  std::string best_match_;
  size_t best_distance_ = SIZE_MAX;
};

template <class Range>
SpellChecker check_spelling(std::string_view input, const Range& candidates) {
  SpellChecker checker(input);
  for (const auto& name : candidates) checker.add_candidate(name);
  return checker;
}

}  // namespace millwright
