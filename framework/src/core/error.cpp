#include "core/error.hpp"

#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"

namespace millwright {
namespace {

constinit const MessageTemplate* template_list_head = nullptr;

}  // namespace

MessageTemplate::MessageTemplate(std::string_view key, std::string_view english_text) noexcept
    : key(key), english_text(english_text), next(std::exchange(template_list_head, this)) {}

std::vector<const MessageTemplate*> MessageTemplate::get_all() {
  std::vector<const MessageTemplate*> templates;
  for (const MessageTemplate* entry = template_list_head; entry != nullptr; entry = entry->next)
    templates.push_back(entry);
  std::ranges::sort(templates, {}, &MessageTemplate::key);
  return templates;
}

std::string Error::message(std::string_view pattern) const {
  return expand_template(pattern, [&](std::string_view name) -> std::optional<std::string> {
    const auto index = parse_integer(name);
    if (!index || *index < 0 || *index >= std::ssize(arguments)) return std::nullopt;
    // A quoted argument is user input. Others may be translated text, whose no-break spaces are intended.
    const bool is_quoted =
        message_template->english_text.find(fmt::format("'{{{}}}'", name)) != std::string_view::npos;
    return is_quoted ? mark_invisible_characters(arguments[*index]) : arguments[*index];
  });
}

}  // namespace millwright
