#pragma once

#include <span>

#include "multiblock/multiblocks.hpp"
#include "simulation/editor.hpp"
#include "simulation/system.hpp"

namespace millwright {

struct Compilation;

void compile_multiblocks(Compilation& compilation);

struct PlacementResult : EditResult {
  /// The formed instances of the placed definition at its core.
  Multiblocks::Instances instances;
};

class MultiblockSystem : public System {
public:
  explicit MultiblockSystem(Simulation& simulation);

  Multiblocks multiblocks;
  /// Publishes all instance changes caused by one change, in order.
  EventDispatcher<std::span<const InstanceChange>> changed;

  /// Builds `definition` with its core (or its minimum corner if it has no core) at `pos`, and forms it. Use
  /// it inside Simulation::apply_change.
  Result<PlacementResult> place_multiblock(const MultiblockDefinition& definition, Pos pos, Direction facing,
                                           std::string_view actor);

  /// Whether the changes that are being published undo a transaction.
  bool is_rolling_back() const { return is_rolling_back_; }

  std::string_view get_name() const override { return "multiblocks"; }
  void apply_edit(const Edit& edit, Contents& dropped) override;
  void sanitize_copied_blocks(const Box& box, std::span<StateId> blocks) const override;
  void apply_definitions(const Definitions& definitions, RevalidationResult& result) override;
  void preview_definitions(const Definitions& definitions, RevalidationResult& result) const override;
  bool propagate_changes() override;
  void revert_edit(const Edit& edit) override { multiblocks.revert_edit(edit); }
  void roll_back() override;
  void reset_state_caches() override { multiblocks.reset_state_caches(); }
  void write_all(RowWriter& writer) const override { multiblocks.write_all(writer); }
  void read(RowReader& reader) override { multiblocks.read(reader); }

private:
  void raise_event_and_hook(const InstanceChange& change);

  Simulation& simulation_;
  const Placement* preferred_placement_ = nullptr;
  bool is_rolling_back_ = false;
};

}  // namespace millwright
