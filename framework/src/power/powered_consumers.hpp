#pragma once

#include <bitset>
#include <variant>

#include "power/wiring.hpp"
#include "state/record_table.hpp"

namespace millwright::power {

/// The subscribers that must receive every flip, also across a restart.
enum class FlipObserver : uint8_t { scripts, streams };

/// The saved set of consumers that were powered on the last tick. Loading recomputes the last tick from the
/// saved inputs, so without this set a flip caused by a pending edit would not be reported. It costs one row
/// write per flip, so it is enabled only while saved state depends on receiving every flip.
class PoweredConsumers {
public:
  PoweredConsumers(ChangeSet& changes, const Wiring& wiring, PowerGrid& grid);

  bool is_enabled() const { return observers_.any(); }
  void set_enabled(bool enabled, FlipObserver observer);
  /// Enables the set that `read` has loaded, before apply_to_grid.
  void resume(FlipObserver observer) { observers_.set(static_cast<size_t>(observer)); }

  // These three do nothing unless the set is enabled.

  void handle_flip(PowerNode consumer);
  /// Adds the powered consumers of the block at `pos`.
  void add_block(Pos pos);
  void remove_block(Pos pos, const PowerType& type);

  void roll_back();
  void write_all(RowWriter& writer) const;
  void read(RowReader& reader);
  /// Overrides the results that the grid has recomputed with the loaded set, if it is enabled.
  void apply_to_grid();

private:
  void set_powered(const NodeName& name, bool powered);
  std::vector<PlacedBlock> find_consumer_blocks() const;

  const Wiring& wiring_;
  PowerGrid& grid_;
  std::bitset<2> observers_;
  HashSet<NodeName> powered_;
  RecordTable<NodeName, std::monostate> records_;
};

}  // namespace millwright::power
