#pragma once

#include "power/last_tick.hpp"
#include "power/override_store.hpp"

namespace millwright::power {

/// Determines the watts and priority of each node, and sets them in the grid. The precedence of watts is:
/// job, override, stat, definition. Job watts and stats are not saved, so their owners must supply them again
/// after loading and after a rollback.
class NodeSettings {
public:
  /// Returns the value of a stat for the block at a position, or nullopt.
  using StatSource = std::function<std::optional<Decimal>(Pos, const StatWatts&)>;

  NodeSettings(const Wiring& wiring, const OverrideStore& overrides, PowerGrid& grid, LastTick& last_tick)
      : wiring_(wiring), overrides_(overrides), grid_(grid), last_tick_(last_tick) {}

  /// Call it when a node is added, or its overrides have changed.
  void update_node(const FoundNode& found);
  /// Call it before update_node for the nodes of a new block.
  void add_block(Pos pos, const PowerType& type);
  /// If `is_rebuilt`, the same block is added again, and keeps its job watts.
  void remove_block(Pos pos, const PowerType& type, bool is_rebuilt);

  /// Overrides the watts of a block's first consumer or producer, until `watts` is nullopt or the block is
  /// removed. Takes constant time.
  void set_job_watts(Pos pos, NodeType type, std::optional<Milliwatts> watts);
  /// Returns the node whose watts a job overrides, or no_power_node.
  PowerNode find_job_node(Pos pos, NodeType type) const;

  /// Marks the stats of the blocks in `box` as stale.
  void invalidate_stats(const Box& box);
  bool uses_stats() const { return !stats_.empty(); }
  bool has_stale_stats() const { return !stale_stats_.empty(); }
  /// Reads the stale stats, including those of new blocks.
  void read_stats(const StatSource& source);

private:
  struct JobWatts {
    static constexpr Milliwatts unset = -1;

    static size_t get_index(NodeType type) { return type == NodeType::producer ? 0 : 1; }

    /// Both are indexed by get_index.
    std::array<Milliwatts, 2> watts{unset, unset};
    std::array<PowerNode, 2> nodes{no_power_node, no_power_node};
  };

  const Wiring& wiring_;
  const OverrideStore& overrides_;
  PowerGrid& grid_;
  LastTick& last_tick_;
  PosMap<JobWatts> job_watts_;
  /// Each vector is indexed by node.
  HashMap<Pos, SmallVector<Milliwatts, 1>> stats_;
  std::vector<Pos> stale_stats_;
};

}  // namespace millwright::power
