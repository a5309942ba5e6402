#pragma once

#include <cstdlib>

namespace millwright {

/// Returns `long_size` if MILLWRIGHT_LONG is set, else `short_size`, as in CI.
inline int select_test_size(int short_size, int long_size) {
  return std::getenv("MILLWRIGHT_LONG") != nullptr ? long_size : short_size;
}

}  // namespace millwright
