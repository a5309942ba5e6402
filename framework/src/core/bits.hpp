#pragma once

#include <bit>
#include <cstdint>

namespace millwright {

/// Calls `visit(index)` for each set bit of `bits`, lowest first.
template <class Visitor>
void for_each_set_bit(uint64_t bits, Visitor&& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<uint32_t>(std::countr_zero(bits)));
}

}  // namespace millwright
