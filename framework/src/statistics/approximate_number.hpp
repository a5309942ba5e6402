#pragma once

#include <string>

namespace millwright {

/// Formats a finite `number` for display: its whole part, and enough decimals for 4 significant digits.
std::string format_approximate_number(double number);

}  // namespace millwright
