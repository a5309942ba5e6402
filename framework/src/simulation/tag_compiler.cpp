#include "simulation/tag_compiler.hpp"

namespace millwright {

TagCompiler::TagCompiler(Compilation& compilation, SourceKind kind, TagRegistry& tags)
    : diagnostics_(compilation.diagnostics), tags_(tags) {
  const Document empty{.root = Object().with("values", Array())};
  for (const auto& [id, document] : compilation.result.sources[kind]) {
    const bool is_readable = document != nullptr && document->deferred_errors.empty();
    Diagnostics file_diagnostics;
    tags.read(id, Field(is_readable ? *document : empty, file_diagnostics));
    if (document != nullptr) file_diagnostics.merge(document->deferred_errors, Severity::error);
    diagnostics_.merge(file_diagnostics.get_sorted(Severity::warning), Severity::warning);
    if (file_diagnostics.get_error_count() > 0)
      errors_by_tag_.emplace(id, file_diagnostics.get_sorted(Severity::error));
  }
}

void TagCompiler::report_errors(std::vector<Id> used_tags) {
  const std::set<Id> reachable_tags = tags_.find_reachable_tags(std::move(used_tags));
  for (auto& [id, errors] : std::exchange(errors_by_tag_, {})) {
    const Diagnostic& first = errors.front();
    tags_.mark_invalid(id, fail<"invalid_tag.file", "The tag #{0} has an error at {1}:{2}: {3}">(
                               id, first.file, first.line, first.message)
                               .value());
    const bool is_error = reachable_tags.contains(id) && !diagnostics_.is_saved_copy;
    diagnostics_.merge(std::move(errors), is_error ? Severity::error : Severity::warning);
  }
}

}  // namespace millwright
