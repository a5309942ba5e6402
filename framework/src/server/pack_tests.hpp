#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/id.hpp"

namespace millwright {

struct Definitions;

/// The result of one pack test.
struct PackTestResult {
  struct FailureDetails {
    std::string code;
    std::string message;
    /// The location of the failed command, which may be in a function that the test called.
    std::string file;
    int64_t line;
  };

  Id id;
  std::optional<FailureDetails> failure;
  /// The output of `say`, and the errors of hooks and handlers.
  std::vector<std::string> log;
};

/// Runs the function `test_id` at permission level 3 in an empty in-memory world with a frozen clock.
PackTestResult run_pack_test(const std::shared_ptr<const Definitions>& definitions, const Id& test_id);

}  // namespace millwright
