#include "core/text.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace millwright {
namespace {

constexpr size_t max_suggestion_distance = 3;

/// Lower-cases `name` and removes word separators, so that breakPolicy matches break_policy.
std::string normalize_name(std::string_view name) {
  std::string normalized = to_lowercase(name);
  std::erase_if(normalized, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return normalized;
}

/// Counts insertions, deletions, substitutions and transpositions of adjacent characters.
size_t compute_edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> second_previous_row(b.size() + 1);
  std::vector<size_t> previous_row(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    second_previous_row.swap(previous_row);
    previous_row.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min(
          {previous_row[j] + 1, row[j - 1] + 1, previous_row[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool transposed = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (transposed) row[j] = std::min(row[j], second_previous_row[j - 2] + 1);
    }
  }
  return row.back();
}

/// Terminals interpret C0 and C1. The others separate lines, or reverse the order in which later text is
/// shown.
bool is_control_character(unsigned code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// Unicode's other spaces, the soft hyphen, and the zero-width characters.
bool is_invisible_character(unsigned code) {
  return code == 0xa0 || code == 0xad || code == 0x61c || code == 0x1680 || code == 0x180e ||
         (code >= 0x2000 && code <= 0x200f) || code == 0x202f || (code >= 0x205f && code <= 0x2064) ||
         code == 0x3000 || code == 0x3164 || (code >= 0xfe00 && code <= 0xfe0f) || code == 0xfeff;
}

}  // namespace

DecodedCharacter decode_character(std::string_view bytes) {
  rapidjson::MemoryStream input(bytes.data(), bytes.size());
  unsigned code = 0;
  const bool is_valid = rapidjson::UTF8<>::Decode(input, &code);
  return {code, is_valid ? input.Tell() : 0};
}

std::string to_lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  const auto is_whitespace = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_whitespace(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_whitespace(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

size_t count_characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, is_utf8_lead_byte);
}

std::vector<std::string_view> split_characters(std::string_view utf8) {
  std::vector<std::string_view> characters;
  for (size_t start = 0, end = 1; start < utf8.size(); ++end) {
    if (end < utf8.size() && !is_utf8_lead_byte(utf8[end])) continue;
    characters.push_back(utf8.substr(start, end - start));
    start = end;
  }
  return characters;
}

std::string escape_control_characters(std::string_view utf8) {
  std::string text;
  text.reserve(utf8.size());
  while (!utf8.empty()) {
    const auto [code, length] = decode_character(utf8);
    if (length == 0) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(utf8.front()));
    } else if (is_control_character(code)) {
      text += fmt::format("\\u{:04x}", code);
    } else {
      text += utf8.substr(0, length);
    }
    utf8.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

std::string mark_invisible_characters(std::string_view utf8) {
  std::string text;
  for (const std::string_view character : split_characters(utf8)) {
    const auto [code, length] = decode_character(character);
    if (length == character.size() && is_invisible_character(code)) {
      text += fmt::format("<invisible U+{:04X}>", code);
    } else {
      text += character;
    }
  }
  return text;
}

std::string expand_template(std::string_view pattern,
                            const std::function<std::optional<std::string>(std::string_view)>& get_value) {
  std::string text;
  for (size_t close = pattern.find('}'); close != std::string_view::npos; close = pattern.find('}')) {
    const std::string_view segment = pattern.substr(0, close + 1);
    pattern.remove_prefix(close + 1);
    const size_t open = segment.rfind('{');
    const auto parts = split(segment.substr(open + 1, close - open - 1), '|');
    const auto value = open == std::string_view::npos ? std::nullopt : get_value(parts[0]);
    if (!value) {
      text += segment;
      continue;
    }
    text += segment.substr(0, open);
    text += parts.size() == 3 ? parts[*value == "1" ? 1 : 2] : *value;
  }
  return text += pattern;
}

SpellChecker::SpellChecker(std::string_view input) : input_(normalize_name(input)) {}

void SpellChecker::add_candidate(std::string_view name) {
  const std::string normalized = normalize_name(name);
  const auto [shorter, longer] = std::minmax({normalized.size(), input_.size()});
  if (longer - shorter > max_suggestion_distance || longer > 256) return;
  const size_t distance = compute_edit_distance(input_, normalized);
  if (distance < best_distance_ || (distance == best_distance_ && name < best_match_)) {
    best_distance_ = distance;
    best_match_ = name;
  }
}

std::string SpellChecker::get_suggestion() const {
  return best_distance_ <= std::clamp<size_t>(input_.size() / 3, 1, max_suggestion_distance) ? best_match_
                                                                                             : "";
}

bool SpellChecker::is_probable_typo() const {
  return best_distance_ <= (input_.size() < 3 ? 0 : input_.size() < 8 ? 1 : 2);
}

}  // namespace millwright
