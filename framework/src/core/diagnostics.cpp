#include "core/diagnostics.hpp"

#include <tuple>

#include <fmt/core.h>

#include "core/json.hpp"

namespace millwright {
namespace {

constexpr size_t context_bytes = 80;

/// Replaces tabs with spaces, so that the caret is aligned regardless of the terminal's tab stops.
std::string format_source_line(std::string_view source) {
  std::string text(source);
  std::ranges::replace(text, '\t', ' ');
  return escape_control_characters(text);
}

/// Converts CRLF and lone CR to LF.
void normalize_line_endings(std::string& text) {
  if (text.find('\r') == std::string::npos) return;
  size_t output_size = 0;
  for (size_t index = 0; index < text.size(); ++index) {
    if (text[index] != '\r' || text[index + 1] != '\n')
      text[output_size++] = text[index] == '\r' ? '\n' : text[index];
  }
  text.resize(output_size);
}

auto get_sort_key(const Diagnostic& diagnostic) {
  return std::tie(diagnostic.file, diagnostic.line, diagnostic.column, diagnostic.message);
}

}  // namespace

std::string to_text(const Diagnostic& diagnostic) {
  std::string text = escape_control_characters(
      fmt::format("{}:{}:{}: {}: {}", diagnostic.file, diagnostic.line, diagnostic.column,
                  get_enum_name(diagnostic.severity), diagnostic.message));
  if (trim(diagnostic.source).empty()) return text;
  return text + fmt::format("\n{:>5} | {}\n      | {}^", diagnostic.line, diagnostic.source,
                            std::string(diagnostic.caret_offset, ' '));
}

std::string to_diagnostic_message(const Error& error) {
  const std::string message = error.message();
  return to_lowercase(message.substr(0, 1)) + message.substr(1) +
         (error.suggestion.empty() ? "" : "; did you mean '" + error.suggestion + "'?");
}

void Diagnostics::report(Severity severity, const Document& document, size_t offset, std::string message) {
  if (severity == Severity::error) ++error_count_;
  const size_t previous_count = counts_by_file_[{document.file, severity}]++;
  if (previous_count > max_per_file) return;
  if (previous_count == max_per_file)
    message = fmt::format("more than {} problems in this file", max_per_file);

  const std::string_view text = document.text;
  offset = std::min(offset, text.size());
  const std::string_view prefix = text.substr(0, offset);
  const size_t line_start = prefix.rfind('\n') + 1;
  size_t context_start = std::max(line_start, offset - std::min(offset, context_bytes));
  size_t context_end = std::min({text.find('\n', offset), text.size(), offset + context_bytes});
  while (context_start < offset && !is_utf8_lead_byte(text[context_start])) ++context_start;
  while (context_end < text.size() && !is_utf8_lead_byte(text[context_end])) ++context_end;
  diagnostics_.push_back(
      {.severity = severity,
       .file = document.file,
       .line = static_cast<size_t>(std::ranges::count(prefix, '\n')) + document.first_line,
       .column = count_characters(prefix.substr(line_start)) + 1,
       .message = std::move(message),
       .source = format_source_line(text.substr(context_start, context_end - context_start)),
       .caret_offset = count_characters(format_source_line(prefix.substr(context_start)))});
}

void Diagnostics::merge(std::vector<Diagnostic> diagnostics, Severity error_severity) {
  for (Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity == Severity::error) diagnostic.severity = error_severity;
    if (diagnostic.severity == Severity::error) ++error_count_;
    diagnostics_.push_back(std::move(diagnostic));
  }
}

void Diagnostics::report_file_error(std::string file, std::string message) {
  report(Severity::error, Document{std::move(file)}, 0, std::move(message));
}

std::vector<Diagnostic> Diagnostics::get_sorted(std::optional<Severity> severity_filter) const {
  std::vector<Diagnostic> result = diagnostics_;
  std::erase_if(result, [&](const Diagnostic& diagnostic) {
    return severity_filter && diagnostic.severity != *severity_filter;
  });
  std::ranges::sort(result, {}, get_sort_key);
  result.erase(std::ranges::unique(result, {}, get_sort_key).begin(), result.end());
  return result;
}

std::optional<Document> read_text(std::string file, std::string_view bytes, Diagnostics& diagnostics) {
  if (bytes.size() > max_json_bytes) {
    diagnostics.report_file_error(std::move(file),
                                  fmt::format("a text file may be at most {} MiB", max_json_bytes >> 20U));
    return std::nullopt;
  }
  DecodedText decoded = decode_text(bytes);
  normalize_line_endings(decoded.text);
  Document document{std::move(file), std::move(decoded.text)};
  if (decoded.valid) return document;
  diagnostics.report(Severity::error, document, document.text.size(),
                     "this is not UTF-8 or UTF-16 text; save the file with the UTF-8 encoding");
  return std::nullopt;
}

std::optional<Document> read_json(std::string file, std::string_view bytes, Diagnostics& diagnostics) {
  auto document = read_text(std::move(file), bytes, diagnostics);
  if (!document) return std::nullopt;
  ParsedJson parsed = parse_json(document->text);
  for (JsonParseError& problem : parsed.errors) {
    diagnostics.report(Severity::error, *document, problem.offset, std::move(problem.message));
  }
  if (!parsed.value) return std::nullopt;
  document->root = std::move(*parsed.value);
  return document;
}

}  // namespace millwright
