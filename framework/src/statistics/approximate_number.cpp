#include "statistics/approximate_number.hpp"

#include <cmath>

#include <fmt/core.h>

namespace millwright {

std::string format_approximate_number(double number) {
  return std::abs(number) >= 1000 ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
}

}  // namespace millwright
