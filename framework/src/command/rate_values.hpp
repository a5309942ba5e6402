#pragma once

#include <string>
#include <vector>

#include "millwright/value.hpp"

namespace millwright {

/// Converts a finite `number` for a reply. It keeps 12 significant digits, which hides rounding errors.
Value to_approximate_value(double number);

/// Returns the lines of a text reply that shows the fields of `object`, with their fractions rounded.
std::vector<std::string> render_rounded_fields(Object object);

}  // namespace millwright
