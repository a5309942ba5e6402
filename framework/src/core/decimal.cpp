#include <fmt/format.h>

#include "core/text.hpp"
#include "millwright/value.hpp"

namespace millwright {

Result<Decimal> Decimal::parse(std::string_view text) {
  const size_t exponent_index = text.find_first_of("eE");
  const auto exponent =
      exponent_index == std::string_view::npos ? 0 : parse_integer(text.substr(exponent_index + 1));
  std::string digits(text.substr(0, exponent_index));
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.erase(0, 1);
  const size_t point_index = std::min(digits.find('.'), digits.size());
  digits.erase(point_index, 1);
  if (!exponent || digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) {
    return fail<"invalid_number", "'{0}' is not a number">(text);
  }

  const size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return Decimal();
  const size_t end = digits.find_last_not_of('0') + 1;
  const Int128 integer_digits = Int128{*exponent} + point_index - first;
  const Int128 fraction_digits = Int128{end - first} - integer_digits;
  if (integer_digits > 18) return fail<"invalid_number.large", "{0} is too large">(text);
  if (fraction_digits > max_fraction_digits) {
    return fail<"invalid_number.fine", "{0} has more than {1} decimal places">(text, max_fraction_digits);
  }

  Int128 scaled_value = 0;
  for (size_t index = first; index < end; ++index) scaled_value = scaled_value * 10 + (digits[index] - '0');
  for (Int128 digit_count = fraction_digits; digit_count < max_fraction_digits; ++digit_count)
    scaled_value *= 10;
  return from_scaled_value(negative ? -scaled_value : scaled_value);
}

std::string to_text(Decimal number) {
  const Int128 magnitude = number.scaled_value_ < 0 ? -number.scaled_value_ : number.scaled_value_;
  std::string text =
      fmt::format("{}{}.{:018}", number.scaled_value_ < 0 ? "-" : "", magnitude / Decimal::scale_factor,
                  static_cast<int64_t>(magnitude % Decimal::scale_factor));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

}  // namespace millwright
