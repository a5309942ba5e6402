#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "command/syntax.hpp"

namespace millwright {

inline constexpr size_t max_line_bytes = size_t{64} << 10U;

/// Text pasted from web pages may separate words with no-break spaces. If the first word of `line` has one,
/// which cannot be intentional, returns `line` with all of them replaced by spaces.
std::optional<std::string> replace_no_break_spaces(std::string_view line);

/// Returns whether `line` is blank or a `#` comment. Such a line gets no reply.
bool is_blank_or_comment(std::string_view line);

/// Returns whether `line` starts with `{`, and so is a request and not a command.
bool is_request_line(std::string_view line);
/// Returns `line` without a byte-order mark and surrounding whitespace. Fails if it is too long or not UTF-8.
Result<std::string_view> validate_line(std::string_view line);

/// A tokenized command line. The line must outlive this object. Words are separated by whitespace, except
/// inside a block's property brackets or double quotes. A line that starts with `[` is a JSON array with one
/// word per item.
class Words {
public:
  static Result<Words> parse(std::string_view line);
  /// Makes one word of each of `items`. The result owns its words.
  static Result<Words> from_array(const Array& items);
  Words() {}
  /// Wraps `words` that are already tokenized.
  explicit Words(WordSpan words) : words_(words.begin(), words.end()) {}
  Words(Words&&) noexcept = default;
  Words& operator=(Words&&) noexcept = default;

  WordSpan get_all() const { return {words_.data(), words_.size()}; }
  /// Returns the text from the word at index `first` to the end of the line. It is valid for the lifetime of
  /// this object. Precondition: there is such a word.
  std::string_view get_remaining_text(size_t first);

private:
  Result<> tokenize(std::string_view line);
  std::string_view store_text(std::string text);
  Result<> tokenize_json_array(std::string_view line);
  Result<> add_items(const Array& items);
  void tokenize_text(std::string_view line);

  SmallVector<std::string_view, 10> words_;
  /// Empty unless the line was plain text.
  std::string_view line_;
  std::vector<std::unique_ptr<const std::string>> owned_strings_;
};

}  // namespace millwright
