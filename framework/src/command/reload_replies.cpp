#include "command/reload_replies.hpp"

namespace millwright {
namespace {

Value describe_diagnostic(const Diagnostic& diagnostic) {
  return Object()
      .with("file", diagnostic.file)
      .with("line", diagnostic.line)
      .with("column", diagnostic.column)
      .with("severity", diagnostic.severity)
      .with("message", diagnostic.message)
      .with("source", diagnostic.source)
      .with("caret", diagnostic.caret_offset);
}

}  // namespace

Array describe_diagnostics(const std::vector<Diagnostic>& diagnostics) {
  return to_array(diagnostics, describe_diagnostic);
}

Object describe_revalidation(const RevalidationResult& result) {
  return Object()
      .with("formed", to_array(result.formed))
      .with("slept", to_array(result.became_dormant))
      .with("woke", to_array(result.reactivated))
      .with("broken", to_array(result.broken));
}

}  // namespace millwright
