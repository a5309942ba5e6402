#pragma once

#include <span>
#include <string>

#include "server/pack_tests.hpp"

namespace millwright {

struct TimedTestResult : PackTestResult {
  double duration_seconds = 0;
};

/// Returns a JUnit XML report with one suite. A test's namespace is its class name.
std::string to_junit(std::span<const TimedTestResult> results);

}  // namespace millwright
