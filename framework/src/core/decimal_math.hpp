#pragma once

#include "millwright/value.hpp"

namespace millwright {

struct RoundedProduct {
  Int128 rounded_down;
  Int128 rounded_up;
};

/// Precondition: neither argument is negative, and their product fits.
constexpr RoundedProduct multiply_exactly(Int128 amount, Decimal factor) {
  constexpr Int128 scale = Decimal::scale_factor;
  const Int128 fraction = factor.to_units(Decimal::scale_factor) % scale;
  const Int128 remainder = amount % scale * fraction;
  const Int128 rounded_down = amount * factor.to_units(1) + amount / scale * fraction + remainder / scale;
  return {rounded_down, remainder % scale == 0 ? rounded_down : rounded_down + 1};
}

}  // namespace millwright
