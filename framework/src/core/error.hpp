#pragma once

#include <functional>
#include <string>

#include "core/enum_names.hpp"
#include "millwright/result.hpp"

namespace millwright {

inline Failure add_suggestion(std::string name, Failure failure) {
  failure.value().suggestion = std::move(name);
  return failure;
}

/// Formats an error in the caller's locale.
using ErrorFormatter = std::function<std::string(const Error&)>;

}  // namespace millwright
