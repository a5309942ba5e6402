#pragma once

#include <string>

#include "core/value.hpp"

namespace millwright {

enum class Comparison : uint8_t { equal, not_equal, less, less_equal, greater, greater_equal, contains };
constexpr auto get_enum_names(Comparison) {
  return make_names("==", "!=", "<", "<=", ">", ">=", "contains");
}

/// An assertion about the result of a command, such as `assembly.state == formed`.
struct Expectation {
  /// Dot-separated keys and indices. `length` is the size of a list or an object. A path that starts with
  /// `error` expects the command to fail, and reads the error's `code` or `message`.
  std::string path;
  Comparison comparison;
  /// Parsed according to the type of the actual value: as a number, text or JSON.
  std::string expected;

  /// Returns an object with `path` and `value` if the assertion is true, else an error.
  Result<Value> evaluate(const Result<Value>& result) const;
};

}  // namespace millwright
