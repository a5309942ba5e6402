#pragma once

#include "power/components.hpp"

namespace millwright::power {

/// Keeps the grid and the area loads equal to what the world's blocks and their overrides specify.
class BlockLifecycle {
public:
  explicit BlockLifecycle(Components& components) : components_(components) {}

  void apply_edit(const Edit& edit);
  /// Rebuilds the blocks whose types differ. Settings, charge and links that the new types do not use are
  /// retained until the block is removed.
  void set_types(std::shared_ptr<const PowerTypes> types);
  /// Adds every block of the world. Precondition: the overrides, links and areas have been loaded.
  void add_loaded_blocks();
  /// Restores the overrides that the transaction has changed, and applies them to their blocks.
  void roll_back_overrides();
  /// For an undo: lets `modify` change the saved settings and charge of the block at `pos`, and applies them.
  void modify_overrides(Pos pos, const std::function<void(BlockOverrides&)>& modify);

  /// Adds the load of the block at `pos`, if it has one, to its area; or subtracts it if `sign` is -1.
  void update_area_load(Pos pos, const PowerType& type, int sign);
  /// Adds the loads in `box`, which is that of a new area.
  void add_area_loads(const Box& box);
  /// Sets the charge of `battery` in the grid, without changing its flow on the last tick.
  void set_grid_charge(PowerNode battery, Charge charge);

private:
  void remove_blocks(std::span<const PlacedBlock> blocks);
  void add_blocks(std::span<const PlacedBlock> blocks);
  void add_nodes(Pos pos, const PowerType& type);
  void apply_overrides(Pos pos);
  void replace_overrides(OverrideStore::Records::OldValue replacement);

  Components& components_;
};

}  // namespace millwright::power
