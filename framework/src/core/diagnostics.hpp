#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace millwright {

enum class Severity : uint8_t { error, warning };
constexpr auto get_enum_names(Severity) {
  return make_names("error", "warning");
}

struct Diagnostic {
  Severity severity;
  std::string file;
  /// 1-based. Columns count characters, not bytes.
  size_t line;
  size_t column;
  std::string message;
  /// The source text around the problem, and the number of its characters that precede the problem.
  std::string source;
  size_t caret_offset;
};

/// The source of a definition. A document created in code has a descriptive `file` and empty `text`.
struct Document {
  std::string file;
  std::string text;
  Value root;
  /// The line of the file at which `text` starts, if `text` is only part of the file.
  size_t first_line = 1;
  /// The reason that decoding stopped at the end of `text`, if any. It is reported only when the document is
  /// used.
  std::string decode_error;
  /// The syntax errors of a tag's file. They are errors only if the tag is used.
  std::vector<Diagnostic> deferred_errors;
  /// The location of the pack that holds the file, if any.
  std::string pack;
};

/// Formats `file:line:column: error: message`, followed by the source line and a caret.
std::string to_text(const Diagnostic& diagnostic);
/// Formats `error` and its suggestion as a message that follows `error: `.
std::string to_diagnostic_message(const Error& error);

/// Collects the diagnostics of one validation pass over a set of documents.
class Diagnostics {
public:
  /// Diagnostics beyond this many per file and severity are counted but not stored.
  static constexpr size_t max_per_file = 200;

  void report(Severity severity, const Document& document, size_t offset, std::string message);
  /// Reports the diagnostics of a separate pass, with their errors as `error_severity`.
  void merge(std::vector<Diagnostic> diagnostics, Severity error_severity);
  /// Reports an error that applies to a whole file, such as an invalid file name.
  void report_file_error(std::string file, std::string message);

  /// Whether the documents are a world's saved packs, which an earlier release may have accepted. A rule that
  /// was added since then gives only a warning for them, so that the world still opens.
  bool is_saved_copy = false;
  /// For saved packs only: the value and message of each error that a Field reported, in order. The value of
  /// an absent field is null.
  std::vector<std::pair<const Value*, std::string>> field_errors;

  size_t get_error_count() const { return error_count_; }
  /// Returns the diagnostics sorted by file, line and column, without duplicates.
  std::vector<Diagnostic> get_sorted(std::optional<Severity> severity_filter = {}) const;

private:
  std::vector<Diagnostic> diagnostics_;
  std::map<std::pair<std::string, Severity>, size_t> counts_by_file_;
  size_t error_count_ = 0;
};

/// Decodes a text file. On failure, reports to `diagnostics` and returns nullopt.
std::optional<Document> read_text(std::string file, std::string_view bytes, Diagnostics& diagnostics);
/// Decodes and parses a JSON file. On failure, reports to `diagnostics` and returns nullopt.
std::optional<Document> read_json(std::string file, std::string_view bytes, Diagnostics& diagnostics);

}  // namespace millwright
