#include "command/syntax.hpp"

#include <stdexcept>

namespace millwright {
namespace {

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  const bool present = text.ends_with(suffix);
  if (present) text.remove_suffix(suffix.size());
  return present;
}

bool is_lower_case(std::string_view word) {
  return std::ranges::none_of(word, [](char c) { return c >= 'A' && c <= 'Z'; });
}

}  // namespace

bool Syntax::is_name_word(std::string_view word) {
  return is_lower_case(word) && word.find_first_of("[|") == std::string_view::npos;
}

Syntax::Syntax(std::string_view text, const Placeholders& placeholders) {
  bool in_brackets = false;
  const std::vector<std::string_view> words = split(text, ' ');
  slots.reserve(words.size());
  for (std::string_view word : words) {
    if (slots.empty() && is_name_word(word)) {
      name.append(name.empty() ? "" : " ").append(word);
      continue;
    }
    Slot slot{.optional = word.starts_with('['), .depends_on_previous = in_brackets};
    if (slot.optional) word.remove_prefix(1);
    slot.variadic = remove_suffix(word, "...");
    in_brackets = !remove_suffix(word, "]") && (in_brackets || slot.optional);
    slot.variadic |= remove_suffix(word, "...");
    if (const size_t equals_index = word.find('='); equals_index != std::string_view::npos) {
      slot.key = word.substr(0, equals_index);
      word.remove_prefix(equals_index + 1);
    } else {
      ++positional_count;
    }
    slot.token = word;
    slot.placeholder = find_or_null(placeholders, word);
    if (slot.placeholder == nullptr) {
      if (!is_lower_case(word)) throw std::invalid_argument("unknown placeholder " + slot.token);
      for (const std::string_view choice : split(word, '|')) slot.choices.emplace_back(choice);
    }
    slots.push_back(std::move(slot));
  }
}

}  // namespace millwright
