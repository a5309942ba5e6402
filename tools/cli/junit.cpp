#include "junit.hpp"

#include <fmt/core.h>

#include "core/json.hpp"

namespace millwright {
namespace {

/// XML cannot contain control characters, U+FFFE, U+FFFF or invalid UTF-8, even when escaped.
std::string escape_xml(std::string_view text) {
  const std::string printable_text = escape_control_characters(text);
  std::string xml;
  for (const std::string_view character : split_characters(printable_text)) {
    if (character == "<" || character == ">" || character == "&" || character == "\"") {
      xml += fmt::format("&#{};", int{character[0]});
    } else {
      xml += is_utf8(character) && character != "\ufffe" && character != "\uffff" ? character : "\ufffd";
    }
  }
  return xml;
}

std::string format_test_case(const TimedTestResult& result) {
  std::string xml = fmt::format(R"(    <testcase name="{}" classname="{}" time="{:.3f}">)",
                                escape_xml(result.id.get_text()), escape_xml(result.id.get_namespace()),
                                result.duration_seconds);
  if (const auto& failure = result.failure) {
    xml +=
        fmt::format(R"(<failure type="{0}" message="{1}">{2}:{3}: {1}</failure>)", escape_xml(failure->code),
                    escape_xml(failure->message), escape_xml(failure->file), failure->line);
  }
  if (!result.log.empty()) {
    xml += "<system-out>";
    for (const std::string& line : result.log) xml += escape_xml(line) + '\n';
    xml += "</system-out>";
  }
  return xml + "</testcase>\n";
}

}  // namespace

std::string to_junit(std::span<const TimedTestResult> results) {
  std::string test_cases_xml;
  size_t failure_count = 0;
  double total_seconds = 0;
  for (const TimedTestResult& result : results) {
    test_cases_xml += format_test_case(result);
    failure_count += result.failure ? 1 : 0;
    total_seconds += result.duration_seconds;
  }
  const std::string suite_attributes =
      fmt::format(R"(name="millwright" tests="{}" failures="{}" errors="0" time="{:.3f}")", results.size(),
                  failure_count, total_seconds);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0}>
{1}  </testsuite>
</testsuites>
)",
                     suite_attributes, test_cases_xml);
}

}  // namespace millwright
