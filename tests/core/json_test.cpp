#include "core/json.hpp"

#include <gtest/gtest.h>

#include "core/field.hpp"
#include "core/hash.hpp"

#include "support/random.hpp"

namespace millwright {
namespace {

using namespace std::string_literals;

/// Returns the parsed file as single-line JSON, or its first diagnostic.
std::string parse_and_format(std::string_view bytes) {
  Diagnostics diagnostics;
  const auto document = read_json("f.json", bytes, diagnostics);
  return diagnostics.get_error_count() == 0 ? to_json(document->root)
                                            : to_text(diagnostics.get_sorted().front());
}

TEST(Json, AcceptsBomUtf16CommentsAndTrailingCommas) {
  const std::string expected = R"({"é":[1,2.5]})";
  EXPECT_EQ(parse_and_format("\xef\xbb\xbf{\"é\": [1.0, 25e-1,],\r\n// note\r\n/* é */}\r\n// end"),
            expected);
  EXPECT_EQ(parse_and_format("{ // note\r\"é\": [1, 2.5]}"), expected);
  EXPECT_EQ(parse_and_format("\xff\xfe{\0\"\0\xe9\0\"\0:\0[\0001\0,\0002\0.\0005\0]\0}\0"s), expected);
}

TEST(Json, DiagnosticShowsSourceLineAndCaret) {
  EXPECT_EQ(parse_and_format("{\n\t\"é\": 1 \"b\": 2\n}"),
            "f.json:2:9: error: expected ',' or '}'\n"
            "    2 |  \"é\": 1 \"b\": 2\n"
            "      |         ^");
  EXPECT_EQ(parse_and_format(R"({"a": 1, /* "a" */ "a": 2})"),
            "f.json:1:20: error: duplicate key 'a'; remove one\n"
            "    1 | {\"a\": 1, /* \"a\" */ \"a\": 2}\n"
            "      |                    ^");
}

TEST(Json, AllowsDuplicateCommentKeys) {
  EXPECT_EQ(parse_and_format(R"({"_note":1,"_note":2})"), R"({"_note":1,"_note":2})");
}

TEST(Json, RejectsInvalidEncodingDeepNestingAndEmptyInput) {
  EXPECT_TRUE(parse_and_format("{\"a\": \"caf\xe9\"}").starts_with("f.json:1:11: error: this is not UTF-8"));
  EXPECT_TRUE(parse_and_format("{}\0 trailing"s).starts_with("f.json:1:3: error: this is not UTF-8"));
  EXPECT_TRUE(parse_and_format(std::string(100'000, '['))
                  .starts_with("f.json:1:65: error: JSON may be nested at most 64"));
  EXPECT_TRUE(parse_and_format("").starts_with("f.json:1:1: error: there is nothing here"));
}

TEST(Json, OutputIsOneLineOfValidUtf8) {
  EXPECT_EQ(to_json("a\"\\\n\x1b\xc2\x9b\xff é"), "\"a\\\"\\\\\\n\\u001b\\u009b\uFFFD é\"");
}

TEST(Json, EscapesEveryByteAtEveryOffset) {
  for (int code = 0; code < 256; ++code) {
    const std::string byte(1, static_cast<char>(code));
    std::string expected = code < 0x80 ? escape_control_characters(byte) : "\uFFFD";
    if (code == '"' || code == '\\') expected.insert(0, 1, '\\');
    if (code == '\n') expected = "\\n";
    for (size_t length = 0; length < 18; ++length) {
      for (size_t offset = 0; offset <= length; ++offset) {
        ASSERT_EQ(to_json(std::string(length, 'a').insert(offset, byte)),
                  ('"' + std::string(length, 'a') + '"').insert(offset + 1, expected));
      }
    }
  }
}

TEST(Json, WritesValuesThatExceedTheWriterBuffer) {
  Random random(1);
  Array items;
  std::vector<std::string> expected_items;
  for (int index = 0; index < 500; ++index) {
    const std::string text(random.next_int(0, random.choose({20, 1100})), random.choose({'a', 'a', '"'}));
    std::string quoted = "\"";
    for (const char character : text) quoted += character == '"' ? "\\\"" : "a";
    quoted += '"';
    const auto json = random.choose<std::string>(
        {"-9223372036854775808", "true", "false", "null", quoted, "[]", "{}", "[1,-2,3]", "0.5"});
    items.emplace_back(Object().with(text, parse_json(json).value.value()));
    expected_items.push_back(join(std::array<std::string, 5>{"{", quoted, ":", json, "}"}, ""));
  }
  EXPECT_EQ(to_json(items), '[' + join(expected_items, ",") + ']');
}

TEST(Json, PrettyOutputBreaksOnlyTheRootAndLongValues) {
  const std::string text = R"({
  "short": {"list": [1, [2, 3]], "empty": []},
  "long": [
    {"name": "a value that is long enough to need its own line"},
    ["and", "another"]
  ]
}
)";
  EXPECT_EQ(to_pretty_json(parse_json(text).value.value()), text);
}

TEST(Hash, IgnoresFormattingCommentKeysAndKeyOrder) {
  const auto compute_hash = [](std::string_view text) { return Hash::from_value(*parse_json(text).value); };
  EXPECT_EQ(compute_hash(R"({"a": 1.0, "b": [1, 2], "_note": 0})"), compute_hash(R"({"b":[1,2],"a":1})"));
  EXPECT_NE(compute_hash("[1,2]"), compute_hash("[2,1]"));
  EXPECT_NE(compute_hash(R"({"a":1,"b":2})"), compute_hash(R"({"a":2,"b":1})"));
}

TEST(Field, ProbableTypoIsErrorAndOtherUnknownFieldIsWarning) {
  Diagnostics diagnostics;
  const auto document =
      read_json("f", R"({"brake_policy":1,"author":2,"_x":3,"$schema":4,"Max":5})", diagnostics);
  Field(*document, diagnostics).expect_fields(make_names("break_policy", "max"));
  const auto reported = diagnostics.get_sorted();
  ASSERT_EQ(reported.size(), 3U);
  EXPECT_EQ(reported[0].message, "unknown field 'brake_policy'; did you mean 'break_policy'?");
  EXPECT_EQ(reported[1].severity, Severity::warning);
  EXPECT_EQ(reported[2].message, "unknown field 'Max'; did you mean 'max'?");
}

TEST(Text, TemplateExpandsValuesAndPlurals) {
  const auto get_value = [](std::string_view name) {
    return name == "n" ? std::optional("1"s) : std::nullopt;
  };
  EXPECT_EQ(expand_template("{n} {n|block|blocks} {x} } {", get_value), "1 block {x} } {");
}

TEST(Text, EscapesWhatCouldChangeHowALogLineIsShown) {
  // A literal with this character would be displayed in the wrong order itself.
  const std::string right_to_left_override{'\xe2', '\x80', '\xae'};
  EXPECT_EQ(escape_control_characters("a\n\xff" + right_to_left_override + "é€\xc3"),
            R"(a\u000a\xff\u202eé€\xc3)");
}

TEST(JsonText, ASpecialByteIsFoundAtEveryOffset) {
  for (size_t prefix_size = 0; prefix_size < 20; ++prefix_size) {
    for (size_t suffix_size = 0; suffix_size < 20; ++suffix_size) {
      const auto surround = [&](const std::string& middle) {
        return std::string(prefix_size, 'a') + middle + std::string(suffix_size, '~');
      };
      EXPECT_TRUE(is_utf8(surround("")));
      EXPECT_TRUE(is_utf8(surround("\u20ac")));
      EXPECT_FALSE(is_utf8(surround("\xe2\x82")));
      EXPECT_FALSE(is_utf8(surround("\x80")));
      for (const auto& [text, expected] : std::map<std::string, std::string>{
               {"\"", "\\\""}, {"\\", "\\\\"}, {"\n", "\\n"}, {"\x7f", "\\u007f"}, {"\xff", "\ufffd"}})
        EXPECT_EQ(to_json(Value(surround(text))), '"' + surround(expected) + '"');
    }
  }
}

}  // namespace
}  // namespace millwright
