#pragma once

#include "core/diagnostics.hpp"
#include "millwright/types.hpp"

namespace millwright {

/// Returns one `{file, line, column, severity, message, source, caret}` for each of `diagnostics`.
Array describe_diagnostics(const std::vector<Diagnostic>& diagnostics);
/// Returns `{formed, slept, woke, broken}`, each a list of instance ids.
Object describe_revalidation(const RevalidationResult& result);

}  // namespace millwright
