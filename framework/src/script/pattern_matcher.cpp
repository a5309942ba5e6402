#include "script/pattern_matcher.hpp"

#include <cctype>

#include <fmt/core.h>

namespace millwright::script {
namespace {

// The same limits as Lua's.
constexpr size_t max_captures = 32;
constexpr int max_depth = 200;

/// Returns whether `character` belongs to the class `%letter`.
bool is_in_named_class(unsigned char character, unsigned char letter) {
  int is_member = 0;
  switch (std::tolower(letter)) {
    case 'a': is_member = std::isalpha(character); break;
    case 'c': is_member = std::iscntrl(character); break;
    case 'd': is_member = std::isdigit(character); break;
    case 'g': is_member = std::isgraph(character); break;
    case 'l': is_member = std::islower(character); break;
    case 'p': is_member = std::ispunct(character); break;
    case 's': is_member = std::isspace(character); break;
    case 'u': is_member = std::isupper(character); break;
    case 'w': is_member = std::isalnum(character); break;
    case 'x': is_member = std::isxdigit(character); break;
    // The Lua manual no longer lists `%z`, but Lua still accepts it.
    case 'z': is_member = static_cast<int>(character == 0); break;
    default: return character == letter;
  }
  return (is_member != 0) == (std::islower(letter) != 0);
}

/// `set` is the text between the brackets, after any `^`.
bool is_in_set(unsigned char character, std::string_view set) {
  const auto get_byte = [&](size_t index) { return static_cast<unsigned char>(set[index]); };
  for (size_t offset = 0; offset < set.size(); ++offset) {
    if (set[offset] == '%' && offset + 1 < set.size()) {
      if (is_in_named_class(character, get_byte(++offset))) return true;
    } else if (offset + 2 < set.size() && set[offset + 1] == '-') {
      if (get_byte(offset) <= character && character <= get_byte(offset + 2)) return true;
      offset += 2;
    } else if (get_byte(offset) == character) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool PatternMatcher::match_at(size_t start) {
  start_ = start;
  captures_.clear();
  return match_remainder(start, 0, 0);
}

bool PatternMatcher::match_remainder(size_t subject_offset, size_t pattern_offset, int depth) {
  if (depth > max_depth) raise_error(lua_, "pattern too complex");
  for (;;) {
    interpreter_.charge_instructions(lua_, 1);
    const std::string_view remaining_pattern = pattern_.substr(pattern_offset);
    if (remaining_pattern.empty() || remaining_pattern == "$") {
      end_ = subject_offset;
      return remaining_pattern.empty() || subject_offset == subject_.size();
    }
    if (remaining_pattern[0] == '(') return open_capture(subject_offset, pattern_offset + 1, depth + 1);
    if (remaining_pattern[0] == ')') return close_capture(subject_offset, pattern_offset + 1, depth + 1);
    if (remaining_pattern[0] == '%' && remaining_pattern.substr(1, 1).find_first_of("bf0123456789") == 0) {
      if (!match_escape(subject_offset, pattern_offset)) return false;
      continue;
    }
    const size_t class_end_offset = find_class_end(pattern_offset);
    const char suffix = class_end_offset < pattern_.size() ? pattern_[class_end_offset] : '\0';
    const bool class_matches = matches_class_at(subject_offset, pattern_offset, class_end_offset);
    if (class_matches && (suffix == '*' || suffix == '+' || suffix == '-'))
      return match_repetition(subject_offset, pattern_offset, class_end_offset, depth + 1);
    if (class_matches && suffix == '?' &&
        match_remainder(subject_offset + 1, class_end_offset + 1, depth + 1))
      return true;
    const bool is_optional = suffix == '*' || suffix == '-' || suffix == '?';
    if (!is_optional && !class_matches) return false;
    subject_offset += is_optional ? 0 : 1;
    pattern_offset = class_end_offset + (is_optional ? 1 : 0);
  }
}

bool PatternMatcher::open_capture(size_t subject_offset, size_t pattern_offset, int depth) {
  if (captures_.size() == max_captures) raise_error(lua_, "too many captures");
  const bool is_position_capture = pattern_.substr(pattern_offset).starts_with(')');
  captures_.push_back(
      {is_position_capture ? Capture::State::position : Capture::State::open, subject_offset});
  if (match_remainder(subject_offset, is_position_capture ? pattern_offset + 1 : pattern_offset, depth))
    return true;
  captures_.pop_back();
  return false;
}

bool PatternMatcher::close_capture(size_t subject_offset, size_t pattern_offset, int depth) {
  size_t index = captures_.size();
  while (index > 0 && captures_[index - 1].state != Capture::State::open) --index;
  if (index-- == 0) raise_error(lua_, "invalid pattern capture");
  captures_[index].state = Capture::State::closed;
  captures_[index].size = subject_offset - captures_[index].start;
  if (match_remainder(subject_offset, pattern_offset, depth)) return true;
  captures_[index].state = Capture::State::open;
  return false;
}

bool PatternMatcher::match_repetition(size_t subject_offset, size_t pattern_offset, size_t class_end_offset,
                                      int depth) {
  const char suffix = pattern_[class_end_offset];
  if (suffix == '-') {
    while (!match_remainder(subject_offset, class_end_offset + 1, depth)) {
      if (!matches_class_at(subject_offset++, pattern_offset, class_end_offset)) return false;
    }
    return true;
  }
  const size_t min_offset = suffix == '+' ? subject_offset + 1 : subject_offset;
  while (matches_class_at(subject_offset, pattern_offset, class_end_offset)) ++subject_offset;
  while (!match_remainder(subject_offset, class_end_offset + 1, depth)) {
    if (subject_offset-- == min_offset) return false;
  }
  return true;
}

bool PatternMatcher::match_escape(size_t& subject_offset, size_t& pattern_offset) {
  const char letter = pattern_[pattern_offset + 1];
  pattern_offset += 2;
  if (letter == 'b') {
    if (pattern_offset + 2 > pattern_.size())
      raise_error(lua_, "malformed pattern (missing arguments to '%b')");
    pattern_offset += 2;
    return match_balanced(subject_offset, pattern_[pattern_offset - 2], pattern_[pattern_offset - 1]);
  }
  if (letter == 'f') {
    if (!pattern_.substr(pattern_offset).starts_with('['))
      raise_error(lua_, "missing '[' after '%f' in pattern");
    const size_t set_offset = pattern_offset;
    pattern_offset = find_class_end(set_offset);
    return !is_in_class(subject_offset == 0 ? '\0' : subject_[subject_offset - 1], set_offset,
                        pattern_offset) &&
           is_in_class(subject_offset == subject_.size() ? '\0' : subject_[subject_offset], set_offset,
                       pattern_offset);
  }
  const auto index = static_cast<size_t>(letter - '1');
  if (index >= captures_.size() || captures_[index].state == Capture::State::open) {
    raise_error(lua_, fmt::format("invalid capture index %{} in pattern", letter));
  }
  const auto [state, start, size] = captures_[index];
  interpreter_.charge_instructions(lua_, static_cast<int64_t>(size / 16));
  const bool is_equal = state == Capture::State::closed &&
                        subject_.substr(subject_offset).starts_with(subject_.substr(start, size));
  subject_offset += size;
  return is_equal;
}

bool PatternMatcher::match_balanced(size_t& subject_offset, char open, char close) {
  if (!subject_.substr(subject_offset).starts_with(open)) return false;
  for (size_t nesting_depth = 1; ++subject_offset < subject_.size();) {
    interpreter_.charge_instructions(lua_, 1);
    if (subject_[subject_offset] != close) {
      nesting_depth += subject_[subject_offset] == open ? 1 : 0;
    } else if (--nesting_depth == 0) {
      ++subject_offset;
      return true;
    }
  }
  return false;
}

size_t PatternMatcher::find_class_end(size_t pattern_offset) const {
  if (pattern_[pattern_offset] == '%') {
    if (pattern_offset + 1 == pattern_.size()) raise_error(lua_, "malformed pattern (ends with '%')");
    return pattern_offset + 2;
  }
  if (pattern_[pattern_offset] != '[') return pattern_offset + 1;
  const size_t first = pattern_offset + (pattern_.substr(pattern_offset + 1).starts_with('^') ? 2 : 1);
  for (size_t offset = first; offset < pattern_.size(); offset += pattern_[offset] == '%' ? 2 : 1) {
    if (pattern_[offset] == ']' && offset > first) return offset + 1;
  }
  raise_error(lua_, "malformed pattern (missing ']')");
}

bool PatternMatcher::is_in_class(char character, size_t pattern_offset, size_t class_end_offset) const {
  interpreter_.charge_instructions(lua_, static_cast<int64_t>(1 + (class_end_offset - pattern_offset) / 4));
  switch (pattern_[pattern_offset]) {
    case '.': return true;
    case '%': return is_in_named_class(character, pattern_[pattern_offset + 1]);
    case '[': {
      const bool negated = pattern_[pattern_offset + 1] == '^';
      const size_t first = pattern_offset + (negated ? 2 : 1);
      return is_in_set(character, pattern_.substr(first, class_end_offset - 1 - first)) != negated;
    }
    default: return character == pattern_[pattern_offset];
  }
}

bool PatternMatcher::matches_class_at(size_t subject_offset, size_t pattern_offset,
                                      size_t class_end_offset) const {
  if (subject_offset < subject_.size())
    return is_in_class(subject_[subject_offset], pattern_offset, class_end_offset);
  // Charges for the preceding find_class_end.
  interpreter_.charge_instructions(lua_, static_cast<int64_t>((class_end_offset - pattern_offset) / 4));
  return false;
}

void PatternMatcher::push_capture(size_t index) const {
  if (index == 0 && captures_.empty()) return push_string(lua_, get_matched_text());
  if (index >= captures_.size())
    raise_error(lua_, fmt::format("invalid capture index %{} in replacement string", index + 1));
  const auto [state, start, size] = captures_[index];
  if (state == Capture::State::open) raise_error(lua_, "unfinished capture");
  if (state == Capture::State::position) return lua_pushinteger(lua_, static_cast<lua_Integer>(start) + 1);
  push_string(lua_, subject_.substr(start, size));
}

int PatternMatcher::push_captures(bool default_to_match) const {
  const int count = std::max(static_cast<int>(captures_.size()), default_to_match ? 1 : 0);
  luaL_checkstack(lua_, count, "too many captures");
  for (int index = 0; index < count; ++index) push_capture(index);
  return count;
}

}  // namespace millwright::script
