#pragma once

#include <vector>

#include "core/pos_map.hpp"
#include "world/edit.hpp"
#include "world/world.hpp"

namespace millwright {

/// Returns the positions of `records` at which `edit` has left another block than `get_block_id(record)`, in
/// unspecified order. A change of properties alone replaces nothing. Each id must be from
/// World::register_record_holder.
template <class Record, class BlockIdGetter>
std::vector<Pos> find_replaced_positions(const World& world, const Edit& edit, const PosMap<Record>& records,
                                         BlockIdGetter&& get_block_id) {
  std::vector<Pos> positions;
  records.for_each(edit.cells.get_bounds(), [&](Pos pos, const Record& record) {
    if (edit.cells.contains(pos) && world.get_block_id(pos) != get_block_id(record)) positions.push_back(pos);
  });
  return positions;
}

}  // namespace millwright
