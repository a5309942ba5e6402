#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "millwright/value.hpp"

namespace millwright {
namespace {

std::string parse_and_format_decimal(std::string_view text) {
  const auto number = Decimal::parse(text);
  return number ? to_text(*number) : number.error().message();
}

TEST(Decimal, ParsesEveryNotationExactly) {
  EXPECT_EQ(parse_and_format_decimal("1.0"), "1");
  EXPECT_EQ(parse_and_format_decimal("-0.50"), "-0.5");
  EXPECT_EQ(parse_and_format_decimal("2.5e3"), "2500");
  EXPECT_EQ(parse_and_format_decimal("25E-3"), "0.025");
  EXPECT_EQ(parse_and_format_decimal("0e999999"), "0");
  EXPECT_EQ(parse_and_format_decimal("0.30000000000000004"), "0.30000000000000004");
  EXPECT_EQ(to_text(*Decimal::parse("0.1") + *Decimal::parse("0.2")), "0.3");
}

TEST(Decimal, RejectsOutOfRangeAndMalformedInput) {
  EXPECT_EQ(parse_and_format_decimal("1e18"), "1e18 is too large");
  EXPECT_EQ(parse_and_format_decimal("1e-19"), "1e-19 has more than 18 decimal places");
  for (const std::string text : {"", ".", "nan", "inf", "1,5", "1.2.3", "1e", "--1"}) {
    EXPECT_EQ(parse_and_format_decimal(text), "'" + text + "' is not a number");
  }
}

RC_GTEST_PROP(Decimal, UnitsRoundTripThroughText, (int64_t count)) {
  const auto number = Decimal::parse(to_text(Decimal::from_units(count, 20'000)));
  RC_ASSERT(number->is_multiple_of_unit(20'000));
  RC_ASSERT(static_cast<int64_t>(number->to_units(20'000)) == count);
}

}  // namespace
}  // namespace millwright
