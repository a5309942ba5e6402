#pragma once

#include "millwright/geometry.hpp"

// Indexing of the cells of a 16x16x16 cube: x varies fastest, then z, then y.

namespace millwright {

constexpr size_t to_cell_index(Pos pos) {
  return size_t((pos.y & 15) << 8 | (pos.z & 15) << 4 | (pos.x & 15));
}

constexpr Pos to_cell_offset(size_t cell_index) {
  return {int(cell_index & 15U), int(cell_index >> 8U), int(cell_index >> 4U & 15U)};
}

}  // namespace millwright
