#include "machine/generator_remainders.hpp"

namespace millwright {
namespace {

constexpr Table remainders_table{"generator_remainders", "x, y, z", "energy", TableUpdate::at_checkpoint};

void write_remainder(RowWriter& writer, const Pos& core, const Energy& energy) {
  writer.put(remainders_table, Row::from_values(core, energy));
}

}  // namespace

GeneratorRemainders::GeneratorRemainders(const World& world, ChangeSet& changes)
    : BlockRecords(world, changes, write_remainder) {}

void GeneratorRemainders::add_remainder(Pos core, Energy energy) {
  if (energy <= 0) return;
  Energy& remainder = modify(core);
  remainder = std::min(remainder + energy, max_energy);
}

Energy GeneratorRemainders::take_remainder(Pos core) {
  const Energy* remainder = find(core);
  const Energy energy = remainder != nullptr ? *remainder : 0;
  erase(core);
  return energy;
}

void GeneratorRemainders::read(RowReader& reader) {
  reader.for_each_row(remainders_table, [&](RowCursor& row) {
    const Pos core = row.read_pos();
    add_remainder(core, row.read_integer(1, max_energy));
  });
}

}  // namespace millwright
