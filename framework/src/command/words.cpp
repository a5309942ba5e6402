#include "command/words.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "core/byte_group.hpp"
#include "core/json.hpp"

namespace millwright {
namespace {

constexpr std::string_view no_break_space = "\u00a0";

bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

inline std::string_view strip_bom_and_whitespace(std::string_view line) {
  const auto is_graphic_ascii = [](char c) { return static_cast<signed char>(c) > ' '; };
  if (!line.empty() && is_graphic_ascii(line.front()) && is_graphic_ascii(line.back())) return line;
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  return trim(line.starts_with(byte_order_mark) ? line.substr(byte_order_mark.size()) : line);
}

/// Returns the index of the quote that closes the one at `start`, or npos if there is none or it does not end
/// a word.
size_t find_closing_quote(std::string_view line, size_t start) {
  for (size_t index = start + 1; index < line.size(); index += line[index] == '\\' ? 2 : 1) {
    if (line[index] == '"')
      return index + 1 == line.size() || is_blank(line[index + 1]) ? index : std::string_view::npos;
  }
  return std::string_view::npos;
}

/// Returns the first index from `start` on whose byte may end a word, open a quote or bracket, or be outside
/// ASCII.
size_t skip_ordinary_bytes(std::string_view line, size_t start) {
  for (; start + ByteGroup::size <= line.size(); start += ByteGroup::size) {
    const ByteGroup group(line.data() + start);
    if (const uint64_t flags = group.flag_non_ascii() | group.flag_below('"' + 1) | group.flag_equal('['))
      return start + ByteGroup::find_first_flag(flags);
  }
  while (start < line.size() && static_cast<signed char>(line[start]) > '"' && line[start] != '[') ++start;
  return start;
}

struct WordExtent {
  size_t end;
  /// The index of the opening quote, if the word ends in quoted text.
  size_t quote_start = std::string_view::npos;
};

WordExtent scan_word(std::string_view line, size_t start) {
  WordExtent word{start};
  for (size_t& end = word.end; end < line.size() && !is_blank(line[end]); ++end) {
    const bool opens_quote = line[end] == '"' && (end == start || line[end - 1] == '=');
    const size_t close = opens_quote        ? find_closing_quote(line, end)
                         : line[end] == '[' ? line.find_first_of("[]", end + 1)
                                            : std::string_view::npos;
    if (close == std::string_view::npos || line[close] == '[') continue;
    if (opens_quote) word.quote_start = end;
    end = close;
  }
  return word;
}

std::string unescape_quoted_text(std::string_view quoted) {
  std::string text;
  for (size_t index = 0; index < quoted.size(); ++index) {
    if (quoted[index] == '\\' && (quoted[index + 1] == '"' || quoted[index + 1] == '\\')) ++index;
    text += quoted[index];
  }
  return text;
}

}  // namespace

std::optional<std::string> replace_no_break_spaces(std::string_view line) {
  if (line.substr(0, line.find(' ')).find(no_break_space) == std::string_view::npos) return std::nullopt;
  return boost::replace_all_copy(std::string(line), no_break_space, " ");
}

bool is_blank_or_comment(std::string_view line) {
  line = strip_bom_and_whitespace(line);
  while (line.starts_with(no_break_space)) line = trim(line.substr(no_break_space.size()));
  return line.empty() || line.front() == '#';
}

Result<Words> Words::parse(std::string_view line) {
  Result<Words> words;
  if (const auto status = words->tokenize(line); !status) words = fail(status);
  return words;
}

Result<Words> Words::from_array(const Array& items) {
  Result<Words> words;
  if (const auto status = words->add_items(items); !status) words = fail(status);
  return words;
}

bool is_request_line(std::string_view line) {
  return strip_bom_and_whitespace(line).starts_with('{');
}

Result<std::string_view> validate_line(std::string_view line) {
  if (line.size() > max_line_bytes) {
    return fail<"too_large.line", "A command may be at most {0} KiB long">(max_line_bytes >> 10U);
  }
  if (!is_utf8(line)) return fail<"invalid_text", "The command is not UTF-8 text">();
  return strip_bom_and_whitespace(line);
}

Result<> Words::tokenize(std::string_view raw_line) {
  const auto validated = validate_line(raw_line);
  if (!validated) return fail(validated);
  const std::string_view line = *validated;
  if (line.starts_with('[')) return tokenize_json_array(line);
  tokenize_text(line);
  return {};
}

std::string_view Words::store_text(std::string text) {
  return *owned_strings_.emplace_back(std::make_unique<const std::string>(std::move(text)));
}

Result<> Words::tokenize_json_array(std::string_view line) {
  const ParsedJson parsed = parse_json(line);
  if (!parsed.errors.empty()) {
    return fail<"invalid_json", "The line starts with [ but is not a JSON array: {0}">(
        parsed.errors[0].message);
  }
  return add_items(*parsed.value->get<Array>());
}

Result<> Words::add_items(const Array& items) {
  for (const Value& item : items) {
    if (item.is_null() || item.get<Array>() != nullptr || item.get<Object>() != nullptr) {
      return fail<"invalid_json.item", "Each argument must be a string, a number or a boolean">();
    }
    words_.push_back(store_text(to_unquoted_text(item)));
  }
  if (!words_.empty() && words_[0].starts_with('/')) words_[0].remove_prefix(1);
  return {};
}

void Words::tokenize_text(std::string_view line) {
  if (line.starts_with('/')) line.remove_prefix(1);
  line_ = line;
  for (size_t start = 0; start < line.size(); ++start) {
    if (is_blank(line[start])) continue;
    if (const size_t end = skip_ordinary_bytes(line, start); end == line.size() || is_blank(line[end])) {
      words_.emplace_back(line.data() + start, end - start);
      start = end;
      continue;
    }
    if (auto replaced = words_.empty() ? replace_no_break_spaces(line) : std::nullopt)
      return tokenize_text(trim(store_text(std::move(*replaced))));
    const auto [end, quote_start] = scan_word(line, start);
    words_.push_back(
        quote_start == std::string_view::npos
            ? line.substr(start, end - start)
            : store_text(std::string(line.substr(start, quote_start - start)) +
                         unescape_quoted_text(line.substr(quote_start + 1, end - quote_start - 2))));
    start = end;
  }
}

std::string_view Words::get_remaining_text(size_t first) {
  if (line_.empty()) return store_text(join(get_all().subspan(first), " "));
  for (size_t start = 0;; ++start) {
    if (is_blank(line_[start])) continue;
    if (first-- == 0) return line_.substr(start);
    start = scan_word(line_, start).end;
  }
}

}  // namespace millwright
