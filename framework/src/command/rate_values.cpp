#include "command/rate_values.hpp"

#include <array>
#include <charconv>

#include "command/text_layout.hpp"
#include "core/text.hpp"
#include "statistics/approximate_number.hpp"

namespace millwright {
namespace {

void round_fractions(Value& value) {
  if (auto* number = value.get<Number>()) {
    number->text = format_approximate_number(std::stod(number->text));
  } else if (auto* items = value.get<Array>()) {
    for (Value& item : *items) round_fractions(item);
  } else if (auto* object = value.get<Object>()) {
    for (Member& member : object->members) round_fractions(member.value);
  }
}

}  // namespace

Value to_approximate_value(double number) {
  std::array<char, 32> buffer;
  const std::string_view text(
      buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::general, 12).ptr);
  if (const auto integer = parse_integer(text)) return *integer;
  return Number{std::string(text)};
}

std::vector<std::string> render_rounded_fields(Object object) {
  for (Member& member : object.members) round_fractions(member.value);
  std::string text;
  TextLayout(text, "", false).write_fields(object);
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) lines.emplace_back(line);
  }
  return lines;
}

}  // namespace millwright
