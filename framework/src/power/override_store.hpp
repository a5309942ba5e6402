#pragma once

#include "core/pos_map.hpp"
#include "millwright/power/grid.hpp"
#include "power/area.hpp"
#include "state/record_table.hpp"
#include "world/edit.hpp"
#include "world/world.hpp"

namespace millwright::power {

/// The saved state of one node.
struct NodeOverrides {
  Charge charge;
  /// A battery's node while it is in the grid, whose charge then equals `charge` between ticks. Not saved.
  PowerNode battery = no_power_node;
  std::string name;
  std::optional<Milliwatts> watts;
  std::optional<int32_t> priority;
  /// Queued for the next tick.
  Milliwatts feed = 0;
  Milliwatts drain = 0;
};

/// The saved state of one block, which persists when the block's definition changes.
struct BlockOverrides {
  SmallVector<NodeOverrides, 1> nodes;
  /// The id of the block that it belongs to.
  Id block;
  bool switch_on = false;
  LoadMode mode = LoadMode::idle;
  std::optional<Milliwatts> idle;
  std::optional<Milliwatts> active;

  NodeOverrides& get_or_create_node(std::string_view name);
};

/// The BlockOverrides of a world, and their rows. Most blocks have none; each battery and each end of a link
/// has one.
class OverrideStore {
public:
  using Records = RecordTable<Pos, BlockOverrides, BlockOverrides>;

  OverrideStore(const World& world, ChangeSet& changes);

  /// Both return null if there is none.
  const BlockOverrides* find(Pos pos) const;
  const NodeOverrides* find_node(Pos pos, std::string_view name) const;
  /// Returns the load of the block at `pos`: `definition` with its overrides. Leaves LoadInfo::area null.
  LoadInfo get_load(Pos pos, const LoadDefinition& definition) const;
  /// Returns the positions whose overrides belong to a block that `edit` has replaced.
  std::vector<Pos> find_replaced(const Edit& edit) const;

  /// Records the old value, and returns the overrides for modification. Creates them if there are none.
  BlockOverrides& modify(Pos pos);
  void erase(Pos pos);
  void set_queued(Pos pos, std::string_view name, Milliwatts feed, Milliwatts drain);

  /// Associates the battery `name` at `pos` with `node`, and returns its saved charge.
  Charge attach_battery(Pos pos, std::string_view name, PowerNode node);
  /// Call it when the nodes at `pos` leave the grid. Their charge is retained.
  void detach_batteries(Pos pos);
  /// Call it after the grid has changed the charge of `battery`, which is at `pos`.
  void set_charge(Pos pos, PowerNode battery, const Charge& charge);
  /// Prefetches the entry that set_charge will modify. `node` need not be a battery.
  void prefetch_charge(PowerNode node) const;
  /// Call it after `grid` has changed the charge of a battery at `pos`.
  void copy_charges(Pos pos, const PowerGrid& grid);
  /// Starts the tick after `tick`: clears queued power, and stops the batteries that have left the grid.
  /// Returns whether any power was queued.
  bool expire_transient_state(int64_t tick);

  /// For a rollback. See RecordTable.
  std::vector<Records::OldValue> get_old_values() const { return records_.get_old_values(); }
  /// The restored batteries are detached.
  void restore(Records::OldValue old);

  void write_all(RowWriter& writer) const;
  /// Loads a save made after `tick`.
  void read(RowReader& reader, int64_t tick);

private:
  struct Entry {
    Epoch stamp = 0;
    BlockOverrides overrides;
  };

  Entry* find_entry(Pos pos) const;
  void record_entry(Pos pos, Entry& entry);

  const World& world_;
  PosMap<std::unique_ptr<Entry>> entries_;
  /// The entry of each attached battery. The other keys are stale.
  HashMap<PowerNode, Entry*> battery_entries_;
  /// A superset of the blocks with queued power, or with a detached battery whose rate is not 0. Only a tick
  /// removes positions, so a rollback need not restore any.
  std::vector<Pos> transient_blocks_;
  Records records_;
};

}  // namespace millwright::power
