#pragma once

#include "millwright/units.hpp"
#include "world/block_records.hpp"

namespace millwright {

/// The energy that finished generator jobs did not deliver, by core. The next generator job there delivers
/// it.
class GeneratorRemainders : public BlockRecords<Energy> {
public:
  GeneratorRemainders(const World& world, ChangeSet& changes);

  /// Does nothing unless `energy` is positive.
  void add_remainder(Pos core, Energy energy);
  /// Returns the energy at `core`, or 0, and clears it.
  Energy take_remainder(Pos core);

  /// Precondition: the world's blocks are loaded.
  void read(RowReader& reader);
};

}  // namespace millwright
